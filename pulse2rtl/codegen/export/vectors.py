"""A few pulses and their results, for the plain test bench."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from pulse2rtl.design import Design
from pulse2rtl.design.front_end import BLOCK, LAG_BLOCKS, TIMESTAMP_BITS
from pulse2rtl.manifest import Manifest
from pulse2rtl.words import integers, stream_beats, to_beats, to_words

# A line starts with its kind. None is zero, which is what a two-state simulator reads from a missing file.
KINDS = {"BEAT": 1, "LAST_BEAT": 2, "RESULT": 3}
REPEAT_BITS = 24
# Slow cores and long windows get fewer pulses, so that every bench is small and quick.
MOST_PULSES, CYCLE_BUDGET, SAMPLE_BUDGET = 16, 10_000, 4096
CANDIDATES_A_PULSE = 16
# The timestamp wraps soon after the baseline is ready.
FIRST_TIMESTAMP = (1 << TIMESTAMP_BITS) - 2 * LAG_BLOCKS * BLOCK


@dataclass(frozen=True)
class Vectors:
    """Each beat is its kind, how many times it is sent, and its bits."""

    beats: list[tuple[int, int, int]]
    results: list[int]
    bits: int

    @property
    def cycles(self) -> int:
        return sum(repeats for _, repeats, _ in self.beats)

    @property
    def text(self) -> str:
        lines = [*self.beats, *((KINDS["RESULT"], 1, result) for result in self.results)]
        return "".join(
            f"{kind:x}_{repeats:0{REPEAT_BITS // 4}x}_{word:0{self.bits // 4}x}\n"
            for kind, repeats, word in lines
        )


def vectors(design: Design, core: Manifest) -> Vectors:
    front, lanes = design.front_end, core.samples_per_clock
    spacing = max(core.interval_cycles, front.hold_off // lanes if front else 0)
    count = min(MOST_PULSES, 1 + CYCLE_BUDGET // spacing, max(SAMPLE_BUDGET // core.samples, 2))
    plain = _candidates(design, CANDIDATES_A_PULSE * count)
    steered = _as_triggered(design, _steered(design, _as_triggered(design, plain)))
    # Only a plain pulse is sure to trigger, so one comes first.
    pulses = np.concatenate([plain[:1], _varied(design, np.concatenate([steered, plain[1:]]), count - 1)])
    if front:
        stream = _stream(design, pulses, lanes)
        fields = design.evaluate_stream(stream, first_timestamp=FIRST_TIMESTAMP)
        beats = _runs(stream.reshape(-1, lanes), core)
    else:
        fields = design.evaluate(pulses)
        beats = [
            (KINDS["LAST_BEAT" if index == core.beats - 1 else "BEAT"], 1, beat)
            for packet in to_beats(pulses, core)
            for index, beat in enumerate(integers(packet))
        ]
    return Vectors(beats, integers(to_words(fields, core)), max(core.result_bits, lanes * core.lane_bits))


def _quiet_level(design: Design) -> int:
    """A baseline, upright, that leaves room for a trigger."""
    assert design.front_end
    return (design.window.span - design.front_end.threshold) // 8


def _candidates(design: Design, count: int) -> np.ndarray:
    """Noisy pulses of many shapes. Behind a front end, each is high enough to trigger."""
    front, samples, span = design.front_end, design.window.samples, design.window.span
    rng, column = np.random.default_rng(0), (count, 1)
    onsets = front.pre_trigger if front else rng.integers(samples // 2 + 1, size=column)
    ages = np.maximum(np.arange(1, samples + 1) - onsets, 0)
    rise, fall = (samples ** rng.uniform(low, high, column) for low, high in ((0, 0.8), (0.3, 1.3)))
    shapes = -np.expm1(-ages / rise) * np.exp(-ages / fall)
    shapes /= shapes.max(axis=1, keepdims=True)
    noise = rng.uniform(-1, 1, shapes.shape)
    if front:
        level = _quiet_level(design)
        heights = 2 * front.threshold + span * rng.random(column) ** 2
        upright = level + heights * shapes + min(level, front.threshold // 4) * noise
        return front.as_samples(upright, design.window)
    level, height, roughness = span * rng.random((3, *column)) ** np.reshape([3, 1, 8], (3, 1, 1))
    upright = level + height * shapes + roughness * noise
    return design.window.from_bottom(np.where(rng.choice([1, -1], column) > 0, upright, span - upright))


def _steered(design: Design, pulses: np.ndarray) -> np.ndarray:
    """The nearest pulses that project well within range, since a saturated output hides a wrong weight."""
    low, high = np.array([(each.low, each.high) for each in design.projection.ranges], float).T
    shares = np.random.default_rng(1).uniform(0.3, 0.7, (len(pulses), len(low)))
    return design.projection.steered(pulses, low + (high - low) * shares)


def _as_triggered(design: Design, pulses: np.ndarray) -> np.ndarray:
    """The windows that a front end, if there is one, would cut from these pulses."""
    front = design.front_end
    if not front:
        return pulses
    quiet = front.as_samples(np.array(_quiet_level(design)), design.window)
    margins = (0, 0), (front.pre_trigger + BLOCK, design.window.samples + front.reach)
    return front.cut(np.pad(pulses, margins, constant_values=quiet), design.window)[0]


def _varied(design: Design, candidates: np.ndarray, count: int) -> np.ndarray:
    """One of each combination of class and flags in turn, the unsaturated first."""
    fields, seen = design.evaluate(candidates), Counter[tuple[int, ...]]()
    columns = [fields[name].tolist() for name in ("saturated", "unresolved", "class") if name in fields]
    ranks = []
    for outcome in zip(*columns, strict=True):
        ranks.append((seen[outcome], outcome))
        seen[outcome] += 1
    return candidates[sorted(range(len(ranks)), key=ranks.__getitem__)[:count]]


def _stream(design: Design, pulses: np.ndarray, lanes: int) -> np.ndarray:
    """The pulses on a flat baseline, then the bottom of the range, which triggers nothing."""
    front, samples = design.front_end, design.window.samples
    assert front
    quiet, floor = front.as_samples(np.array([_quiet_level(design), 0]), design.window)
    # An odd spacing brings the triggers into every lane.
    first, spacing = (LAG_BLOCKS + 1) * BLOCK, (max(front.hold_off, samples) + samples // 2 + BLOCK) | 1
    end = first + spacing * (len(pulses) - 1) + samples
    length = end + samples + front.reach + 2 * lanes
    stream = np.full(length - length % lanes, floor)
    stream[:end] = quiet
    stream[first + spacing * np.arange(len(pulses))[:, None] + np.arange(samples)] = pulses
    return stream


def _runs(rows: np.ndarray, core: Manifest) -> list[tuple[int, int, int]]:
    starts = np.flatnonzero(np.append(True, (rows[1:] != rows[:-1]).any(axis=1)))
    beats = integers(stream_beats(rows[starts], core))
    repeats = np.diff(starts, append=len(rows)).tolist()
    return [(KINDS["BEAT"], count, beat) for count, beat in zip(repeats, beats, strict=True)]
