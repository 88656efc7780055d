"""The lines of a text file, in batches, and their cells."""

import csv
import io
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pulse2rtl.errors import InputError
from pulse2rtl.pulses.formats.columns import column_title
from pulse2rtl.pulses.limits import CHUNK_BYTES, MOST_SAMPLES
from pulse2rtl.pulses.values import Place, number

SPACES = " "
_LONGEST_LINE = 32 * MOST_SAMPLES
_MOST_LINES = 2**16


class Line(NamedTuple):
    number: int
    text: str
    #: False if the file stops before the line's end.
    ended: bool


def line_batches(path: Path) -> Iterator[list[Line]]:
    """Every line that holds more than separators."""
    batch: list[Line] = []
    size = 0
    with path.open(encoding="utf-8-sig") as file:
        for line_number, text in enumerate(iter(lambda: file.readline(_LONGEST_LINE), ""), start=1):
            if len(text) == _LONGEST_LINE or "\0" in text:
                raise InputError(f"line {line_number} is not a row of text; save as UTF-8, or set `format`")
            if text.strip(' \t\n,;|"\x1a'):
                batch.append(Line(line_number, text.rstrip("\n"), text.endswith("\n")))
                size += len(text)
            if size >= CHUNK_BYTES or len(batch) == _MOST_LINES:
                yield batch
                batch, size = [], 0
    if batch:
        yield batch


def cells(line: Line, separator: str) -> list[str]:
    """A line's cells, less the empty ones at its end."""
    text = line.text.expandtabs(1).strip() if separator == SPACES else line.text
    try:
        found = [
            cell.strip() for cell in next(csv.reader([text], delimiter=separator, skipinitialspace=True))
        ]
    except csv.Error:  # A cell of over 128 kB: this is not the line's separator.
        return [text]
    while found and not found[-1]:
        found.pop()
    return found


def parse_rows(lines: Sequence[Line], separator: str, width: int, **pandas_options: Any) -> pd.DataFrame:
    """Rows of `width` cells, with columns named by position."""
    for line in lines:
        plainly_whole = separator != SPACES and line.text.count(separator) == width - 1
        if plainly_whole and '"' not in line.text:
            continue
        if line.text.count('"') % 2:
            raise InputError(f"line {line.number} has a quotation mark that is not closed; correct it")
        count = len(cells(line, separator))
        if count != width and not (plainly_whole and count < width):
            raise InputError(f"line {line.number} has {count} cells, not {width}; complete or remove it")
    return pd.read_csv(
        io.StringIO("\n".join(line.text for line in lines)),
        sep=r"\s+" if separator == SPACES else separator,
        header=None,
        usecols=range(width),
        skipinitialspace=True,
        na_filter=False,
        low_memory=False,
        **pandas_options,
    )


def picked(
    frame: pd.DataFrame, columns: list[int], lines: Sequence[Line], names: Sequence[str] | None
) -> tuple[np.ndarray, Place]:
    """Some columns as numbers, and what names a cell of them in a message."""

    def place(row: int, column: int) -> str:
        return f"line {lines[row].number}, {column_title(names, columns[column])}"

    return _numbers(frame[columns], place), place


def _numbers(frame: pd.DataFrame, place: Place) -> np.ndarray:
    """The cells as one array. Only columns that pandas left as text are converted cell by cell."""
    worded = [position for position, kind in enumerate(frame.dtypes) if kind.kind not in "iuf"]
    if not worded:
        return frame.to_numpy()
    values = frame.to_numpy(dtype=object, copy=True)
    for row, column in ((row, column) for row in range(len(values)) for column in worded):
        text = str(values[row, column]).strip()
        values[row, column] = number(text)
        if values[row, column] is None:
            found = f"holds {text[:40]!r}, not a number" if text else "is empty"
            raise InputError(f"{place(row, column)} {found}; correct it or remove the row")
    return values.astype(float)
