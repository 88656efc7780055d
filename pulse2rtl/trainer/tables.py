"""Quantising the models that work on features of one common unit: KNNs and charge comparison."""

from dataclasses import dataclass, replace
from fractions import Fraction
from math import lcm

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from pulse2rtl.design import Design, Neighbours, Polynomial, Projection, Row, Sum, Term, Window
from pulse2rtl.design.neighbours import MAX_FEATURE_BITS, allows_ratio, require_small_table
from pulse2rtl.errors import InputError
from pulse2rtl.trainer.folding import Affine
from pulse2rtl.trainer.knn import TableKnn, table_order
from pulse2rtl.trainer.rounding import exponent_to_fill, rounded_row

KNNS = (TableKnn, KNeighborsClassifier, KNeighborsRegressor)
# Sixteen bits and a sign: a difference then fits a DSP's 18-bit input.
FEATURE_BITS = (17, MAX_FEATURE_BITS)
LARGEST_DENOMINATOR = 1 << 13
TARGET_BITS = 20
THRESHOLD_FRACTION_BITS = 15


@dataclass(frozen=True, eq=False)
class Features:
    """A projection whose outputs are `unit` times the float features, rounded down."""

    projection: Projection
    unit: float

    def of(self, values: np.ndarray) -> np.ndarray:
        # The small term keeps a whole number that float arithmetic left just short.
        return np.floor(self.unit * values + 1e-6).astype(np.int64)


def integer_features(
    features: Affine, window: Window, pulses: np.ndarray, *, peak: float, bits: int = FEATURE_BITS[0]
) -> Features:
    """Scale so that `peak` fills `bits` signed bits. Gates and plain samples keep exact weights."""
    denominator = _common_denominator(features)
    if denominator:
        shift = max(-exponent_to_fill(peak * denominator, bits), 0)
        whole = np.rint(features.weights * denominator).astype(np.int64).tolist()
        rows = tuple(Row(tuple(weights), 0, shift, bits) for weights in whole)
        return Features(Projection(window, rows), denominator / 2**shift)
    # One spare bit, for pulses that land outside the table.
    point = exponent_to_fill(peak, bits - 1)
    shift = max(exponent_to_fill(np.abs(features.weights).max(), bits) - point, 0)
    scale, mean_pulse = 2.0 ** (point + shift), pulses.mean(axis=0)
    rows = tuple(
        rounded_row(weights * scale, offset * scale, mean_pulse, shift=shift, bits=bits)
        for weights, offset in zip(features.weights, features.offsets, strict=True)
    )
    return Features(Projection(window, rows), 2.0**point)


def _common_denominator(features: Affine) -> int | None:
    """The least factor that makes every weight whole; a baseline's mean divides by its length."""
    denominator = 1
    for weight in np.unique(features.weights):
        denominator = lcm(denominator, Fraction(weight).limit_denominator(LARGEST_DENOMINATOR).denominator)
        if denominator > LARGEST_DENOMINATOR:
            return None
    scaled = features.weights * denominator
    smallest = np.abs(features.weights[features.weights != 0]).min(initial=1)
    whole = np.abs(scaled - np.rint(scaled)).max() < 1e-4 * denominator * smallest
    return denominator if whole and not features.offsets.any() else None


@dataclass(frozen=True, eq=False)
class FloatTable:
    """A fitted KNN's table. `labels` index `classes`; a classifier has no `targets`."""

    points: np.ndarray
    k: int
    classes: tuple
    labels: np.ndarray | None
    targets: np.ndarray | None = None

    @classmethod
    def of(cls, knn: BaseEstimator) -> "FloatTable":
        if type(knn) is TableKnn:
            return cls(knn.entries_, knn.k_, tuple(knn.classes_.tolist()), knn.entry_classes_)
        name = type(knn).__name__
        if knn.weights not in ("uniform", None):
            raise InputError(f"cannot quantise {name}(weights={knn.weights!r}): use 'uniform'")
        if knn.effective_metric_ not in ("euclidean", "l2", "sqeuclidean"):
            raise InputError(
                f"cannot quantise {name} with the metric {knn.effective_metric_!r}: use 'euclidean'"
            )
        # scikit-learn has no public name for the table.
        points, answers = np.asarray(knn._fit_X), knn._y
        require_small_table(len(points), points.shape[1], knn.n_neighbors)
        if type(knn) is KNeighborsRegressor:
            return cls(points, int(knn.n_neighbors), (), None, answers.reshape(len(points), -1))
        if answers.ndim != 1:
            raise InputError(f"cannot quantise {name} with several outputs")
        return cls(points, int(knn.n_neighbors), tuple(knn.classes_.tolist()), answers)

    def design(self, features: Features, *, target_unit: float | None = None) -> Design:
        """`target_unit` puts the targets on a given scale, such as that of the charges."""
        points = features.of(self.points)
        order = table_order(points, np.zeros(len(points)) if self.labels is None else self.labels)
        if self.targets is None:
            targets, units = np.empty((len(points), 0), np.int64), []
        elif target_unit or np.array_equal(self.targets, self.points):
            scaled = replace(features, unit=target_unit or features.unit)
            targets, units = scaled.of(self.targets), [scaled.unit] * self.targets.shape[1]
        else:
            units = [_target_unit(column) for column in self.targets.T]
            targets = np.rint(self.targets * units).astype(np.int64)
        table = Neighbours(
            _columns(points[order]),
            self.k,
            () if self.labels is None else tuple(self.labels[order].tolist()),
            _columns(targets[order]),
            tuple(1 / (unit * self.k) for unit in units),
            ratio=allows_ratio(targets) and len(set(units)) == 1,
        )
        return Design(features.projection, table, self.classes)


def _columns(rows: np.ndarray) -> tuple[tuple[int, ...], ...]:
    return tuple(map(tuple, rows.T.tolist()))


def _target_unit(column: np.ndarray) -> float:
    point = exponent_to_fill(float(np.abs(column).max()), TARGET_BITS)
    return 2.0 ** (min(point, 0) if np.array_equal(column, np.rint(column)) else point)


def comparison_design(features: Features, threshold: float, classes: tuple) -> Design:
    """Q_tail >= threshold * Q_total, which needs no divider."""
    one = 1 << THRESHOLD_FRACTION_BITS
    score = Sum(0, (Term(0, one), Term(1, -round(threshold * one))))
    return Design(features.projection, Polynomial((2,), (score,)), classes)
