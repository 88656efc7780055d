"""Finding Verilator and Icarus, installing them when PATH has none that is new enough, and running tools."""

import asyncio
import atexit
import hashlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from pulse2rtl.errors import ToolError

CHANNEL = "conda-forge"
# Installed without a solve, which would add a compiler and Perl: these are all that the two programs load.
PACKAGES = (
    "verilator ==5.052",
    "iverilog ==13_0",
    "libstdcxx ==16.2.0",
    "libgcc ==16.2.0",
    "libzlib ==1.3.2",
    "readline ==8.3",
    "ncurses ==6.6",
)
LOG_LINES_SHOWN = 30


@dataclass(frozen=True)
class Simulator:
    program: str
    version_option: str
    least_version: tuple[int, int]


# The `verilator` launcher needs Perl modules that a minimal system lacks; cocotb needs 5.036.
VERILATOR = Simulator("verilator_bin", "--version", (5, 36))
ICARUS = Simulator("iverilog", "-V", (11, 0))


def cache_folder() -> Path:
    return user_cache_path("pulse2rtl")


def digest(*parts: str) -> str:
    """A short name for a cache entry that depends on `parts`."""
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:12]


def run(
    command: Sequence[str | Path], *, cwd: Path | None = None, env: Mapping[str, str] | None = None
) -> str:
    """Run a tool with `env` added to the environment, and return all that it printed."""
    try:
        done = subprocess.run(
            command,
            cwd=cwd,
            env={**os.environ, **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )
    except OSError as error:
        raise ToolError(f"cannot run {command[0]}: {error.strerror}; is it installed?") from None
    if done.returncode:
        tail = "\n".join(done.stdout.splitlines()[-LOG_LINES_SHOWN:])
        raise ToolError(f"{Path(command[0]).name} failed with status {done.returncode}:\n{tail}")
    return done.stdout


def version(simulator: Simulator, program: Path) -> tuple[int, ...]:
    found = re.search(r"(\d+)\.(\d+)", run([program, simulator.version_option]))
    return tuple(map(int, found.groups())) if found else ()


@cache
def locate(simulator: Simulator) -> Path:
    """The simulator's program: from PATH if that is new enough, otherwise from the user's cache."""
    on_path = shutil.which(simulator.program)
    if on_path and version(simulator, Path(on_path)) >= simulator.least_version:
        return Path(on_path).absolute()
    try:
        prefix = installed("simulators", PACKAGES)
    except Exception as error:  # rattler's exceptions share no base class.
        major, minor = simulator.least_version
        raise ToolError(
            f"cannot install the simulators from {CHANNEL} ({error}); "
            f"put {simulator.program} {major}.{minor:03} or later on PATH, or try again with a network"
        ) from None
    return prefix / "bin" / simulator.program


@cache
def iverilog() -> tuple[str | Path, ...]:
    """The start of its command. It hands its own folder to a shell unquoted, so ours goes by a plain link."""
    program = locate(ICARUS)
    if not program.is_relative_to(cache_folder()):
        return (program,)
    link = Path(tempfile.mkdtemp(prefix="pulse2rtl-"), "ivl")
    atexit.register(shutil.rmtree, link.parent, ignore_errors=True)
    link.symlink_to(program.parents[1] / "lib" / "ivl")
    return program, "-B", link


def installed(group: str, packages: Sequence[str]) -> Path:
    """The prefix in the user's cache that holds exactly these conda packages."""
    prefix = cache_folder() / f"{group}-{digest(*packages)}"
    complete = prefix / "complete"
    if not complete.exists():
        prefix.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(prefix.with_suffix(".lock")):
            if not complete.exists():
                print(f"Installing the {group} from {CHANNEL} into {prefix}", file=sys.stderr)
                shutil.rmtree(prefix, ignore_errors=True)
                asyncio.run(_install(prefix, packages))
                complete.touch()
    return prefix


async def _install(prefix: Path, packages: Sequence[str]) -> None:
    import rattler  # Slow to import, and needed once.

    gateway = rattler.Gateway(cache_dir=cache_folder() / "repodata")
    answer = await gateway.query([CHANNEL], [rattler.Subdir.current()], packages, recursive=False)
    found = sorted((record for records in answer for record in records), key=lambda one: one.build_number)
    newest_builds = {record.name.normalized: record for record in found}
    if missing := [package for package in packages if package.split()[0] not in newest_builds]:
        raise LookupError(f"it has no {', '.join(missing)} for this platform")
    downloads = cache_folder() / "packages"
    await rattler.install(list(newest_builds.values()), prefix, cache_dir=downloads, show_progress=False)
