"""Polarity and baseline: found from the data, and linear, so that they fold into the core's weights."""

from numbers import Integral
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from pulse2rtl.errors import InputError

SURVEYED_PULSES = 5000
ONSET_FRACTION = 0.02
ONSET_STANDARD_ERRORS = 5
# Leaves room before the mean onset for pulses that trigger early.
QUIET_SHARE = 0.8


def find_baseline(pulses: np.ndarray) -> tuple[int, int]:
    """The polarity (+1 or -1), and how many leading samples come before the pulse.

    Both come from the mean pulse's departure from its first sample. Rules based on skew or the median
    are fooled by records that end at the peak.
    """
    surveyed = pulses[:: max(len(pulses) // SURVEYED_PULSES, 1)].astype(float)
    departures = surveyed - surveyed[:, :1]
    mean = departures.mean(axis=0)
    peak = int(np.abs(mean).argmax())
    polarity = -1 if mean[peak] < 0 else 1
    noise = departures[:, 1:4].std() / np.sqrt(len(surveyed)) if peak > 3 else 0.0
    threshold = max(ONSET_FRACTION * abs(mean[peak]), ONSET_STANDARD_ERRORS * noise)
    onset = int((np.abs(mean[: peak + 1]) > threshold).argmax())
    return polarity, max(int(QUIET_SHARE * onset), 1)


def fold_baseline(weights: np.ndarray, polarity: int, baseline_samples: int) -> np.ndarray:
    """Turn rows of weights on baseline-free, positive pulses into rows on raw samples."""
    folded = polarity * weights.astype(float)
    if baseline_samples:
        folded[:, :baseline_samples] -= folded.sum(axis=1, keepdims=True) / baseline_samples
    return folded


class Baseline(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Subtract the mean of each pulse's first samples, and make the pulse positive.

    `polarity` is +1 or -1; `baseline_samples=0` subtracts nothing. "auto" finds either from the data.
    """

    def __init__(
        self, *, polarity: int | Literal["auto"] = "auto", baseline_samples: int | Literal["auto"] = "auto"
    ) -> None:
        self.polarity = polarity
        self.baseline_samples = baseline_samples

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        pulses = validate_data(self, X)
        polarity, count = find_baseline(pulses)
        self.polarity_ = polarity if self.polarity == "auto" else self.polarity
        self.baseline_samples_ = count if self.baseline_samples == "auto" else self.baseline_samples
        if self.polarity_ not in (1, -1):
            raise InputError(f"polarity must be 1, -1 or 'auto', not {self.polarity!r}")
        length = pulses.shape[1]
        if not isinstance(self.baseline_samples_, Integral) or not 0 <= self.baseline_samples_ < length:
            raise InputError(
                f"baseline_samples must be 0 to {length - 1} for pulses of {length} samples "
                f"(n_features={length}), not {self.baseline_samples_!r}"
            )
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        pulses = validate_data(self, X, reset=False, dtype=np.float64, copy=True)
        if self.baseline_samples_:
            pulses -= pulses[:, : self.baseline_samples_].mean(axis=1, keepdims=True)
        pulses *= self.polarity_
        return pulses
