import os
import re
import subprocess
import sys

import pytest
from tools import cli, example

from pulse2rtl import toolchain

# Stands in for the download, and records how often it is asked for.
FIRST_RUN = """
import asyncio, sys
from pulse2rtl import toolchain
async def install(prefix, packages):
    with open(prefix.parent / "installs", "a") as log:
        log.write("x")
    (prefix / "bin").mkdir(parents=True)
    await asyncio.sleep(0.5)
    (prefix / "bin" / "iverilog").write_text("whole")
toolchain._install = install
print(toolchain.locate(toolchain.ICARUS).read_text())
"""


def bare(folder):
    """An environment with no simulator on PATH and an empty cache."""
    return os.environ | {"PATH": str(folder), "XDG_CACHE_HOME": str(folder / "cache")}


def start(folder):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, "-c", FIRST_RUN], env=bare(folder), **pipes)


def test_two_first_runs_at_once_install_once_and_say_so_in_one_line(tmp_path):
    outputs = [process.communicate() for process in [start(tmp_path), start(tmp_path)]]
    assert [out for out, _ in outputs] == ["whole\n"] * 2
    assert sorted(err.count("\n") for _, err in outputs) == [0, 1]
    assert (tmp_path / "cache" / "pulse2rtl" / "installs").read_text() == "x"


@pytest.mark.parametrize(("version", "used"), [("11.0", True), ("10.3", False)])
def test_a_simulator_on_path_is_used_if_it_is_new_enough(tmp_path, version, used):
    program = tmp_path / "iverilog"
    program.write_text(f"#!/bin/sh\necho Icarus Verilog version {version}\n")
    program.chmod(0o755)
    assert (version in start(tmp_path).communicate()[0]) == used


def test_icarus_compiles_from_a_cache_whose_path_has_a_space(tmp_path):
    prefix = toolchain.installed("simulators", toolchain.PACKAGES)
    cache = tmp_path / "l'été dernier"
    (cache / "pulse2rtl").mkdir(parents=True)
    (cache / "pulse2rtl" / prefix.name).symlink_to(prefix)
    (tmp_path / "top.v").write_text("module top; endmodule")
    program = "from pulse2rtl.toolchain import iverilog, run; print(run([*iverilog(), '-v', 'top.v']))"
    environment = bare(tmp_path) | {"XDG_CACHE_HOME": str(cache)}
    printed = subprocess.check_output(
        [sys.executable, "-c", program], cwd=tmp_path, env=environment, text=True
    )
    [compiler] = re.findall(r"\| *(.*/ivl) -v", printed)
    assert " " not in compiler
    assert not compiler.startswith(str(prefix))
    assert (tmp_path / "a.out").exists()


def test_build_needs_no_simulator_and_sim_fails_without_one(tmp_path):
    (tmp_path / "job.toml").write_text(example("argon_linear"))
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache" / "pulse2rtl").write_text("a file, so that nothing can be installed")
    assert cli("build", "job.toml", "-o", "core", cwd=tmp_path, env=bare(tmp_path)).returncode == 0
    failed = cli("sim", "core", cwd=tmp_path, env=bare(tmp_path))
    assert failed.returncode == 1
    assert f"put {toolchain.VERILATOR.program}" in failed.stderr
