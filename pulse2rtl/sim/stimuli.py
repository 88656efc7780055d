"""Pulses that exercise every weight, every sum's extremes and the decision's working range."""

from collections.abc import Iterator

import numpy as np

from pulse2rtl.design import Boundary, Design, Neighbours
from pulse2rtl.design.boundary import step_starts
from pulse2rtl.design.design import UNITY_GAIN
from pulse2rtl.sim.aiming import across_changes, on_rounding_edges, pulses_giving, pulses_hitting

RANDOM_PULSES = 2000
# Not every pulse that is aimed at an edge lands on it.
EDGE_REPEATS = 8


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
    extremes = np.where(patterns, high, low).astype(dtype)
    yield "extremes", extremes

    reach = np.array([float(limits.magnitude) for limits in projection.ranges])
    scales = 2.0 ** -rng.integers(0, 12, (RANDOM_PULSES, 1)).clip(rng.integers(0, 12, (RANDOM_PULSES, 1)))
    scales[::2] = 1
    targets = reach * scales * rng.uniform(-1, 1, (RANDOM_PULSES, len(reach)))
    working = pulses_giving(projection, targets, rng).astype(dtype)
    yield "working range", working
    noise = rng.integers(low, high, (RANDOM_PULSES // 4, window.samples), dtype, endpoint=True)
    varied = np.concatenate([working[: RANDOM_PULSES // 5], noise[: RANDOM_PULSES // 20], extremes])
    for name, pulses in _on_edges(design, varied, rng):
        if len(pulses):
            yield name, pulses.astype(dtype)
    yield "noise", noise


def _on_edges(
    design: Design, varied: np.ndarray, rng: np.random.Generator
) -> Iterator[tuple[str, np.ndarray]]:
    projection, decision = design.projection, design.decision

    def hitting(outputs: np.ndarray) -> np.ndarray:
        return pulses_hitting(projection, np.rint(outputs * (UNITY_GAIN / design.gain)), rng)

    if isinstance(decision, Neighbours):
        yield "near table entries", hitting(_near_entries(decision, rng))
    if isinstance(decision, Boundary):
        yield "on each threshold", hitting(_on_thresholds(decision))
    if design.charges:
        resolved = design.charges.resolved
        edges = np.zeros((4 * EDGE_REPEATS, design.charges.total + 1))
        edges[:, -1] = (resolved.low - 1, resolved.low, resolved.high, resolved.high + 1) * EDGE_REPEATS
        yield "on the resolved range's edges", hitting(edges)
    # A regressor has no class, but its first sum changes with its neighbours.
    fields = [name for name in ("class", "e1", "saturated", "unresolved") if name in design.fields]
    changes = np.concatenate([across_changes(design, name, varied, rng) for name in fields])
    yield "across a change of result", changes
    if any(row.shift for row in projection.rows):
        # Where only the class comes out, a wrong rounding shows only next to a change of class.
        yield "on rounding edges", on_rounding_edges(projection, np.concatenate([changes[::3], varied[::3]]))


def _near_entries(table: Neighbours, rng: np.random.Generator) -> np.ndarray:
    """Entries themselves, and midpoints of pairs, where distances tie."""
    first, second = table.points[rng.integers(table.entries, size=(2, RANDOM_PULSES))]
    second[::2] = first[::2]
    return (first + second) // 2


def _on_thresholds(boundary: Boundary) -> np.ndarray:
    """Each threshold and one below it, at both ends of its step."""
    starts = step_starts(len(boundary.thresholds) + 1, boundary.step_bits)
    thresholds = np.array(boundary.thresholds)
    points = [
        np.column_stack([thresholds - less, total])
        for less in (0, 1)
        for total in (starts[:-1], starts[1:] - 1)
    ]
    return np.concatenate(points)
