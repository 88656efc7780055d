"""Events from named arrays, as NumPy, HDF5 and MATLAB files hold them."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from math import prod
from pathlib import PurePosixPath

import numpy as np

from pulse2rtl.errors import InputError
from pulse2rtl.pulses.events import Pulses
from pulse2rtl.pulses.formats.columns import (
    CHARGE_NAMES,
    EXTRA_NAMES,
    LABEL_NAMES,
    Columns,
    assign_columns,
    plain,
)
from pulse2rtl.pulses.limits import CHUNK_BYTES, MOST_SAMPLES
from pulse2rtl.pulses.options import ReadOptions
from pulse2rtl.pulses.values import adc_codes, charge_pairs, class_labels, counted_from, event_numbers

_SAMPLE_NAMES = ("samples", "waveforms", "waveform", "pulses", "traces", "values", "x")
_CHANNEL_GROUP = re.compile(r"(?<![^/])ch(?:annel)?_?([0-9]{1,9})(?![^/])", re.IGNORECASE)


@dataclass(frozen=True)
class Stored:
    """An array in a file. `rows` loads a slice of its first axis, or refuses with the reason."""

    shape: tuple[int, ...]
    rows: Callable[[slice], np.ndarray]

    def is_vector(self, length: int) -> bool:
        return self.shape in ((length,), (length, 1), (1, length))

    def entries(self, rows: slice) -> np.ndarray:
        """Part of a vector, be it stored flat, as a column or as a row."""
        is_row = len(self.shape) == 2 and self.shape[0] == 1
        return self.rows(slice(0, 1))[0, rows] if is_row else self.rows(rows).reshape(-1)


def array_chunks(arrays: Mapping[str, Stored], options: ReadOptions) -> Iterator[Pulses | str]:
    """`arrays` are named by their paths, such as "geds/raw/channel"."""
    matrices = _matrices(arrays, options)
    tails = [name for name in arrays if _key(name) == CHARGE_NAMES[0]]
    sources = matrices or tails
    # Several arrays are read together only if they are the same thing for each channel.
    if len({_CHANNEL_GROUP.sub("", name) for name in sources}) != 1:
        raise InputError(
            "set `dataset` to a two-dimensional array of events x samples; "
            f"the file has {_listed(sources or arrays, arrays)}"
        )
    for name in sources:
        label = _label_array(name, arrays, options)
        yield from _waveforms(name, label, arrays, options) if matrices else _charges(name, label, arrays)


def _key(name: str) -> str:
    return plain(PurePosixPath(name).name)


def _is_called(name: str, wanted: str) -> bool:
    return f"/{name.casefold()}".endswith(f"/{wanted.casefold().strip('/')}")


def _listed(names: Iterable[str], arrays: Mapping[str, Stored], most: int = 12) -> str:
    shown = [f"{name!r} {arrays[name].shape}" for name in names]
    return ", ".join(shown[:most]) + (", ..." if len(shown) > most else "") or "no arrays"


def _matrices(arrays: Mapping[str, Stored], options: ReadOptions) -> list[str]:
    found = [name for name, array in arrays.items() if len(array.shape) == 2 and array.shape[1] > 1]
    if options.dataset is not None:
        return [name for name in found if _is_called(name, options.dataset)]
    named = [name for name in found if _key(name) in _SAMPLE_NAMES]
    return named or [name for name in found if arrays[name].shape[0] > 1 or len(arrays) == 1]


def _beside(name: str, arrays: Mapping[str, Stored], keys: Iterable[str]) -> list[str]:
    """The arrays called one of `keys` in the nearest of the groups around `name` that has any."""
    called = [other for other in arrays if _key(other) in keys]
    for group in PurePosixPath(name).parents:
        if near := [other for other in called if PurePosixPath(other).parent == group]:
            return near
    return []


def _label_array(name: str, arrays: Mapping[str, Stored], options: ReadOptions) -> str | None:
    if not options.labelled or isinstance(options.label, int):
        return None
    if options.label is None:
        found = _beside(name, arrays, LABEL_NAMES)
    else:
        called = [other for other in arrays if _is_called(other, options.label)]
        found = called if len(called) == 1 else _beside(name, arrays, [plain(options.label)])
    if len(found) > 1 or (options.label is not None and not found):
        raise InputError(f"set `label` to the array of classes, one of {_listed(found or arrays, arrays)}")
    return found[0] if found else None


def _waveforms(
    name: str, label: str | None, arrays: Mapping[str, Stored], options: ReadOptions
) -> Iterator[Pulses | str]:
    count, width = arrays[name].shape
    if width > MOST_SAMPLES:
        raise InputError(f"{name!r} has {width:,} samples an event, past the limit of {MOST_SAMPLES:,}")
    if label and width != count and arrays[label].is_vector(width):
        raise InputError(f"{name!r} has a column for each label; transpose it to events x samples")
    columns: Columns | None = None
    for rows, found in _companions(name, label, arrays, count, width):
        values = arrays[name].rows(rows)
        if values.dtype.kind not in "iuf":
            raise InputError(f"{name!r} must hold real numbers, not {values.dtype}; save it again")
        if _may_hold_other_columns(name, options):
            if columns is None:
                columns = assign_columns(None, values.astype(float), _for_columns(options, label))
                yield from columns.notes
            if columns.label is not None:
                found["labels"] = class_labels(values[:, columns.label], range(count)[rows], "event")
            values = values[:, columns.samples]
        yield Pulses(adc_codes(values, options, counted_from(rows.start)), **found)


def _charges(tail: str, label: str | None, arrays: Mapping[str, Stored]) -> Iterator[Pulses]:
    for _, found in _companions(tail, label, arrays, prod(arrays[tail].shape), len(CHARGE_NAMES)):
        if "gate_charges" not in found:
            raise InputError(f"{tail!r} needs an array q_total beside it, each with one number an event")
        yield Pulses(found.pop("gate_charges"), charges=True, **found)


def _companions(
    name: str, label: str | None, arrays: Mapping[str, Stored], count: int, width: int
) -> Iterator[tuple[slice, dict]]:
    """The rows of each chunk, and the fields of `Pulses` that the arrays around `name` give for them."""
    if label and not arrays[label].is_vector(count):
        raise InputError(
            f"there are {count} events, but the labels are {_listed([label], arrays)}; save one each"
        )

    def vector(keys: Iterable[str]) -> Stored | None:
        near = (arrays[other] for other in _beside(name, arrays, keys) if other != label)
        return next((array for array in near if array.is_vector(count)), None)

    extras = {field: array for field, keys in EXTRA_NAMES.items() if (array := vector(keys))}
    tail, total = (vector([key]) for key in CHARGE_NAMES)
    group = _CHANNEL_GROUP.search(name)
    step = max(CHUNK_BYTES // (8 * width), 1)
    for first in range(0, count, step):
        rows = slice(first, min(first + step, count))
        found = {
            field: event_numbers(field, array.entries(rows)[:, None], counted_from(first, field))
            for field, array in extras.items()
        }
        if group:
            found["channels"] = np.full(rows.stop - first, int(group[1]))
        if label:
            found["labels"] = class_labels(arrays[label].entries(rows), range(count)[rows], "event")
        if tail and total:
            pairs = np.column_stack([tail.entries(rows), total.entries(rows)])
            found["gate_charges"] = charge_pairs(pairs, counted_from(first, "charges"))
        yield rows, found


def _may_hold_other_columns(name: str, options: ReadOptions) -> bool:
    return (
        _key(name) not in _SAMPLE_NAMES
        or isinstance(options.label, int)
        or options.sample_columns is not None
    )


def _for_columns(options: ReadOptions, label_array: str | None) -> ReadOptions:
    if label_array is None and not isinstance(options.label, str):
        return options
    return options.model_copy(update={"label": None, "labelled": False})
