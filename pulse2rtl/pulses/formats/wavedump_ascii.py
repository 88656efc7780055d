"""CAEN WaveDump 1 text files: one sample a line, with or without `name: value` lines before each event."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from pulse2rtl.errors import InputError
from pulse2rtl.pulses.events import Pulses
from pulse2rtl.pulses.formats.records import cut_off_note
from pulse2rtl.pulses.formats.wavedump import digitised
from pulse2rtl.pulses.limits import CHUNK_BYTES, MOST_SAMPLES
from pulse2rtl.pulses.options import ReadOptions

_OPENING = "Record Length:"
_HEADER = re.compile(r"\s*(?P<length>[0-9]{1,9})\s*\n(?P<lines>(?:[A-Za-z][^\n]*:[^\n]*\n\s*)*)")
_EXTRAS = {
    "channels": re.compile(r"^Channel: *([0-9]{1,9}) *$", re.MULTILINE),
    "timestamps": re.compile(r"^Trigger Time Stamp: *([0-9]{1,18}) *$", re.MULTILINE),
}
_LONGEST_EVENT = 16 * MOST_SAMPLES


def chunks(path: Path, options: ReadOptions) -> Iterator[Pulses | str]:
    head = next(_blocks(path), "")
    if _OPENING in head:
        yield from _headed(path, options)
    elif options.record_length is None:
        raise InputError(
            "there is one number a line, and nothing marks where an event ends; give `record_length`"
        )
    else:
        yield from _bare(path, options.record_length, options)


def _blocks(path: Path) -> Iterator[str]:
    size = CHUNK_BYTES // 4  # Each line becomes a Python string some ten times as large.
    with path.open(encoding="utf-8-sig") as file:
        while block := file.read(size):
            yield block + file.readline(size)


def _samples(text: str, place: str) -> np.ndarray:
    try:
        return np.array(text.split(), dtype=float)
    except ValueError as error:
        raise InputError(f"{place}: {str(error)[:80]}; correct that line") from None


def _bare(path: Path, length: int, options: ReadOptions) -> Iterator[Pulses | str]:
    left, first = np.empty(0), 0
    for block in _blocks(path):
        values = np.concatenate([left, _samples(block, f"from event {first} on")])
        whole, left = np.split(values, [len(values) // length * length])
        if len(whole):
            yield from digitised(whole.reshape(-1, length), options, first)
            first += len(whole) // length
    if len(left):
        yield cut_off_note(f"{len(left):,} of {length:,} samples")


def _headed(path: Path, options: ReadOptions) -> Iterator[Pulses | str]:
    last, first = "", 0
    for block in _blocks(path):
        # Whatever precedes the first header is a title.
        *texts, last = (_OPENING + last + block if last else block).split(_OPENING)[1:]
        if len(last) > _LONGEST_EVENT:
            raise InputError(f"event {first + len(texts)} is past the limit of {MOST_SAMPLES:,} samples")
        if texts:
            yield from _events(texts, first, options)
            first += len(texts)
    # WaveDump ends every line, so one without an end is cut: a sample, or the next event's first line.
    last, _, cut_line = last.rpartition("\n")
    header = _HEADER.match(last + "\n")
    whole = header is not None and len(last[header.end() :].split()) >= int(header["length"])
    if whole:
        yield from _events([last + "\n"], first, options)
    if cut_line.strip() or not whole:
        yield cut_off_note(f"event {first + whole}")


def _events(texts: list[str], first: int, options: ReadOptions) -> Iterator[Pulses | str]:
    rows: list[np.ndarray] = []
    headers = []
    for event, text in enumerate(texts, start=first):
        header = _HEADER.match(text)
        if header is None or not int(header["length"]):
            raise InputError(f"event {event} has no number after {_OPENING!r}; correct that line")
        length = int(header["length"])
        row = _samples(text[header.end() :], f"event {event}")
        if len(row) != length or (rows and length != len(rows[0])):
            expected = length if len(row) != length else len(rows[0])
            raise InputError(f"event {event} has {len(row)} samples, not {expected}; correct or remove it")
        rows.append(row)
        headers.append(header["lines"])
    extras = {field: pattern.findall("".join(headers)) for field, pattern in _EXTRAS.items()}
    found = {
        field: np.array(values, np.int64) for field, values in extras.items() if len(values) == len(rows)
    }
    yield from digitised(np.array(rows), options, first, **found)
