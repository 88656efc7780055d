"""The front end's hardware: widths and pipeline times for a given number of samples a clock.

A register's time is the number of beats by which it trails the upright samples.
"""

from dataclasses import dataclass, replace
from math import ceil

from pulse2rtl.codegen.adders import Addend, AdderTree, tree_levels
from pulse2rtl.codegen.stream import Packet
from pulse2rtl.codegen.verilog import index_bits, render
from pulse2rtl.design import FrontEnd, Range
from pulse2rtl.design.front_end import BLOCK, LAG_BLOCKS, MAX_HOLD_OFF
from pulse2rtl.errors import InputError

COUNTER_BITS = 32
HOLD_OFF_BITS = MAX_HOLD_OFF.bit_length()
# Enough for 16 lanes, and the same for fewer, so that the baseline's lag does not depend on them.
BLOCK_TREE_LEVELS = 4
# From the delay line's address to an aligned beat.
ALIGN_STAGES = 5
EDGE_STAGES = CROSSING_STAGES = 3
# When a beat, with its flags, is written into the delay line.
LINE_TIME = 2

Values = dict[str, object]


def least_hold_off(interval: int, lanes: int) -> int:
    """A window is read with one beat more than it has, since it starts anywhere within a beat."""
    return (interval + 1) * lanes


@dataclass(frozen=True)
class FrontEndHardware:
    front: FrontEnd
    packet: Packet
    interval: int

    def __post_init__(self) -> None:
        if self.front.hold_off < (least := least_hold_off(self.interval, self.packet.lanes)):
            raise InputError(
                f"[front_end] hold_off must be at least {least} for this core, not {self.front.hold_off}"
            )

    def modules(self, name: str) -> dict[str, str]:
        shared = self._shared()
        own: dict[str, Values] = {
            "front_end": {"flip": self._flip},
            "baseline": self._baseline(),
            "trigger": self._trigger(),
            "cutter": self._cutter(),
            "tagger": self._tagger(),
        }
        return {part: render(f"{part}.v", name=name, **shared, **values) for part, values in own.items()}

    @property
    def _upright(self) -> Range:
        return Range(0, self.packet.window.span)

    @property
    def _flip(self) -> int:
        """The bits to invert to make a sample a positive pulse on a scale from zero, and back."""
        return -self.packet.window.range.low ^ (self._upright.high if self.front.polarity < 0 else 0)

    @property
    def _search_beats(self) -> int:
        return ceil((self.front.reach - 1) / self.packet.lanes)

    @property
    def _trigger_time(self) -> int:
        return EDGE_STAGES + (self._search_beats + CROSSING_STAGES if self.front.fraction_shift else 0)

    @property
    def _position_bits(self) -> int:
        """Wide enough for a lane, the search, and the part of the pre-trigger that is no whole beat."""
        return index_bits(2 * self.packet.lanes + self.front.reach)

    def _each_lane(self, name: str) -> list[Addend]:
        return [Addend.named(f"{name}{lane}", self._upright) for lane in range(self.packet.lanes)]

    def _shared(self) -> Values:
        window, lanes = self.packet.window, self.packet.lanes
        return {
            "front": self.front,
            "packet": self.packet,
            "fields": self.front.fields(window),
            "lanes": lanes,
            "lane_shift": tree_levels(lanes),
            "bits": window.bits,
            "sum_bits": window.bits + tree_levels(BLOCK),
            # A beat with one flag on each sample.
            "word_bits": lanes * (window.bits + 1),
            "position_bits": self._position_bits,
            "hold_off_bits": HOLD_OFF_BITS,
            "counter_bits": COUNTER_BITS,
        }

    def _baseline(self) -> Values:
        block_beats = BLOCK // self.packet.lanes
        cooling, patience = self.front.cooling_blocks(self.packet.window), self.front.max_freeze // BLOCK
        return {
            "block_beats": block_beats,
            "phase_bits": tree_levels(block_beats),
            "summed_phase": (BLOCK_TREE_LEVELS - 1) % block_beats,
            "block_tree": AdderTree.of("block", self._each_lane("upright"), levels=BLOCK_TREE_LEVELS),
            "tree_time": BLOCK_TREE_LEVELS,
            "padding_blocks": BLOCK_TREE_LEVELS + 1 - ceil((BLOCK_TREE_LEVELS + 1) / block_beats),
            "lag_blocks": LAG_BLOCKS,
            "cooling": cooling,
            "cooling_bits": cooling.bit_length(),
            "patience": patience,
            "patience_bits": patience.bit_length(),
        }

    def _trigger(self) -> Values:
        bits = self.packet.window.bits
        return {
            "trigger_time": self._trigger_time,
            "history_bits": self.front.delay * bits,
            "wait_bits": HOLD_OFF_BITS + 1,
            "shaped_bits": bits + (self.front.fraction_shift or 0) + 1,
            "search_beats": self._search_beats,
            "seen_bits": (self._search_beats + 1) * self.packet.lanes,
        }

    def _cutter(self) -> Values:
        pre_beats = ceil(self.front.pre_trigger / self.packet.lanes)
        beats_back = pre_beats + self._trigger_time - LINE_TIME
        return {
            "pre_spare": pre_beats * self.packet.lanes - self.front.pre_trigger,
            "beats_back": beats_back,
            "address_bits": max(index_bits(beats_back + ALIGN_STAGES), self._position_bits),
        }

    def _tagger(self) -> Values:
        samples, lanes = self.packet.window.samples, self.packet.lanes
        level = Addend.named("event_level", self._upright * BLOCK)
        multiples = [replace(level, shift=bit) for bit in range(samples.bit_length()) if samples >> bit & 1]
        charge_stages = 1 + tree_levels(lanes)
        time = self._trigger_time + ALIGN_STAGES + charge_stages
        return {
            "settled_beats": [max(ceil((self.front.pile_up_from - n) / lanes), 0) for n in range(lanes)],
            "charge_tree": AdderTree.of("charge", self._each_lane("counted")),
            "charge_stages": charge_stages,
            "pedestal": AdderTree.of("pedestal", multiples),
            "level_delay": time - tree_levels(len(multiples)) - 1,
            "trigger_delay": time - self._trigger_time,
            "clock_lag": time * lanes,
        }
