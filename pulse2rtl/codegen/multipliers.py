"""The two ways to multiply: a DSP block, or shifts and adds in logic. Both give the same bits."""

from dataclasses import dataclass
from functools import cached_property
from math import ceil

from pulse2rtl.codegen.adders import Addend, AdderTree, tree_levels
from pulse2rtl.codegen.verilog import Signal, render
from pulse2rtl.design import Range

# A Zynq-7020's LUTs for each DSP and each block RAM.
DSP_AREA = 240
BLOCK_RAM_AREA = 190
BLOCK_RAM_BITS = 18 * 1024
LUT_BITS = 64


def dsp_area(a_bits: int, b_bits: int) -> int:
    narrow, wide = sorted((a_bits, b_bits))
    return DSP_AREA * ceil((wide - 1) / 24) * max(ceil((narrow - 1) / 17), 1)


def dsp_module(name: str) -> dict[str, str]:
    return {"multiplier": render("multiplier.v", name=name)}


def table_area(entries: int, bits: int) -> int:
    return min(bits * ceil(entries / LUT_BITS), BLOCK_RAM_AREA * ceil(entries * bits / BLOCK_RAM_BITS))


@dataclass(frozen=True)
class ShiftAdd:
    """A value in `limits` times a signed number of `b_bits` bits: a row for each bit, then an adder tree."""

    limits: Range
    b_bits: int

    @property
    def stages(self) -> int:
        return 1 + tree_levels(self.b_bits)

    @cached_property
    def rows(self) -> list[Addend]:
        return [
            Addend.named(f"row{bit}", self.limits | 0, bit, bit == self.b_bits - 1)
            for bit in range(self.b_bits)
        ]

    @cached_property
    def tree(self) -> AdderTree:
        return AdderTree.of("partial", self.rows)

    @property
    def area(self) -> int:
        return self.tree.luts + self.b_bits

    def render(self, name: str) -> str:
        return render("shift_add.v", name=name, a=Signal.holding("a", self.limits), multiplier=self)
