"""From a fitted scikit-learn pipeline to a design."""

import warnings

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree
from sklearn.base import BaseEstimator
from sklearn.utils import _safe_indexing

from pulse2rtl.agreement import BUDGET, Agreement
from pulse2rtl.blocks import some_of
from pulse2rtl.design import Design, Polynomial, Projection, Window
from pulse2rtl.errors import InputError
from pulse2rtl.trainer.expansion import (
    CLASSIFIERS,
    degree_of,
    multiplied_out,
    rule_of,
    substituted,
    values_of,
)
from pulse2rtl.trainer.folding import Affine, fold, split_pipeline
from pulse2rtl.trainer.rounding import exponent_to_fill, rounded_polynomial, rounded_row, scale_to_fill
from pulse2rtl.trainer.tables import FEATURE_BITS, KNNS, FloatTable, integer_features
from pulse2rtl.trainer.word_lengths import AIM, WordLengths, shortest_design

LEAST_PULSES = 10
CALIBRATION_PULSES = 4000
# A polynomial's variables saturate at this multiple of the range that the pulses cover.
HEADROOM = 2.0
# A regressor's answer counts as changed when it moves by this share of its targets' range.
REGRESSION_TOLERANCE = 0.01


def quantise(model: BaseEstimator, X: ArrayLike, *, bits: int = 8, signed: bool = False) -> Design:
    """Turn a fitted pipeline into integers that change at most 0.1 % of its decisions.

    `X` holds typical raw pulses, such as the training set; `bits` and `signed` describe the ADC.
    """
    steps, final = split_pipeline(model, (*CLASSIFIERS, *KNNS))
    table, degree = (FloatTable.of(final), 0) if type(final) in KNNS else (None, degree_of(final))
    window = Window([*steps, final][0].n_features_in_, bits, signed)
    pulses = window.checked(X)
    if len(pulses) < LEAST_PULSES:
        raise InputError(f"word lengths are chosen from at least {LEAST_PULSES} pulses, not {len(pulses)}")
    picked = some_of(len(pulses), CALIBRATION_PULSES)
    calibration, float_answers = pulses[picked], model.predict(_safe_indexing(X, picked))
    if table:
        features = fold(steps, Affine.identity(final.n_features_in_))
        return _table(table, features, window, calibration, float_answers)
    design = (
        _linear(steps, final, window, calibration)
        if degree == 1
        else _nested(steps, final, window, pulses, calibration)
    )
    Agreement.between(float_answers, design.predict(calibration)).require_within_budget()
    return design


def _linear(
    steps: list[BaseEstimator], classifier: BaseEstimator, window: Window, calibration: np.ndarray
) -> Design:
    """Each score is one dot product."""
    terms = np.array([list(score.values()) for score in multiplied_out(classifier)])
    scores = fold(steps, Affine(terms[:, 1:], terms[:, 0]))
    decision = Polynomial(tuple(range(len(scores.weights))), rule=rule_of(classifier))
    peaks = np.abs(scores.weights).max(axis=1)
    if decision.rule == "highest":
        peaks[:] = peaks.max()  # Scores that are compared need one unit.
    mean_pulse = calibration.mean(axis=0)

    def rounded(words: WordLengths) -> tuple[Design, np.ndarray]:
        units = np.array([scale_to_fill(peak, words[0]) for peak in peaks])
        rows = tuple(
            rounded_row(weights * unit, offset * unit, mean_pulse)
            for weights, offset, unit in zip(scores.weights, scores.offsets, units, strict=True)
        )
        return Design(Projection(window, rows), decision, tuple(classifier.classes_.tolist())), units

    return shortest_design(rounded, (4,), scores(calibration).T, calibration)


def _nested(
    steps: list[BaseEstimator],
    svm: BaseEstimator,
    window: Window,
    pulses: np.ndarray,
    calibration: np.ndarray,
) -> Design:
    """Each feature is a dot product scaled to [-1, 1), and each score a polynomial of those."""
    features = fold(steps, Affine.identity(svm.n_features_in_))
    seen = features(pulses)
    centre = (seen.max(axis=0) + seen.min(axis=0)) / 2
    scale = HEADROOM * (seen.max(axis=0) - centre)
    scale[scale == 0] = 1
    variables = Affine(features.weights / scale[:, None], (features.offsets - centre) / scale)
    polynomials = [substituted(score, centre, scale) for score in multiplied_out(svm)]
    mean_pulse = calibration.mean(axis=0)

    def rounded(words: WordLengths) -> tuple[Design, np.ndarray]:
        weight_bits, variable_bits, operand_bits = words
        rows = []
        for weights, offset in zip(variables.weights, variables.offsets, strict=True):
            shift = max(exponent_to_fill(np.abs(weights).max(), weight_bits) - (variable_bits - 1), 0)
            unit, half = 2.0 ** (shift + variable_bits - 1), 2.0**shift / 2
            rows.append(
                rounded_row(weights * unit, offset * unit + half, mean_pulse, shift=shift, bits=variable_bits)
            )
        decision, units = rounded_polynomial(
            polynomials, len(rows), variable_bits=variable_bits, operand_bits=operand_bits
        )
        return Design(Projection(window, tuple(rows)), decision, tuple(svm.classes_.tolist())), units

    z = variables(calibration)
    return shortest_design(
        rounded, (6, 8, 12), np.array([values_of(each, z) for each in polynomials]), calibration
    )


def _table(
    table: FloatTable, features: Affine, window: Window, calibration: np.ndarray, float_answers: np.ndarray
) -> Design:
    # scikit-learn breaks a tie for the last neighbour by the order of its rows, which is no answer to match.
    seen = features(calibration)
    last, following = KDTree(table.points).query(seen, k=[table.k, table.k + 1])[0].T
    untied = ~np.isclose(last, following, rtol=1e-9)
    pulses, expected = calibration[untied], float_answers[untied]
    peak = float(max(np.abs(table.points).max(), np.abs(seen).max()))
    for bits in FEATURE_BITS:
        design = table.design(integer_features(features, window, calibration, peak=peak, bits=bits))
        answers = design.predict(pulses)
        if table.targets is None:
            changed = answers != expected
        else:
            errors = np.abs(answers - expected.reshape(answers.shape)).reshape(
                len(pulses), table.targets.shape[1]
            )
            changed = (errors > REGRESSION_TOLERANCE * np.ptp(table.targets, axis=0) + 1e-9).any(axis=1)
        if changed.sum() <= AIM * len(pulses):
            break
    Agreement(int(changed.sum()), len(pulses)).require_within_budget()
    if table.classes and (share := np.mean(design.predict(calibration) != float_answers)) > BUDGET:
        warnings.warn(
            f"{share:.2%} of these pulses get another class from the design, because their neighbours tie: "
            "scikit-learn breaks a tie by row order, and a design by class and then by features",
            stacklevel=3,
        )
    return design
