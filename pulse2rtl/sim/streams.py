"""ADC streams that exercise a front end."""

import numpy as np

from pulse2rtl.design import Design
from pulse2rtl.design.front_end import BLOCK, LAG_BLOCKS, whole


def hard_stream(design: Design, length: int, shapes: np.ndarray | None) -> np.ndarray:
    """Random pulses on a drifting, stepping baseline, with pile-up, clipping and a start in mid-pulse."""
    front, window, rng = design.front_end, design.window, np.random.default_rng(0)
    assert front
    span, spacing = window.span, max(front.hold_off, window.samples)
    steps = np.cumsum(
        rng.normal(0, 2 * front.threshold, length) * (rng.random(length) < 0.3 / front.max_freeze)
    )
    drift = front.threshold * np.sin(np.arange(length) / (7.0 * spacing))
    upright = (
        span / 8 + (steps + drift).clip(-span / 8, span / 4) + rng.normal(0, front.threshold / 6, length)
    )
    ages = np.arange(window.samples)
    for start in (-front.pre_trigger - 2, *rng.integers(0, length, length // (2 * spacing)).tolist()):
        if shapes is not None and len(shapes) and rng.random() < 0.6:
            pulse = front.upright(shapes[rng.integers(len(shapes))], window)
            pulse = pulse - pulse[0]
        else:
            rise, fall = rng.uniform(0.5, 2 * front.delay), rng.uniform(1, window.samples / 2 + 1)
            height = front.threshold * (2 * span / front.threshold) ** rng.random()
            pulse = height * np.minimum(ages / rise, 1) * np.exp(-np.maximum(ages - rise, 0) / fall)
        part = upright[max(start, 0) : max(start + window.samples, 0)]
        part += pulse[max(-start, 0) :][: len(part)]
    return front.as_samples(upright, window)


def edge_stream(design: Design, length: int, lanes: int, *, high: bool = False) -> np.ndarray:
    """Square pulses on a flat baseline, each on or one count beside the levels and times that decide.

    With `high`, the baseline lies in the upper half of the range.
    """
    front, window, rng = design.front_end, design.window, np.random.default_rng(0)
    assert front
    level = window.span - 3 * _flat_level(design) if high else _flat_level(design)
    threshold, shift = front.threshold, front.fraction_shift or 0
    parts, rest = [np.zeros(_lead_in(design))], BLOCK * (front.cooling_blocks(window) + 2)
    size = max(front.hold_off, window.samples) + 2 * lanes + 2
    for _ in range(length // (size + rest) + 1):
        # The foot is the constant fraction of the top, or just short of it.
        foot = -(-threshold >> shift)
        top = rng.choice([foot << shift, foot << shift, (foot << shift) + 1, threshold, threshold - 1])
        pulse = np.zeros(size)
        if rng.random() < 0.3:
            # One dip may re-arm the trigger; the rise behind it comes as the hold-off ends.
            again = front.hold_off + rng.integers(-1, 2)
            pulse[: again + 1] = top
            pulse[again - 1] = (threshold + 1) // 2 - rng.integers(2)
        else:
            # One spike may be a pile-up: near the first sample that counts, or near the last.
            edge = rng.choice([front.pile_up_from, front.pile_up_from, window.samples])
            spike = np.clip(edge - front.pre_trigger + rng.integers(-lanes, lanes), 1, len(pulse) - 1)
            pulse[: spike + 1] = top
            pulse[spike] += front.pile_up_rise - (rng.random() < 0.3)
        parts += [np.full(front.delay if shift else 0, foot), pulse, np.zeros(rest + rng.integers(BLOCK))]
    return front.as_samples(np.concatenate(parts) + level, window)


def creeping_stream(design: Design) -> np.ndarray:
    """Two spikes, and between them a signal that stays just too high to re-arm as the baseline follows."""
    front, window = design.front_end, design.window
    assert front
    first = _lead_in(design)
    following = BLOCK * (front.cooling_blocks(window) + 3 * LAG_BLOCKS)
    second = first + max(following, min(front.hold_off, 2 * following))
    upright = np.full(second + 1, _flat_level(design))
    upright[[first, second]] = top = window.span
    # Each pass settles as many blocks as the baseline lags.
    for _ in range(3 + (second - first) // (LAG_BLOCKS * BLOCK)):
        levels = np.repeat(whole(front.baselines(upright, window)), BLOCK)
        upright[first + 1 : second] = np.minimum(levels[first + 1 : second] + (front.threshold + 1) // 2, top)
    return front.as_samples(upright, window)


def one_pulse(design: Design) -> np.ndarray:
    """The shortest stream with a trigger; it ends one window after the pulse starts."""
    assert design.front_end
    upright = np.full(_lead_in(design) + design.window.samples, _flat_level(design))
    upright[_lead_in(design) :][:2] = 1 << design.window.bits
    return design.front_end.as_samples(upright, design.window)


def _lead_in(design: Design) -> int:
    assert design.front_end
    return max((LAG_BLOCKS + 1) * BLOCK, design.front_end.pre_trigger) + BLOCK


def _flat_level(design: Design) -> int:
    return (1 << design.window.bits) // 8
