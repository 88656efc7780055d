"""FPGA families: how Yosys maps to each, and what each of its cells takes up."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from pulse2rtl.errors import ToolError

LUT, FLIP_FLOP = "LUT", "FF"


@dataclass(frozen=True)
class Target:
    """`cells` maps a pattern of cell types to a resource and how many of it one cell takes.

    `area_weights` turn resources into the one figure that compares cores. `router` is nextpnr's command.
    """

    command: str
    cells: Mapping[str, tuple[str, int]]
    free_cells: str
    area_weights: Mapping[str, int] | None = None
    router: tuple[str, ...] = ()

    def resources(self, cell_counts: Mapping[str, int]) -> dict[str, int]:
        used = Counter({resource: 0 for resource, _ in self.cells.values()})
        for cell, count in cell_counts.items():
            if re.fullmatch(rf"\$scopeinfo|{self.free_cells}", cell):
                continue
            match = next((use for pattern, use in self.cells.items() if re.fullmatch(pattern, cell)), None)
            if match is None:
                raise ToolError(f"synthesis left {count} cells of type {cell}, whose area is unknown")
            used[match[0]] += match[1] * count
        return dict(used)

    def area(self, resources: Mapping[str, int]) -> int | None:
        if self.area_weights is None:
            return None
        return sum(weight * resources[resource] for resource, weight in self.area_weights.items())


TARGETS = {
    "xc7": Target(
        command="synth_xilinx -family xc7 -flatten -noiopad",
        cells={
            r"LUT[1-6]|INV|SRL16E|SRLC32E|RAM(32|64)X1S": (LUT, 1),
            r"RAM(32|64)X1D|RAM128X1S": (LUT, 2),
            r"RAM(32|64)M|RAM128X1D|RAM256X1S": (LUT, 4),
            r"DSP48E1": ("DSP48", 1),
            r"RAMB18E1": ("RAMB18", 1),
            r"RAMB36E1": ("RAMB36", 1),
            r"FD[RSCP]E": (FLIP_FLOP, 1),
        },
        free_cells=r"CARRY4|MUXF[78]|BUFG",
        # A Zynq-7020's LUTs for each DSP and each block RAM.
        area_weights={LUT: 1, "DSP48": 240, "RAMB18": 190, "RAMB36": 380},
    ),
    "ecp5": Target(
        command="synth_ecp5",
        cells={
            r"LUT4": (LUT, 1),
            r"CCU2C": (LUT, 2),
            r"TRELLIS_DPR16X4": (LUT, 6),
            r"MULT18X18D": ("MULT18", 1),
            r"DP16KD|PDPW16KD": ("EBR", 1),
            r"TRELLIS_FF": (FLIP_FLOP, 1),
        },
        free_cells=r"PFUMX|L6MUX21",
        router=("nextpnr-ecp5", "--85k", "--speed", "8", "--out-of-context"),
    ),
}
