"""Searches for the gates with the best FOM, without labels.

Fitting bands for every candidate would take minutes. So a few plausible gates are tried, the clearest labels
the pulses, and with those labels each candidate's FOM is a matter of means and variances.
"""

import numpy as np

from pulse2rtl.errors import InputError
from pulse2rtl.trainer.bands.follow import follow_bands
from pulse2rtl.trainer.bands.foothold import SLICE_WIDTH, find_foothold
from pulse2rtl.trainer.bands.peaks import figure_of_merit
from pulse2rtl.trainer.bands.usable import ratio_and_total, usable_events, within

Gates = tuple[int, int, int]

# First guesses, as the share of the mean pulse's charge that comes before the tail and before the end.
_GUESSES = [(0.8, 0.97), (0.9, 0.99), (0.65, 0.9), (0.45, 0.9), (0.25, 0.7), (0.1, 0.4), (0.03, 0.2)]
_FEWEST_IN_GROUP = 25
_CANDIDATES = 48
_ROUNDS = 6


def search_gates(pulses: np.ndarray, *, earliest: int) -> Gates:
    """(start, tail start, end) for positive, baseline-free pulses, starting no sooner than `earliest`.

    With no second population this is a first guess: refusing is left to the estimators, which see all events.
    """
    size = pulses.shape[1]
    mean = pulses.mean(axis=0)
    if size - earliest < 2 or mean[earliest:].sum() <= 0:
        raise InputError(
            f"the mean window holds no pulse after its {earliest} baseline samples; "
            "check polarity and baseline_samples"
        )
    # Samples x events, so that a gate's charge is the difference of two rows.
    sums = np.zeros((size + 1, len(pulses)))
    np.cumsum(pulses.T, axis=0, out=sums[1:])
    height = mean[earliest:].max()
    onset, half_height = (
        min(earliest + int((mean[earliest:] >= f * height).argmax()), size - 2) for f in (0.02, 0.5)
    )
    guesses = _guesses(mean, max(earliest, onset - 1))
    gates = max(guesses, key=lambda guess: _clarity(_charges(sums, guess)))
    charges = _charges(sums, gates)
    try:
        events, groups = _labelled_groups(charges)
    except InputError:
        return guesses[0]
    # The gate opens on the leading edge and closes after the peak, so that Q_total still measures energy.
    return _climb(
        sums[:, events], groups, gates, (earliest, half_height), earliest + int(mean[earliest:].argmax())
    )


def _guesses(mean: np.ndarray, start: int) -> list[Gates]:
    collected = np.cumsum(mean[start:])
    peak = start + int(mean[start:].argmax())
    guesses = []
    for shares in _GUESSES:
        tail, end = (start + 1 + int((collected >= share * collected.max()).argmax()) for share in shares)
        tail = min(tail, len(mean) - 1)
        guesses.append((start, tail, max(end, tail + 1, peak + 1)))
    return list(dict.fromkeys(guesses))


def _charges(sums: np.ndarray, gates: Gates) -> np.ndarray:
    start, tail, end = gates
    return (sums[end] - sums[[tail, start]]).T


def _clarity(charges: np.ndarray) -> float:
    ratio, total = ratio_and_total(charges[usable_events(charges)[0]])
    hold = find_foothold(np.log(total), ratio)
    return hold.strength if hold else 0.0


def _labelled_groups(charges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The resolved events, and weights (class x group x event) that average a class over a range of charge.

    Groups are narrow, so that a bend does not count as width, but each holds enough of both classes.
    """
    usable = usable_events(charges)[0]
    bands = follow_bands(charges[usable])
    events = np.flatnonzero(usable & within(charges[:, 1], bands.resolved()) & ~bands.is_stray(charges))
    events = events[np.argsort(charges[events, 1], kind="stable")]
    neutron = bands.neutron_probability(charges[events]) > 0.5
    classes = np.array([~neutron, neutron])
    if classes.sum(axis=1).min() < 2:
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
    return events, weights / weights.sum(axis=2, keepdims=True)


def _climb(sums: np.ndarray, groups: np.ndarray, gates: Gates, starts: tuple[int, int], peak: int) -> Gates:
    """Moves one edge at a time to its best place, until none moves."""
    size = len(sums) - 1
    for _ in range(_ROUNDS):
        before = gates
        for edge in (1, 2, 0):
            start, tail, _end = gates
            low, high = [
                (starts[0], min(starts[1], tail - 1)),
                (start + 1, _end - 1),
                (max(tail, peak) + 1, size),
            ][edge]
            # Steps grow with distance: single samples nearby, yet the whole window within reach.
            steps = np.geomspace(1, size, _CANDIDATES // 2).round().astype(int)
            places = np.unique(np.clip(gates[edge] + np.r_[-steps, 0, steps], low, high))
            candidates = np.tile(gates, (len(places), 1))
            candidates[:, edge] = places
            gates = tuple(candidates[_mean_fom(sums, groups, candidates).argmax()].tolist())
        if gates == before:
            break
    return gates


def _mean_fom(sums: np.ndarray, groups: np.ndarray, candidates: np.ndarray) -> np.ndarray:
    """Each candidate's FOM, averaged over the groups. It is negative if the neutrons' ratio is the lower."""
    start, tail, end = (sums[edge] for edge in candidates.T)
    # Clipping keeps one pulse with next to no charge from deciding a variance.
    ratio = np.clip((end - tail) / np.maximum(end - start, 1e-9), -1, 2).T
    centres = groups @ ratio
    widths = np.sqrt(np.maximum(groups @ ratio**2 - centres**2, 1e-12))
    return figure_of_merit(centres, widths).mean(axis=0)
