"""Text tables with one event a row, as spreadsheets and scripts save them."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np

from pulse2rtl.errors import InputError
from pulse2rtl.pulses.events import Pulses
from pulse2rtl.pulses.formats.columns import Columns, assign_columns, header_likeness
from pulse2rtl.pulses.formats.records import cut_off_note
from pulse2rtl.pulses.formats.text import SPACES, Line, cells, line_batches, parse_rows, picked
from pulse2rtl.pulses.options import ReadOptions
from pulse2rtl.pulses.values import adc_codes, charge_pairs, class_labels, event_numbers, number

# In order of preference: a comma may be a decimal one, and a space may be padding.
_SEPARATORS = ("\t", ";", "|", ",", SPACES)
_SURVEYED_LINES = 200


@dataclass(frozen=True)
class _Layout:
    separator: str
    decimal: str
    width: int
    names: list[str] | None
    header: Line | None
    first_line: int
    columns: Columns
    notes: tuple[str, ...]


def chunks(path: Path, options: ReadOptions) -> Iterator[Pulses | str]:
    batches = line_batches(path)
    head = next(batches, [])
    if not head:
        return
    layout = _survey(head, options)
    yield from layout.notes
    for batch in chain([head], batches):
        lines = [line for line in batch if _is_event(line, layout)]
        if lines and not lines[-1].ended and len(cells(lines[-1], layout.separator)) < layout.width:
            yield cut_off_note(f"line {lines.pop().number}")
        if lines:
            yield _events(lines, layout, options)


def _is_event(line: Line, layout: _Layout) -> bool:
    # Joining files end to end repeats their header.
    repeated = layout.header is not None and line.text == layout.header.text
    return line.number >= layout.first_line and not repeated and not _is_comment(line, layout)


def _is_comment(line: Line, layout: _Layout) -> bool:
    """A row that opens with #N/A is a damaged event, and is told by its many numbers."""
    expected = len(layout.columns.samples or layout.columns.charges)
    return line.text.startswith("#") and 2 * _numeric_cells(line, layout.separator) < expected


def _spread(lines: list[Line], count: int) -> list[Line]:
    return lines[:: -(-len(lines) // count)]


def _values(line: Line, separator: str) -> list[float | None]:
    return [number(cell) for cell in cells(line, separator)]


def _numeric_cells(line: Line, separator: str) -> int:
    return sum(value is not None for value in _values(line, separator))


def _fit(lines: list[Line], separator: str) -> tuple[int, int]:
    """The right separator gives the most numbers, and with them the fewest other cells."""
    values = [value for line in lines for value in _values(line, separator)]
    return len(values) - values.count(None), -len(values)


def _survey(lines: list[Line], options: ReadOptions) -> _Layout:
    """Find the separator, the header and the columns from the first batch of lines."""
    late = _spread(lines[len(lines) // 2 :], 7)
    separator = max(_SEPARATORS, key=lambda mark: _fit(late, mark))
    width = Counter(len(cells(line, separator)) for line in late).most_common(1)[0][0]
    numeric = max(_numeric_cells(line, separator) for line in late)
    if numeric == 0:
        raise InputError("found no rows of numbers; a table needs one event a row")
    if width == 1:
        raise InputError(
            "there is one number a line; a table needs one event a row, with its samples in columns"
        )

    start = next(row for row, line in enumerate(lines) if _begins_numbers(line, separator, numeric))
    header, start = _find_header(lines, start, separator, width, options)
    if start == len(lines):
        raise InputError("there is a header but no events; if that row is an event, set `header = false`")
    # A ragged row is refused by its line number later; here it would only mislead.
    surveyed = (_values(line, separator) for line in _spread(lines[start:], _SURVEYED_LINES))
    rows = np.array([row for row in surveyed if len(row) == width], dtype=float).reshape(-1, width)
    names = None if header is None else _names(header, separator, rows)
    if names is not None:
        rows = np.pad(rows, [(0, 0), (0, len(names) - width)], constant_values=np.nan)
        width = len(names)
    columns = assign_columns(names, rows, options)
    comma = any("," in cell and number(cell) is not None for cell in cells(lines[start], separator))
    skipped = [line.number for line in lines[:start] if line != header]
    notes: tuple[str, ...] = (f"skipped {len(skipped)} line(s) of text above the table",) if skipped else ()
    if options.header is None and header and None not in _values(header, separator):
        notes += (f"took line {header.number} for a header, as it counts up; `header = false` keeps it",)
    decimal = "," if comma and separator != "," else "."
    return _Layout(
        separator, decimal, width, names, header, lines[start].number, columns, notes + columns.notes
    )


def _names(header: Line, separator: str, rows: np.ndarray) -> list[str]:
    """A heading for each column, empty where the header has none."""
    names = cells(header._replace(text=header.text.lstrip("#% ")), separator)
    missing = [""] * (rows.shape[1] - len(names))
    # R writes no heading above its row names, which are text or count up.
    has_row_names = len(missing) == 1 and not (np.diff(rows[:, 0]) <= 0).any()
    return missing + names if has_row_names else names + missing


def _begins_numbers(line: Line, separator: str, numeric: int) -> bool:
    """Whether this is an event or a numeric header, even a damaged one, and not a title."""
    count = _numeric_cells(line, separator)
    opens_with_number = any(value is not None for value in _values(line, separator)[:1])
    return 2 * count > numeric or (opens_with_number and count > 1 and count == len(cells(line, separator)))


def _find_header(
    lines: list[Line], start: int, separator: str, width: int, options: ReadOptions
) -> tuple[Line | None, int]:
    """The header, and the position of the first event, given that of the first line of numbers."""
    if options.header is False:
        return None, start
    above = [row for row in range(start) if len(cells(lines[row], separator)) >= max(width - 1, 2)]
    if above:
        row = max(reversed(above), key=lambda row: header_likeness(cells(lines[row], separator)))
        # A row of units has no numbers; a damaged first event has some, and must not be passed over.
        first = next(later for later in range(row + 1, start + 1) if _numeric_cells(lines[later], separator))
        return lines[row], first
    if options.header or _counts_up(_values(lines[start], separator)):
        return lines[start], start + 1
    return None, start


def _counts_up(values: list[float | None]) -> bool:
    """Whether a row's numbers rise in equal steps, as sample numbers and times do and no pulse does."""
    steps = np.diff([value for value in values if value is not None and np.isfinite(value)])
    return len(steps) > 1 and bool(steps[0] > 0 and np.allclose(steps, steps[0], rtol=0.05, atol=0))


def _events(lines: list[Line], layout: _Layout, options: ReadOptions) -> Pulses:
    columns = layout.columns
    as_text = {} if columns.label is None else {columns.label: str}
    frame = parse_rows(lines, layout.separator, layout.width, decimal=layout.decimal, dtype=as_text)

    pick = partial(picked, frame, lines=lines, names=layout.names)
    found: dict = {field: event_numbers(field, *pick([column])) for field, column in columns.extras.items()}
    if columns.label is not None:
        found["labels"] = class_labels(
            frame[columns.label].to_numpy(), [line.number for line in lines], "line"
        )
    if columns.charges:
        found["gate_charges"] = charge_pairs(*pick(columns.charges))
    if not columns.samples:
        return Pulses(found.pop("gate_charges"), charges=True, **found)
    values, place = pick(columns.samples)
    return Pulses(adc_codes(values, options, place), **found)
