"""Other tools' designs of the same models. Each module imports its peer, so import it only when needed."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from benchmarks.synthesis import Verilog


@dataclass(frozen=True)
class Emulator:
    """`scores` takes what `prepared` makes of raw pulses, which is not timed. Class 1 has a score >= 0."""

    prepared: Callable[[np.ndarray], np.ndarray]
    scores: Callable[[np.ndarray], np.ndarray]

    def __call__(self, pulses: np.ndarray) -> np.ndarray:
        return np.reshape(self.scores(self.prepared(pulses)), len(pulses))


@dataclass(frozen=True)
class Circuit:
    """Verilog whose simulation gave the model's scores, with the latency that it showed."""

    verilog: Verilog
    latency: int
    interval: int
    multiplies: int
