"""The samples that a design takes."""

from contextlib import suppress
from dataclasses import dataclass
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from pulse2rtl.design.ranges import Range
from pulse2rtl.errors import InputError

MAX_SAMPLES = 16384
MAX_SAMPLE_BITS = 32


@dataclass(frozen=True)
class Window:
    samples: int
    bits: int
    signed: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.bits, Integral):
            raise InputError(f"a sample has a whole number of bits, not {self.bits!r}")
        # NumPy's own integers would overflow in the ranges that follow from these.
        for name, plain in (("samples", int), ("bits", int), ("signed", bool)):
            object.__setattr__(self, name, plain(getattr(self, name)))
        if not 1 <= self.samples <= MAX_SAMPLES:
            raise InputError(f"a window has 1 to {MAX_SAMPLES:,} samples, not {self.samples:,}")
        if not 1 <= self.bits <= MAX_SAMPLE_BITS:
            raise InputError(f"a sample has 1 to {MAX_SAMPLE_BITS} bits, not {self.bits}")

    @property
    def range(self) -> Range:
        return Range.of_bits(self.bits, signed=self.signed)

    @property
    def span(self) -> int:
        """Counts from the bottom of the range to its top."""
        return (1 << self.bits) - 1

    def __str__(self) -> str:
        return f"{self.samples} {'signed' if self.signed else 'unsigned'} {self.bits}-bit samples"

    def from_bottom(self, heights: np.ndarray) -> np.ndarray:
        """The samples that lie this far above the bottom of the range, rounded and clipped."""
        return np.rint(heights).clip(0, self.span).astype(np.int64) + self.range.low

    def checked(self, pulses: ArrayLike) -> np.ndarray:
        """Return `pulses` as an array, refusing anything that the ADC could not have produced."""
        array = np.asarray(pulses)
        if array.ndim != 2 or array.shape[1] != self.samples:
            raise InputError(f"expected an array of pulses x {self.samples} samples, not {array.shape}")
        if array.dtype == object:  # As from a DataFrame with nullable columns.
            with suppress(TypeError, ValueError):
                array = array.astype(float)
        if array.dtype.kind not in "iuf":
            raise InputError(f"samples must be numbers, not {array.dtype}")
        if array.dtype.kind == "f":
            _refuse_any(array, array != np.rint(array), "is not a whole number of ADC counts")
        low, high = self.range.low, self.range.high
        if array.dtype.kind != "f" and low <= np.iinfo(array.dtype).min and np.iinfo(array.dtype).max <= high:
            return array
        if array.size and (array.min().item() < low or array.max().item() > high):
            cause = f"is outside {low} to {high}, the range of {self}"
            _refuse_any(array, (array < low) | (array > high), cause)
        return array


def _refuse_any(array: np.ndarray, wrong: np.ndarray, cause: str) -> None:
    if wrong.any():
        pulse, sample = np.unravel_index(wrong.argmax(), wrong.shape)
        raise InputError(f"pulse {pulse}, sample {sample} (counting from 0): {array[pulse, sample]} {cause}")
