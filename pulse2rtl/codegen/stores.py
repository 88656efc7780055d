"""Memories that hold a reloadable model, and the register writes that fill them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import ceil

from pulse2rtl.codegen.verilog import Signal, Table

WORD_BITS = 32
INDEX_BITS = 20


@dataclass(frozen=True)
class Store:
    """Two banks of `entries`, each of which packs `fields`, the first highest."""

    name: str
    fields: tuple[Signal, ...]
    entries: tuple[int, ...]

    @classmethod
    def of(cls, name: str, fields: Sequence[Signal], rows: Iterable[Sequence[int]]) -> "Store":
        def packed(values: Sequence[int]) -> int:
            word = 0
            for field, value in zip(fields, values, strict=True):
                word = word << field.bits | value & (1 << field.bits) - 1
            return word

        return cls(name, tuple(fields), tuple(map(packed, rows)))

    @property
    def bits(self) -> int:
        return sum(field.bits for field in self.fields)

    @cached_property
    def table(self) -> Table:
        return Table(self.name, self.bits, [(f"{self.bits}'h{entry:x}", "") for entry in self.entries])

    def slice_of(self, name: str) -> str:
        """The bits of an entry that hold one field."""
        position = next(n for n, field in enumerate(self.fields) if field.name == name)
        return f"[{sum(field.bits for field in self.fields[position + 1 :])} +: {self.fields[position].bits}]"


@dataclass(frozen=True)
class Loading:
    """All of a core's stores. Their order gives their numbers."""

    stores: tuple[Store, ...]

    def __getitem__(self, name: str) -> Store:
        return self.stores[self.numbers[name]]

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {store.name: number for number, store in enumerate(self.stores)}

    def selects(self, name: str) -> str:
        """The condition that a write's address lies in this store."""
        return f"load_address[{WORD_BITS - 1}:{INDEX_BITS}] == {WORD_BITS - INDEX_BITS}'d{self.numbers[name]}"

    @property
    def data_bits(self) -> int:
        return WORD_BITS * ceil(max(store.bits for store in self.stores) / WORD_BITS)

    def image(self) -> list[tuple[list[int], int]]:
        """For each entry its words, the highest first, and its address."""
        return [
            (
                [entry >> lsb & (1 << WORD_BITS) - 1 for lsb in reversed(range(0, store.bits, WORD_BITS))],
                number << INDEX_BITS | index,
            )
            for number, store in enumerate(self.stores)
            for index, entry in enumerate(store.entries)
        ]
