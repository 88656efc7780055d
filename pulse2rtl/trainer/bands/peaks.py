"""Two Gaussian peaks in a charge ratio.

scikit-learn's mixture has neither a flat background, without which a few piled-up pulses widen a peak
severalfold, nor a slope, without which a bending band smears over the other.
"""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import minimum_filter1d

FWHM_PER_SIGMA = 2 * np.sqrt(2 * np.log(2))
FEWEST_IN_PEAK = 8

_TOLERANCE = 1e-5
_MOST_STRAYS = 0.1


def figure_of_merit(centres: np.ndarray, widths: np.ndarray) -> np.ndarray:
    """Peak distance over the sum of the FWHMs. The first axis is (gamma, neutron); widths are sigmas."""
    return (centres[1] - centres[0]) / (FWHM_PER_SIGMA * (widths[0] + widths[1]))


def log_gaussian(values: np.ndarray, centres: np.ndarray, widths: np.ndarray) -> np.ndarray:
    return -0.5 * ((values - centres) / widths) ** 2 - np.log(widths * np.sqrt(2 * np.pi))


def memberships(densities: np.ndarray, strays: float, span: float) -> tuple[np.ndarray, np.ndarray]:
    """Each event's probability of belonging to each peak, and its likelihood.

    The rest of the probability goes to a share `strays` of events spread evenly over `span`.
    """
    densities = (1 - strays) * densities
    likelihood = densities.sum(axis=0) + strays / span
    return densities / likelihood, likelihood


def stray_share(members: np.ndarray) -> float:
    """The share of events in neither peak, bounded so that it can neither vanish nor swallow a band."""
    return float(np.clip(1 - members.sum(axis=0).mean(), 1e-4, _MOST_STRAYS))


@dataclass(frozen=True, eq=False)
class Peaks:
    """The lower and the upper peak. Both move by `slope` for each unit of the fit's `along`."""

    centres: np.ndarray
    widths: np.ndarray
    shares: np.ndarray
    slope: float

    @property
    def fom(self) -> float:
        return float(figure_of_merit(self.centres, self.widths))

    @property
    def valley(self) -> float:
        """The value that lies as many sigmas from either peak."""
        return float(self.centres @ self.widths[::-1] / self.widths.sum())

    def densities(self, values: np.ndarray) -> np.ndarray:
        """Each peak's part of the probability density, peaks x values, where `along` is zero."""
        return self.shares[:, None] * np.exp(
            log_gaussian(values, self.centres[:, None], self.widths[:, None])
        )


def fit_peaks(
    values: np.ndarray, *, along: np.ndarray | None = None, upper: np.ndarray | None = None, steps: int = 200
) -> Peaks | None:
    """The most likely two peaks, or None if the values are too few or too alike to hold two.

    `upper` is a first guess at which values belong to the upper peak.
    """
    if len(values) < 2 * FEWEST_IN_PEAK or np.ptp(values) == 0:
        return None
    along = np.zeros(len(values)) if along is None else along
    upper = best_split(values) if upper is None else upper
    members = np.array([~upper, upper], dtype=float)
    span, strays, previous = float(np.ptp(values)), 1e-3, -np.inf
    widths = np.ones(2)
    for _ in range(steps):
        counts = members.sum(axis=1)
        if counts.min() < 1:
            return None
        slope = shared_slope(values, along, members / widths[:, None] ** 2)
        level = values - slope * along
        centres = members @ level / counts
        squares = (members * (level - centres[:, None]) ** 2).sum(axis=1)
        # One event's worth of the pooled variance keeps a peak from collapsing onto a few equal values.
        widths = np.sqrt((squares + squares.sum() / counts.sum()) / (counts + 1)) + 1e-6 * span
        order = np.argsort(centres)
        widths = widths[order]
        peaks = Peaks(centres[order], widths, counts[order] / counts.sum(), slope)
        members, likelihood = memberships(peaks.densities(level), strays, span)
        strays = stray_share(members)
        score = np.log(likelihood).mean()
        if abs(score - previous) < _TOLERANCE:
            break
        previous = score
    return peaks


def shared_slope(values: np.ndarray, along: np.ndarray, weights: np.ndarray) -> float:
    """The least-squares slope shared by groups that each have their own offset; a row of weights a group."""
    if np.ptp(along) == 0:
        return 0.0
    centred = along - (weights @ along / weights.sum(axis=1))[:, None]
    spread = (weights * centred**2).sum()
    return float((weights * centred).sum(axis=0) @ values / spread) if spread > 1e-12 * weights.sum() else 0.0


def best_split(values: np.ndarray) -> np.ndarray:
    """A mask of the values above the cut that best makes two Gaussians of one width.

    Unlike k-means, this counts the populations, so it finds a small peak beside a large one.
    """
    size = len(values)
    # Far outliers would otherwise be the small peak.
    ordered = np.sort(values)
    ordered = np.clip(ordered, ordered[FEWEST_IN_PEAK - 1], ordered[-FEWEST_IN_PEAK])
    centred = ordered - ordered.mean()
    below = np.arange(FEWEST_IN_PEAK, size - FEWEST_IN_PEAK + 1)
    share = below / size
    between = (np.cumsum(centred)[below - 1] / size) ** 2 / (share * (1 - share))
    variance = np.maximum(centred.var() - between, np.finfo(float).tiny)
    cost = 0.5 * np.log(variance) - share * np.log(share) - (1 - share) * np.log(1 - share)
    # A single Gaussian is cheapest to cut at its very edge, which is no split at all: prefer a true dip.
    dips = np.flatnonzero(cost == minimum_filter1d(cost, max(3, size // 50), mode="nearest"))
    dips = dips[(dips > 0) & (dips < len(cost) - 1)]
    best = dips[cost[dips].argmin()] if len(dips) else between.argmax()
    return values >= ordered[below[best]]
