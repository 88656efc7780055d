"""What the checks need from a simulator."""

import os
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar
from xml.etree import ElementTree

import numpy as np
from cocotb_tools import config
from find_libpython import find_libpython

from pulse2rtl import toolchain
from pulse2rtl.errors import CheckError, ToolError
from pulse2rtl.manifest import Manifest

RESULTS_FILE = "results.xml"


@dataclass(frozen=True, eq=False)
class Streamed:
    """Result words as bytes, and the cycles in which each packet ended and each result left."""

    words: np.ndarray
    ended: np.ndarray
    left: np.ndarray


class Backend(ABC):
    """Compiles a copy of a core's Verilog in the new folder `work`, so nothing stale is ever simulated."""

    tool: ClassVar[toolchain.Simulator]
    # Some seconds' worth of cycles spent waiting for a slow decision.
    cycles_a_set: ClassVar[int]

    def __init__(self, sources: Mapping[str, bytes], core: Manifest, work: Path) -> None:
        self.core = core
        self.work = work
        self.program = toolchain.locate(self.tool)
        self.sources = list(sources)
        work.mkdir()
        for name, text in sources.items():
            (work / name).write_bytes(text)

    @property
    def patience(self) -> int:
        """Cycles without a transfer after which the core has nothing more to give."""
        return 2 * (self.core.latency_cycles + self.core.interval_cycles) + 16

    @abstractmethod
    def stream(self, beats: np.ndarray) -> Streamed:
        """Run packets x beats x bytes back to back, outside Python."""

    @abstractmethod
    def _bench_command(self) -> tuple[Sequence[str | Path], dict[str, str]]:
        """Compile for cocotb. Returns the command that runs it, and additions to its environment."""

    def run_bench(self, modules: Sequence[str]) -> None:
        """Run modules of cocotb tests in `work`, and fail unless all of them pass."""
        library = find_libpython()
        if library is None:
            raise ToolError("cocotb needs Python's shared library; on Debian, install libpython3")
        command, additions = self._bench_command()
        environment = {
            "GPI_USERS": f"{library};{config.pygpi_entry_point()}",
            "PYGPI_PYTHON_BIN": sys.executable,
            "PYTHONPATH": os.pathsep.join([str(Path(__file__).parents[2]), *filter(None, sys.path)]),
            "COCOTB_TOPLEVEL": self.core.top,
            "COCOTB_TEST_MODULES": ",".join(modules),
            "COCOTB_TEST_FILTER": "",
            "COCOTB_RESULTS_FILE": RESULTS_FILE,
            "COCOTB_LOG_LEVEL": "WARNING",
            "COCOTB_REWRITE_ASSERTION_FILES": "",
            "TOPLEVEL_LANG": "verilog",
        }
        log = toolchain.run(command, cwd=self.work, env=environment | additions)
        results = self.work / RESULTS_FILE
        cases = list(ElementTree.parse(results).iter("testcase")) if results.exists() else []
        if not cases:
            raise ToolError(f"cocotb ran no test:\n{log}")
        for case in cases:
            for outcome in case:
                if outcome.tag in ("failure", "error", "skipped"):
                    cause = outcome.get("message") or outcome.get("type") or log
                    raise CheckError(f"{case.get('name', '').replace('_', ' ')}: {cause}")


# Compiles the core's Verilog with further files, under the top module that the manifest names.
Start = Callable[[Mapping[str, bytes], Manifest], Backend]
