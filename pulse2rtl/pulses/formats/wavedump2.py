"""CAEN WaveDump 2 binary files: every channel's samples in one record, as floats."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from pulse2rtl.errors import InputError
from pulse2rtl.pulses.events import Pulses
from pulse2rtl.pulses.formats.records import cut_off, equal_records, first_bytes, require_intact
from pulse2rtl.pulses.limits import MOST_SAMPLES
from pulse2rtl.pulses.options import ReadOptions
from pulse2rtl.pulses.values import adc_codes, counted_from

_ONE_CHANNEL = [("number", "<u4"), ("time", "<u8"), ("count", "<u4"), ("period", "<u8")]
_SEVERAL_CHANNELS = [*_ONE_CHANNEL, ("channels", "<i4")]
_MOST_CHANNELS = 64
_LONGEST_PERIOD = 10**6


def chunks(path: Path, options: ReadOptions) -> Iterator[Pulses | str]:
    record = _record(path)
    if record is None:
        raise InputError("the first record has no WaveDump 2 header; correct `format`")
    channels, count = record["samples"].shape
    for first, records in equal_records(path, record):
        require_intact(records["count"] == count, first, "differs in length from the first")
        yield Pulses(
            adc_codes(records["samples"].reshape(-1, count), options, counted_from(first * channels)),
            channels=np.tile(np.arange(channels), len(records)),
            timestamps=np.repeat(records["time"], channels),
        )
    yield from cut_off(path, record)


def recognises(path: Path) -> bool:
    record = _record(path)
    if record is None:
        return False
    head = first_bytes(path, 2 * record.itemsize)
    records = np.frombuffer(head, record, len(head) // record.itemsize)
    return len(head) == record.itemsize or (
        len(records) == 2 and len(set(records[["count", "period"]].tolist())) == 1
    )


def _record(path: Path) -> np.dtype | None:
    longer = np.dtype(_SEVERAL_CHANNELS)
    head = first_bytes(path, longer.itemsize)
    if len(head) < longer.itemsize:
        return None
    _, _, count, period, channels = np.frombuffer(head, longer).tolist()[0]
    # A file of one channel has a sample in place of the count, and no real float has such small bits.
    fields, channels = (_SEVERAL_CHANNELS, channels) if 1 <= channels <= _MOST_CHANNELS else (_ONE_CHANNEL, 1)
    if not (1 <= count * channels <= MOST_SAMPLES and 1 <= period <= _LONGEST_PERIOD):
        return None
    return np.dtype([*fields, ("samples", "<f4", (channels, count))])
