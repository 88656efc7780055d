"""Running Yosys and nextpnr on a core."""

import json
import os
import re
import statistics
import sysconfig
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from pulse2rtl import toolchain
from pulse2rtl.errors import InputError, ToolError
from pulse2rtl.manifest import Manifest
from pulse2rtl.synth.targets import TARGETS, Router

SEEDS = (1, 2, 3)
# Above what any core reaches, so that placement and routing always work on the critical path.
AIMED_MHZ = 250


@dataclass(frozen=True)
class Synthesis:
    """`mhz` is the median over the router's seeds, and None where nothing was routed.

    `misfit` says why, if the core is too large for the device.
    """

    target: str
    resources: dict[str, int]
    area: int | None
    mhz: float | None
    misfit: str | None = None

    def __str__(self) -> str:
        parts = ", ".join(f"{count:,} {resource}" for resource, count in self.resources.items())
        text = parts if self.area is None else f"area {self.area:,} ({parts})"
        if self.misfit:
            text += f"; no clock rate, since {self.misfit}"
        if self.mhz and (router := TARGETS[self.target].router):
            text += f"; routes at {self.mhz:.0f} MHz"
            text += "" if router.times_multipliers else ", not counting delays within hard multipliers"
        return f"{self.target}: {text}"


def synthesise(folder: str | os.PathLike[str], *, target: str = "xc7", route: bool = True) -> Synthesis:
    """Area of the core in a built folder and, where nextpnr has the target, its clock rate."""
    core = Manifest.read(Path(folder))
    return synthesise_sources(core.sources(Path(folder)), core.top, target=target, route=route)


def synthesise_sources(sources: Mapping[str, bytes], top: str, *, target: str, route: bool) -> Synthesis:
    if target not in TARGETS:
        raise InputError(f"target must be one of {list(TARGETS)}, not {target!r}")
    family = TARGETS[target]
    router = family.router if route else None
    # The WebAssembly tools see only relative paths below their working folder.
    with TemporaryDirectory(prefix="pulse2rtl-") as name:
        work = Path(name)
        for file, text in sources.items():
            (work / file).write_bytes(text)
        script = [f"{family.command} -top {top}", "tee -q -o cells.json stat -json"]
        script += [*router.preparation, "write_json netlist.json"] if router else []
        toolchain.run([wasm_tool("yosys"), "-q", "-p", "; ".join(script), *sources], cwd=work)
        cells = json.loads((work / "cells.json").read_bytes())["design"]["num_cells_by_type"]
        resources = family.resources(cells)
        mhz, misfit = _route(router, work) if router else (None, None)
        return Synthesis(target, resources, family.area(resources), mhz, misfit)


def wasm_tool(name: str) -> Path:
    return Path(sysconfig.get_path("scripts"), f"yowasp-{name}")


def _route(router: Router, work: Path) -> tuple[float | None, str | None]:
    """The clock rate, or why the core does not fit."""
    for file, text in router.files.items():
        (work / file).write_bytes(text)
    try:
        return _mhz(router, work), None
    except ToolError:
        logs = "".join(path.read_text(errors="replace") for path in sorted(work.glob("seed*.log")))
        if misfit := describe_misfit(logs, router.device):
            return None, misfit
        raise


def describe_misfit(log: str, device: str) -> str | None:
    """From the log of a run that failed; None unless it failed for want of room."""
    table = re.findall(r"(\w+): +(\d+)/ *(\d+) +\d+%", log)
    use = {kind: (int(used), int(there)) for kind, used, there in table}
    if over := [f"{used:,} of {there:,} {kind}" for kind, (used, there) in use.items() if used > there]:
        return f"it is too large for the {device}: it needs {', '.join(over)}"
    if "Unable to find legal placement" in log:
        return f"it fills the {device} too tightly to be placed"
    return None


def _mhz(router: Router, work: Path) -> float:
    program, *options = router.command
    options += ["--json", "netlist.json", "--freq", str(AIMED_MHZ), "--timing-allow-fail"]

    def routed(seed: int) -> float:
        own = ["--seed", str(seed), "--log", f"seed{seed}.log"]
        log = toolchain.run([wasm_tool(program), *options, *own], cwd=work)
        # An iCE40 multiplier without registers shows up as a clock of the packer's own.
        rates = re.findall(r"Max frequency for clock +'(?!\$PACKER).*: ([\d.]+) MHz", log)
        if not rates:
            raise ToolError(f"{program} reported no clock rate")
        return float(rates[-1])

    # The first call of a WebAssembly tool compiles it into a cache; the others would each do so again.
    toolchain.run([wasm_tool(program), "--version"])
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return statistics.median(pool.map(routed, SEEDS))
