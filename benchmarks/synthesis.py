"""Area and clock rate of any Verilog by the flow of `pulse2rtl synth`, in a process that can be timed out."""

import json
import sys
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from benchmarks.run import Run, Unavailable
from benchmarks.timing import run_command
from pulse2rtl.synth import Synthesis, synthesise_sources

PARTS = ("LUT", "DSP48", "RAMB18", "RAMB36", "FF")


@dataclass(frozen=True)
class Verilog:
    top: str
    files: Sequence[Path]


@dataclass(frozen=True)
class Mapped:
    """`note` says why a figure that was asked for is missing."""

    area: int | None = None
    parts: str | None = None
    mhz: float | None = None
    note: str = ""


def mapped(run: Run, verilog: Verilog, *, slow_to_route: bool = False) -> Mapped:
    area = parts = None
    try:
        xilinx = _synthesised(run, verilog, "xc7")
        area = xilinx.area
        parts = ", ".join(f"{xilinx.resources[part]:,} {part}" for part in PARTS if xilinx.resources[part])
        routed = run.route == "all" or (run.route == "quick" and not slow_to_route)
        return Mapped(area, parts, _synthesised(run, verilog, "ecp5").mhz if routed else None)
    except Unavailable as cause:
        return Mapped(area, parts, note=f"no {'area' if area is None else 'clock rate'}, as {cause}")


def _synthesised(run: Run, verilog: Verilog, target: str) -> Synthesis:
    command = [sys.executable, "-m", __name__, target, verilog.top, *verilog.files]
    return Synthesis(**json.loads(run_command(command, timeout=run.timeout).output))


if __name__ == "__main__":
    target, top, *files = sys.argv[1:]
    sources = {path.name: path.read_bytes() for path in map(Path, files)}
    print(json.dumps(asdict(synthesise_sources(sources, top, target=target, route=True))))
