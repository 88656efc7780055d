"""FPGA families: how Yosys maps to each, and what each of its cells takes up."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from pulse2rtl.codegen.export.families import YOSYS_COMMANDS
from pulse2rtl.codegen.multipliers import BLOCK_RAM_AREA, DSP_AREA
from pulse2rtl.errors import ToolError

LUT, FLIP_FLOP = "LUT", "FF"


@dataclass(frozen=True)
class Router:
    """nextpnr's command for one device. `preparation` is Yosys commands, and `files` are what it reads."""

    device: str
    command: tuple[str, ...]
    preparation: tuple[str, ...] = ()
    files: Mapping[str, bytes] = field(default_factory=dict)
    times_multipliers: bool = True


# Where nextpnr has no out-of-context mode, a core has more ports than the device has pins. Left as loose
# nets they give the same measure: from register to register.
CLOCK_PIN_ONLY = "delete -port A:top x:* %i w:aclk %d"
# nextpnr ignores paths through narrower Gowin LUTs. This netlist is only timed, so its function may change.
GOWIN_LUT4_ONLY = tuple(f"chtype -map LUT{inputs} LUT4" for inputs in (1, 2, 3))


@dataclass(frozen=True)
class Target:
    """`cells` maps a pattern of cell types to a resource and how many of it one cell takes.

    `area_weights` turn resources into the one figure that compares cores.
    """

    command: str
    cells: Mapping[str, tuple[str, int]]
    free_cells: str = ""
    area_weights: Mapping[str, int] | None = None
    router: Router | None = None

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
        command=YOSYS_COMMANDS["xc7"],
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
        area_weights={LUT: 1, "DSP48": DSP_AREA, "RAMB18": BLOCK_RAM_AREA, "RAMB36": 2 * BLOCK_RAM_AREA},
    ),
    "ecp5": Target(
        command=YOSYS_COMMANDS["ecp5"],
        cells={
            r"LUT4": (LUT, 1),
            r"CCU2C": (LUT, 2),
            r"TRELLIS_DPR16X4": (LUT, 6),
            r"MULT18X18D": ("MULT18", 1),
            r"DP16KD|PDPW16KD": ("EBR", 1),
            r"TRELLIS_FF": (FLIP_FLOP, 1),
        },
        free_cells=r"PFUMX|L6MUX21",
        router=Router("ECP5 85F", ("nextpnr-ecp5", "--85k", "--speed", "8", "--out-of-context")),
    ),
    "ice40": Target(
        command=YOSYS_COMMANDS["ice40"],
        cells={
            r"SB_LUT4": (LUT, 1),
            r"SB_MAC16": ("MAC16", 1),
            r"SB_RAM40_4K(NR)?(NW)?": ("EBR", 1),
            r"SB_DFFN?E?(SR|R|SS|S)?": (FLIP_FLOP, 1),
        },
        free_cells=r"SB_CARRY",
        # The largest iCE40 that has multipliers.
        router=Router(
            "iCE40 UP5K",
            ("nextpnr-ice40", "--up5k", "--package", "sg48"),
            (CLOCK_PIN_ONLY,),
            times_multipliers=False,
        ),
    ),
    "gowin": Target(
        command=YOSYS_COMMANDS["gowin"],
        cells={
            r"LUT[1-4]|ALU": (LUT, 1),
            r"RAM16SDP[124]": (LUT, 4),
            r"MULT9X9": ("MULT9", 1),
            r"MULT18X18": ("MULT18", 1),
            r"MULT36X36": ("MULT18", 4),
            r"SP|SPX9|S?DP(X9)?B": ("BSRAM", 1),
            r"DFFN?[SRPC]?E?": (FLIP_FLOP, 1),
        },
        free_cells=r"MUX2_LUT[5-8]|GND|VCC",
        router=Router(
            "GW2A-18",
            (
                "nextpnr-himbaechel-gowin",
                "--device=GW2A-LV18PG256C8/I7",
                "--vopt=family=GW2A-18",
                "--vopt=cst=clock.cst",
            ),
            (CLOCK_PIN_ONLY, "iopadmap -inpad IBUF O:I A:top", *GOWIN_LUT4_ONLY),
            {"clock.cst": b'IO_LOC "aclk" H11;\n'},
            times_multipliers=False,
        ),
    ),
    "intel": Target(
        command=YOSYS_COMMANDS["intel"],
        cells={
            r"MISTRAL_(ALUT[2-6]|ALUT_ARITH|NOT)": (LUT, 1),
            r"MISTRAL_MLAB": ("MLAB32x1", 1),
            r"MISTRAL_MUL9X9": ("MULT9", 1),
            r"MISTRAL_MUL18X18": ("MULT18", 1),
            r"MISTRAL_MUL27X27": ("MULT27", 1),
            r"MISTRAL_M10K": ("M10K", 1),
            r"MISTRAL_FF": (FLIP_FLOP, 1),
        },
    ),
}
