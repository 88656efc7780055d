"""The decision of a boundary table: one Q_tail threshold for each logarithmic step of Q_total."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from pulse2rtl.design.ranges import Range
from pulse2rtl.errors import InputError

MAX_STEP_BITS = 12
MAX_CHARGE_BITS = 32


@dataclass(frozen=True)
class Boundary:
    """The class is 1 when output 0 is at least the threshold of the step that output 1 lies in."""

    step_bits: int
    thresholds: tuple[int, ...]
    kind: Literal["boundary"] = "boundary"

    class_count: ClassVar[int] = 2
    multiplies: ClassVar[int] = 0
    adds: ClassVar[int] = 0

    @property
    def scales(self) -> dict[str, float]:
        return {}

    def check(self, inputs: Sequence[Range]) -> None:
        if len(inputs) < 2 or not 1 <= self.step_bits <= MAX_STEP_BITS:
            raise InputError(f"a boundary needs two charges and 1 to {MAX_STEP_BITS} step bits")
        if (inputs[0] | inputs[1] | Range.spanning((0, *self.thresholds))).signed_bits > MAX_CHARGE_BITS + 1:
            raise InputError(f"a boundary's charges have at most {MAX_CHARGE_BITS} bits")
        if len(self.thresholds) != step_count(inputs[1], self.step_bits):
            raise InputError(f"{len(self.thresholds)} thresholds are not one for each step of the charge")

    def fields(self, inputs: Sequence[Range]) -> dict[str, Range]:
        return {}

    def evaluate(self, inputs: Sequence[np.ndarray], ranges: Sequence[Range]) -> dict[str, np.ndarray]:
        thresholds = np.array(self.thresholds)[step_of(inputs[1], self.step_bits)]
        return {"class": (inputs[0] >= thresholds).astype(np.intp)}


def step_of(totals: np.ndarray, step_bits: int) -> np.ndarray:
    """A total as a small float, with 2 ** step_bits steps in each octave. Negative totals are step 0."""
    totals = np.maximum(totals, 0)
    shifts = np.maximum(np.frexp(totals)[1] - 1 - step_bits, 0).astype(np.int64)
    return (shifts << step_bits) + (totals >> shifts)


def step_count(totals: Range, step_bits: int) -> int:
    return int(step_of(np.array(totals.high), step_bits)) + 1


def step_starts(count: int, step_bits: int) -> np.ndarray:
    """The lowest total of each of the first `count` steps."""
    steps = np.arange(count)
    shifts = np.maximum((steps >> step_bits) - 1, 0)
    return (steps - (shifts << step_bits)) << shifts
