"""PCA followed by a linear or cubic support vector machine."""

from math import comb
from numbers import Integral
from typing import Literal, Self

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.decomposition import PCA
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from pulse2rtl.blocks import in_blocks, some_of
from pulse2rtl.design.design import MAX_CLASSES
from pulse2rtl.errors import InputError
from pulse2rtl.trainer.bands import threshold_for_leakage
from pulse2rtl.trainer.baseline import Baseline
from pulse2rtl.trainer.components import paper_rule, within_one_standard_error
from pulse2rtl.trainer.expansion import MAX_TERMS, require_few_terms
from pulse2rtl.trainer.large_svm import LargeSvm
from pulse2rtl.trainer.merit import label_merit

FOLDS = 5
MOST_COMPONENTS_TRIED = 10
# libsvm's time grows with the square of the pulses, and a few directions are well known from this many.
MOST_EXACT_PULSES = 5000
MOST_EXACT_IN_A_FOLD = 1500
MOST_SURVEYED_PULSES = 20_000
MOST_EXACT_SAMPLES = 512
DEGREES = {"linear": 1, "cubic": 3}


class PcaSvm(ClassifierMixin, BaseEstimator):
    """Baseline, PCA, StandardScaler and SVC, with the component count chosen by 5-fold cross-validation.

    `components` is a number, "auto" (the fewest within one standard error of the best) or "paper".
    With a number, `score_fewer` also cross-validates the smaller counts.
    With `leakage`, the threshold lets that share of the class `leaking`, by default the first, through.
    After `fit`, `pipeline_` is the model and `cv_accuracy_` maps each count tried to its folds' accuracies,
    in which every class weighs the same.
    """

    def __init__(
        self,
        *,
        kernel: Literal["linear", "cubic"] = "cubic",
        components: int | Literal["auto", "paper"] = "auto",
        score_fewer: bool = False,
        C: float = 1.0,
        leakage: float | None = None,
        leaking: object = None,
        polarity: int | Literal["auto"] = "auto",
        baseline_samples: int | Literal["auto"] = "auto",
        random_state: int = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.kernel = kernel
        self.components = components
        self.score_fewer = score_fewer
        self.C = C
        self.leakage = leakage
        self.leaking = leaking
        self.polarity = polarity
        self.baseline_samples = baseline_samples
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        pulses, labels = validate_data(self, X, y)
        check_classification_targets(labels)
        self.classes_ = np.unique(labels)
        require_classes(labels, FOLDS)
        if self.kernel not in DEGREES:
            raise InputError(f"kernel must be one of {list(DEGREES)}, not {self.kernel!r}")
        surveyed = _stratified(labels, MOST_SURVEYED_PULSES)
        some, their_labels = pulses[surveyed], labels[surveyed]
        counts = self._counts_to_try(some)
        folds = StratifiedKFold(FOLDS, shuffle=True, random_state=self.random_state).split(some, their_labels)
        # The solvers release the interpreter lock, so threads avoid copying the pulses.
        scores = Parallel(self.n_jobs, prefer="threads")(
            delayed(self._score_fold)(some, their_labels, train, test, counts) for train, test in folds
        )
        accuracy, merit = np.transpose(scores)
        self.cv_accuracy_ = dict(zip(counts, accuracy, strict=True))
        if self.components == "auto":
            self.components_ = within_one_standard_error(accuracy)
        elif self.components == "paper":
            self.components_ = paper_rule(accuracy, merit)
        else:
            self.components_ = counts[-1]
        features = self._features(self.components_).fit(some)
        values = in_blocks(features.transform, pulses)
        svm = self._svm(exact=len(values) <= MOST_EXACT_PULSES).fit(values, labels)
        if self.leakage is not None:
            self._allow_leakage(svm, values, labels, self.leakage)
        self.pipeline_ = make_pipeline(*(step for _, step in features.steps), svm)
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return in_blocks(self.pipeline_.predict, validate_data(self, X, reset=False))

    def _allow_leakage(
        self, svm: BaseEstimator, values: np.ndarray, labels: np.ndarray, leakage: float
    ) -> None:
        if len(self.classes_) != 2:
            raise InputError(f"a leakage is set between two classes, not {len(self.classes_)}")
        leaking = self.classes_[0] if self.leaking is None else self.leaking
        sign = 1 if leaking == self.classes_[0] else -1
        threshold = sign * threshold_for_leakage(
            sign * svm.decision_function(values[labels == leaking]), leakage
        )
        if type(svm) is SVC:
            # libsvm predicts from its own copy, which has the opposite sign.
            svm.intercept_, svm._intercept_ = svm.intercept_ - threshold, svm._intercept_ + threshold
        else:
            svm.coef_[0, 0] -= threshold

    def _counts_to_try(self, pulses: np.ndarray) -> list[int]:
        # Directions beyond the rank hold only rounding error, which the scaler would blow up.
        baseline_free = self._features(1)[0].fit_transform(pulses[:: max(len(pulses) // 300, 1)])
        rank = int(np.linalg.matrix_rank(baseline_free - baseline_free.mean(axis=0)))
        if rank == 0:
            raise InputError("all pulses are the same once the baseline is subtracted; check the data")
        degree, pairs = DEGREES[self.kernel], comb(len(self.classes_), 2)
        most = min(rank, len(pulses) * (FOLDS - 1) // FOLDS - 1)
        if self.components in ("auto", "paper"):
            counts = range(1, min(most, MOST_COMPONENTS_TRIED) + 1)
            return [
                count for count in counts if count == 1 or comb(count + degree, degree) * pairs <= MAX_TERMS
            ]
        if not isinstance(self.components, Integral) or not 1 <= self.components <= most:
            raise InputError(
                f'components must be "auto", "paper" or 1 to {most} for these pulses, not {self.components!r}'
            )
        if degree > 1:
            require_few_terms(int(self.components), degree, len(self.classes_))
        fewer = range(1, min(self.components, MOST_COMPONENTS_TRIED + 1)) if self.score_fewer else ()
        return [*fewer, int(self.components)]

    def _features(self, components: int) -> Pipeline:
        baseline = Baseline(polarity=self.polarity, baseline_samples=self.baseline_samples)
        # scikit-learn's own choice for few pulses is approximate, which is worth it only for long windows.
        solver = "covariance_eigh" if self.n_features_in_ <= MOST_EXACT_SAMPLES else "auto"
        return make_pipeline(
            baseline, PCA(components, svd_solver=solver, random_state=self.random_state), StandardScaler()
        )

    def _svm(self, *, exact: bool) -> BaseEstimator:
        degree = DEGREES[self.kernel]
        if not exact:
            return LargeSvm(degree=degree, C=self.C)
        # coef0 = 1 gives (1 + u.v)^3; scikit-learn's default of 0 drops every term below the cubes.
        kernel = "poly" if degree > 1 else "linear"
        return SVC(C=self.C, kernel=kernel, degree=degree, coef0=1, decision_function_shape="ovo")

    def _score_fold(
        self, pulses: np.ndarray, labels: np.ndarray, train: np.ndarray, test: np.ndarray, counts: list[int]
    ) -> list[tuple[float, float]]:
        # Principal components are nested, so one PCA serves every count.
        features = self._features(max(counts))
        seen, unseen = features.fit_transform(pulses[train]), features.transform(pulses[test])
        scores = []
        for count in counts:
            svm = self._svm(exact=len(train) <= MOST_EXACT_IN_A_FOLD)
            predicted = svm.fit(seen[:, :count], labels[train]).predict(unseen[:, :count])
            scores.append(
                (balanced_accuracy_score(labels[test], predicted), label_merit(labels[test], predicted))
            )
        return scores


def _stratified(labels: np.ndarray, most: int) -> np.ndarray:
    """Positions of about `most` pulses, with enough of each class for every fold."""
    groups = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    shares = (max(most * len(rows) // len(labels), 10 * FOLDS) for rows in groups)
    return np.sort(
        np.concatenate([rows[some_of(len(rows), n)] for rows, n in zip(groups, shares, strict=True)])
    )


def require_classes(labels: np.ndarray, least_each: int) -> None:
    classes, counts = np.unique(labels, return_counts=True)
    if len(classes) < 2:
        raise InputError(f"there is only one class, {classes.tolist()[0]!r}; training needs two or more")
    if len(classes) > MAX_CLASSES:
        raise InputError(
            f"there are {len(classes):,} classes, and the limit is {MAX_CLASSES}; check the label column"
        )
    if counts.min() < least_each:
        raise InputError(
            f"class {classes.tolist()[counts.argmin()]!r} has {counts.min()} pulses; "
            f"training needs at least {least_each} of each class"
        )
