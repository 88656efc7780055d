"""The decision of an SVM or a linear model: scores as an explicit graph of sums, then a vote."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from math import isqrt
from typing import Literal

import numpy as np

from pulse2rtl.design.ranges import MAX_BITS, Range
from pulse2rtl.errors import InputError


@dataclass(frozen=True)
class Term:
    """One multiply: value number `variable` times value number `operand`, or else times `coefficient`."""

    variable: int
    coefficient: int = 0
    operand: int | None = None

    @property
    def reads(self) -> tuple[int, ...]:
        return (self.variable,) if self.operand is None else (self.variable, self.operand)

    def range(self, values: Sequence[Range]) -> Range:
        return values[self.variable] * (self.coefficient if self.operand is None else values[self.operand])


@dataclass(frozen=True)
class Sum:
    """(bias + terms) >> shift. Only the shift rounds, so the terms may be added in any order."""

    bias: int
    terms: tuple[Term, ...]
    shift: int = 0

    def __post_init__(self) -> None:
        if not self.terms or not 0 <= self.shift <= MAX_BITS:
            raise InputError(f"a sum needs a term and a shift of 0 to {MAX_BITS}: {self}")

    def accumulator_range(self, values: Sequence[Range]) -> Range:
        """Covers each product and each partial sum, with or without the bias."""
        return sum((term.range(values) | 0 for term in self.terms), Range(0, 0) | self.bias)

    def output_range(self, values: Sequence[Range]) -> Range:
        return sum((term.range(values) for term in self.terms), Range(self.bias, self.bias)) >> self.shift


@dataclass(frozen=True)
class Polynomial:
    """Values are numbered from 0: the projection's outputs, then `sums`. `scores` picks among them.

    With the rule "pairwise" there is a score for each pair of classes i < j; it votes for j when it is zero
    or more, otherwise for i. With "highest" there is a score for each class. The lowest class wins a tie.
    """

    scores: tuple[int, ...]
    sums: tuple[Sum, ...] = ()
    rule: Literal["pairwise", "highest"] = "pairwise"
    kind: Literal["polynomial"] = "polynomial"

    @property
    def class_count(self) -> int:
        return len(self.scores) if self.rule == "highest" else isqrt(2 * len(self.scores)) + 1

    @property
    def pairs(self) -> list[tuple[int, int]]:
        return list(combinations(range(self.class_count), 2))

    @property
    def score_names(self) -> list[str]:
        if self.rule == "highest":
            return [f"score_{index}" for index in range(self.class_count)]
        return ["score"] if self.class_count == 2 else [f"score_{i}_{j}" for i, j in self.pairs]

    @property
    def scales(self) -> dict[str, float]:
        return {}

    @property
    def multiplies(self) -> int:
        return sum(len(node.terms) for node in self.sums)

    @property
    def adds(self) -> int:
        return self.multiplies

    def check(self, inputs: Sequence[Range]) -> None:
        for number, node in enumerate(self.sums, len(inputs)):
            if not all(0 <= value < number for term in node.terms for value in term.reads):
                raise InputError(f"value {number} of the polynomial reads a value that does not precede it")
        if not all(0 <= score < len(inputs) + len(self.sums) for score in self.scores):
            raise InputError(f"the scores {self.scores} name a value that the polynomial does not have")
        self.value_ranges(inputs)
        read = {*self.scores, *(value for node in self.sums for term in node.terms for value in term.reads)}
        if not read.issuperset(range(len(inputs), len(inputs) + len(self.sums))):
            raise InputError("the polynomial has a sum that no score depends on")
        if self.class_count < 2 or len(self.scores) != len(self.score_names):
            raise InputError(f"{len(self.scores)} scores are not one for each pair of classes")

    def value_ranges(self, inputs: Sequence[Range]) -> list[Range]:
        values = list(inputs)
        for node in self.sums:
            values.append(node.output_range(values))
            if values[-1].signed_bits > MAX_BITS:
                raise InputError(f"value {len(values) - 1} of the polynomial has more than {MAX_BITS} bits")
        return values

    def fields(self, inputs: Sequence[Range]) -> dict[str, Range]:
        values = self.value_ranges(inputs)
        # A score is signed even where it can never be negative.
        return {name: values[score] | -1 for name, score in zip(self.score_names, self.scores, strict=True)}

    def evaluate(self, inputs: Sequence[np.ndarray], ranges: Sequence[Range]) -> dict[str, np.ndarray]:
        limits = self.value_ranges(ranges)
        widest = Range(0, 0)
        for node in self.sums:
            widest |= node.accumulator_range(limits) | max(abs(term.coefficient) for term in node.terms)
        values = [value.astype(np.result_type(widest.dtype, value.dtype), copy=False) for value in inputs]
        for node in self.sums:
            products = (
                values[term.variable] * (term.coefficient if term.operand is None else values[term.operand])
                for term in node.terms
            )
            values.append(sum(products, np.asarray(node.bias, widest.dtype)) >> node.shift)
        scores = [values[score] for score in self.scores]
        highest = self.rule == "highest"
        winner = np.argmax(scores, axis=0) if highest else pairwise_winner(scores, self.class_count)
        return {"class": winner, **dict(zip(self.score_names, scores, strict=True))}

    def with_more_inputs(self, inputs: int, more: int) -> "Polynomial":
        """The same scores from a projection that has `more` outputs after its first `inputs`."""

        def moved(value: int) -> int:
            return value + more if value >= inputs else value

        def moved_term(term: Term) -> Term:
            return Term(
                moved(term.variable), term.coefficient, None if term.operand is None else moved(term.operand)
            )

        sums = tuple(replace(node, terms=tuple(map(moved_term, node.terms))) for node in self.sums)
        return replace(self, scores=tuple(map(moved, self.scores)), sums=sums)


def pairwise_winner(scores: Sequence[np.ndarray], classes: int) -> np.ndarray:
    if classes == 2:
        return (scores[0] >= 0).astype(np.intp)
    votes = np.zeros((classes, len(scores[0])), np.intp)
    for (i, j), score in zip(combinations(range(classes), 2), scores, strict=True):
        votes[i] += score < 0
        votes[j] += score >= 0
    return votes.argmax(axis=0)
