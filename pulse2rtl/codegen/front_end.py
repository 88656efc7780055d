"""The front end's hardware: widths and pipeline times for a given number of samples a clock.

A register's time is the number of beats by which it trails the upright samples.
"""

from dataclasses import dataclass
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
        front, window, lanes = self.front, self.packet.window, self.packet.lanes
        upright = Range.of_bits(window.bits, signed=False)
        lane_shift, block_beats = tree_levels(lanes), BLOCK // lanes
        search_beats = ceil((front.reach - 1) / lanes)
        trigger_time = 3 + (search_beats + 3 if front.fraction_shift else 0)
        level = Addend.named("event_level", upright * BLOCK)
        set_bits = [bit for bit in range(window.samples.bit_length()) if window.samples >> bit & 1]
        pedestal = AdderTree.of("pedestal", [Addend(level.signal, level.limits, bit) for bit in set_bits])
        pre_beats = ceil(front.pre_trigger / lanes)
        values = {
            "front": front,
            "packet": self.packet,
            "lanes": lanes,
            "bits": window.bits,
            "fields": front.fields(window),
            "lane_shift": lane_shift,
            "lane_index_bits": index_bits(lanes),
            "hold_off_bits": HOLD_OFF_BITS,
            "counter_bits": COUNTER_BITS,
            # Flips a sample to a positive pulse on a scale from zero, and back.
            "flip": (-window.range.low) ^ (upright.high if front.polarity < 0 else 0),
            "block_beats": block_beats,
            "lag_blocks": LAG_BLOCKS,
            "block_tree": AdderTree.of(
                "block",
                [Addend.named(f"upright{lane}", upright) for lane in range(lanes)],
                levels=BLOCK_TREE_LEVELS,
            ),
            "tree_time": BLOCK_TREE_LEVELS,
            "padding_blocks": BLOCK_TREE_LEVELS + 1 - ceil((BLOCK_TREE_LEVELS + 1) / block_beats),
            "cooling": front.cooling_blocks(window),
            "patience": front.max_freeze // BLOCK,
            "search_beats": search_beats,
            "trigger_time": trigger_time,
            # Wide enough for a lane, the search, and the part of the pre-trigger that is no whole beat.
            "position_bits": index_bits(2 * lanes + front.reach),
            "pre_beats": pre_beats,
            "pre_spare": pre_beats * lanes - front.pre_trigger,
            "address_bits": max(
                index_bits(pre_beats + trigger_time + 3), index_bits(2 * lanes + front.reach)
            ),
            "charge_tree": AdderTree.of(
                "charge", [Addend.named(f"counted{lane}", upright) for lane in range(lanes)]
            ),
            "pedestal": pedestal,
            "pedestal_levels": tree_levels(len(set_bits)),
            "aligned_time": trigger_time + ALIGN_STAGES,
            "settled_beats": [max(ceil((front.pile_up_from - lane) / lanes), 0) for lane in range(lanes)],
        }
        parts = ("front_end", "baseline", "trigger", "cutter", "tagger")
        return {part: render(f"{part}.v", name=name, **values) for part in parts}
