"""A polynomial-kernel SVM whose training time grows linearly with the pulses.

The kernel (1 + gamma u.v)^degree is a dot product of weighted monomials, so a linear solver can fit it.
"""

from collections import Counter
from itertools import combinations, combinations_with_replacement
from math import factorial, prod
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.svm import LinearSVC
from sklearn.utils.validation import check_is_fitted, validate_data

from pulse2rtl.blocks import BLOCK_VALUES
from pulse2rtl.design.polynomial import pairwise_winner

FIRST_PULSES = 10_000
# Pulses beyond the margin of 1 do not affect the solution; this leaves room for the margin to move.
KEPT_MARGIN = 1.5

# A sorted tuple of variable numbers, one for each factor: (0, 0, 2) is z0^2 z2, and () the constant.
Monomial = tuple[int, ...]


def kernel_terms(features: int, degree: int) -> dict[Monomial, int]:
    """The monomials of (1 + u0 + u1 + ...)^degree, with their multinomial coefficients."""
    return {
        tuple(pick - 1 for pick in picks if pick): factorial(degree)
        // prod(map(factorial, Counter(picks).values()))
        for picks in combinations_with_replacement(range(features + 1), degree)
    }


def monomial_values(values: np.ndarray, monomials: list[Monomial]) -> np.ndarray:
    """Rows x monomials. Each monomial's leading factors must be listed before it."""
    columns = np.empty((len(monomials), len(values)))
    places: dict[Monomial, int] = {}
    variables = np.ascontiguousarray(values.T)
    for place, monomial in enumerate(monomials):
        columns[place] = columns[places[monomial[:-1]]] * variables[monomial[-1]] if monomial else 1
        places[monomial] = place
    return columns.T


class LargeSvm(ClassifierMixin, BaseEstimator):
    """One score for each pair of classes, with the squared hinge loss. `coef_` is pairs x `monomials_`."""

    def __init__(self, *, degree: int = 3, C: float = 1.0) -> None:
        self.degree = degree
        self.C = C

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        values, labels = validate_data(self, X, y)
        self.classes_ = np.unique(labels)
        terms = kernel_terms(values.shape[1], self.degree)
        gamma = 1 / values.shape[1] if self.degree > 1 else 1
        self.monomials_ = list(terms)
        weights = np.sqrt([count * gamma ** len(monomial) for monomial, count in terms.items()])
        pairs = [(np.isin(labels, pair), pair[1]) for pair in combinations(self.classes_, 2)]
        self.coef_ = np.array(
            [self._fit_pair(values[rows], labels[rows] == later, weights) for rows, later in pairs]
        )
        return self

    def _fit_pair(self, values: np.ndarray, later: np.ndarray, weights: np.ndarray) -> np.ndarray:
        def solved(rows: np.ndarray) -> np.ndarray:
            solver = LinearSVC(C=self.C, dual=False, fit_intercept=False, tol=1e-3)
            return (
                solver.fit(monomial_values(values[rows], self.monomials_) * weights, later[rows]).coef_[0]
                * weights
            )

        sides = [np.flatnonzero(later == side) for side in (False, True)]
        first = np.concatenate([rows[:: max(len(later) // FIRST_PULSES, 1)] for rows in sides])
        coefficients = solved(first)
        if len(first) == len(later):
            return coefficients
        near = np.where(later, 1, -1) * self._scores(values, coefficients) < KEPT_MARGIN
        near[first] = True
        return solved(near)

    def _scores(self, values: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
        blocks = np.array_split(values, len(values) * len(self.monomials_) // BLOCK_VALUES + 1)
        return np.concatenate([monomial_values(block, self.monomials_) @ coefficients for block in blocks])

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """A column for each pair, positive for its later class; flat with two classes."""
        check_is_fitted(self)
        scores = self._scores(validate_data(self, X, reset=False), self.coef_.T)
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: ArrayLike) -> np.ndarray:
        scores = self.decision_function(X)
        return self.classes_[pairwise_winner(list(scores.reshape(len(scores), -1).T), len(self.classes_))]
