"""PCA followed by a linear or cubic support vector machine."""

from numbers import Integral
from typing import Literal, Self

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.decomposition import PCA
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from pulse2rtl.errors import InputError
from pulse2rtl.trainer.baseline import Baseline
from pulse2rtl.trainer.components import paper_rule, within_one_standard_error
from pulse2rtl.trainer.merit import label_merit

FOLDS = 5
MOST_COMPONENTS_TRIED = 10
# coef0 = 1 gives (1 + u.v)^3; scikit-learn's default of 0 drops every term below the cubes.
KERNELS = {"linear": {"kernel": "linear"}, "cubic": {"kernel": "poly", "degree": 3, "coef0": 1}}


class PcaSvm(ClassifierMixin, BaseEstimator):
    """Baseline, PCA, StandardScaler and SVC, with the component count chosen by 5-fold cross-validation.

    `components` is a number, "auto" (the fewest within one standard error of the best) or "paper".
    After `fit`, `pipeline_` is the model and `cv_accuracy_` maps each count tried to its folds' accuracies.
    """

    def __init__(
        self,
        *,
        kernel: Literal["linear", "cubic"] = "cubic",
        components: int | Literal["auto", "paper"] = "auto",
        C: float = 1.0,
        polarity: int | Literal["auto"] = "auto",
        baseline_samples: int | Literal["auto"] = "auto",
        random_state: int = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.kernel = kernel
        self.components = components
        self.C = C
        self.polarity = polarity
        self.baseline_samples = baseline_samples
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        pulses, labels = validate_data(self, X, y)
        check_classification_targets(labels)
        self.classes_ = np.unique(labels)
        require_classes(labels, FOLDS)
        if self.kernel not in KERNELS:
            raise InputError(f"kernel must be one of {list(KERNELS)}, not {self.kernel!r}")
        counts = self._counts_to_try(pulses)
        folds = StratifiedKFold(FOLDS, shuffle=True, random_state=self.random_state).split(pulses, labels)
        # libsvm releases the interpreter lock, so threads avoid copying the pulses.
        scores = Parallel(self.n_jobs, prefer="threads")(
            delayed(self._score_fold)(pulses, labels, train, test, counts) for train, test in folds
        )
        accuracy, merit = np.transpose(scores)
        self.cv_accuracy_ = dict(zip(counts, accuracy, strict=True))
        if self.components == "auto":
            self.components_ = within_one_standard_error(accuracy)
        elif self.components == "paper":
            self.components_ = paper_rule(accuracy, merit)
        else:
            self.components_ = counts[0]
        steps = [step for _, step in self._features(self.components_).steps]
        self.pipeline_ = make_pipeline(*steps, self._svm()).fit(pulses, labels)
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return self.pipeline_.predict(validate_data(self, X, reset=False))

    def _counts_to_try(self, pulses: np.ndarray) -> list[int]:
        # Directions beyond the rank hold only rounding error, which the scaler would blow up.
        baseline_free = self._features(1)[0].fit_transform(pulses[:: max(len(pulses) // 300, 1)])
        rank = int(np.linalg.matrix_rank(baseline_free - baseline_free.mean(axis=0)))
        if rank == 0:
            raise InputError("all pulses are the same once the baseline is subtracted; check the data")
        most = min(rank, len(pulses) * (FOLDS - 1) // FOLDS - 1)
        if self.components in ("auto", "paper"):
            return list(range(1, min(most, MOST_COMPONENTS_TRIED) + 1))
        if not isinstance(self.components, Integral) or not 1 <= self.components <= most:
            raise InputError(
                f'components must be "auto", "paper" or 1 to {most} for these pulses, not {self.components!r}'
            )
        return [int(self.components)]

    def _features(self, components: int) -> Pipeline:
        baseline = Baseline(polarity=self.polarity, baseline_samples=self.baseline_samples)
        return make_pipeline(baseline, PCA(components, random_state=self.random_state), StandardScaler())

    def _svm(self) -> SVC:
        return SVC(C=self.C, decision_function_shape="ovo", **KERNELS[self.kernel])

    def _score_fold(
        self, pulses: np.ndarray, labels: np.ndarray, train: np.ndarray, test: np.ndarray, counts: list[int]
    ) -> list[tuple[float, float]]:
        # Principal components are nested, so one PCA serves every count.
        features = self._features(max(counts))
        seen, unseen = features.fit_transform(pulses[train]), features.transform(pulses[test])
        scores = []
        for count in counts:
            predicted = self._svm().fit(seen[:, :count], labels[train]).predict(unseen[:, :count])
            scores.append((float(np.mean(predicted == labels[test])), label_merit(labels[test], predicted)))
        return scores


def require_classes(labels: np.ndarray, least_each: int) -> None:
    classes, counts = np.unique(labels, return_counts=True)
    if len(classes) < 2:
        raise InputError(f"there is only one class, {classes.tolist()[0]!r}; training needs two or more")
    if counts.min() < least_each:
        raise InputError(
            f"class {classes.tolist()[counts.argmin()]!r} has {counts.min()} pulses; "
            f"training needs at least {least_each} of each class"
        )
