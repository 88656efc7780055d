"""The indexed KNN core: walk down to the query's cell, then measure the few entries that can matter there."""

from dataclasses import dataclass
from itertools import accumulate
from math import ceil

import numpy as np

from pulse2rtl.codegen.decision import DecisionHardware
from pulse2rtl.codegen.distance import Column, Distance, table_entries
from pulse2rtl.codegen.holding import Holder
from pulse2rtl.codegen.index import Branch, Index, Kind
from pulse2rtl.codegen.multipliers import table_area
from pulse2rtl.codegen.stores import Loading
from pulse2rtl.codegen.verilog import Table, index_bits, literal
from pulse2rtl.design import Design, Neighbours
from pulse2rtl.errors import InputError

# Longer lists store fewer entries in all, but the gain has flattened by here.
LONGEST_LIST = 48
# Below this the index grows quickly, so a shorter packet gets dead time unless the job insists.
SHORTEST_DEFAULT_INTERVAL = 12
# The node table's read register and the node register.
CYCLES_A_LEVEL = 2
# Address, two table registers, the choice of page; and after the distance: the comparison and the count.
FETCH_STAGES = 4
COUNT_STAGES = 2
FIXED_LUTS = 350
# A page fills one block RAM, since choosing among block RAMs in the cycle that reads them is too slow.
LEAST_PAGE_BITS, MOST_PAGES = 9, 16


def indexable(table: Neighbours) -> bool:
    return table.single_comparison and len(table.features) == 2


@dataclass(frozen=True)
class _Walker:
    """Descends `levels` levels, from the node that it is handed in cycle `start`."""

    start: int
    levels: int
    table: Table

    @property
    def node_bits(self) -> int:
        return index_bits(len(self.table.entries) // 4)


class IndexedHardware(DecisionHardware):
    def __init__(
        self, design: Design, table: Neighbours, beats: int, max_interval: int | None, max_cycles: int | None
    ) -> None:
        super().__init__(design)
        if not indexable(table):
            raise InputError(
                'the index needs two features, two classes, an odd K and no regression; use "scan"'
            )
        self.table, self.majority = table, (table.k + 1) // 2
        self.distance = Distance(design.projection, table)
        self.bits = max(signal.bits for signal in self.inputs[:2])
        allowed = max_interval or (beats if beats >= SHORTEST_DEFAULT_INTERVAL else LONGEST_LIST + 1)
        self.levels_a_walker = max((max(allowed, beats) - 1) // CYCLES_A_LEVEL, 1)
        # One cycle of each interval empties the list of nearest entries.
        longest = min(max(allowed, beats) - 1, LONGEST_LIST)
        if max_cycles is not None:
            longest = min(longest, max_cycles - self._walk_cycles(self.bits) - self._tail_cycles)
        self.index = Index.of(table, bits=self.bits, longest_list=max(longest, table.k + 1))
        self.longest = max(map(len, self.index.lists), default=1)
        depth = len(self.index.levels)
        self.interval = max(beats, self.longest + 1, 1 + CYCLES_A_LEVEL * min(depth, self.levels_a_walker))
        self.walked = self._walk_cycles(depth)
        self.latency = self.walked + self.longest + self._tail_cycles
        self.multipliers = 2
        self.multiplies, self.least_multiplies, self.adds = 2 * self.longest, 0, 3 * self.longest
        self.list_starts = [0, *accumulate(map(len, self.index.lists))]
        self.pointer_bits = index_bits(max(self.list_starts[-1], sum(map(len, self.index.levels)) // 4))

    def _walk_cycles(self, levels: int) -> int:
        return ceil(levels / self.levels_a_walker) + CYCLES_A_LEVEL * levels

    @property
    def _tail_cycles(self) -> int:
        return FETCH_STAGES + self.distance.stages + COUNT_STAGES - 1

    @property
    def area(self) -> int:
        entries = table_area(
            self.list_starts[-1], 2 + sum(each.signal.bits for each in self.distance.features)
        )
        nodes = table_area(sum(map(len, self.index.levels)), 2 + self.pointer_bits)
        return FIXED_LUTS + self.distance.area + entries + nodes

    def _walkers(self) -> list[_Walker]:
        walkers: list[_Walker] = []
        for first in range(0, len(self.index.levels), self.levels_a_walker):
            levels = self.index.levels[first : first + self.levels_a_walker]
            # Where each level's children start: further on in this table, or at the top of the next.
            bases = [*accumulate(len(level) // 4 for level in levels[:-1]), 0]
            entries = [
                self._word(branch, base)
                for level, base in zip(levels, bases, strict=True)
                for branch in level
            ]
            entries += entries[:4] if len(entries) == 4 else []  # A pointer has at least one bit.
            table = Table(f"nodes{len(walkers)}", 2 + self.pointer_bits, entries)
            walkers.append(_Walker(self._walk_cycles(first), len(levels), table))
        return walkers

    def _word(self, branch: Branch, first_child: int) -> tuple[str, str]:
        number = self.list_starts[branch.number] if branch.kind == Kind.LIST else branch.number
        number += first_child if branch.kind == Kind.SPLIT else 0
        return f"{{{branch.kind.name}, {literal(number, self.pointer_bits, False)}}}", ""

    def modules(self, name: str, loading: Loading | None) -> dict[str, str]:
        positions = np.concatenate(self.index.lists or [np.zeros(1, np.intp)])
        last = np.zeros(len(positions), int)
        last[np.array(self.list_starts[1:], int) - 1] = 1
        columns = [
            Column.of("entry_last", last),
            Column.of("entry_class", np.array(self.table.labels)[positions]),
            *(Column(feature.signal, feature.values[positions]) for feature in self.distance.features),
        ]
        page_bits = max(index_bits(ceil(len(last) / MOST_PAGES)), LEAST_PAGE_BITS)
        parts = np.split(np.arange(len(last)), range(1 << page_bits, len(last), 1 << page_bits))
        word_bits = sum(each.signal.bits for each in columns)
        pages = [
            Table(f"entries{page}", word_bits, table_entries(columns, part))
            for page, part in enumerate(parts)
        ]
        holder = Holder(self.interval)
        text = self.render(
            "indexed.v",
            name,
            loading,
            kinds=list(Kind),
            walkers=self._walkers(),
            pages=pages,
            page_bits=page_bits,
            fetch=FETCH_STAGES,
            measured=self.walked + FETCH_STAGES + self.distance.stages,
            address_bits=index_bits(len(last)),
            columns=[column.signal for column in columns],
            queries=[
                holder.read(signal, ready=0, cycle=self.walked + FETCH_STAGES - 1)
                for signal in self.inputs[:2]
            ],
            copies=holder.copies.values(),
        )
        return {"decision": text} | self.distance.modules(name)
