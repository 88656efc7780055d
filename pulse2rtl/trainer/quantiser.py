"""From a fitted scikit-learn pipeline to a design."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import _safe_indexing

from pulse2rtl.agreement import Agreement
from pulse2rtl.design import Design, Polynomial, Projection, Window
from pulse2rtl.errors import InputError
from pulse2rtl.trainer.expansion import CLASSIFIERS, degree_of, linear_scores, multiplied_out, rule_of
from pulse2rtl.trainer.folding import Affine, fold, split_pipeline
from pulse2rtl.trainer.rounding import HornerRounder, exponent_to_fill, rounded_row, scale_to_fill
from pulse2rtl.trainer.word_lengths import ChangeEstimator, WordLengths, shortest_words

LEAST_PULSES = 10
CALIBRATION_PULSES = 4000
# A polynomial's variables saturate at this multiple of the range that the pulses cover.
HEADROOM = 2.0
SCORE_GUARD_BITS = 6


@dataclass(frozen=True, eq=False)
class _Rounding:
    """`design` gives, for some word lengths, a design and each score's units per float unit."""

    float_scores: np.ndarray
    least_words: WordLengths
    design: Callable[[WordLengths], tuple[Design, np.ndarray]]


def quantise(model: BaseEstimator, X: ArrayLike, *, bits: int = 8, signed: bool = False) -> Design:
    """Turn a fitted pipeline into integers that change at most 0.1 % of its decisions.

    `X` holds typical raw pulses, such as the training set; `bits` and `signed` describe the ADC.
    """
    steps, classifier = split_pipeline(model, CLASSIFIERS)
    degree = degree_of(classifier)
    window = Window([*steps, classifier][0].n_features_in_, bits, signed)
    pulses = window.checked(X)
    if len(pulses) < LEAST_PULSES:
        raise InputError(f"word lengths are chosen from at least {LEAST_PULSES} pulses, not {len(pulses)}")
    picked = np.random.default_rng(0).permutation(len(pulses))[:CALIBRATION_PULSES]
    calibration = pulses[picked]
    if degree == 1:
        rounding = _linear(fold(steps, linear_scores(classifier)), classifier, window, calibration)
    else:
        count = classifier.n_features_in_
        features = fold(steps, Affine(np.eye(count), np.zeros(count)))
        rounding = _nested(features, classifier, window, pulses, calibration)
    design = _shortest_design(rounding, calibration, highest_wins=rule_of(classifier) == "highest")
    float_answers = model.predict(_safe_indexing(X, picked))
    Agreement.between(float_answers, design.predict(calibration)).require_within_budget()
    return design


def _shortest_design(rounding: _Rounding, calibration: np.ndarray, *, highest_wins: bool) -> Design:
    def margins(scores: np.ndarray) -> list[np.ndarray]:
        return [b - a for a, b in combinations(scores, 2)] if highest_wins else list(scores)

    estimators = [ChangeEstimator(margin) for margin in margins(rounding.float_scores)]

    def changed_share(words: WordLengths) -> float:
        design, units = rounding.design(words)
        results = design.evaluate(calibration)
        floors = np.array([results[name] for name in design.decision.score_names], float)
        rounded = margins((floors + 0.5) / units[:, None])
        return sum(estimate(margin) for estimate, margin in zip(estimators, rounded, strict=True))

    return rounding.design(shortest_words(changed_share, rounding.least_words))[0]


def _linear(scores: Affine, classifier: BaseEstimator, window: Window, calibration: np.ndarray) -> _Rounding:
    """Each score is one dot product."""
    decision = Polynomial(tuple(range(len(scores.weights))), rule=rule_of(classifier))
    peaks = np.abs(scores.weights).max(axis=1)
    if decision.rule == "highest":
        peaks[:] = peaks.max()  # Scores that are compared need one unit.
    mean_pulse = calibration.mean(axis=0)

    def design(words: WordLengths) -> tuple[Design, np.ndarray]:
        units = np.array([scale_to_fill(peak, words[0]) for peak in peaks])
        rows = tuple(
            rounded_row(weights * unit, offset * unit, mean_pulse)
            for weights, offset, unit in zip(scores.weights, scores.offsets, units, strict=True)
        )
        return Design(Projection(window, rows), decision, tuple(classifier.classes_.tolist())), units

    return _Rounding(scores(calibration).T, (4,), design)


def _nested(
    features: Affine, svc: BaseEstimator, window: Window, pulses: np.ndarray, calibration: np.ndarray
) -> _Rounding:
    """Each feature is a dot product scaled to [-1, 1), and each score a polynomial of those."""
    seen = np.concatenate([features(block) for block in np.array_split(pulses, len(pulses) // 4096 + 1)])
    centre = (seen.max(axis=0) + seen.min(axis=0)) / 2
    scale = HEADROOM * (seen.max(axis=0) - centre)
    scale[scale == 0] = 1
    variables = Affine(features.weights / scale[:, None], (features.offsets - centre) / scale)
    polynomials = multiplied_out(svc, centre, scale)
    z = variables(calibration)
    float_scores = [
        sum(coefficient * z[:, monomial].prod(axis=1) for monomial, coefficient in polynomial.items())
        for polynomial in polynomials
    ]
    mean_pulse = calibration.mean(axis=0)

    def design(words: WordLengths) -> tuple[Design, np.ndarray]:
        weight_bits, variable_bits, operand_bits = words
        rows = []
        for weights, offset in zip(variables.weights, variables.offsets, strict=True):
            shift = max(exponent_to_fill(np.abs(weights).max(), weight_bits) - (variable_bits - 1), 0)
            unit = 2.0 ** (shift + variable_bits - 1)
            half = 2.0**shift / 2
            rows.append(
                rounded_row(weights * unit, offset * unit + half, mean_pulse, shift=shift, bits=variable_bits)
            )
        rounder = HornerRounder(len(rows), variable_bits=variable_bits, operand_bits=operand_bits)
        score_bits = operand_bits + SCORE_GUARD_BITS
        scores, units = zip(*(rounder.add(each, score_bits=score_bits) for each in polynomials), strict=True)
        decision = Polynomial(scores, tuple(rounder.sums))
        return Design(Projection(window, tuple(rows)), decision, tuple(svc.classes_.tolist())), np.array(units)

    return _Rounding(np.array(float_scores), (6, 8, 12), design)
