"""Figures of merit: the FOM without labels, errors and efficiencies with true ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from pulse2rtl.errors import InputError
from pulse2rtl.trainer.bands.peaks import fit_peaks
from pulse2rtl.trainer.bands.usable import GAMMA, NEUTRON

# A leakage measured from ten leaked gammas is good to a third.
_FEWEST_LEAKED = 10
_FEWEST_FOR_FOM = 50


@dataclass(frozen=True)
class RangeMerit:
    """The FOM of the events with `low` <= Q_total < `high`; None if they are too few or too alike."""

    low: float
    high: float
    events: int
    fom: float | None


@dataclass(frozen=True)
class Efficiency:
    """The share of neutrons kept at a gamma leakage. It is None if it cannot be measured; `note` says why."""

    efficiency: float | None
    note: str = ""


def fom_by_range(values: np.ndarray, total: np.ndarray, edges: Sequence[float]) -> list[RangeMerit]:
    """The FOM of a two-Gaussian fit to any ratio-like value, between each pair of neighbouring edges.

    A range with a single population gives about 0.5 or less, since the fit then cuts that one in two.
    """
    values, total = _paired(values, total)
    if len(edges) < 2 or not all(low < high for low, high in pairwise(edges)):
        raise InputError(f"edges must be two or more charges in rising order, not {edges}")
    merits = []
    for low, high in pairwise(edges):
        inside = values[(total >= low) & (total < high) & np.isfinite(values)]
        peaks = fit_peaks(inside) if len(inside) >= _FEWEST_FOR_FOM else None
        merits.append(RangeMerit(float(low), float(high), len(inside), peaks.fom if peaks else None))
    return merits


def error_rate(predicted: np.ndarray, truth: np.ndarray) -> float | None:
    """The share of wrong classes, or None with no events."""
    predicted, truth = _paired(predicted, truth)
    return float((predicted != truth).mean()) if len(truth) else None


def check_leakage(leakage: float) -> None:
    if not 0 < leakage < 1:
        raise InputError(f"leakage must lie between 0 and 1, not {leakage}")


def threshold_for_leakage(scores_of_gammas: np.ndarray, leakage: float) -> float:
    """A threshold that at most a share `leakage` of these gammas reach (neutron if score >= threshold).

    It lies midway between two scores, so that rounding it does not let another gamma through.
    """
    scores = np.sort(np.asarray(scores_of_gammas, dtype=float))[::-1]
    if shortage := _shortage(len(scores), leakage):
        raise InputError(f"{shortage}; record more or allow a larger leakage")
    if not np.isfinite(scores).all():
        raise InputError("the gammas' scores must be finite; remove the events that have none")
    stopped = scores[min(int(leakage * len(scores) + 1e-9), len(scores) - 1)]
    just_above = np.nextafter(stopped, np.inf)
    leaked = scores[scores > stopped]
    return float(max((stopped + leaked[-1]) / 2, just_above) if len(leaked) else just_above)


def efficiency_at_leakage(scores: np.ndarray, truth: np.ndarray, leakage: float) -> Efficiency:
    """The neutron efficiency of a score that is higher for neutrons, against true classes 0 and 1."""
    scores, truth = _paired(scores, truth)
    check_classes(truth)
    gammas, neutrons = scores[truth == GAMMA], scores[truth == NEUTRON]
    if shortage := _shortage(len(gammas), leakage):
        return Efficiency(None, shortage)
    if not len(neutrons):
        return Efficiency(None, "there are no neutrons")
    return Efficiency(float((neutrons >= threshold_for_leakage(gammas, leakage)).mean()))


def check_classes(truth: np.ndarray) -> None:
    if not np.isin(truth, [GAMMA, NEUTRON]).all():
        raise InputError(
            f"true classes must be 0 (gamma) or 1 (neutron), not {np.unique(truth)[:5].tolist()}"
        )


def _shortage(gammas: int, leakage: float) -> str:
    check_leakage(leakage)
    needed = round(_FEWEST_LEAKED / leakage)
    if gammas >= needed:
        return ""
    return (
        f"too few gammas to measure a leakage of {leakage:g}: it takes {needed:,}, and there are {gammas:,}"
    )


def _paired(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    first, second = np.asarray(first), np.asarray(second)
    if first.ndim != 1 or first.shape != second.shape:
        raise InputError(f"expected one value an event in both arrays, not {first.shape} and {second.shape}")
    return first, second
