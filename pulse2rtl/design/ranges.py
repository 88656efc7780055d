"""Closed integer intervals, from which every width follows."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

# Far beyond any real word; it keeps a damaged file from asking for a number that fills the memory.
MAX_BITS = 1024


@dataclass(frozen=True)
class Range:
    low: int
    high: int

    @classmethod
    def of_bits(cls, bits: int, *, signed: bool = True) -> Self:
        return cls(-(1 << bits - 1), (1 << bits - 1) - 1) if signed else cls(0, (1 << bits) - 1)

    @classmethod
    def spanning(cls, values: Iterable[int]) -> Self:
        listed = list(values)
        return cls(min(listed), max(listed))

    @property
    def signed_bits(self) -> int:
        return max(self.high, ~self.low, 0).bit_length() + 1

    @property
    def bits(self) -> int:
        """The width with a sign bit only if a value can be negative."""
        return self.signed_bits if self.low < 0 else max(self.high.bit_length(), 1)

    @property
    def magnitude(self) -> int:
        return max(-self.low, self.high)

    @property
    def dtype(self) -> np.dtype:
        """A NumPy type that holds the range; beyond 64 bits that is Python's own integer."""
        return np.dtype(np.int64 if self.signed_bits <= 64 else object)

    def __add__(self, other: "Range | int") -> "Range":
        other = _as_range(other)
        return Range(self.low + other.low, self.high + other.high)

    def __mul__(self, other: "Range | int") -> "Range":
        other = _as_range(other)
        return Range.spanning(a * b for a in (self.low, self.high) for b in (other.low, other.high))

    def __rshift__(self, shift: int) -> "Range":
        return Range(self.low >> shift, self.high >> shift)

    def __or__(self, other: "Range | int") -> "Range":
        other = _as_range(other)
        return Range(min(self.low, other.low), max(self.high, other.high))

    def widened(self, margin: int) -> "Range":
        return Range(self.low - margin, self.high + margin)

    def clipped(self, limits: "Range") -> "Range":
        return Range.spanning(min(max(end, limits.low), limits.high) for end in (self.low, self.high))


def _as_range(value: Range | int) -> Range:
    return value if isinstance(value, Range) else Range(value, value)
