"""Finds a range of charge in which two populations plainly lie side by side."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pulse2rtl.trainer.bands.peaks import FEWEST_IN_PEAK, Peaks, best_split, fit_peaks, shared_slope

#: Below this FOM the bands have merged: two equal peaks lose 4 % of their events to each other.
MERGED_FOM = 0.75
#: The narrowest slice, in log(Q_total): 15 % in charge.
SLICE_WIDTH = 0.14
FEWEST_IN_SLICE = 150

_VALLEY_SIGMAS = 4.0
_FEWEST_JUMPS = 3


@dataclass(frozen=True, eq=False)
class Foothold:
    """Two peaks between `low` and `high` in log(Q_total), with their centres given at `middle`."""

    peaks: Peaks
    low: float
    middle: float
    high: float
    strength: float


def find_foothold(log_total: np.ndarray, ratio: np.ndarray) -> Foothold | None:
    """The clearest of the narrowest slices that hold two populations, or None if no slice does.

    Narrow slices come first because bands are straight across them. Wide ones find a rare population,
    or one that barely overlaps the other in charge.
    """
    if len(ratio) < FEWEST_IN_SLICE:
        return None
    order = np.argsort(log_total, kind="stable")
    log_total, ratio = log_total[order], ratio[order]
    for doublings in range(int(np.log2(len(ratio) / FEWEST_IN_SLICE)) + 2):
        slices = list(_slices(log_total, 2**doublings))
        found = [hold for rows in slices for hold in _footholds(log_total[rows], ratio[rows])]
        if found:
            return max(found, key=lambda hold: hold.strength)
        if len(slices) == 1:
            break
    return None


def _slices(log_total: np.ndarray, scale: int) -> Iterator[slice]:
    """Half-overlapping runs of sorted events, each `scale` times the least width and population."""
    fewest, size, first = scale * FEWEST_IN_SLICE, len(log_total), 0
    while True:
        last = max(first + fewest, int(np.searchsorted(log_total, log_total[first] + scale * SLICE_WIDTH)))
        if last >= size:
            yield slice(max(0, min(first, size - fewest)), size)
            return
        yield slice(first, last)
        first = (first + last) // 2


def _footholds(log_total: np.ndarray, ratio: np.ndarray) -> Iterator[Foothold]:
    middle = float(np.median(log_total))
    along = log_total - middle
    # A trend in the ratio may be the bands' slope, or only their changing populations: start both ways.
    flat, sloped = (
        best_split(ratio),
        best_split(ratio - shared_slope(ratio, along, np.ones((1, len(ratio)))) * along),
    )
    for upper in [flat] if (flat != sloped).sum() < FEWEST_IN_PEAK else [flat, sloped]:
        peaks = fit_peaks(ratio, along=along, upper=upper)
        if peaks and peaks.fom >= MERGED_FOM and (depth := _evidence(ratio - peaks.slope * along, peaks)):
            yield Foothold(peaks, log_total[0], middle, log_total[-1], depth * peaks.fom)


def _evidence(level: np.ndarray, peaks: Peaks) -> float:
    """The depth of the valley between the peaks, or zero if one population could have made them."""
    between = np.linspace(peaks.centres[0], peaks.centres[1], 65)
    valley = between[peaks.densities(between).sum(axis=0).argmin()]
    depth = _valley_depth(level, peaks, valley)
    # One bent band can make two peaks as well, but neighbours in charge never jump from one to the other.
    jumps = (np.abs(np.diff(level)) > np.ptp(peaks.centres) / 2) & np.diff(level > valley)
    return depth if depth >= _VALLEY_SIGMAS and jumps.sum() >= _FEWEST_JUMPS else 0.0


def _valley_depth(level: np.ndarray, peaks: Peaks, valley: float) -> float:
    """By how many standard deviations the count in the valley falls short of that in the weaker peak.

    A fit will also put its second Gaussian on the skewed flank of a single band, where there is no valley.
    """
    reach = peaks.widths[:, None, None] * np.array([0.5, 1.0, 1.5])[:, None]
    on_peak = (np.abs(level - peaks.centres[:, None, None]) <= reach).sum(axis=2)
    in_valley = (np.abs(level - valley) <= reach).sum(axis=2)
    return float(((on_peak - in_valley) / np.sqrt(on_peak + in_valley + 1)).max(axis=1).min())
