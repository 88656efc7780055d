"""A small stand-in for an SVM: fewer dot products, on sums of samples, with few-bit weights."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from math import floor

import numpy as np
from joblib import Parallel, delayed

from pulse2rtl.blocks import in_blocks, some_of
from pulse2rtl.design import Design, Polynomial, Projection, Row
from pulse2rtl.design.polynomial import pairwise_winner
from pulse2rtl.progress import progress
from pulse2rtl.trainer.expansion import FloatPolynomial, substituted, values_of
from pulse2rtl.trainer.quantiser import CALIBRATION_PULSES, HEADROOM
from pulse2rtl.trainer.rounding import rounded_polynomial
from pulse2rtl.trainer.shrink.budget import ONE_SIDED_95, ErrorBudget
from pulse2rtl.trainer.shrink.few_bits import few_bit_weights
from pulse2rtl.trainer.shrink.ridges import RidgeFitter, Ridges, logistic_fit, powers
from pulse2rtl.trainer.word_lengths import WordLengths, shortest_design

MOST_RIDGES = 5
WEIGHT_BITS = range(2, 9)
LEAST_RUNS, MOST_RUNS = 6, 128
MOST_FITTED_PULSES = 40_000
MOST_VALIDATION_PULSES = 60_000


@dataclass(frozen=True, eq=False)
class _Model:
    """Whole `weights`, and for each pair of classes a float polynomial of (dot products - centre) / scale."""

    weights: np.ndarray
    centre: np.ndarray
    scale: np.ndarray
    polynomials: list[FloatPolynomial]
    class_count: int

    def dots(self, pulses: np.ndarray) -> np.ndarray:
        return _dots(self.weights, pulses)

    def scores(self, pulses: np.ndarray) -> np.ndarray:
        variables = (self.dots(pulses) - self.centre) / self.scale
        return np.array([values_of(polynomial, variables) for polynomial in self.polynomials])

    def classes(self, pulses: np.ndarray) -> np.ndarray:
        return pairwise_winner(list(self.scores(pulses)), self.class_count)


@dataclass(frozen=True, eq=False)
class Candidate:
    design: Design
    description: str
    model: _Model

    def float_classes(self, pulses: np.ndarray) -> np.ndarray:
        """The answers before the polynomial was rounded."""
        return self.model.classes(pulses)


def smaller_svms(
    original: Design,
    pulses: np.ndarray,
    truth: np.ndarray,
    *,
    budget: ErrorBudget,
    checked_on: int,
    n_jobs: int | None = None,
) -> list[Candidate]:
    """Designs that are likely to pass the budget on `checked_on` new pulses. `truth` holds class indices."""
    search = _Search(original, pulses, truth, budget, checked_on)
    runs = [1 << power for power in range(15) if LEAST_RUNS <= original.window.samples >> power <= MOST_RUNS]
    cubic = isinstance(original.decision, Polynomial) and original.decision.sums
    shapes = [(1, 1), *((count, 3) for count in range(2, MOST_RIDGES + 1) if cubic)]
    for count, degree in progress(shapes, "Shrinking"):
        ridges = Parallel(n_jobs, prefer="threads")(
            delayed(fitter.fit)(count, degree) for fitter in search.fitters
        )
        found = Parallel(n_jobs, prefer="threads")(
            delayed(search.fewest_bits)(ridges, degree, run) for run in runs or [1]
        )
        # Each further dot product costs more than any choice of runs and bits can save.
        if any(found):
            return [candidate for candidate in found if candidate]
    return []


class _Search:
    def __init__(
        self, original: Design, pulses: np.ndarray, truth: np.ndarray, budget: ErrorBudget, checked_on: int
    ) -> None:
        self.original, self.budget = original, budget
        order = np.random.default_rng(0).permutation(len(pulses))
        fitted = min(len(pulses) // 2, MOST_FITTED_PULSES)
        fit, validation = order[:fitted], order[fitted:][:MOST_VALIDATION_PULSES]
        self.pulses, self.truth = pulses[fit], truth[fit]
        self.validation, self.validation_truth = pulses[validation], truth[validation]
        self.wrong_before = original.evaluate(self.validation)["class"] != self.validation_truth
        # The final check's own 95 % margin, and as much again for the luck of this sample and of that one.
        sizes = len(validation) / checked_on
        self.standard_errors = ONE_SIDED_95 * np.sqrt(sizes) + np.sqrt(1 + sizes)
        self.level_free = not any(sum(row.weights) for row in original.projection.rows)
        self.pairs = [
            (np.isin(self.truth, pair), pair[1]) for pair in combinations(range(len(original.classes)), 2)
        ]
        self.fitters = [
            RidgeFitter(self.pulses[rows], self.truth[rows] == later, level_free=self.level_free)
            for rows, later in self.pairs
        ]

    def fewest_bits(self, ridges: list[Ridges], degree: int, run: int) -> Candidate | None:
        best = None
        for bits in reversed(WEIGHT_BITS):
            model = self._model(ridges, degree, run, bits)
            wrong = model.classes(self.validation) != self.validation_truth
            if self.budget.excess(wrong, self.wrong_before, standard_errors=self.standard_errors) > 0:
                break
            best = model, bits
        if best is None:
            return None
        model, bits = best
        shape = "dot product" if degree == 1 else "one-variable cubic"
        description = f"{len(model.weights)} x {shape}, {bits}-bit weights on sums of {run} samples"
        return Candidate(self._design(model, degree), description, model)

    def _model(self, ridges: list[Ridges], degree: int, run: int, bits: int) -> _Model:
        weights = np.array(
            [
                few_bit_weights(row, curvature, run=run, bits=bits, level_free=self.level_free)
                for each in ridges
                for row, curvature in zip(each.weights, each.curvatures, strict=True)
            ]
        )
        dots = _dots(weights, self.pulses)
        centre, scale = dots.mean(axis=0), np.maximum(dots.std(axis=0), 1)
        count, polynomials = len(weights) // len(ridges), []
        for first, (rows, later) in zip(range(0, len(weights), count), self.pairs, strict=True):
            own = ((dots[rows] - centre) / scale)[:, first : first + count]
            terms = [(), *((first + n,) * power for n in range(count) for power in range(1, degree + 1))]
            coefficients = logistic_fit(powers(own, degree), self.truth[rows] == later)
            polynomials.append(dict(zip(terms, coefficients.tolist(), strict=True)))
        return _Model(weights, centre, scale, polynomials, len(self.original.classes))

    def _design(self, model: _Model, degree: int) -> Design:
        window, classes = self.original.window, self.original.classes
        if degree == 1:
            rows = tuple(_threshold_rows(model))
            return Design(Projection(window, rows), Polynomial(tuple(range(len(rows)))), classes)
        dots = model.dots(self.pulses)
        middle = np.rint((dots.max(axis=0) + dots.min(axis=0)) / 2)
        # The weights are fixed, so only a power of two can take a dot product into [-1, 1).
        reach_bits = np.ceil(np.log2(np.maximum(dots.max(axis=0) - middle, 1) * HEADROOM**0.5)).astype(int)
        offset, scale = (middle - model.centre) / model.scale, 2.0**reach_bits / model.scale
        polynomials = [substituted(each, offset, scale) for each in model.polynomials]

        def rounded(words: WordLengths) -> tuple[Design, np.ndarray]:
            variable_bits, operand_bits = words
            shifts = np.maximum(reach_bits + 1 - variable_bits, 0)
            rows = tuple(
                Row(tuple(weights.tolist()), (1 << shift) // 2 - int(centre), shift, variable_bits)
                for weights, centre, shift in zip(model.weights, middle, shifts.tolist(), strict=True)
            )
            # A row too narrow to fill the word stands for a larger range.
            stretch = 2.0 ** (shifts + variable_bits - 1 - reach_bits)
            stretched = [substituted(each, np.zeros(len(rows)), stretch) for each in polynomials]
            decision, units = rounded_polynomial(
                stretched, len(rows), variable_bits=variable_bits, operand_bits=operand_bits
            )
            return Design(Projection(window, rows), decision, classes), units

        calibration = self.pulses[some_of(len(self.pulses), CALIBRATION_PULSES)]
        return shortest_design(rounded, (8, 10), model.scores(calibration), calibration)


def _dots(weights: np.ndarray, pulses: np.ndarray) -> np.ndarray:
    return in_blocks(lambda block: block @ weights.T.astype(float), pulses)


def _threshold_rows(model: _Model) -> Iterator[Row]:
    for index, polynomial in enumerate(model.polynomials):
        slope = polynomial[(index,)] / model.scale[index] or 1e-12
        sign, constant = (1 if slope > 0 else -1), polynomial[()] - slope * model.centre[index]
        yield Row(tuple((sign * model.weights[index]).tolist()), floor(constant / abs(slope)))
