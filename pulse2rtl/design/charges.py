"""The charges that a neutron/gamma design reports, and the flag for events that no method can tell apart."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pulse2rtl.design.projection import Projection
from pulse2rtl.design.ranges import Range
from pulse2rtl.errors import InputError


@dataclass(frozen=True)
class ChargeOutputs:
    """Outputs `tail` and `total` of the projection are Q_tail and Q_total.

    An event is unresolved if Q_total is outside `resolved`, if a row saturated, or if a sample equals
    `clip_level`, the end of the ADC's range that a large pulse runs into.
    """

    tail: int
    total: int
    resolved: Range
    clip_level: int | None = None
    #: What one count is worth, in ADC counts x samples.
    scale: float = 1.0

    def check(self, projection: Projection) -> None:
        if not all(0 <= row < len(projection.rows) for row in (self.tail, self.total)):
            raise InputError(f"the projection has no outputs {self.tail} and {self.total} for the charges")
        limits = projection.window.range
        if self.clip_level not in (None, limits.low, limits.high):
            raise InputError(f"the clip level {self.clip_level} is not an end of the ADC's range")

    def fields(self, inputs: Sequence[Range]) -> dict[str, Range]:
        return {
            "unresolved": Range(0, 1),
            "q_tail": inputs[self.tail] | -1,
            "q_total": inputs[self.total] | -1,
        }

    def evaluate(
        self, pulses: np.ndarray, inputs: Sequence[np.ndarray], saturated: np.ndarray
    ) -> dict[str, np.ndarray]:
        total = inputs[self.total]
        unresolved = saturated | (total < self.resolved.low) | (total > self.resolved.high)
        if self.clip_level is not None:
            unresolved |= (pulses == self.clip_level).any(axis=1)
        return {"unresolved": unresolved, "q_tail": inputs[self.tail], "q_total": total}
