"""A whole design, and its bit-accurate evaluation."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Discriminator

from pulse2rtl.design.boundary import Boundary
from pulse2rtl.design.charges import ChargeOutputs
from pulse2rtl.design.front_end import FrontEnd
from pulse2rtl.design.neighbours import Neighbours
from pulse2rtl.design.polynomial import Polynomial
from pulse2rtl.design.projection import Projection
from pulse2rtl.design.ranges import Range
from pulse2rtl.design.window import Window
from pulse2rtl.errors import InputError

MAX_CLASSES = 32
GAIN_BITS, GAIN_FRACTION_BITS = 16, 14
UNITY_GAIN = 1 << GAIN_FRACTION_BITS
# Bounds the memory of intermediate values, however many pulses there are. A polynomial is quickest in blocks
# that stay in the processor's cache, and a search in large ones, where many queries share a square.
POLYNOMIAL_BLOCK = 1 << 13
SEARCH_BLOCK = 1 << 17

Decision = Annotated[Polynomial | Neighbours | Boundary, Discriminator("kind")]


class Operations(NamedTuple):
    adds: int
    multiplies: int


@dataclass(frozen=True)
class Design:
    """A regressor has no `classes`. `gain` / 2 ** 14 multiplies the projection's outputs, to undo a drift."""

    projection: Projection
    decision: Decision
    classes: tuple[str | bool | int | float, ...]
    charges: ChargeOutputs | None = None
    front_end: FrontEnd | None = None
    gain: int = UNITY_GAIN

    def __post_init__(self) -> None:
        self.decision.check(self.projection.ranges)
        if self.charges:
            self.charges.check(self.projection)
        if self.front_end:
            self.front_end.check(self.window)
        if not 0 < self.gain < 1 << GAIN_BITS:
            raise InputError(f"the gain must be 1 to {(1 << GAIN_BITS) - 1}, not {self.gain}")
        count = len(self.classes)
        if len(set(self.classes)) != count or count == 1 or count > MAX_CLASSES:
            raise InputError(f"a design has 2 to {MAX_CLASSES} distinct classes, not {count}: {self.classes}")
        if self.decision.class_count != count:
            raise InputError(f"the decision has {self.decision.class_count} classes, not {count}")

    @property
    def window(self) -> Window:
        return self.projection.window

    @cached_property
    def decision_fields(self) -> dict[str, Range]:
        own = self.decision.fields(self.projection.ranges)
        return {"class": Range(0, len(self.classes) - 1), **own} if self.classes else own

    @cached_property
    def projection_fields(self) -> dict[str, Range]:
        return {
            "saturated": Range(0, 1),
            **(self.charges.fields(self.projection.ranges) if self.charges else {}),
        }

    @property
    def fields(self) -> dict[str, Range]:
        """What `evaluate` returns, and the range of each."""
        return self.decision_fields | self.projection_fields

    @property
    def scales(self) -> dict[str, float]:
        """What one count is worth, for the fields that are fixed-point numbers."""
        charges = dict.fromkeys(("q_tail", "q_total"), self.charges.scale) if self.charges else {}
        return self.decision.scales | charges

    @property
    def operations(self) -> Operations:
        """Arithmetic for one pulse."""
        stages = self.projection, self.decision
        return Operations(sum(stage.adds for stage in stages), sum(stage.multiplies for stage in stages))

    def evaluate(self, pulses: ArrayLike) -> dict[str, np.ndarray]:
        """Every field of the core's result, one entry a pulse. `class` indexes `classes`."""
        checked = self.window.checked(pulses)
        step = POLYNOMIAL_BLOCK if isinstance(self.decision, Polynomial) else SEARCH_BLOCK
        blocks = [
            self._evaluate(checked[start : start + step]) for start in range(0, len(checked) or 1, step)
        ]
        return {name: np.concatenate([block[name] for block in blocks]) for name in self.fields}

    def _evaluate(self, pulses: np.ndarray) -> dict[str, np.ndarray]:
        outputs, saturated = self.projection.evaluate(pulses)
        for index, limits in enumerate(self.projection.ranges if self.gain != UNITY_GAIN else ()):
            scaled = outputs[index].astype((limits * (1 << GAIN_BITS)).dtype) * self.gain
            scaled = (scaled + UNITY_GAIN // 2) >> GAIN_FRACTION_BITS
            saturated |= (scaled < limits.low) | (scaled > limits.high)
            outputs[index] = scaled.clip(limits.low, limits.high).astype(limits.dtype)
        charges = self.charges.evaluate(pulses, outputs, saturated) if self.charges else {}
        return {"saturated": saturated, **charges, **self.decision.evaluate(outputs, self.projection.ranges)}

    def evaluate_stream(self, stream: ArrayLike, *, first_timestamp: int = 0) -> dict[str, np.ndarray]:
        """Every field of the result, one entry a trigger, for an ADC stream that starts at reset."""
        if self.front_end is None:
            raise InputError("this design has no front end; it takes windows, not a stream")
        samples = replace(self.window, samples=1).checked(np.reshape(stream, (-1, 1)))[:, 0]
        tags = self.front_end.events(samples, self.window, first_timestamp=first_timestamp)
        return self.evaluate(tags.pop("windows")) | tags

    def predict(self, pulses: ArrayLike) -> np.ndarray:
        """Labels, exactly as the core gives them. A regressor gives its means, one column a target."""
        results = self.evaluate(pulses)
        if self.classes:
            return np.array(self.classes)[results["class"]]
        means = [results[name] * unit for name, unit in self.decision.scales.items() if name != "ratio"]
        return means[0] if len(means) == 1 else np.column_stack(means)
