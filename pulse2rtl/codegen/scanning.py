"""The scanning KNN core: every entry's distance, in parallel lanes that each keep their K nearest."""

from dataclasses import dataclass
from math import ceil

import numpy as np

from pulse2rtl.codegen.decision import DecisionHardware
from pulse2rtl.codegen.distance import Column, Distance, table_entries
from pulse2rtl.codegen.multipliers import table_area
from pulse2rtl.codegen.stores import Loading, Store
from pulse2rtl.codegen.verilog import Signal, Table, index_bits
from pulse2rtl.design import Design, Neighbours
from pulse2rtl.design.neighbours import RATIO_FRACTION_BITS

TABLE_STAGES = 2
WINNER_STAGES = 2


@dataclass(frozen=True)
class _Phase:
    """A flag that is high for `cycles` cycles from cycle `first`."""

    name: str
    first: int
    cycles: int

    @property
    def end(self) -> int:
        return self.first + self.cycles


class ScanningHardware(DecisionHardware):
    def __init__(self, design: Design, table: Neighbours, *, lanes: int, loadable: bool) -> None:
        super().__init__(design)
        self.table = table
        self.distance = Distance(design.projection, table)
        # Each lane takes an unbroken part of the table, so merging in lane order keeps the order of ties.
        self.depth = ceil(table.entries / lanes)
        self.parts = np.split(np.arange(table.entries), range(self.depth, table.entries, self.depth))
        self.multipliers = len(self.parts) * len(table.features)

        self.stored = list(self.distance.features)
        self.label = Column.of("label", table.labels) if table.labels else None
        self.stored += [self.label] if self.label else []
        self.loadable = loadable
        self.targets = [self._target(index, column) for index, column in enumerate(table.targets)]
        if loadable:
            self.stored.append(Column.of("present", np.ones(table.entries)))
            self.least_multiplies = table.k * len(table.features)
        self.payload = [*([self.label.signal] if self.label else []), *self.targets]

        # Entries are read from cycle 2; a lane's list is final a cycle after its last distance.
        reading = _Phase("reading", 2, self.depth)
        self.phases = [reading, _Phase("last_lane_reading", 2, len(self.parts[-1]))]
        cycle = reading.end + TABLE_STAGES + self.distance.stages
        if len(self.parts) > 1:
            self.phases.append(_Phase("merging", cycle, len(self.parts) * table.k))
            cycle = self.phases[-1].end
        self.phases.append(_Phase("tallying", cycle, table.k))
        cycle = self.phases[-1].end
        if table.ratio:
            self.phases.append(_Phase("dividing", cycle + 1, RATIO_FRACTION_BITS + 1))
        self.latency = max(self.phases[-1].end, cycle + WINNER_STAGES)
        self.interval = self.latency

    def _target(self, index: int, values: tuple[int, ...]) -> Signal:
        """The paper regresses the features themselves, which then need no second column."""
        if values in self.table.features and not self.loadable:
            return self.stored[self.table.features.index(values)].signal
        self.stored.append(Column.of(f"target{index}", values))
        return self.stored[-1].signal

    @property
    def word_bits(self) -> int:
        return sum(column.signal.bits for column in self.stored)

    @property
    def payload_bits(self) -> int:
        return sum(signal.bits for signal in self.payload)

    @property
    def area(self) -> int:
        nearest = self.table.k * (2 * self.distance.bits + self.payload_bits)
        return (
            len(self.parts) * (table_area(self.depth, self.word_bits) + self.distance.area + nearest)
            + nearest
        )

    def stores(self, model: Design) -> list[Store]:
        table, fields = model.decision, [column.signal for column in self.stored]
        assert isinstance(table, Neighbours)
        columns = (
            *table.features,
            *([table.labels] if table.labels else []),
            *table.targets,
            [1] * table.entries,
        )
        rows = [
            *zip(*columns, strict=True),
            *[(0,) * len(fields)] * (self.depth * len(self.parts) - table.entries),
        ]
        return [
            Store.of(f"entries{lane}", fields, rows[lane * self.depth : (lane + 1) * self.depth])
            for lane in range(len(self.parts))
        ]

    def modules(self, name: str, loading: Loading | None) -> dict[str, str]:
        tables = [
            Table(f"entries{lane}", self.word_bits, table_entries(self.stored, np.resize(part, self.depth)))
            for lane, part in enumerate(self.parts)
        ]
        text = self.render(
            "scanning.v",
            name,
            loading,
            tables=tables,
            entry_bits=self.distance.bits + self.payload_bits,
            address_bits=index_bits(self.depth),
            cycle_bits=index_bits(self.latency + 1),
            count_bits=index_bits(self.table.k + 1),
            ratio_bits=RATIO_FRACTION_BITS + 1,
        )
        return {"decision": text} | self.distance.modules(name)
