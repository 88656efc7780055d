"""Boundary tables that stand in for a KNN on two charges."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from pulse2rtl.design import Boundary, Design
from pulse2rtl.design.boundary import step_count, step_starts

# What keeping a quarter of the table cost Ding et al.
BOUNDARY_BUDGET = 0.0013
STEP_BITS = range(3, 11)
EVENTS_A_STEP = 64


def boundary_designs(knn: Design, pulses: np.ndarray) -> Iterator[Design]:
    """Ever finer tables of the KNN's own boundary. `pulses` show which of its crossings events come near."""
    ranges = knn.projection.ranges
    tails, totals = knn.projection.evaluate(pulses)[0][:2]
    order = np.argsort(totals)
    tails, totals = tails[order], totals[order]

    def classes(tail: np.ndarray, total: np.ndarray) -> np.ndarray:
        return knn.decision.evaluate([tail.ravel(), total.ravel()], ranges)["class"].reshape(tail.shape)

    for step_bits in STEP_BITS:
        starts = step_starts(step_count(ranges[1], step_bits) + 1, step_bits)
        middles = (starts[:-1] + starts[1:] - 1) // 2
        # The events nearest in charge, moved along their ratio into the step, between both ends of the range.
        firsts = (np.searchsorted(totals, middles) - EVENTS_A_STEP // 2).clip(
            0, max(len(totals) - EVENTS_A_STEP, 0)
        )
        nearby = (firsts[:, None] + np.arange(EVENTS_A_STEP)).clip(max=len(totals) - 1)
        moved = np.sort(
            tails[nearby] * np.maximum(middles, 1)[:, None] // np.maximum(totals[nearby], 1), axis=1
        )
        moved = moved.clip(ranges[0].low, ranges[0].high)
        votes = 2 * classes(moved, np.broadcast_to(middles[:, None], moved.shape)) - 1
        split = np.pad(votes.cumsum(axis=1), ((0, 0), (1, 0))).argmin(axis=1)
        ends = np.pad(moved, ((0, 0), (1, 1)), constant_values=(ranges[0].low - 1, ranges[0].high + 1))
        below, above = (ends[np.arange(len(ends)), split + side] for side in (0, 1))
        while (open_ := above - below > 1).any():
            halfway = (below + above) // 2
            is_one = classes(halfway, middles) == 1
            below, above = np.where(open_ & ~is_one, halfway, below), np.where(open_ & is_one, halfway, above)
        yield replace(knn, decision=Boundary(step_bits, tuple(above.clip(max=ranges[0].high).tolist())))
