"""What training leaves in a built folder, so that a core can be checked without the float model."""

import io
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self
from zipfile import BadZipFile

import numpy as np
from pydantic import BaseModel, ConfigDict, ValidationError

from pulse2rtl.agreement import BUDGET, Agreement
from pulse2rtl.design import Design
from pulse2rtl.errors import InputError

HELD_OUT_FILE = "held_out.npz"
METRICS_FILE = "metrics.json"
NO_CLASS = -1


class _Metrics(BaseModel):
    model_config = ConfigDict(ser_json_inf_nan="constants")
    budget: float
    operations: dict[str, tuple[int, int]]
    metrics: dict[str, Any]


@dataclass(frozen=True, eq=False)
class Evidence:
    """Held-out pulses with the float model's and the true class index of each, and figures from training.

    A class of -1 is no answer: the event is unresolved, or its truth unknown.
    `budget` is the share of those classes that the design may change.
    `operations` gives the adds and multiplies a pulse of the models that the core is compared with.
    """

    pulses: np.ndarray
    float_classes: np.ndarray
    true_classes: np.ndarray
    budget: float = BUDGET
    operations: dict[str, tuple[int, int]] = field(default_factory=dict)
    metrics: dict[str, Any] = field(default_factory=dict)

    def agreement(self, design: Design) -> Agreement:
        answered = self.float_classes != NO_CLASS
        classes = design.evaluate(self.pulses[answered])["class"]
        return Agreement.between(self.float_classes[answered], classes, self.budget)

    def files(self) -> dict[str, bytes]:
        arrays = io.BytesIO()
        np.savez(
            arrays, samples=self.pulses, float_classes=self.float_classes, true_classes=self.true_classes
        )
        metrics = _Metrics(budget=self.budget, operations=self.operations, metrics=self.metrics)
        return {HELD_OUT_FILE: arrays.getvalue(), METRICS_FILE: metrics.model_dump_json(indent=2).encode()}

    @classmethod
    def read(cls, folder: Path) -> Self | None:
        """None for a folder that `generate` wrote from a design alone."""
        if not (folder / HELD_OUT_FILE).exists() and not (folder / METRICS_FILE).exists():
            return None
        try:
            saved = _Metrics.model_validate_json((folder / METRICS_FILE).read_bytes())
            with np.load(folder / HELD_OUT_FILE) as arrays:
                return cls(arrays["samples"], arrays["float_classes"], arrays["true_classes"], **dict(saved))
        except (OSError, ValidationError, ValueError, KeyError, EOFError, BadZipFile):
            raise InputError(
                f"{HELD_OUT_FILE} or {METRICS_FILE} in {folder} is missing or damaged; build it again"
            ) from None
