"""The pipeline from a table entry to its squared distance, which both KNN cores use."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pulse2rtl.codegen.adders import Addend, AdderTree, tree_levels
from pulse2rtl.codegen.multipliers import dsp_area, dsp_module
from pulse2rtl.codegen.verilog import Signal, literal, render
from pulse2rtl.design import Neighbours, Projection, Range

# The difference, a second register in front of the DSP, and the square.
SQUARE_STAGES = 3


@dataclass(frozen=True)
class Column:
    """One field of a table's words."""

    signal: Signal
    values: np.ndarray

    @classmethod
    def of(cls, name: str, values: object) -> "Column":
        array = np.asarray(values, np.int64)
        return cls(Signal.holding(name, Range(int(array.min(initial=0)), int(array.max(initial=0)))), array)


def table_entries(columns: list[Column], positions: np.ndarray) -> list[tuple[str, str]]:
    """Table entries that hold the columns at `positions`, the first column highest."""
    texts = [
        [
            literal(value, column.signal.bits, column.signal.signed)
            for value in column.values[positions].tolist()
        ]
        for column in columns
    ]
    return [("{" + ", ".join(fields) + "}", "") for fields in zip(*texts, strict=True)]


class Distance:
    def __init__(self, projection: Projection, table: Neighbours) -> None:
        self.features = [Column.of(f"feature{index}", column) for index, column in enumerate(table.features)]
        queries = projection.ranges[: len(self.features)]
        self.queries = [Signal(f"query{index}", limits.signed_bits) for index, limits in enumerate(queries)]
        spans = [
            query + Range.spanning(column) * -1 for query, column in zip(queries, table.features, strict=True)
        ]
        self.differences = [
            Signal(f"difference{n}", max(span.signed_bits, 2)) for n, span in enumerate(spans)
        ]
        self.squares = [
            Addend(Signal(f"square{index}", 2 * difference.bits), Range(0, span.magnitude**2))
            for index, (span, difference) in enumerate(zip(spans, self.differences, strict=True))
        ]
        self.stages = SQUARE_STAGES + tree_levels(len(self.features))
        # All ones is farther than any entry, and marks an empty place.
        self.bits = (sum(square.limits.high for square in self.squares) + 1).bit_length()

    @cached_property
    def tree(self) -> AdderTree:
        return AdderTree.of("total", self.squares)

    @property
    def area(self) -> int:
        return self.tree.luts + sum(each.bits + dsp_area(each.bits, each.bits) for each in self.differences)

    def modules(self, name: str) -> dict[str, str]:
        parts = {"distance": render("distance.v", name=name, distance=self)}
        return parts | {"nearest": render("nearest.v", name=name)} | dsp_module(name)
