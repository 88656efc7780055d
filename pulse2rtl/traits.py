"""What can be read off a pulse without a model: its baseline, onset and height."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pulse2rtl.design import Design

MOST_LEADING_SAMPLES = 16


def takes_charges(design: Design) -> bool:
    """Whether the design's two samples are Q_tail and Q_total, and no waveform."""
    return design.window.samples == 2 and design.charges is not None


def baselines(pulses: np.ndarray) -> np.ndarray:
    """The level at which each pulse starts."""
    return pulses[:, : np.clip(pulses.shape[1] // 16, 1, MOST_LEADING_SAMPLES)].mean(axis=1)


@dataclass(frozen=True, eq=False)
class Traits:
    """One entry a pulse. A negative pulse has a negative height. The onset is where half of it is reached."""

    baselines: np.ndarray
    onsets: np.ndarray
    heights: np.ndarray

    @classmethod
    def of(cls, pulses: np.ndarray) -> Self:
        levels = baselines(pulses)
        departures = pulses - levels[:, None]
        sizes = np.abs(departures)
        heights = departures[np.arange(len(pulses)), sizes.argmax(axis=1)]
        return cls(levels, (sizes >= np.abs(heights[:, None]) / 2).argmax(axis=1), heights)
