"""Reading a fitted scikit-learn pipeline: its linear steps folded into weights on raw samples."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import check_is_fitted

from pulse2rtl.blocks import in_blocks
from pulse2rtl.errors import InputError
from pulse2rtl.trainer.bands import Charges
from pulse2rtl.trainer.baseline import Baseline, fold_baseline
from pulse2rtl.trainer.pca_svm import PcaSvm


@dataclass(frozen=True, eq=False)
class Affine:
    """pulses @ weights.T + offsets"""

    weights: np.ndarray
    offsets: np.ndarray

    @classmethod
    def identity(cls, count: int) -> "Affine":
        return cls(np.eye(count), np.zeros(count))

    def __call__(self, pulses: np.ndarray) -> np.ndarray:
        return in_blocks(lambda block: block @ self.weights.T + self.offsets, pulses)


def _through_baseline(step: Baseline, after: Affine) -> Affine:
    return Affine(
        fold_baseline(after.weights, int(step.polarity_), int(step.baseline_samples_)), after.offsets
    )


def _through_scaler(step: StandardScaler, after: Affine) -> Affine:
    weights = after.weights / step.scale_ if step.with_std else after.weights
    return Affine(weights, after.offsets - weights @ step.mean_ if step.with_mean else after.offsets)


def _through_pca(step: PCA, after: Affine) -> Affine:
    spread = np.sqrt(step.explained_variance_).clip(np.finfo(float).eps) if step.whiten else 1.0
    weights = (after.weights / spread) @ step.components_
    return Affine(weights, after.offsets - weights @ step.mean_)


def _through_gates(step: Charges, after: Affine) -> Affine:
    return Affine(after.weights @ step.weights_, after.offsets)


LINEAR_STEPS = {
    Baseline: _through_baseline,
    Charges: _through_gates,
    StandardScaler: _through_scaler,
    PCA: _through_pca,
}


def fold(steps: list[BaseEstimator], after: Affine) -> Affine:
    """The one affine map that equals `steps` followed by `after`."""
    for step in reversed(steps):
        after = LINEAR_STEPS[type(step)](step, after)
    return after


def split_pipeline(
    model: BaseEstimator, final_types: Collection[type]
) -> tuple[list[BaseEstimator], BaseEstimator]:
    """The linear steps and the final estimator. Types must match exactly: a subclass may do anything."""
    *steps, final = list(_flattened(model)) or [None]
    for step in steps:
        _require(step, LINEAR_STEPS, "a step before the last")
    _require(final, final_types, "the last step")
    return steps, final


def _flattened(model: BaseEstimator) -> Iterator[BaseEstimator]:
    if type(model) is Pipeline:
        for _, step in model.steps:
            if step not in (None, "passthrough"):
                yield from _flattened(step)
    elif type(model) is PcaSvm:
        _require_fitted(model)
        yield from _flattened(model.pipeline_)
    else:
        yield model


def _require(step: BaseEstimator, types: Collection[type], place: str) -> None:
    if type(step) not in types:
        supported = ", ".join(known.__name__ for known in types)
        raise InputError(f"cannot quantise {type(step).__name__}: {place} must be one of {supported}")
    _require_fitted(step)


def _require_fitted(step: BaseEstimator) -> None:
    try:
        check_is_fitted(step)
    except NotFittedError:
        raise InputError(f"cannot quantise {type(step).__name__}: it is not fitted yet") from None
