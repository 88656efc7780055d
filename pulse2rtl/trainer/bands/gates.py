"""From windows of samples to Q_tail and Q_total."""

from numbers import Integral
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from pulse2rtl.blocks import in_blocks
from pulse2rtl.errors import InputError
from pulse2rtl.trainer.bands.gate_search import Gates, search_gates
from pulse2rtl.trainer.baseline import Baseline, fold_baseline

# The search sees this many samples in all, but never fewer windows than the second figure.
_SEARCH_SAMPLES, _SEARCH_WINDOWS = 3_000_000, 2000
_WEIGHT_STEP = 2.0**-24


class Charges(TransformerMixin, BaseEstimator):
    """Baseline-free, positive charges: Q_tail over samples [tail start, end), Q_total over [start, end).

    `gates` is (start, tail start, end) in samples, or "auto" to search for the best FOM without labels; leave
    clipped pulses out of that search. `polarity` (+1 or -1) and `baseline_samples` are found from the data
    unless given. The baseline is the mean of the window's first `baseline_samples`.

    `fit` sets `gates_`, `polarity_`, `baseline_samples_` and `weights_`: `transform(X)` is `X @ weights_.T`.
    """

    def __init__(
        self,
        *,
        gates: Gates | Literal["auto"] = "auto",
        polarity: int | Literal["auto"] = "auto",
        baseline_samples: int | Literal["auto"] = "auto",
    ) -> None:
        self.gates = gates
        self.polarity = polarity
        self.baseline_samples = baseline_samples

    def fit(self, X: np.ndarray, y: object = None) -> Self:
        windows = _as_windows(X)
        if not len(windows):
            raise InputError("there are no pulses to set the gates from")
        size = windows.shape[1]
        baseline = Baseline(polarity=self.polarity, baseline_samples=self.baseline_samples).fit(windows)
        self.polarity_, self.baseline_samples_ = int(baseline.polarity_), int(baseline.baseline_samples_)
        if isinstance(self.gates, str) and self.gates == "auto":
            count = min(len(windows), max(_SEARCH_SAMPLES // size, _SEARCH_WINDOWS))
            some = windows[np.random.default_rng(0).choice(len(windows), count, replace=False)]
            self.gates_ = search_gates(baseline.transform(some), earliest=self.baseline_samples_)
        else:
            self.gates_ = _checked(self.gates, size)
        start, tail, end = self.gates_
        gated = np.zeros((2, size))
        gated[0, tail:end] = gated[1, start:end] = 1
        self.weights_ = fold_baseline(gated, self.polarity_, self.baseline_samples_)
        if self.baseline_samples_:
            # On a binary grid every product with an ADC sample is exact, so an offset cancels exactly.
            self.weights_ = np.rint(self.weights_ / _WEIGHT_STEP) * _WEIGHT_STEP
            self.weights_[:, 0] -= self.weights_.sum(axis=1)
        self.n_features_in_ = size
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        check_is_fitted(self)
        windows = _as_windows(X)
        if windows.shape[1] != self.n_features_in_:
            raise InputError(f"the gates are set for {self.n_features_in_} samples, not {windows.shape[1]}")
        return in_blocks(lambda block: block @ self.weights_.T, windows)


def _as_windows(X: np.ndarray) -> np.ndarray:
    windows = np.asarray(X)
    if windows.ndim != 2:
        raise InputError(f"pulses must be events x samples, not of shape {windows.shape}")
    if not np.isfinite(windows).all():
        raise InputError("samples must be finite; remove the pulses that hold NaN or infinity")
    return windows


def _checked(gates: Any, size: int) -> Gates:
    whole = np.shape(gates) == (3,) and all(isinstance(edge, Integral) for edge in gates)
    if not whole or not 0 <= gates[0] < gates[1] < gates[2] <= size:
        raise InputError(
            f"gates must be whole samples with 0 <= start < tail start < end <= {size}, not {gates!r}"
        )
    return int(gates[0]), int(gates[1]), int(gates[2])
