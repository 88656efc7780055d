"""Float weights and polynomials rounded to given word lengths."""

from math import floor, log2

import numpy as np

from pulse2rtl.design import Polynomial, Row, Sum, Term
from pulse2rtl.trainer.large_svm import Monomial

SCORE_GUARD_BITS = 6


def rounded_row(
    weights: np.ndarray, offset: float, mean_pulse: np.ndarray, *, shift: int = 0, bits: int | None = None
) -> Row:
    """A row whose output is the floor of (weights . pulse + offset) / 2**shift, as nearly as it can be.

    Rounding the running total leaves errors that cancel over a smooth pulse, and keeps a zero sum exactly
    zero, so the baseline still drops out. The offset absorbs the error on the mean pulse.
    """
    whole = np.diff(np.rint(np.cumsum(weights)), prepend=0)
    return Row(tuple(map(int, whole)), floor(offset + (weights - whole) @ mean_pulse), shift, bits)


def scale_to_fill(peak: float, bits: int) -> float:
    """The factor that takes `peak` to the largest signed number of `bits` bits."""
    return ((1 << bits - 1) - 1) / peak if peak else 1.0


def exponent_to_fill(peak: float, bits: int) -> int:
    return floor(log2(scale_to_fill(peak, bits)))


def rounded_polynomial(
    polynomials: list[dict[Monomial, float]], variables: int, *, variable_bits: int, operand_bits: int
) -> tuple[Polynomial, np.ndarray]:
    """The decision for scores in variables within [-1, 1), and each score's units per float unit."""
    rounder = HornerRounder(variables, variable_bits=variable_bits, operand_bits=operand_bits)
    score_bits = operand_bits + SCORE_GUARD_BITS
    scores, units = zip(*(rounder.add(each, score_bits=score_bits) for each in polynomials), strict=True)
    return Polynomial(scores, tuple(rounder.sums)), np.array(units)


class HornerRounder:
    """Writes polynomials in variables within [-1, 1) as nested sums, one multiply for each term.

    c + sum_i z_i (c_i + sum_j>=i z_j (c_ij + sum_k>=j z_k c_ijk)). Each sum's operands share the binary
    point that lets the largest of them fill `operand_bits`.
    """

    def __init__(self, variables: int, *, variable_bits: int, operand_bits: int) -> None:
        self.variables = variables
        self.variable_point = variable_bits - 1
        self.operand_bits = operand_bits
        self.sums: list[Sum] = []

    def add(self, polynomial: dict[Monomial, float], *, score_bits: int) -> tuple[int, float]:
        """Append a score's sums. Returns its value number and the score's units per float unit."""
        bounds: dict[Monomial, float] = {}
        for monomial, coefficient in polynomial.items():
            for length in range(len(monomial) + 1):
                bounds[monomial[:length]] = bounds.get(monomial[:length], 0.0) + abs(coefficient)

        def branches(prefix: Monomial) -> list[Monomial]:
            return [
                (*prefix, z)
                for z in range(self.variables)
                if (*prefix, z) in polynomial and z >= max(prefix, default=0)
            ]

        def finest_point(prefix: Monomial) -> int:
            """The binary point of the operands of `prefix`: no finer than their own sums can supply."""
            point = exponent_to_fill(max(bounds[branch] for branch in branches(prefix)), self.operand_bits)
            inner = [finest_point(branch) for branch in branches(prefix) if branches(branch)]
            return min([point, *(limit + self.variable_point for limit in inner)])

        def append(prefix: Monomial, output_point: int) -> int:
            point = finest_point(prefix)
            terms = tuple(
                Term(branch[-1], operand=append(branch, point))
                if branches(branch)
                else Term(branch[-1], round(polynomial[branch] * 2.0**point))
                for branch in branches(prefix)
            )
            shift = point + self.variable_point - output_point
            # Inner sums round to nearest; the score rounds down, which keeps its sign.
            half = (1 << shift) // 2 if prefix else 0
            bias = floor(polynomial[prefix] * 2.0 ** (output_point + shift)) + half
            self.sums.append(Sum(bias, terms, shift))
            return self.variables + len(self.sums) - 1

        score_point = min(exponent_to_fill(bounds[()], score_bits), finest_point(()) + self.variable_point)
        return append((), score_point), 2.0**score_point
