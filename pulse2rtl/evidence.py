"""What training leaves in a built folder, so that a core can be checked without the float model."""

import io
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self
from zipfile import BadZipFile

import numpy as np
from pydantic import BaseModel, ConfigDict, ValidationError

from pulse2rtl.errors import InputError

HELD_OUT_FILE = "held_out.npz"
METRICS_FILE = "metrics.json"


class _Metrics(BaseModel):
    model_config = ConfigDict(ser_json_inf_nan="constants")
    operations: dict[str, tuple[int, int]]
    metrics: dict[str, Any]


@dataclass(frozen=True, eq=False)
class Evidence:
    """Held-out pulses with the float model's class index for each, and figures from training.

    `operations` gives the adds and multiplies a pulse of the models that the core is compared with.
    """

    pulses: np.ndarray
    float_classes: np.ndarray
    operations: dict[str, tuple[int, int]] = field(default_factory=dict)
    metrics: dict[str, Any] = field(default_factory=dict)

    def files(self) -> dict[str, bytes]:
        arrays = io.BytesIO()
        np.savez(arrays, samples=self.pulses, float_classes=self.float_classes)
        metrics = _Metrics(operations=self.operations, metrics=self.metrics)
        return {HELD_OUT_FILE: arrays.getvalue(), METRICS_FILE: metrics.model_dump_json(indent=2).encode()}

    @classmethod
    def read(cls, folder: Path) -> Self | None:
        """None for a folder that `generate` wrote from a design alone."""
        if not (folder / HELD_OUT_FILE).exists() and not (folder / METRICS_FILE).exists():
            return None
        try:
            saved = _Metrics.model_validate_json((folder / METRICS_FILE).read_bytes())
            with np.load(folder / HELD_OUT_FILE) as arrays:
                return cls(arrays["samples"], arrays["float_classes"], saved.operations, saved.metrics)
        except (OSError, ValidationError, ValueError, KeyError, EOFError, BadZipFile):
            raise InputError(
                f"{HELD_OUT_FILE} or {METRICS_FILE} in {folder} is missing or damaged; build it again"
            ) from None
