"""The design in words: its kind, and each signal's fixed-point format."""

from collections.abc import Iterator
from dataclasses import dataclass

from pulse2rtl.design import Boundary, Design, Neighbours, Range
from pulse2rtl.traits import takes_charges


@dataclass(frozen=True)
class Signal:
    name: str
    values: Range
    note: str = ""

    @property
    def format(self) -> str:
        return f"{'signed' if self.values.low < 0 else 'unsigned'} {self.values.bits}"


def describe(design: Design) -> str:
    decision, rows = design.decision, len(design.projection.rows)
    source = "Two charges" if takes_charges(design) else f"{design.window}, {_count(rows, 'dot product')}"
    if isinstance(decision, Neighbours):
        regression = " with regression" if decision.targets else ""
        return f"{source}, then the {decision.k} nearest of {decision.entries:,} entries{regression}"
    if isinstance(decision, Boundary):
        return f"{source}, then a boundary table of {_count(len(decision.thresholds), 'threshold')}"
    if decision.sums:
        return f"{source}, then a polynomial of {_count(decision.multiplies, 'product')}"
    return f"{source}, then {'its sign' if len(decision.scores) == 1 else 'a vote'}"


def _count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def signals(design: Design) -> Iterator[Signal]:
    """From the samples to the last value before the result."""
    window, projection, decision = design.window, design.projection, design.decision
    yield Signal("sample", window.range)
    for number, (row, values) in enumerate(zip(projection.rows, projection.ranges, strict=True)):
        if projection.picks:
            yield Signal(f"value {number}", values, f"sample {projection.picks[number]}")
            continue
        yield Signal(f"row {number}, weights", Range.spanning(row.weights))
        yield Signal(f"row {number}, sum", row.sum_range(window))
        saturation = ", saturated" if row.saturates(window) else ""
        yield Signal(f"value {number}", values, f"row {number}'s sum >> {row.shift}{saturation}")
    if isinstance(decision, Neighbours):
        for what, columns in (("feature", decision.features), ("target", decision.targets)):
            for number, column in enumerate(columns):
                yield Signal(f"table {what} {number}", Range.spanning(column))
    elif isinstance(decision, Boundary):
        yield Signal("threshold", Range.spanning(decision.thresholds), f"{1 << decision.step_bits} an octave")
    else:
        ranges = decision.value_ranges(projection.ranges)
        for number, node in enumerate(decision.sums, len(projection.rows)):
            width = node.accumulator_range(ranges).signed_bits
            note = f"{_count(len(node.terms), 'product')} summed in {width} bits, >> {node.shift}"
            yield Signal(f"value {number}", ranges[number], note)
