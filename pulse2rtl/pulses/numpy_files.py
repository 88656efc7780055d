"""NumPy's .npy and .npz."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from pulse2rtl.errors import InputError
from pulse2rtl.pulses.events import Pulses
from pulse2rtl.pulses.options import ReadOptions
from pulse2rtl.pulses.values import adc_codes, class_labels, counted_from


def chunks(path: Path, options: ReadOptions) -> Iterator[Pulses]:
    try:
        loaded = np.load(path, allow_pickle=False)
        arrays = {"samples": loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
    except ValueError as error:
        raise InputError(f"cannot be read as NumPy arrays ({error}); save it again") from None
    if "samples" not in arrays or arrays["samples"].ndim != 2:
        raise InputError("needs an array `samples` of events x samples")
    labels = arrays.get("labels") if options.labelled else None
    if labels is not None:
        if labels.shape != arrays["samples"].shape[:1]:
            raise InputError("`labels` must have one entry an event")
        labels = class_labels(labels, lambda row: f"event {row}")
    yield Pulses(adc_codes(arrays["samples"], options, counted_from(0)), labels)
