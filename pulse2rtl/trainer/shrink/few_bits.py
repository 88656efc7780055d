"""Few-bit weights on sums of samples, found by search: merely rounded, they lose too much."""

import numpy as np

# Multiples of the scale at which the largest weight just fits; above 1, a few weights clip.
SCALES = (0.7, 0.8, 0.9, 1.0, 1.15, 1.3, 1.5, 1.8)
DAMPING = 1e-6


def few_bit_weights(
    weights: np.ndarray, curvature: np.ndarray, *, run: int, bits: int, level_free: bool
) -> np.ndarray:
    """Whole weights, equal within each run, that come nearest to a multiple of `weights` under `curvature`.

    Samples after the last whole run are dropped. With `level_free`, the result sums to exactly zero.
    """
    runs = len(weights) // run
    spread = np.pad(np.repeat(np.eye(runs), run, axis=0), ((0, len(weights) - runs * run), (0, 0)))
    hessian = spread.T @ curvature @ spread
    hessian += DAMPING * np.trace(hessian) / runs * np.eye(runs)
    if level_free:
        # A stiff spring on the sum; it adds nothing once the sum is zero.
        hessian += 1e3 * np.trace(hessian) / runs
    pull = spread.T @ curvature @ weights
    ideal = np.linalg.solve(hessian, pull)
    top = (1 << bits - 1) - 1
    found = [
        _nearest(ideal * scale * top / np.abs(ideal).max(), hessian, top, level_free) for scale in SCALES
    ]
    # What each explains of the float row, at its own best scale.
    best = max(found, key=lambda whole: (whole @ pull) ** 2 / max(whole @ hessian @ whole, 1e-300))
    return (spread @ best).astype(np.int64)


def _nearest(target: np.ndarray, hessian: np.ndarray, top: int, level_free: bool) -> np.ndarray:
    """Round the running total, then move single counts between weights for as long as that helps."""
    whole = np.diff(np.rint(np.cumsum(target)), prepend=0).clip(-top - 1, top)
    while level_free and (surplus := whole.sum()):
        whole[np.argmax(np.sign(surplus) * (whole - target) - 1e9 * (np.sign(surplus) * whole <= 0))] -= (
            np.sign(surplus)
        )
    # An imaginary last weight that costs nothing lets a count come from, or go to, nowhere.
    padded = np.pad(hessian, (0, 1))
    distances = padded.diagonal()[:, None] + padded.diagonal() - 2 * padded
    for _ in range(20 * len(whole)):
        slope = np.append(2 * hessian @ (whole - target), 0)
        up = np.where(np.append(whole < top, not level_free), slope, np.inf)
        down = np.where(np.append(whole >= -top, not level_free), -slope, np.inf)
        changes = up[:, None] + down + distances
        raised, lowered = np.unravel_index(changes.argmin(), changes.shape)
        if changes[raised, lowered] > -1e-9 * distances.max():
            break
        whole += (np.arange(len(whole)) == raised).astype(float) - (np.arange(len(whole)) == lowered)
    return whole
