"""Labels for a training table, from charges alone."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import pairwise
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.mixture import GaussianMixture
from sklearn.utils.validation import check_is_fitted

from pulse2rtl.errors import InputError
from pulse2rtl.trainer.bands.follow import follow_bands
from pulse2rtl.trainer.bands.peaks import FEWEST_IN_PEAK, fit_peaks
from pulse2rtl.trainer.bands.usable import GAMMA, NEUTRON, as_charges, ratio_and_total, training_charges

UNLABELLED = -1
PAPER_EDGES_KEVEE = (25.0, 100.0)
_PAPER_TOP_KEVEE = 2100.0
# Beside a crowded band, the few entries of a rare one are outvoted by neighbours from across the valley.
_RARE_SHARE, _FEWEST_OF_RARE = 0.02, 300


class Labeller(BaseEstimator, ABC):
    """What both labellers offer. `fit` raises InputError if the events hold no second population.

    `labels_` is 0 (gamma), 1 (neutron) or -1 (left out of the table) for each training event. `resolved_` is
    the (lowest, highest) Q_total between which a class can be trusted; `bands_` holds the curves behind it.
    """

    confidence: float

    def fit(self, charges: np.ndarray, y: object = None, *, gammas: np.ndarray | None = None) -> Self:
        """`gammas` are the usable charges of a pure gamma run, to anchor the gamma band on. `y` is unused."""
        if not 0.5 <= self.confidence < 1:
            raise InputError(f"confidence must be at least 0.5 and below 1, not {self.confidence}")
        charges = training_charges(charges)
        self.bands_ = follow_bands(charges, gammas)
        self.resolved_ = self.bands_.resolved()
        self._fit_classes(charges)
        self.labels_ = self.label(charges)
        self._check_counts(self.labels_ if gammas is None else np.r_[self.labels_, self.label(gammas)])
        return self

    def predict_proba(self, charges: np.ndarray) -> np.ndarray:
        """Events x (gamma, neutron). Outside `resolved_` these are the model's guesses."""
        check_is_fitted(self)
        neutron = self._neutron_probability(as_charges(charges))
        return np.column_stack([1 - neutron, neutron])

    def label(self, charges: np.ndarray) -> np.ndarray:
        """As `labels_`, for any usable events."""
        probabilities = self.predict_proba(charges)
        return np.where(probabilities.max(axis=1) > self.confidence, probabilities.argmax(axis=1), UNLABELLED)

    def _check_counts(self, labels: np.ndarray) -> None:
        counts = np.bincount(labels[labels != UNLABELLED], minlength=2)
        if counts.min() < _FEWEST_OF_RARE and counts.min() <= _RARE_SHARE * counts.sum():
            raise InputError(
                f"no second population large enough for a table: {counts[GAMMA]:,} gammas and "
                f"{counts[NEUTRON]:,} neutrons have a probability above {self.confidence}. "
                f"Record at least {_FEWEST_OF_RARE} of each, or check the gates"
            )

    def _fit_classes(self, charges: np.ndarray) -> None:
        """Learns whatever the probabilities need beyond the bands."""

    @abstractmethod
    def _neutron_probability(self, charges: np.ndarray) -> np.ndarray: ...


class BandLabeller(Labeller):
    """Follows both bands through charge. Unresolved events, and strays far from both bands, get no label."""

    def __init__(self, *, confidence: float = 0.99) -> None:
        self.confidence = confidence

    def label(self, charges: np.ndarray) -> np.ndarray:
        labels = super().label(charges)
        return np.where(self.bands_.trusted(charges), labels, UNLABELLED)

    def _neutron_probability(self, charges: np.ndarray) -> np.ndarray:
        return self.bands_.neutron_probability(charges)


class MixtureLabeller(Labeller):
    """Ding et al.'s labeller: a mixture of two 2-D Gaussians in each range of Q_total.

    `edges` are the charges that divide the ranges. The paper's are those of 25 and 100 keVee; without a
    calibration, None takes the top of the spectrum for its 2,100 keVee. As in the paper, every confident
    event gets a label, even where the bands have merged. A gamma run moves only `resolved_`.
    """

    def __init__(self, *, edges: Sequence[float] | None = None, confidence: float = 0.99) -> None:
        self.edges = edges
        self.confidence = confidence

    def _fit_classes(self, charges: np.ndarray) -> None:
        charge_per_kevee = np.quantile(charges[:, 1], 0.999) / _PAPER_TOP_KEVEE
        self.edges_ = (
            charge_per_kevee * np.array(PAPER_EDGES_KEVEE) if self.edges is None else np.array(self.edges)
        )
        limits = np.r_[0, self.edges_, np.inf]
        if not (limits[1:] > limits[:-1]).all():
            raise InputError(f"edges must be positive charges in rising order, not {self.edges}")
        ranges = np.digitize(charges[:, 1], self.edges_)
        self.mixtures_ = []
        for index, (low, high) in enumerate(pairwise(limits)):
            mixture = _fit_mixture(charges[ranges == index])
            if mixture is None:
                raise InputError(
                    f"the {(ranges == index).sum()} events with a Q_total from {low:g} to {high:g} "
                    "are too few or too alike for a mixture; move the edges"
                )
            self.mixtures_.append(mixture)

    def _neutron_probability(self, charges: np.ndarray) -> np.ndarray:
        ranges = np.digitize(charges[:, 1], self.edges_)
        probability = np.empty(len(charges))
        for index in np.unique(ranges):
            mixture, rows = self.mixtures_[index], ranges == index
            neutron = ratio_and_total(mixture.means_)[0].argmax()
            probability[rows] = mixture.predict_proba(charges[rows])[:, neutron]
        return probability


def _fit_mixture(charges: np.ndarray) -> GaussianMixture | None:
    """A mixture started from the ratio. Started by k-means, it would split by energy."""
    ratio, _ = ratio_and_total(charges)
    peaks = fit_peaks(ratio)
    if peaks is None:
        return None
    upper = ratio >= peaks.centres.mean()
    groups = charges[~upper], charges[upper]
    if min(map(len, groups)) < FEWEST_IN_PEAK:
        return None
    floor = 1e-9 * charges[:, 1].mean() ** 2
    return GaussianMixture(
        2,
        weights_init=[len(group) / len(charges) for group in groups],
        means_init=[group.mean(axis=0) for group in groups],
        precisions_init=[np.linalg.inv(np.cov(group.T) + floor * np.eye(2)) for group in groups],
        reg_covar=floor,
        init_params="random",
        random_state=0,
    ).fit(charges)
