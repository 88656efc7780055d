"""A whole design, and its bit-accurate evaluation."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pulse2rtl.design.polynomial import Polynomial
from pulse2rtl.design.projection import Projection
from pulse2rtl.design.ranges import Range
from pulse2rtl.design.window import Window
from pulse2rtl.errors import InputError

# Bounds the memory of intermediate values, however many pulses there are.
BLOCK_PULSES = 1 << 13


class Operations(NamedTuple):
    adds: int
    multiplies: int


@dataclass(frozen=True)
class Design:
    projection: Projection
    decision: Polynomial
    classes: tuple[str | bool | int | float, ...]

    def __post_init__(self) -> None:
        if len(set(self.classes)) != len(self.classes) or len(self.classes) < 2:
            raise InputError(f"a design needs two or more distinct classes, not {self.classes}")
        if self.decision.class_count != len(self.classes):
            raise InputError(f"the decision has {self.decision.class_count} classes, not {len(self.classes)}")
        self.decision.check(self.projection.ranges)

    @property
    def window(self) -> Window:
        return self.projection.window

    @property
    def fields(self) -> dict[str, Range]:
        """What `evaluate` returns, and the range of each."""
        return {
            "class": Range(0, len(self.classes) - 1),
            "saturated": Range(0, 1),
            **self.decision.fields(self.projection.ranges),
        }

    @property
    def operations(self) -> Operations:
        """Arithmetic for one pulse. Each row adds its offset, so it has as many adds as multiplies."""
        products = len(self.projection.rows) * self.window.samples
        return Operations(products + self.decision.adds, products + self.decision.multiplies)

    def evaluate(self, pulses: ArrayLike) -> dict[str, np.ndarray]:
        """Every field of the core's result, one entry a pulse. `class` indexes `classes`."""
        checked = self.window.checked(pulses)
        blocks = []
        for start in range(0, max(len(checked), 1), BLOCK_PULSES):
            outputs, saturated = self.projection.evaluate(checked[start : start + BLOCK_PULSES])
            blocks.append({"saturated": saturated, **self.decision.evaluate(outputs, self.projection.ranges)})
        return {name: np.concatenate([block[name] for block in blocks]) for name in self.fields}

    def predict(self, pulses: ArrayLike) -> np.ndarray:
        """Labels, exactly as the core gives them."""
        return np.array(self.classes)[self.evaluate(pulses)["class"]]
