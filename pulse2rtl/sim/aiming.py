"""Finding legal pulses that land on a chosen point, where a fault of one count shows."""

import numpy as np

from pulse2rtl.design import Design, Projection

MOST_NUDGES = 24


def pulses_giving(projection: Projection, outputs: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Noisy legal pulses whose projection comes as near to `outputs` as least squares gets it."""
    limits = projection.window.range
    middle, span = (limits.low + limits.high) / 2, projection.window.span
    pulses = middle + span * rng.uniform(-0.1, 0.1, (len(outputs), projection.window.samples))
    return projection.steered(pulses, outputs).astype(float)


def pulses_hitting(projection: Projection, outputs: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The same for the first rows alone, and corrected for rounding, so that most land exactly."""
    weights, offsets = projection.unrounded
    rows = outputs.shape[1]
    # The middle of the sums that a row's shift rounds down to each output.
    targets = outputs + [0.5 - 0.5 / 2**row.shift for row in projection.rows[:rows]]
    pulses = pulses_giving(projection, np.pad(targets, ((0, 0), (0, len(weights) - rows))), rng)
    return _nudged(projection, pulses, weights[:rows], targets - offsets[:rows])


def on_rounding_edges(projection: Projection, pulses: np.ndarray) -> np.ndarray:
    """Each pulse, moved until one row's sum is the first or the last that rounds to its output."""
    shifted, moved = [row for row in projection.rows if row.shift], []
    for number, row in enumerate(shifted):
        share, weights = pulses[number :: len(shifted)].astype(float), np.array([row.weights], float)
        unit, offset = 2.0**row.shift, float(row.offset)
        edges = np.rint((share @ weights.T + offset) / unit) * unit - np.arange(len(share))[:, None] % 2
        moved.append(_nudged(projection, share, weights, edges - offset))
    return np.concatenate(moved)


def across_changes(design: Design, field: str, pulses: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Pairs of pulses, one count apart in one sample, whose results differ in `field`."""
    values = design.evaluate(pulses)[field]
    # Partners are drawn evenly from the values, so that a rare one is not left out.
    _, groups, counts = np.unique(values, return_inverse=True, return_counts=True)
    partners = rng.choice(len(pulses), len(pulses), p=1 / (counts[groups] * len(counts)))
    differ = values != values[partners]
    near, far, values = (
        pulses[differ].astype(np.int64),
        pulses[partners[differ]].astype(np.int64),
        values[differ],
    )
    while len(apart := np.flatnonzero(np.abs(near - far).sum(axis=1) > 1)):
        middle = (near[apart] + far[apart] + rng.integers(0, 2, near[apart].shape, np.int8)) >> 1
        same = design.evaluate(middle)[field] == values[apart]
        near[apart[same]], far[apart[~same]] = middle[same], middle[~same]
    return np.stack([near, far], axis=1).reshape(-1, design.window.samples)


def _nudged(projection: Projection, pulses: np.ndarray, weights: np.ndarray, sums: np.ndarray) -> np.ndarray:
    """Again and again, change the one sample of each pulse that brings its sums nearest to `sums`."""
    limits, squares = projection.window.range, np.square(weights).sum(axis=0)
    moving = np.arange(len(pulses))
    for _ in range(MOST_NUDGES):
        now = pulses[moving]
        pull = (sums[moving] - now @ weights.T) @ weights
        steps = np.rint(pull / np.where(squares, squares, 1)).clip(limits.low - now, limits.high - now)
        gains = steps * (2 * pull - steps * squares)
        better = np.flatnonzero(gains.max(axis=1) > 0)
        best, moving = gains[better].argmax(axis=1), moving[better]
        pulses[moving, best] += steps[better, best]
    return pulses
