"""A fitted classifier's scores as explicit polynomials, with no support vectors left in them."""

from collections import Counter
from itertools import combinations, combinations_with_replacement
from math import comb, factorial, prod
from typing import Literal

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC, LinearSVC

from pulse2rtl.errors import InputError
from pulse2rtl.trainer.folding import Affine

CLASSIFIERS = (SVC, LinearSVC, LogisticRegression, LinearDiscriminantAnalysis)
MAX_DEGREE = 3
MAX_TERMS = 4096

# A sorted tuple of variable numbers, one for each factor: (0, 0, 2) is z0^2 z2, and () the constant.
Monomial = tuple[int, ...]


def degree_of(classifier: BaseEstimator) -> int:
    """The degree of the scores. Refuses an SVC that is no polynomial or would be too large a one."""
    if type(classifier) is not SVC:
        return 1
    if classifier.kernel not in ("linear", "poly"):
        raise InputError(f"cannot quantise SVC(kernel={classifier.kernel!r}): use 'linear' or 'poly'")
    if classifier.break_ties and len(classifier.classes_) > 2:
        raise InputError("cannot quantise SVC(break_ties=True): the core gives a tie to the lowest class")
    degree = 1 if classifier.kernel == "linear" else classifier.degree
    if not 1 <= degree <= MAX_DEGREE:
        raise InputError(f"cannot quantise SVC(degree={degree}): the degree must be 1 to {MAX_DEGREE}")
    if degree > 1:
        require_few_terms(classifier.n_features_in_, degree, len(classifier.classes_))
    return degree


def require_few_terms(features: int, degree: int, classes: int) -> None:
    terms = comb(features + degree, degree) * comb(classes, 2)
    if terms > MAX_TERMS:
        raise InputError(
            f"a polynomial of degree {degree} in {features} features for {classes} classes has {terms:,} terms, "
            f"and the limit is {MAX_TERMS:,}; use fewer principal components or the linear kernel"
        )


def rule_of(classifier: BaseEstimator) -> Literal["pairwise", "highest"]:
    return "pairwise" if type(classifier) is SVC or len(classifier.classes_) == 2 else "highest"


def linear_scores(classifier: BaseEstimator) -> Affine:
    """The scores of a classifier of degree 1, as a map of its own input."""
    if type(classifier) is not SVC:
        weights = _dense(classifier.coef_)
        return Affine(weights, np.broadcast_to(classifier.intercept_, len(weights)))
    count = classifier.n_features_in_
    scores = multiplied_out(classifier, np.zeros(count), np.ones(count))
    weights = np.array([[score[(index,)] for index in range(count)] for score in scores])
    return Affine(weights, np.array([score[()] for score in scores]))


def multiplied_out(svc: SVC, centre: np.ndarray, scale: np.ndarray) -> list[dict[Monomial, float]]:
    """Coefficients of each pair's score in z, where the SVC's input is centre + scale * z."""
    degree = degree_of(svc)
    # With gamma="scale", only this private attribute holds the number that was used.
    gamma, constant = (1.0, 0.0) if svc.kernel == "linear" else (svc._gamma, svc.coef0)
    vectors = gamma * _dense(svc.support_vectors_)
    # Each kernel is (factors . (1, z)) ** degree.
    factors = np.column_stack([constant + vectors @ centre, vectors * scale])
    duals, intercepts = _pair_duals(svc)
    scores: list[dict[Monomial, float]] = [{} for _ in intercepts]
    for picks in combinations_with_replacement(range(factors.shape[1]), degree):
        orderings = factorial(degree) // prod(map(factorial, Counter(picks).values()))
        coefficients = orderings * duals @ factors[:, picks].prod(axis=1)
        for score, coefficient in zip(scores, coefficients, strict=True):
            score[tuple(pick - 1 for pick in picks if pick)] = float(coefficient)
    for score, intercept in zip(scores, intercepts, strict=True):
        score[()] += float(intercept)
    return scores


def _pair_duals(svc: SVC) -> tuple[np.ndarray, np.ndarray]:
    """Each pair's weight for every support vector, and its intercept; positive favours the later class."""
    packed = _dense(svc.dual_coef_)
    if len(svc.classes_) == 2:
        return packed, svc.intercept_
    owner = np.repeat(np.arange(len(svc.classes_)), svc.n_support_)
    pairs = combinations(range(len(svc.classes_)), 2)
    duals = np.array([packed[j - 1] * (owner == i) + packed[i] * (owner == j) for i, j in pairs])
    return -duals, -svc.intercept_


def _dense(matrix: np.ndarray) -> np.ndarray:
    return np.asarray(matrix.todense() if issparse(matrix) else matrix, float)  # type: ignore[attr-defined]
