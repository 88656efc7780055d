"""The events of a file, in memory."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Pulses:
    """Events in file order.

    `samples` is an integer array, events x samples. With `charges` set, the file holds no waveforms and
    the two columns are Q_tail and Q_total. `labels` has one class an event, or is None. `notes` tells
    the user what the reader left out.
    """

    samples: np.ndarray
    labels: np.ndarray | None = None
    charges: bool = False
    notes: tuple[str, ...] = ()
