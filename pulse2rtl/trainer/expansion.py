"""A fitted classifier's scores as explicit polynomials, with no support vectors left in them."""

from collections import defaultdict
from itertools import combinations, product
from math import comb, prod
from typing import Literal

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC, LinearSVC

from pulse2rtl.errors import InputError
from pulse2rtl.trainer.large_svm import LargeSvm, Monomial, kernel_terms, monomial_values

CLASSIFIERS = (SVC, LinearSVC, LogisticRegression, LinearDiscriminantAnalysis, LargeSvm)
MAX_DEGREE = 3
MAX_TERMS = 4096

FloatPolynomial = dict[Monomial, float]


def degree_of(classifier: BaseEstimator) -> int:
    """The degree of the scores. Refuses an SVC that is no polynomial or would be too large a one."""
    if type(classifier) not in (SVC, LargeSvm):
        return 1
    degree = classifier.degree
    if type(classifier) is SVC:
        if classifier.kernel not in ("linear", "poly"):
            raise InputError(f"cannot quantise SVC(kernel={classifier.kernel!r}): use 'linear' or 'poly'")
        if classifier.break_ties and len(classifier.classes_) > 2:
            raise InputError("cannot quantise SVC(break_ties=True): the core gives a tie to the lowest class")
        degree = 1 if classifier.kernel == "linear" else degree
    if not 1 <= degree <= MAX_DEGREE:
        raise InputError(f"cannot quantise SVC(degree={degree}): the degree must be 1 to {MAX_DEGREE}")
    if degree > 1:
        require_few_terms(classifier.n_features_in_, degree, len(classifier.classes_))
    return degree


def require_few_terms(features: int, degree: int, classes: int) -> None:
    terms = comb(features + degree, degree) * comb(classes, 2)
    if terms > MAX_TERMS:
        raise InputError(
            f"a polynomial of degree {degree} in {features} features for {classes} classes has "
            f"{terms:,} terms, and the limit is {MAX_TERMS:,}; use fewer components or the linear kernel"
        )


def rule_of(classifier: BaseEstimator) -> Literal["pairwise", "highest"]:
    return "pairwise" if type(classifier) in (SVC, LargeSvm) or len(classifier.classes_) == 2 else "highest"


def multiplied_out(classifier: BaseEstimator) -> list[FloatPolynomial]:
    """Each score as a polynomial of the classifier's own input."""
    count = classifier.n_features_in_
    if type(classifier) is LargeSvm:
        monomials, coefficients = classifier.monomials_, classifier.coef_
    elif type(classifier) is SVC:
        degree = degree_of(classifier)
        terms = kernel_terms(count, degree)
        # With gamma="scale", only this private attribute holds the number that was used.
        gamma, constant = (
            (1.0, 0.0) if classifier.kernel == "linear" else (classifier._gamma, classifier.coef0)
        )
        factors = [orderings * constant ** (degree - len(monomial)) for monomial, orderings in terms.items()]
        duals, intercepts = _pair_duals(classifier)
        monomials = list(terms)
        coefficients = (
            duals @ monomial_values(gamma * _dense(classifier.support_vectors_), monomials) * factors
        )
        coefficients[:, 0] += intercepts
    else:
        monomials, weights = list(kernel_terms(count, 1)), _dense(classifier.coef_)
        coefficients = np.column_stack([np.broadcast_to(classifier.intercept_, len(weights)), weights])
    return [dict(zip(monomials, row, strict=True)) for row in coefficients.tolist()]


def substituted(polynomial: FloatPolynomial, centre: np.ndarray, scale: np.ndarray) -> FloatPolynomial:
    """The same function of z, where the polynomial's own variables are centre + scale * z."""
    result: FloatPolynomial = defaultdict(float)
    for monomial, coefficient in polynomial.items():
        for takes_z in product((False, True), repeat=len(monomial)):
            factors = list(zip(monomial, takes_z, strict=True))
            weight = prod(scale[variable] if taken else centre[variable] for variable, taken in factors)
            result[tuple(variable for variable, taken in factors if taken)] += coefficient * float(weight)
    return dict(result)


def values_of(polynomial: FloatPolynomial, variables: np.ndarray) -> np.ndarray:
    monomials = sorted(polynomial, key=len)
    return monomial_values(variables, monomials) @ [polynomial[monomial] for monomial in monomials]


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
