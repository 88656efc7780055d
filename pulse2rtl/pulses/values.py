"""From the numbers and text in a file to ADC codes, charges and labels."""

from collections.abc import Callable, Sequence

import numpy as np

from pulse2rtl.errors import InputError
from pulse2rtl.pulses.options import ReadOptions

#: Names an event, and a column of it, for a message.
Place = Callable[[int, int], str]

_COMPACT_TYPES = (np.uint8, np.int8, np.int16, np.uint16, np.int32, np.int64)
_LARGEST_EXACT = 2**53


def counted_from(first_event: int, what: str | None = None) -> Place:
    return lambda row, column: f"event {first_event + row}, {what or f'sample {column}'}"


def adc_codes(values: np.ndarray, options: ReadOptions, place: Place) -> np.ndarray:
    """Samples as compact integers, converted from volts if the options give the ADC's range."""
    if options.adc_range_volts is None:
        remedy = "for volts, give `adc_range_volts` and `adc_bits`; otherwise remove any thousands separators"
        return whole_numbers(values, place, remedy)
    low, high = options.adc_range_volts
    if options.adc_bits is None or low >= high:
        raise InputError("`adc_range_volts` must be [lowest, highest], and needs `adc_bits` beside it")
    _require_numbers(values, place)
    steps = 2**options.adc_bits
    codes = np.rint((values.astype(float) - low) / (high - low) * steps)
    outside = (codes < 0) | (codes > steps)
    _refuse_first(outside, values, place, f"is outside {low:g} to {high:g} V; correct `adc_range_volts`")
    return compact(np.minimum(codes, steps - 1))


def whole_numbers(values: np.ndarray, place: Place, remedy: str) -> np.ndarray:
    _require_numbers(values, place)
    if values.dtype.kind == "f":
        _refuse_first(values != np.rint(values), values, place, f"is not a whole number; {remedy}")
    return compact(values)


def compact(values: np.ndarray) -> np.ndarray:
    """Whole numbers in the narrowest type that holds them."""
    low, high = int(values.min(initial=0)), int(values.max(initial=0))
    fitting = (kind for kind in _COMPACT_TYPES if np.iinfo(kind).min <= low and high <= np.iinfo(kind).max)
    return values.astype(next(fitting), order="C")


def gate_charges(short: np.ndarray, long: np.ndarray) -> np.ndarray:
    """Q_tail and Q_total from a digitiser's two gates. Noise can make Q_tail negative."""
    total = long.astype(np.int32)
    return np.column_stack([total - short.astype(np.int32), total])


def charge_pairs(values: np.ndarray, place: Place) -> np.ndarray:
    """Columns of Q_tail and Q_total as signed integers."""
    charges = whole_numbers(values, place, "round the charges, and remove any thousands separators")
    return charges.astype(np.result_type(charges, np.int32))


def event_numbers(field: str, column: np.ndarray, place: Place) -> np.ndarray:
    """One of the per-event arrays of `Pulses`, from events x 1 values. Only a timestamp may be a fraction."""
    if field.startswith("timestamp") and column.dtype.kind in "iuf":
        return column[:, 0]
    return whole_numbers(column, place, "correct it or remove the event")[:, 0]


def class_labels(values: np.ndarray, numbering: Sequence[int], unit: str) -> np.ndarray:
    """Integers if every label is a whole number, and otherwise text. Messages count in `unit`s."""
    if values.dtype.kind in "iub":
        return values.astype(np.int64)
    text = np.char.decode(values, "utf-8") if values.dtype.kind == "S" else values.astype(str)
    names, index = np.unique(np.char.strip(text), return_inverse=True)
    missing = np.isin(np.char.lower(names), ["", "nan"])[index]
    if missing.any():
        raise InputError(
            f"{unit} {numbering[int(missing.argmax())]} has no label; give it one or remove the event"
        )
    numbers = [number(name) for name in names]
    if all(value is not None and value.is_integer() and abs(value) < _LARGEST_EXACT for value in numbers):
        return np.array(numbers, dtype=np.int64)[index]
    return np.array(names.tolist(), dtype=str)[index]


def number(text: str) -> float | None:
    """The value of a cell, with a decimal point or comma; None for other text."""
    try:
        return None if "_" in text else float(text.replace(",", "."))
    except ValueError:
        return None


def _require_numbers(values: np.ndarray, place: Place) -> None:
    if values.dtype.kind not in "iuf":
        raise InputError(f"{place(0, 0)} is {values.dtype}, not a real number; save it again")
    if values.dtype.kind == "f" or values.dtype.itemsize == 8:
        with np.errstate(invalid="ignore"):
            usable = (values > np.float64(-_LARGEST_EXACT)) & (values < np.float64(_LARGEST_EXACT))
        _refuse_first(~usable, values, place, "is not a usable number; correct it or remove the event")


def _refuse_first(wrong: np.ndarray, values: np.ndarray, place: Place, complaint: str) -> None:
    if wrong.any():
        row, column = map(int, np.unravel_index(wrong.argmax(), wrong.shape))
        shown = "NaN" if np.isnan(values[row, column]) else values[row, column]
        raise InputError(f"{place(row, column)}: {shown} {complaint}")
