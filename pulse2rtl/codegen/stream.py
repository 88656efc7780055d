"""How a window is laid into input beats, and a result into the output beat."""

from dataclasses import dataclass
from math import ceil

from pulse2rtl.codegen.verilog import index_bits
from pulse2rtl.design import Design, Range, Window
from pulse2rtl.errors import InputError
from pulse2rtl.manifest import Field

SAMPLES_PER_CLOCK = (1, 2, 4, 8, 16)
LANE_BITS = (8, 16, 32)
RESULT_WORD_BITS = 32


@dataclass(frozen=True)
class Packet:
    window: Window
    lanes: int

    def __post_init__(self) -> None:
        if type(self.lanes) is not int or self.lanes not in SAMPLES_PER_CLOCK:
            raise InputError(f"samples_per_clock must be one of {SAMPLES_PER_CLOCK}, not {self.lanes!r}")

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
    def lanes_of_last_beat(self) -> int:
        return self.window.samples - (self.beats - 1) * self.lanes


def result_fields(design: Design) -> dict[str, Field]:
    """The design's fields from bit 0 upwards, with the stream's own flag after the class."""
    ranges = {"class": design.fields["class"], "wrong_length": Range(0, 1)} | design.fields
    fields, lsb = {}, 0
    for name, limits in ranges.items():
        fields[name] = Field(lsb=lsb, bits=limits.bits, signed=limits.low < 0)
        lsb += limits.bits
    return fields


def result_bits(fields: dict[str, Field]) -> int:
    return RESULT_WORD_BITS * ceil(sum(field.bits for field in fields.values()) / RESULT_WORD_BITS)
