"""The charge comparison method (CCM): one threshold on Q_tail / Q_total."""

from typing import Self

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from pulse2rtl.errors import InputError
from pulse2rtl.trainer.bands.curves import Bands, best_run
from pulse2rtl.trainer.bands.follow import follow_bands
from pulse2rtl.trainer.bands.merit import check_classes, check_leakage, threshold_for_leakage
from pulse2rtl.trainer.bands.peaks import fit_peaks
from pulse2rtl.trainer.bands.usable import (
    GAMMA,
    NEUTRON,
    as_charges,
    ratio_and_total,
    training_charges,
    within,
)

# A class is trusted where the cut's error, with gammas and neutrons weighing the same overall, is below this.
_MOST_ERROR = 0.08


class ChargeComparison(ClassifierMixin, BaseEstimator):
    """Neutron (1) if Q_tail >= `threshold_` * Q_total, else gamma (0).

    The threshold lies midway between `peaks_`, two Gaussians fitted to the ratio where the bands are apart.
    `resolved_` is the (lowest, highest) Q_total between which that cut also runs between the bands. With
    `leakage`, the threshold instead passes that share of the gammas inside `resolved_`: of the true ones if
    `fit` is given classes `y`, and otherwise of the fitted gamma band. Nothing else uses `y`.
    """

    def __init__(self, *, leakage: float | None = None) -> None:
        self.leakage = leakage

    def fit(self, charges: np.ndarray, y: np.ndarray | None = None) -> Self:
        if self.leakage is not None:
            check_leakage(self.leakage)
        charges = training_charges(charges)
        ratio, total = ratio_and_total(charges)
        bands = follow_bands(charges)
        apart = within(total, bands.resolved())
        peaks = fit_peaks(ratio[apart], upper=bands.neutron_probability(charges[apart]) > 0.5)
        if peaks is None:
            raise InputError(
                "no second population shows in Q_tail / Q_total over all charges; check the gates"
            )
        self.classes_ = np.array([GAMMA, NEUTRON])
        self.peaks_ = peaks
        self.threshold_ = float(peaks.centres.mean())
        self.resolved_ = _range_of_cut(bands, self.threshold_, total)
        if self.leakage is not None:
            resolved = within(total, self.resolved_)
            if y is None:
                self.threshold_ = _modelled_threshold(bands, total[resolved], self.leakage)
            else:
                if np.shape(y) != total.shape:
                    raise InputError(
                        f"y must hold a class for each of {len(total)} events, not {np.shape(y)}"
                    )
                check_classes(y)
                self.threshold_ = threshold_for_leakage(ratio[resolved & np.equal(y, GAMMA)], self.leakage)
        return self

    def predict(self, charges: np.ndarray) -> np.ndarray:
        check_is_fitted(self)
        tail, total = as_charges(charges).T
        return (tail >= self.threshold_ * total).astype(int)


def _range_of_cut(bands: Bands, threshold: float, total: np.ndarray) -> tuple[float, float]:
    """The most populated range of charge in which the threshold runs between the bands."""
    grid = bands.grid()
    events = np.histogram(total, np.append(grid, np.inf))[0]
    centres, widths, log_shares = bands.at(grid)
    weights = np.exp(log_shares)
    weights /= (weights @ events)[:, None]
    wrong_side = ndtr(np.array([[1], [-1]]) * (centres - threshold) / widths)
    good = np.average(wrong_side, axis=0, weights=weights) <= _MOST_ERROR
    return best_run(grid, good & within(grid, bands.resolved()), worth=events)


def _modelled_threshold(bands: Bands, total: np.ndarray, leakage: float) -> float:
    """Counting model-labelled gammas would miss exactly those that leak, so this integrates the band."""
    centre, width, log_share = (curves[GAMMA] for curves in bands.at(total))
    share = np.exp(log_share)
    return brentq(
        lambda threshold: np.average(ndtr((centre - threshold) / width), weights=share) - leakage,
        (centre - 40 * width).min(),
        (centre + 40 * width).max(),
    )
