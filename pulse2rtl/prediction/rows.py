"""A chunk's answers as rows of CSV."""

from typing import BinaryIO

import numpy as np
import pyarrow as pa
from pyarrow import csv

from pulse2rtl.design import Design
from pulse2rtl.pulses import Pulses
from pulse2rtl.pulses.isotopes import isotope

# A spreadsheet runs a cell that starts with one of these, quoted or not.
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def as_text(value: object) -> object:
    """Text that a spreadsheet would run gets the apostrophe that marks it as text."""
    return f"'{value}" if isinstance(value, str) and value.lstrip(" ").startswith(_FORMULA_STARTS) else value


def answer_table(
    design: Design,
    results: dict[str, np.ndarray],
    triggered: np.ndarray | None,
    chunk: Pulses,
    run: str | None,
) -> pa.Table:
    """The core's fields, then what the file says of each event, then the name of the run if given.

    Where a front end has cut the records, `results` are of the `triggered` ones; the others get empty cells.
    """
    columns = _class_columns(design, results["class"]) if design.classes else {}
    for name, values in results.items():
        if name != "class":
            # Arrow has no integer beyond 64 bits.
            columns[name] = values.astype(str if values.dtype == object else np.int64, copy=False)
    for name, scale in design.scales.items():
        if scale != 1:
            columns[f"{name}_scaled"] = results[name].astype(float) * scale
    if triggered is not None:
        places = pa.array(triggered.cumsum() - 1, mask=~triggered)
        columns = {name: pa.array(values).take(places) for name, values in columns.items()}
        columns["triggered"] = triggered.astype(np.int8)
    stored = {
        "timestamp": chunk.timestamps,
        "board": chunk.boards,
        "channel": chunk.channels,
        "flags": chunk.flags,
    }
    if chunk.gate_charges is not None:
        stored["file_q_tail"], stored["file_q_total"] = chunk.gate_charges.T
    for name, array in stored.items():
        if array is not None:
            columns[name] = array.astype(array.dtype.newbyteorder("="), copy=False)
    if run is not None:
        columns["run"] = pa.repeat(as_text(run), len(chunk))
    return pa.table(columns)


def _class_columns(design: Design, indices: np.ndarray) -> dict[str, pa.Array]:
    labels = [as_text(label) for label in design.classes]
    if {type(label) for label in labels} != {int}:
        labels = [str(label) for label in labels]
    by_class: dict[str, list] = {"class": labels}
    if any(ions := [isotope(label) for label in design.classes]):
        by_class |= {"Z": [ion and ion.z for ion in ions], "N": [ion and ion.n for ion in ions]}
    return {name: pa.array(values).take(indices) for name, values in by_class.items()}


def write_rows(table: pa.Table, file: BinaryIO, *, header: bool) -> None:
    csv.write_csv(
        table, file, csv.WriteOptions(include_header=header, quoting_header="none", batch_size=8192)
    )
