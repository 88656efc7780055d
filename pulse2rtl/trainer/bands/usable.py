"""Which events have a charge ratio that means something."""

import numpy as np

from pulse2rtl.errors import InputError

CLASSES = ("gamma", "neutron")
GAMMA, NEUTRON = 0, 1


def as_charges(charges: np.ndarray) -> np.ndarray:
    """`charges` as floats, events x (Q_tail, Q_total)."""
    charges = np.asarray(charges, dtype=float)
    if charges.ndim != 2 or charges.shape[1] != 2:
        raise InputError(f"charges must be events x 2 (Q_tail, Q_total), not of shape {charges.shape}")
    if not np.isfinite(charges).all():
        raise InputError("charges must be finite; remove the events that hold NaN or infinity")
    return charges


def usable_events(
    charges: np.ndarray, *, clipped: np.ndarray | None = None
) -> tuple[np.ndarray, dict[str, int]]:
    """A mask of the events fit for training, and how many others each cause removes.

    An event counts once, under the first cause that applies.
    """
    tail, total = as_charges(charges).T
    clipped = np.zeros(len(total), dtype=bool) if clipped is None else np.asarray(clipped, dtype=bool)
    if clipped.shape != total.shape:
        raise InputError(f"clipped must hold one flag for each of {len(total)} events, not {clipped.shape}")
    causes = {
        "clipped": clipped,
        "zero or negative total": total <= 0,
        "negative tail": tail < 0,
        "tail above total": tail > total,
    }
    usable = np.ones(len(total), dtype=bool)
    counts = {}
    for cause, affected in causes.items():
        counts[cause] = int((usable & affected).sum())
        usable &= ~affected
    return usable, counts


def training_charges(charges: np.ndarray) -> np.ndarray:
    """`charges` as floats, provided that every event has a ratio."""
    charges = as_charges(charges)
    if empty := int((charges[:, 1] <= 0).sum()):
        raise InputError(f"{empty} events have a Q_total of zero or less; remove them with usable_events")
    return charges


def ratio_and_total(charges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Q_tail / Q_total and Q_total. An event with no positive total gets a ratio of 0 and a tiny total."""
    tail, total = as_charges(charges).T
    ratio = np.divide(tail, total, out=np.zeros(len(total)), where=total > 0)
    return ratio, np.maximum(total, np.finfo(float).tiny)


def within(values: np.ndarray, limits: tuple[float, float]) -> np.ndarray:
    """A mask of the values that lie between two limits, both included."""
    return (values >= limits[0]) & (values <= limits[1])
