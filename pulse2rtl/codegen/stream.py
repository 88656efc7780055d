"""How a window is laid into input beats, and a result into the output beat."""

from dataclasses import dataclass
from math import ceil

from pulse2rtl.codegen.verilog import index_bits
from pulse2rtl.design import Design, Range, Window
from pulse2rtl.manifest import Field

LANE_BITS = (8, 16, 32)
RESULT_WORD_BITS = 32
LEADING_FIELDS = ("class", "wrong_length", "saturated", "unresolved")


@dataclass(frozen=True)
class Packet:
    window: Window
    lanes: int

    @property
    def lane_bits(self) -> int:
        return next(bits for bits in LANE_BITS if bits >= self.window.bits)

    @property
    def data_bits(self) -> int:
        return self.lanes * self.lane_bits

    @property
    def beats(self) -> int:
        return ceil(self.window.samples / self.lanes)

    @property
    def beat_bits(self) -> int:
        return index_bits(self.beats)

    @property
    def used_lanes(self) -> int:
        return min(self.lanes, self.window.samples)

    @property
    def lanes_of_last_beat(self) -> int:
        return self.window.samples - (self.beats - 1) * self.lanes

    def sample(self, lane: int) -> str:
        """The bits of `beat` that hold a lane's sample."""
        return f"beat[{lane * self.lane_bits + self.window.bits - 1}:{lane * self.lane_bits}]"


def result_fields(design: Design) -> dict[str, Field]:
    """From bit 0 upwards: the class, the flags, then the numbers."""
    ranges = design.fields | {"wrong_length": Range(0, 1)}
    leading = {name: ranges[name] for name in LEADING_FIELDS if name in ranges}
    return laid_out(leading | ranges, design.scales)


def laid_out(ranges: dict[str, Range], scales: dict[str, float], lsb: int = 0) -> dict[str, Field]:
    fields = {}
    for name, limits in ranges.items():
        fields[name] = Field(lsb=lsb, bits=limits.bits, signed=limits.low < 0, scale=scales.get(name))
        lsb += limits.bits
    return fields


def result_bits(fields: dict[str, Field]) -> int:
    return RESULT_WORD_BITS * ceil(sum(field.bits for field in fields.values()) / RESULT_WORD_BITS)
