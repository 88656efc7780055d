"""Finds a range of charge in which two populations plainly lie apart."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d

from pulse2rtl.trainer.bands.peaks import FEWEST_IN_PEAK, Peaks, best_split, fit_peaks, shared_slope
from pulse2rtl.trainer.bands.usable import ratio_and_total, usable_events

#: Below this FOM the bands have merged: two equal peaks lose 4 % of their events to each other.
MERGED_FOM = 0.75
#: The narrowest slice, in log(Q_total): 15 % in charge.
SLICE_WIDTH = 0.14
FEWEST_EVENTS = 100

_FEWEST_IN_SLICE = 150
_MOST_EVENTS = 200_000
# Hundreds of slices are tried, so each needs more evidence than a single trial does.
_VALLEY_SIGMAS, _VALLEY_SIGMAS_IN_ONE_TRIAL = 4.0, 3.0
_VALLEY_SIGMAS_WORTH_A_FIT = 2.0
_NEIGHBOURS = 15
_LEAST_STEP = 1 / 3  # of the distance between the peaks
_EVENTS_A_SIDE = 5


@dataclass(frozen=True, eq=False)
class Foothold:
    """Two peaks between `low` and `high` in log(Q_total), with their centres given at `middle`.

    They are `overlapping` if they share a range of charge, and otherwise lie end to end.
    """

    peaks: Peaks
    low: float
    middle: float
    high: float
    strength: float
    overlapping: bool


def shows_two_bands(charges: np.ndarray) -> bool:
    """Whether the usable events hold two populations: the labellers' first test, and a quick one."""
    return any(_footholds(np.asarray(charges)[usable_events(charges)[0]]))


def find_foothold(charges: np.ndarray) -> Foothold | None:
    """The clearest of the narrowest slices that hold two populations, or None if no slice does."""
    return max(_footholds(charges), key=lambda hold: hold.strength, default=None)


def _footholds(charges: np.ndarray) -> Iterator[Foothold]:
    """Narrow slices come first because bands are straight across them. Wide ones find a rare population."""
    if len(charges) < FEWEST_EVENTS:
        return
    ratio, total = ratio_and_total(charges)
    # Equal charges keep the file's order: sorted by ratio, the two bands would never mingle.
    order = np.argsort(total, kind="stable")[:: -(-len(total) // _MOST_EVENTS)]
    log_total, ratio = np.log(total[order]), ratio[order]
    hold = None
    for doublings in count():
        slices = list(_slices(log_total, 2**doublings))
        for rows in slices:
            for hold in _side_by_side(log_total[rows], ratio[rows]):
                yield hold
        if hold:
            return
        if slices[0].stop == len(ratio):
            break
    if hold := _end_to_end(log_total, ratio):
        yield hold


def _slices(log_total: np.ndarray, scale: int) -> Iterator[slice]:
    """Half-overlapping runs of sorted events, each `scale` times the least width and population."""
    fewest, size, first = scale * _FEWEST_IN_SLICE, len(log_total), 0
    # Clipping takes pulses by their timing, which forks the very top of a single band.
    latest = max(np.quantile(log_total, 0.999) - 2 * SLICE_WIDTH, log_total[0])
    while log_total[first] <= latest:
        last = max(first + fewest, int(np.searchsorted(log_total, log_total[first] + scale * SLICE_WIDTH)))
        if last >= size:
            yield slice(max(0, min(first, size - fewest)), size)
            return
        yield slice(first, last)
        first = (first + last) // 2


def _side_by_side(log_total: np.ndarray, ratio: np.ndarray) -> Iterator[Foothold]:
    middle = float(np.median(log_total))
    along = log_total - middle
    # A trend in the ratio may be the bands' slope, or only their changing populations: start both ways.
    trend = shared_slope(ratio, along, np.ones((1, len(ratio)))) * along
    flat, levelled = best_split(ratio), best_split(ratio - trend)
    for upper in [flat] if (flat != levelled).sum() < FEWEST_IN_PEAK else [flat, levelled]:
        if peaks := _peaks_apart(ratio, along, upper):
            depth = _valley_depth(_mingled(ratio - peaks.slope * along, peaks), peaks)
            if depth >= _VALLEY_SIGMAS:
                yield Foothold(
                    peaks, log_total[0], middle, log_total[-1], depth * peaks.fom, overlapping=True
                )


def _end_to_end(log_total: np.ndarray, ratio: np.ndarray) -> Foothold | None:
    """Populations that barely overlap in charge, like gammas below a capture peak, pass for one slope."""
    peaks = _peaks_apart(ratio, np.zeros(len(ratio)), best_split(ratio))
    if peaks is None or (depth := _valley_depth(ratio, peaks)) < _VALLEY_SIGMAS_IN_ONE_TRIAL:
        return None
    # Where one population gives way to the other there is a step; one bent band would walk across.
    upper = ratio > peaks.valley
    change = int(np.abs(np.cumsum(upper - upper.mean()))[:-1].argmax()) + 1
    step = np.median(ratio[change:][:_EVENTS_A_SIDE]) - np.median(ratio[:change][-_EVENTS_A_SIDE:])
    if abs(step) < _LEAST_STEP * np.ptp(peaks.centres):
        return None
    return Foothold(
        peaks, log_total[0], log_total[change], log_total[-1], depth * peaks.fom, overlapping=False
    )


def _peaks_apart(ratio: np.ndarray, along: np.ndarray, upper: np.ndarray) -> Peaks | None:
    # Most slices hold one peak, where the fit converges slowest; its first step is enough to tell.
    rough = fit_peaks(ratio, along=along, upper=upper, steps=1)
    if rough is None or _valley_depth(ratio - rough.slope * along, rough) < _VALLEY_SIGMAS_WORTH_A_FIT:
        return None
    peaks = fit_peaks(ratio, along=along, upper=upper)
    return peaks if peaks and peaks.fom >= MERGED_FOM else None


def _valley_depth(level: np.ndarray, peaks: Peaks) -> float:
    """By how many standard deviations the density in the valley falls short of that in the weaker peak.

    A fit will also put its second Gaussian on the skewed flank of a single band, where there is no valley.
    """
    # Each array is peak x window size. The valley's window stays clear of both peaks.
    reach = np.outer(peaks.widths, [0.5, 1.0, 1.5])
    valley_reach = np.minimum(reach, np.ptp(peaks.centres) / 6)
    # As many sigmas from either peak, moved toward the wider so that the window fits.
    valley = peaks.valley + np.ptp(peaks.centres) / 6 * np.diff(peaks.widths) / peaks.widths.sum()
    on_peak = (np.abs(level - peaks.centres[:, None, None]) <= reach[..., None]).sum(axis=2)
    in_valley = (np.abs(level - valley) <= valley_reach[..., None]).sum(axis=2)
    wider = reach / np.maximum(valley_reach, np.finfo(float).eps)
    shortfall = (on_peak - wider * in_valley) / np.sqrt(wider * (on_peak + in_valley) + 1)
    return float(shortfall.max(axis=1).min())


def _mingled(level: np.ndarray, peaks: Peaks) -> np.ndarray:
    """The values whose neighbours in charge lie on both sides of the valley.

    One bent band can make two peaks too, but each at its own charge, with no valley where they meet.
    """
    upper = level > peaks.valley
    return level[maximum_filter1d(upper, _NEIGHBOURS) != minimum_filter1d(upper, _NEIGHBOURS)]
