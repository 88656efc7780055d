"""Pulses that exercise every weight, every sum's extremes and the decision's working range."""

from collections.abc import Iterator

import numpy as np

from pulse2rtl.design import Boundary, Design, Neighbours, Projection
from pulse2rtl.design.boundary import step_starts

RANDOM_PULSES = 2000


def stimuli(design: Design) -> Iterator[tuple[str, np.ndarray]]:
    """Named sets of pulses, made one at a time since the impulses grow with the square of the window."""
    projection, window = design.projection, design.window
    low, high = window.range.low, window.range.high
    dtype = np.min_scalar_type(low if window.signed else high)
    rng = np.random.default_rng(0)

    # On a flat record a saturating row can hide a wrong weight, so the impulses also sit on a working pulse.
    centre = pulses_giving(projection, np.zeros((1, len(projection.rows))), rng)[0]
    for name, ground in (("impulses", np.zeros(window.samples)), ("impulses on a pulse", centre)):
        pulses = np.tile(ground.astype(dtype), (window.samples, 1))
        np.fill_diagonal(pulses, np.where(high - ground > ground - low, high, low))
        yield name, pulses

    positive = np.array([[weight > 0 for weight in row.weights] for row in projection.rows])
    patterns = np.concatenate([positive, ~positive, np.full((2, window.samples), [[True], [False]])])
    yield "extremes", np.where(patterns, high, low).astype(dtype)

    reach = np.array([float(limits.magnitude) for limits in projection.ranges])
    scales = 2.0 ** -rng.integers(0, 12, (RANDOM_PULSES, 1)).clip(rng.integers(0, 12, (RANDOM_PULSES, 1)))
    scales[::2] = 1
    targets = reach * scales * rng.uniform(-1, 1, (RANDOM_PULSES, len(reach)))
    yield "working range", pulses_giving(projection, targets, rng).astype(dtype)
    if isinstance(design.decision, Neighbours):
        yield (
            "near table entries",
            pulses_giving(projection, _near_entries(design.decision, reach, rng), rng).astype(dtype),
        )
    if isinstance(design.decision, Boundary):
        yield (
            "on each threshold",
            pulses_giving(projection, _on_thresholds(design.decision, reach), rng).astype(dtype),
        )
    if design.charges:
        edges = np.zeros((4, len(reach)))
        resolved = design.charges.resolved
        edges[:, design.charges.total] = resolved.low - 1, resolved.low, resolved.high, resolved.high + 1
        yield "on the resolved range's edges", pulses_giving(projection, edges, rng).astype(dtype)
    yield "noise", rng.integers(low, high, (RANDOM_PULSES // 4, window.samples), dtype, endpoint=True)


def _near_entries(table: Neighbours, reach: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Entries themselves, and midpoints of pairs, where distances tie."""
    first, second = table.points[rng.integers(table.entries, size=(2, RANDOM_PULSES))]
    second[::2] = first[::2]
    return np.pad((first + second) // 2, ((0, 0), (0, len(reach) - first.shape[1])))


def _on_thresholds(boundary: Boundary, reach: np.ndarray) -> np.ndarray:
    """Each threshold and one below it, at both ends of its step."""
    starts = step_starts(len(boundary.thresholds) + 1, boundary.step_bits)
    thresholds = np.array(boundary.thresholds)
    points = [
        np.column_stack([thresholds - less, total])
        for less in (0, 1)
        for total in (starts[:-1], starts[1:] - 1)
    ]
    return np.pad(np.concatenate(points), ((0, 0), (0, len(reach) - 2)))


def pulses_giving(projection: Projection, outputs: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Noisy legal pulses whose projection comes as near to `outputs` as least squares gets it."""
    limits = projection.window.range
    weights = np.array([np.array(row.weights, float) / 2.0**row.shift for row in projection.rows])
    offsets = np.array([row.offset / 2**row.shift for row in projection.rows])
    middle, span = (limits.low + limits.high) / 2, limits.high - limits.low
    pulses = middle + span * rng.uniform(-0.1, 0.1, (len(outputs), projection.window.samples))
    pulses += (outputs - offsets - pulses @ weights.T) @ np.linalg.pinv(weights).T
    return np.rint(pulses).clip(limits.low, limits.high)
