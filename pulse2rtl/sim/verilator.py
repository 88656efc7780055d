"""Verilator, compiled once for cocotb and once, optimised, around a C++ loop.

g++ is called directly: Verilator's makefiles refuse paths with spaces and rebuild its runtime every time.
"""

import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path

import numpy as np
from cocotb_tools import config
from filelock import FileLock

from pulse2rtl import toolchain
from pulse2rtl.errors import CheckError, ToolError
from pulse2rtl.sim.backend import Backend, Streamed

LOOP = Path(__file__).with_name("loop.cpp")
COCOTB_MAIN = Path(config.share_dir, "lib", "verilator", "verilator.cpp")
COMPILER = ("g++", "-std=gnu++17", "-w", "-pthread", "-DVERILATOR=1")
LOOP_RUNTIME = ("verilated", "verilated_threads")
COCOTB_RUNTIME = (*LOOP_RUNTIME, "verilated_vpi", "verilated_dpi")


class Verilator(Backend):
    tool = toolchain.VERILATOR
    cycles_a_set = 10_000_000

    @cached_property
    def _include(self) -> Path:
        return Path(toolchain.run([self.program, "--getenv", "VERILATOR_ROOT"]).strip(), "include")

    @property
    def _compiler(self) -> list[str]:
        return [*COMPILER, f"-I{self._include}", f"-I{self._include / 'vltstd'}"]

    @cached_property
    def _cache(self) -> Path:
        versions = (toolchain.run([program, "--version"]) for program in (self.program, COMPILER[0]))
        folder = toolchain.cache_folder() / f"runtime-{toolchain.digest(*versions, *COMPILER)}"
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def _cached(self, name: str, source: str, *options: str) -> Path:
        """One of Verilator's own files, compiled once for all cores."""
        cached = self._cache / name
        with FileLock(f"{cached}.lock"):
            if not cached.exists():
                unfinished = cached.with_suffix(".part")
                toolchain.run([*self._compiler, *options, "-c", self._include / source, "-o", unfinished])
                unfinished.replace(cached)
        return cached

    def _runtime_object(self, name: str) -> Path:
        return self._cached(f"{name}.o", f"{name}.cpp", "-O1")

    def _header(self, optimisation: str) -> Path:
        """Precompiled, since parsing it takes longer than compiling a small core."""
        compiled = self._cached(f"verilated{optimisation}.gch", "verilated.h", optimisation, "-xc++-header")
        # g++ reads the file of this name if it cannot use the compiled one. It may be empty.
        compiled.with_suffix("").touch()
        return compiled.with_suffix("")

    def _build(self, name: str, main: Path, runtime: Sequence[str], level: str, *options: str) -> list[Path]:
        """Verilate into the folder `name`, and compile it with `main`. Returns the objects to link."""
        verilate = ["--cc", "--Mdir", name, "--prefix", "Vtop", "--top-module", self.core.top, "-Wno-fatal"]
        log = toolchain.run([self.program, *verilate, *options, *self.sources], cwd=self.work)
        # Such a bit is unknown to other tools, where Verilator may happen to pick the right one.
        if outside := re.search(r"%Warning-SELRANGE: (.*)", log):
            raise CheckError(outside[1])
        folder = self.work / name
        generated = sorted(folder.glob("*.cpp"))

        def compiled(stem: str, sources: list[Path], optimisation: str) -> Path:
            # One unit for many files, since each would parse the model's headers again.
            included = (self._header(optimisation), *sources[1:])
            includes = [argument for source in included for argument in ("-include", source)]
            command = [*self._compiler, optimisation, f"-I{folder}", *includes, "-c", sources[0]]
            toolchain.run([*command, "-o", folder / f"{stem}.o"])
            return folder / f"{stem}.o"

        # Tables are filled by code that runs once, and that would take minutes to optimise.
        once = [source for source in generated if source.stem.endswith("__Slow")]
        often = [main, *(source for source in generated if source not in once)]
        with ThreadPoolExecutor() as pool:
            units = [("often", often, level), ("once", once, "-O0")]
            model = [pool.submit(compiled, *unit) for unit in units]
            return [*pool.map(self._runtime_object, runtime), *(each.result() for each in model)]

    @cached_property
    def _loop(self) -> Path:
        """A program of its own, since Verilator aborts the process on a fault that it finds while running."""
        objects, program = self._build("loop", LOOP, LOOP_RUNTIME, "-O2", "-O3"), self.work / "loop" / "run"
        toolchain.run([*COMPILER, *objects, "-latomic", "-o", program])
        return program

    def stream(self, beats: np.ndarray) -> Streamed:
        command = [str(part) for part in (self._loop, len(beats), beats.shape[1], self.patience)]
        beats.tofile(self.work / "beats.bin")
        try:
            toolchain.run(command, cwd=self.work)
        except ToolError as error:
            raise CheckError(f"the Verilog stopped the simulation: {error}") from None
        words = np.fromfile(self.work / "results.bin", np.uint8).reshape(-1, self.core.result_bits // 8)
        return Streamed(
            words, *(np.fromfile(self.work / f"{log}.bin", np.int64) for log in ("ended", "left"))
        )

    def _bench_command(self) -> tuple[Sequence[str | Path], dict[str, str]]:
        objects = self._build("bench", COCOTB_MAIN, COCOTB_RUNTIME, "-O0", "--vpi", "--public-flat-rw")
        libraries = ["-Xlinker", f"-rpath={config.libs_dir}", f"-L{config.libs_dir}", "-lcocotbvpi_verilator"]
        program = self.work / "bench" / "run"
        toolchain.run([*COMPILER, "-rdynamic", *objects, *libraries, "-latomic", "-ldl", "-o", program])
        # The loop wakes with every register at zero and the bench with ones, so a missing reset shows.
        return [program, "+verilator+rand+reset+1"], {"COCOTB_TRUST_INERTIAL_WRITES": "1"}
