"""The nearest-neighbour classifier of Ding et al., with a fixed order for ties."""

from numbers import Integral
from typing import Literal, Self

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import StratifiedKFold
from sklearn.utils.validation import check_is_fitted, validate_data

from pulse2rtl.design.neighbours import require_small_table
from pulse2rtl.design.search import Search, SingleComparison
from pulse2rtl.errors import InputError
from pulse2rtl.trainer.pca_svm import require_classes

FOLDS = 10
USUAL_K = 5
KS_TRIED = range(1, 16, 2)


class TableKnn(ClassifierMixin, BaseEstimator):
    """Two classes by their `k` nearest entries. Entries are ordered by (squared distance, class, features).

    `k="auto"` is 5 unless another odd number wins 10-fold cross-validation by more than a standard error.
    `prune=n` sorts the entries by `fit`'s `probability` and keeps every n-th. The table is `entries_`, with
    the class indices `entry_classes_` and the rows of the training set `entry_positions_`.
    """

    classes_: np.ndarray
    entries_: np.ndarray
    entry_classes_: np.ndarray
    entry_positions_: np.ndarray
    k_: int

    def __init__(
        self, *, k: int | Literal["auto"] = "auto", prune: int = 1, n_jobs: int | None = None
    ) -> None:
        self.k = k
        self.prune = prune
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike, probability: np.ndarray | None = None) -> Self:
        points, labels = validate_data(self, X, y)
        if not isinstance(self.prune, Integral) or self.prune < 1:
            raise InputError(f"prune must be a whole number of 1 or more, not {self.prune!r}")
        if self.k != "auto" and not (isinstance(self.k, Integral) and self.k % 2):
            raise InputError(f'k must be "auto" or an odd number, not {self.k!r}')
        order = np.arange(len(points)) if probability is None else np.argsort(probability, kind="stable")
        kept = order[:: self.prune]
        require_classes(labels[kept], FOLDS)
        self.classes_, classes = np.unique(labels[kept], return_inverse=True)
        if len(self.classes_) != 2:
            raise InputError(f"this KNN tells two classes apart, not {len(self.classes_)}")
        order = table_order(points[kept], classes)
        self.entry_positions_ = kept[order]
        self.entries_, self.entry_classes_ = points[self.entry_positions_], classes[order]
        require_small_table(len(kept), points.shape[1], USUAL_K if self.k == "auto" else self.k)
        self.k_ = self._cross_validated_k() if self.k == "auto" else int(self.k)
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        return self.classes_[self._comparison().classes(validate_data(self, X, reset=False))]

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """The paper's single comparison as a score from -1 to 1, positive for the second class."""
        first, second = self._comparison().distances(validate_data(self, X, reset=False))
        return (first - second) / np.maximum(first + second, np.finfo(float).tiny)

    def nearest(self, X: ArrayLike) -> np.ndarray:
        """Positions in the table of each query's k nearest entries, whose mean is the paper's regression."""
        check_is_fitted(self)
        return Search(self.entries_, self.k_).nearest(validate_data(self, X, reset=False))

    def _comparison(self) -> SingleComparison:
        check_is_fitted(self)
        return SingleComparison(self.entries_, self.entry_classes_, self.k_)

    def _cross_validated_k(self) -> int:
        folds = StratifiedKFold(FOLDS, shuffle=True, random_state=0).split(self.entries_, self.entry_classes_)
        scores = np.array(
            Parallel(self.n_jobs, prefer="threads")(delayed(self._score)(*fold) for fold in folds)
        )
        self.cv_accuracy_ = dict(zip(KS_TRIED, scores.T, strict=True))
        best = max(KS_TRIED, key=lambda k: self.cv_accuracy_[k].mean())
        standard_error = self.cv_accuracy_[best].std(ddof=1) / np.sqrt(FOLDS)
        gain = self.cv_accuracy_[best].mean() - self.cv_accuracy_[USUAL_K].mean()
        return best if gain > standard_error else USUAL_K

    def _score(self, train: np.ndarray, test: np.ndarray) -> list[float]:
        nearest = Search(self.entries_[train], max(KS_TRIED)).nearest(self.entries_[test])
        votes = self.entry_classes_[train][nearest].cumsum(axis=1)
        return [float(np.mean((2 * votes[:, k - 1] > k) == self.entry_classes_[test])) for k in KS_TRIED]


def table_order(points: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """The order of a table's entries, which breaks ties in distance: by class, then feature by feature."""
    return np.lexsort((*points.T[::-1], classes))
