"""CAEN WaveDump 1 binary files, with or without a header on each record."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from pulse2rtl.errors import InputError
from pulse2rtl.pulses.events import Pulses
from pulse2rtl.pulses.formats.records import cut_off, equal_records, first_bytes, require_intact
from pulse2rtl.pulses.limits import MOST_SAMPLES
from pulse2rtl.pulses.options import ReadOptions
from pulse2rtl.pulses.values import adc_codes, counted_from

_SIZE, _BOARD, _PATTERN, _CHANNEL, _COUNTER, _TIME = range(6)
_HEADER_BYTES = 24
_X742_HEADER_BYTES = 32
_X742_LENGTHS = (136, 256, 520, 1024)
_LARGEST_RECORD = _X742_HEADER_BYTES + 4 * MOST_SAMPLES
_SURVEYED_BYTES = 2**18
_ASK_FOR_TYPE = 'give `sample_type`: "uint16" for most boards, "uint8" for 8-bit ones, "float32" for x742'


def chunks(path: Path, options: ReadOptions) -> Iterator[Pulses | str]:
    headed = has_headers(path) if options.header is None else options.header
    record, channel_word = _headed_record(path, options) if headed else (_bare_record(path, options), None)
    for first, records in equal_records(path, record):
        found = {}
        if headed:
            words = records["header"]
            _require_size(words, record.itemsize, first)
            found = {"channels": words[:, channel_word].copy(), "timestamps": words[:, _TIME].copy()}
        yield from digitised(records["samples"], options, first, **found)
    yield from cut_off(path, record)


def digitised(
    values: np.ndarray, options: ReadOptions, first: int, **found: np.ndarray
) -> Iterator[Pulses | str]:
    """Events from WaveDump's samples. An x742's corrections leave fractions of a count, which are rounded."""
    if values.dtype.kind == "f" and options.adc_range_volts is None:
        with np.errstate(invalid="ignore"):
            rounded = np.rint(values)
            # Smaller numbers would be volts, which rounding would wipe out.
            if np.abs(rounded).max() > 16 and (rounded != values).any():
                yield "rounded the samples to whole ADC counts"
                values = rounded
    codes = adc_codes(values, options, counted_from(first))
    yield Pulses(codes, channels=found.get("channels"), timestamps=found.get("timestamps"))


def has_headers(path: Path) -> bool:
    head = first_bytes(path, _LARGEST_RECORD + 4)
    if len(head) < _HEADER_BYTES:
        return False
    words = np.frombuffer(head, "<u4", 6)
    size = int(words[_SIZE])
    # Two 16-bit samples on a baseline also make a word that repeats, but no word as small as a channel.
    small = min(words[_PATTERN], words[_CHANNEL]) < 2**8
    repeats = head[:4].startswith(head[size : size + 4])
    return bool(_HEADER_BYTES < size <= min(len(head), _LARGEST_RECORD) and small and repeats)


def _require_size(headers: np.ndarray, size: int, first: int) -> None:
    require_intact(headers[:, _SIZE] == size, first, "differs in size from the first")


def _bare_record(path: Path, options: ReadOptions) -> np.dtype:
    if options.record_length is None:
        raise InputError("there are no headers to say where an event ends; give `record_length`")
    head = np.frombuffer(first_bytes(path, _SURVEYED_BYTES), np.uint8)
    return np.dtype([("samples", _sample_type(head[None], options), (options.record_length,))])


def _headed_record(path: Path, options: ReadOptions) -> tuple[np.dtype, int]:
    """The record, and which word of its header is the channel."""
    size = int.from_bytes(first_bytes(path, 4), "little")
    if not _HEADER_BYTES < size <= min(_LARGEST_RECORD, path.stat().st_size):
        raise InputError(
            f"the first record claims {size:,} bytes; if there are no headers, set `header = false`"
        )
    head = first_bytes(path, max(_SURVEYED_BYTES, size))
    records = np.frombuffer(head, np.uint8, len(head) // size * size).reshape(-1, size)
    words = records[:, :_HEADER_BYTES].copy().view("<u4")
    _require_size(words, size, 0)
    sample = _sample_type(records[:, _X742_HEADER_BYTES:], options)
    # Later versions add two words to an x742's header, and its lengths are few.
    longer = sample.kind == "f" and (size - _X742_HEADER_BYTES) / 4 in _X742_LENGTHS
    header_bytes = _X742_HEADER_BYTES if longer else _HEADER_BYTES
    length, spare = divmod(size - header_bytes, sample.itemsize)
    if spare:
        raise InputError(f"a record of {size} bytes cannot hold {sample.name} samples; {_ASK_FOR_TYPE}")
    # A patched WaveDump in some labs writes the channel and the counter one word earlier.
    patched = len(records) > 2 and (np.diff(words[:, _CHANNEL]) == 1).all()
    record = np.dtype([("header", "<u4", (header_bytes // 4,)), ("samples", sample, (length,))])
    return record, _PATTERN if patched else _CHANNEL


def _sample_type(payloads: np.ndarray, options: ReadOptions) -> np.dtype:
    """The type that is given, or the narrowest in which neighbouring values behave like one signal."""
    if options.sample_type is not None:
        return np.dtype(options.sample_type).newbyteorder("<")
    payloads = np.ascontiguousarray(payloads[:, : payloads.shape[1] // 4 * 4])
    if payloads.shape[1] >= 8:
        for kind in np.dtype("u1"), np.dtype("<u2"):
            if _is_one_signal(payloads.view(kind)):
                return kind
        with np.errstate(invalid="ignore"):
            floats = np.abs(payloads.view("<f4"))
            if (floats < 2**16).all() and np.median(floats) > 2 and np.ptp(floats) > 0:
                return np.dtype("<f4")
    raise InputError(
        f"the file does not say how wide a sample is, and its values leave doubt; {_ASK_FOR_TYPE}"
    )


def _is_one_signal(values: np.ndarray) -> bool:
    """Whether even and odd values are alike and smooth, which the two halves of a wider number are not."""
    even, odd = values[:, 0::2].astype(float), values[:, 1::2].astype(float)
    calmer, busier = sorted(np.abs(np.diff(half)).mean() for half in (even, odd))
    smooth = busier < np.iinfo(values.dtype).max / 8
    return bool(smooth and busier < 2 * calmer and abs(even.mean() - odd.mean()) < 4 * busier)
