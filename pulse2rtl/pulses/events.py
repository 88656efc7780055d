"""The events of a file, in memory."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from pulse2rtl.errors import InputError

_PER_EVENT = ("samples", "labels", "boards", "channels", "timestamps", "flags", "gate_charges")


@dataclass(frozen=True, eq=False)
class Pulses:
    """Events in file order.

    `samples` is an integer array, events x samples. With `charges` set, the file holds no waveforms and
    the two columns are Q_tail and Q_total. `labels` has one class an event, or is None. `notes` tells
    the user what the reader left out.

    `boards`, `channels`, `timestamps` (in the file's own unit) and `flags` have one entry an event where the
    file has them. So has `gate_charges`: the Q_tail and Q_total that a digitiser stored beside its waveforms.
    """

    samples: np.ndarray
    labels: np.ndarray | None = None
    charges: bool = False
    notes: tuple[str, ...] = ()
    boards: np.ndarray | None = None
    channels: np.ndarray | None = None
    timestamps: np.ndarray | None = None
    flags: np.ndarray | None = None
    gate_charges: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.samples)

    def take(self, index: np.ndarray | slice) -> "Pulses":
        """The events that a slice, a mask or an array of positions picks."""
        arrays = {name: getattr(self, name) for name in _PER_EVENT}
        return replace(self, **{name: array[index] for name, array in arrays.items() if array is not None})

    def noting(self, *notes: str) -> "Pulses":
        return replace(self, notes=tuple(dict.fromkeys(self.notes + notes)))

    def describe_event(self) -> str:
        """What one event is; events can be joined only if this is the same."""
        return "charges alone" if self.charges else f"{self.samples.shape[1]} samples"


def concatenate(parts: Iterable[Pulses]) -> Pulses:
    """The events of all parts, in order. A per-event array is kept only if every part has it."""
    parts = list(parts)
    kinds = dict.fromkeys(part.describe_event() for part in parts)
    if len(kinds) != 1:
        raise InputError(f"events must all be of one kind to be joined, not {' and '.join(kinds) or 'none'}")
    arrays = {name: [getattr(part, name) for part in parts] for name in _PER_EVENT}
    joined: dict = {
        name: None if any(piece is None for piece in pieces) else np.concatenate(pieces)
        for name, pieces in arrays.items()
    }
    return replace(parts[0], **joined).noting(*(note for part in parts for note in part.notes))
