"""Integer dot products of the window."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from math import ceil, gcd

import numpy as np

from pulse2rtl.design.ranges import MAX_BITS, Range
from pulse2rtl.design.window import Window
from pulse2rtl.errors import InputError

# Pulses are converted to floats in blocks that stay in the processor's cache.
BLOCK_SAMPLES = 1 << 16


@dataclass(frozen=True)
class Row:
    """(weights . samples + offset) >> shift, saturated to `bits` signed bits if given.

    The shift rounds down; a row that rounds to nearest holds the half in its offset.
    """

    weights: tuple[int, ...]
    offset: int = 0
    shift: int = 0
    bits: int | None = None

    def __post_init__(self) -> None:
        if not 0 <= self.shift <= MAX_BITS:
            raise InputError(f"a row's shift is 0 to {MAX_BITS}, not {self.shift}")
        if self.bits is not None and not 2 <= self.bits <= MAX_BITS:
            raise InputError(f"a saturating row has 2 to {MAX_BITS} bits, not {self.bits}")

    def sum_range(self, window: Window) -> Range:
        """Exact, and it covers every partial sum, since a sample may be zero."""
        positive = sum(weight for weight in self.weights if weight > 0)
        negative = sum(self.weights) - positive
        return window.range * positive + window.range * negative + self.offset

    def output_range(self, window: Window) -> Range:
        shifted = self.sum_range(window) >> self.shift
        return shifted if self.bits is None else shifted.clipped(Range.of_bits(self.bits))

    def saturates(self, window: Window) -> bool:
        return self.output_range(window) != self.sum_range(window) >> self.shift


@dataclass(frozen=True)
class Projection:
    window: Window
    rows: tuple[Row, ...]

    def __post_init__(self) -> None:
        if not self.rows:
            raise InputError("a projection needs at least one row")
        for row in self.rows:
            if len(row.weights) != self.window.samples:
                raise InputError(f"a row has {len(row.weights)} weights for {self.window.samples} samples")

    @cached_property
    def ranges(self) -> tuple[Range, ...]:
        return tuple(row.output_range(self.window) for row in self.rows)

    @cached_property
    def picks(self) -> tuple[int, ...] | None:
        """The sample that each row copies, if no row does more than that. Charges arrive this way."""
        if any(row.offset or sum(map(abs, row.weights)) != 1 or 1 not in row.weights for row in self.rows):
            return None
        return tuple(row.weights.index(1) for row in self.rows)

    @cached_property
    def run(self) -> int:
        """The most samples, a power of two, that always share a weight and so can be summed first."""
        steps = (n for row in self.rows for n, (a, b) in enumerate(pairwise(row.weights), 1) if a != b)
        return gcd(1 << self.window.samples.bit_length() - 1, *steps)

    @property
    def multiplies(self) -> int:
        return 0 if self.picks else len(self.rows) * ceil(self.window.samples / self.run)

    @property
    def adds(self) -> int:
        """One for each product, since a row starts from its offset, and those within the runs."""
        return self.multiplies + (
            0 if self.picks else self.window.samples - self.multiplies // len(self.rows)
        )

    @cached_property
    def _reach(self) -> int:
        """A bound on any sum of products, in whatever order they are added."""
        return max(sum(map(abs, row.weights)) for row in self.rows) * self.window.range.magnitude

    @cached_property
    def _matrix(self) -> np.ndarray:
        # Floats hold integers exactly up to their mantissa, and only floats get BLAS.
        dtype = np.float32 if self._reach < 1 << 24 else np.float64 if self._reach < 1 << 53 else object
        return np.array([row.weights for row in self.rows], dtype=dtype).T.copy()

    def _dot_products(self, pulses: np.ndarray) -> np.ndarray:
        if self.picks:
            return pulses[:, self.picks].astype(np.int64)
        matrix = self._matrix
        if matrix.dtype == object:
            return pulses.astype(np.int64).astype(object) @ matrix
        dots = np.empty((len(pulses), len(self.rows)), matrix.dtype)
        step = max(BLOCK_SAMPLES // self.window.samples, 1)
        for start in range(0, len(pulses), step):
            block = slice(start, start + step)
            np.matmul(pulses[block].astype(matrix.dtype), matrix, out=dots[block])
        return dots.astype(np.int64)

    @cached_property
    def unrounded(self) -> tuple[np.ndarray, np.ndarray]:
        """The weights and the offsets as floats, in units of each row's output."""
        weights = np.array([np.array(row.weights, float) / 2.0**row.shift for row in self.rows])
        return weights, np.array([row.offset / 2**row.shift for row in self.rows])

    def steered(self, pulses: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        """The legal pulses nearest to `pulses` whose outputs are about `outputs`, by least squares."""
        weights, offsets = self.unrounded
        moved = pulses + (outputs - offsets - pulses @ weights.T) @ np.linalg.pinv(weights).T
        return np.rint(moved).clip(self.window.range.low, self.window.range.high).astype(np.int64)

    def evaluate(self, pulses: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
        """Each row's output for checked pulses, and whether any row saturated."""
        outputs = []
        saturated = np.zeros(len(pulses), bool)
        for row, limits, dots in zip(self.rows, self.ranges, self._dot_products(pulses).T, strict=True):
            reach = self._reach + abs(row.offset)
            output = (dots.astype(Range(-reach, reach).dtype) + row.offset) >> row.shift
            if row.bits is not None:
                saturated |= (output < limits.low) | (output > limits.high)
                output = output.clip(limits.low, limits.high)
            outputs.append(output.astype(limits.dtype, copy=False))
        return outputs, saturated
