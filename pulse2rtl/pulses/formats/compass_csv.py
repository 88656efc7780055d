"""CAEN CoMPASS CSV: named fields, then one heading, SAMPLES, for all the remaining cells."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from pulse2rtl.errors import InputError
from pulse2rtl.pulses.events import Pulses
from pulse2rtl.pulses.formats import compass
from pulse2rtl.pulses.formats.records import cut_off_note, rows_by_length
from pulse2rtl.pulses.formats.text import Line, cells, line_batches, parse_rows, picked
from pulse2rtl.pulses.options import ReadOptions
from pulse2rtl.pulses.values import event_numbers, whole_numbers

_FIELDS = {
    "BOARD": "board",
    "CHANNEL": "channel",
    "TIMETAG": "timestamp",
    "ENERGY": "energy",
    "ENERGYSHORT": "short",
}
# A spreadsheet may have saved the file again with another separator.
_HEADING = re.compile(r'TIMETAG[" ]*?([;,\t|]| (?=["\w]))', re.IGNORECASE)


def chunks(path: Path, options: ReadOptions, opener: Path) -> Iterator[Pulses | str]:
    own = _header(path)
    header = own or _header(opener)
    if header is None:
        raise InputError("this CoMPASS CSV has no header line; list the run's first file before it")
    heading, separator = header
    names = [name.upper() for name in cells(heading, separator)]
    if "TIMETAG" not in names:
        raise InputError(f"line {heading.number} is a damaged CoMPASS header; correct it")
    waveforms = names[-1] == "SAMPLES"
    names = names[:-1] if waveforms else names
    known_widths = set() if waveforms else {len(names)}
    for batch in line_batches(path):
        lines = [
            line for line in batch if line.text != heading.text and not (own and line.number < heading.number)
        ]
        widths = [line.text.rstrip(f"{separator} ").count(separator) + 1 for line in lines]
        known_widths.update(widths[:-1])
        if lines and not lines[-1].ended and known_widths and widths[-1] not in known_widths:
            yield cut_off_note(f"line {lines[-1].number}")
            del lines[-1], widths[-1]
        known_widths.update(widths[-1:])
        if lines and (options.charges or not waveforms):
            fronts = [separator.join(line.text.split(separator, len(names))[: len(names)]) for line in lines]
            lines = [line._replace(text=front) for line, front in zip(lines, fronts, strict=True)]
            yield _events(lines, separator, names, len(names))
        else:
            for width, rows in rows_by_length(np.array(widths)):
                yield _events([lines[row] for row in rows], separator, names, max(width, len(names)))


def _header(path: Path) -> tuple[Line, str] | None:
    for line in next(line_batches(path), []):
        if match := _HEADING.search(line.text):
            return line, match[1]
    return None


def _events(lines: list[Line], separator: str, names: list[str], width: int) -> Pulses:
    hexadecimal = [column for column, name in enumerate(names) if name == "FLAGS"]
    frame = parse_rows(lines, separator, width, dtype=dict.fromkeys(hexadecimal, str))

    pick = partial(picked, frame, lines=lines, names=names)
    fields = {}
    for column, name in enumerate(names):
        if name == "FLAGS":
            fields["flags"] = _flags(frame[column].to_numpy(), lines)
        elif name in _FIELDS:
            fields[_FIELDS[name]] = event_numbers(_FIELDS[name], *pick([column]))
    if width == len(names):
        return compass.events(fields, None)
    samples = whole_numbers(*pick(list(range(len(names), width))), "use the file as CoMPASS saved it")
    return compass.events(fields, samples)


def _flags(texts: np.ndarray, lines: list[Line]) -> np.ndarray:
    distinct, first_rows, index = np.unique(texts.astype(str), return_index=True, return_inverse=True)
    values = np.empty(len(distinct), np.uint32)
    for position, text in enumerate(distinct.tolist()):
        try:
            values[position] = int(text, 0)
        except (ValueError, OverflowError):
            line = lines[first_rows[position]].number
            raise InputError(
                f"line {line}: FLAGS is {text!r}, not a number like 0x4000; correct it"
            ) from None
    return values[index]
