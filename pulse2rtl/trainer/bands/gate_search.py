"""Searches for the gates with the best FOM, without labels.

Fitting bands for every candidate would take minutes. So the first plausible gates that show two bands label
the pulses, and with those labels each candidate's FOM is a matter of means and variances.
"""

import numpy as np

from pulse2rtl.errors import InputError
from pulse2rtl.trainer.bands.curves import Bands
from pulse2rtl.trainer.bands.follow import follow_bands
from pulse2rtl.trainer.bands.foothold import SLICE_WIDTH, shows_two_bands
from pulse2rtl.trainer.bands.peaks import figure_of_merit
from pulse2rtl.trainer.bands.usable import ratio_and_total, usable_events, within

Gates = tuple[int, int, int]

# First guesses, as the share of the mean pulse's charge that comes before the tail and before the end.
_GUESSES = [(0.8, 0.97), (0.9, 0.99), (0.65, 0.9), (0.45, 0.9), (0.25, 0.7), (0.1, 0.4), (0.03, 0.2)]
# Heights on a leading edge, as shares of the peak.
_ONSET_HEIGHT, _LATEST_START_HEIGHT, _ARRIVAL_HEIGHT = 0.02, 0.1, 0.2
# With less of the charge than this on one side of the tail's start, 16-bit charges would blur the bands.
_LEAST_SHARE = 0.04
_JITTER_SAMPLES = 2
_FEWEST_IN_GROUP = 25
_PLACES_A_SIDE = 24
_ROUNDS = 6


def search_gates(pulses: np.ndarray, *, earliest: int) -> Gates:
    """(start, tail start, end) for positive, baseline-free pulses, starting no sooner than `earliest`.

    With no second population this is a first guess: refusing is left to the estimators, which see all events.
    """
    size, mean = pulses.shape[1], pulses.mean(axis=0)
    if size - earliest < 2 or mean[earliest:].sum() <= 0:
        raise InputError(
            f"the mean window holds no pulse after its {earliest} baseline samples; "
            "check polarity and baseline_samples"
        )
    # Samples x events, so that a gate's charge is the difference of two rows.
    sums = np.zeros((size + 1, len(pulses)))
    np.cumsum(pulses.T, axis=0, out=sums[1:])
    onset, latest_start, peak = (
        min(earliest + int((mean[earliest:] >= share * mean[earliest:].max()).argmax()), size - 2)
        for share in (_ONSET_HEIGHT, _LATEST_START_HEIGHT, 1.0)
    )
    guesses = _guesses(mean, max(earliest, onset - _JITTER_SAMPLES), peak)
    arrived = _late_arrival(pulses)
    # A tail that starts on a fast edge sorts pulses into early and late ones, which look like two bands.
    for gates in (guess for guess in guesses if guess[1] > arrived):
        charges = _charges(sums, gates)
        usable = np.flatnonzero(usable_events(charges)[0])
        try:
            bands = follow_bands(charges[usable])
            events, groups = _labelled_groups(bands, charges[usable])
        except InputError:
            continue
        if np.ptp(bands.foothold.peaks.centres) > _jitter_effect(sums.mean(axis=1), gates):
            best = _climb(sums[:, usable[events]], groups, gates, range(earliest, latest_start + 1), peak)
            return best if shows_two_bands(_charges(sums, best)) else gates
    return guesses[0]


def _guesses(mean: np.ndarray, start: int, peak: int) -> list[Gates]:
    collected = np.cumsum(mean[start:])
    guesses = []
    for shares in _GUESSES:
        tail, end = (start + 1 + int((collected >= share * collected.max()).argmax()) for share in shares)
        tail = min(tail, len(mean) - 1)
        guesses.append((start, tail, max(end, tail + 1, peak + 1)))
    return list(dict.fromkeys(guesses))


def _charges(sums: np.ndarray, gates: Gates | np.ndarray) -> np.ndarray:
    start, tail, end = gates
    return np.stack([sums[end] - sums[tail], sums[end] - sums[start]], axis=-1)


def _late_arrival(pulses: np.ndarray) -> float:
    """The sample by which nearly all of the brighter pulses have begun."""
    heights = pulses.max(axis=1, keepdims=True)
    arrivals = (pulses >= _ARRIVAL_HEIGHT * heights).argmax(axis=1)
    return float(np.quantile(arrivals[heights[:, 0] >= np.median(heights)], 0.95))


def _jitter_effect(mean_sums: np.ndarray, gates: Gates) -> float:
    """How far the mean pulse's ratio moves as the trigger comes early or late."""
    shifted = np.add.outer(gates, np.arange(-_JITTER_SAMPLES, _JITTER_SAMPLES + 1))
    return float(np.ptp(ratio_and_total(_charges(mean_sums, shifted.clip(0, len(mean_sums) - 1)))[0]))


def _labelled_groups(bands: Bands, charges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The resolved events, and weights (class x group x event) that average a class over a range of charge.

    Groups are narrow, so that a bend does not count as width, but each holds enough of both classes.
    """
    events = np.flatnonzero(bands.trusted(charges))
    events = events[np.argsort(charges[events, 1], kind="stable")]
    neutron = bands.neutron_probability(charges[events]) > 0.5
    classes = np.array([~neutron, neutron])
    if not classes.any(axis=1).all():
        raise InputError("no second population among the resolved events")
    log_total, seen = np.log(charges[events, 1]), np.cumsum(classes, axis=1)
    group, first = np.zeros(len(events), dtype=int), 0
    while True:
        enough = np.minimum(seen - seen[:, [first]], seen[:, [-1]] - seen).min(axis=0) >= _FEWEST_IN_GROUP
        cuts = np.flatnonzero(enough & (log_total >= log_total[first] + 2 * SLICE_WIDTH))
        if not len(cuts):
            break
        first = cuts[0]
        group[first:] += 1
    weights = classes[:, None, :] & (group == np.arange(group[-1] + 1)[:, None])
    return events, weights / weights.sum(axis=2, keepdims=True).clip(1)


def _climb(sums: np.ndarray, groups: np.ndarray, gates: Gates, starts: range, peak: int) -> Gates:
    """Moves one edge at a time to its best place, until none moves.

    The gate opens among `starts` and closes after the `peak`, so that Q_total still measures energy.
    """
    size, mean_sums = len(sums) - 1, sums.mean(axis=1)
    # Steps grow with distance: single samples nearby, yet the whole window within reach.
    steps = np.geomspace(1, size, _PLACES_A_SIDE).round().astype(int)
    for _ in range(_ROUNDS):
        before = gates
        for edge in (1, 2, 0):
            moves = np.outer(np.r_[-steps, steps], np.arange(3) == edge)
            moved = np.unique((gates + moves).clip(0, size), axis=0)
            start, _, end = moved.T
            ratio, _ = ratio_and_total(_charges(mean_sums, moved.T))
            allowed = np.isin(start, starts) & (end > peak) & within(ratio, (_LEAST_SHARE, 1 - _LEAST_SHARE))
            allowed &= (np.diff(moved) > 0).all(axis=1)
            candidates = np.vstack([gates, moved[allowed]])
            gates = tuple(candidates[_mean_fom(sums, groups, candidates).argmax()].tolist())
        if gates == before:
            break
    return gates


def _mean_fom(sums: np.ndarray, groups: np.ndarray, candidates: np.ndarray) -> np.ndarray:
    """Each candidate's FOM over the groups: a geometric mean, so that dim pulses count as much as bright."""
    start, tail, end = (sums[edge] for edge in candidates.T)
    # Clipping keeps one pulse with next to no charge from deciding a variance.
    ratio = np.clip((end - tail) / np.maximum(end - start, 1e-9), -1, 2).T
    centres = groups @ ratio
    widths = np.sqrt(np.maximum(groups @ ratio**2 - centres**2, 1e-12))
    return np.exp(np.log(figure_of_merit(centres, widths).clip(1e-3)).mean(axis=0))
