"""An exact index of a two-class table on the integer plane.

The plane is quartered again and again. The difference of two squared distances is linear in the query, so an
entry that comes before another at a square's four corners does so throughout it. Once a majority of one class
comes before an entry, the vote is over without it, and it is dropped from that square and all within it.
"""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple, Self

import numpy as np

from pulse2rtl.design import Neighbours
from pulse2rtl.errors import InputError

# Above this many candidates, only those nearest to each corner are tried as the ones that come first.
ALL_PAIRS = 96
CHAMPIONS = 6
MAX_STORED = 1 << 18
QUARTERS = np.array([(0, 0), (0, 1), (1, 0), (1, 1)])


class Kind(IntEnum):
    CLASS_0 = 0
    CLASS_1 = 1
    LIST = 2
    SPLIT = 3


class Branch(NamedTuple):
    """For LIST, `number` counts the lists; for SPLIT, the nodes of the next level."""

    kind: Kind
    number: int = 0


@dataclass(frozen=True, eq=False)
class Index:
    """`levels` hold four branches for each node; level 0 has the root alone.

    `lists` are positions in the table, class 0 first. `cells` are the leaves, as rows of (z0, z1, side).
    """

    levels: list[list[Branch]]
    lists: list[np.ndarray]
    cells: np.ndarray

    @classmethod
    def of(cls, table: Neighbours, *, bits: int, longest_list: int) -> Self:
        """Index the whole plane of signed `bits`-bit features."""
        labels, majority = np.array(table.labels, bool), (table.k + 1) // 2
        levels: list[list[Branch]] = []
        lists: dict[bytes, int] = {}
        cells = []
        side, stored = 1 << bits, 0
        nodes = [(np.full(2, -side // 2), np.arange(table.entries))]
        while nodes:
            side //= 2
            parents, nodes, branches = nodes, [], []
            for origin, inherited in parents:
                for corner in origin + side * QUARTERS:
                    corners = corner + (side - 1) * QUARTERS
                    kept = inherited[_may_vote(table.points[inherited], labels[inherited], corners, majority)]
                    ones = int(labels[kept].sum())
                    if min(ones, len(kept) - ones) < majority:
                        branches.append(Branch(Kind(ones >= majority)))
                    elif len(kept) <= longest_list:
                        stored += 0 if kept.tobytes() in lists else len(kept)
                        branches.append(Branch(Kind.LIST, lists.setdefault(kept.tobytes(), len(lists))))
                    else:
                        branches.append(Branch(Kind.SPLIT, len(nodes)))
                        nodes.append((corner, kept))
                        continue
                    cells.append((*corner, side))
                if stored + len(cells) + longest_list * len(nodes) > MAX_STORED:
                    raise InputError(
                        f"the classes of this table are too tangled for an index of {MAX_STORED:,} entries "
                        f"with at most {longest_list} distances a pulse; raise max_interval_cycles, or use "
                        'search = "scan"'
                    )
            levels.append(branches)
        return cls(levels, [np.frombuffer(positions, np.intp) for positions in lists], np.array(cells))


def _may_vote(points: np.ndarray, labels: np.ndarray, corners: np.ndarray, majority: int) -> np.ndarray:
    """Which of the points, in table order, no majority of one class comes before at all four corners."""
    count = len(points)
    distances = np.square(points[:, 0] - corners[:, :1]) + np.square(points[:, 1] - corners[:, 1:])
    order = distances * count + np.arange(count)
    kept = np.arange(count)
    for all_pairs in (False, True):
        if all_pairs != (len(kept) <= ALL_PAIRS):
            continue
        for label in (False, True):
            rivals = order[:, kept[labels[kept] == label]]
            if not all_pairs and rivals.shape[1] > CHAMPIONS + majority:
                rankings = np.vstack([rivals, rivals.max(axis=0)])
                picks = rankings.argpartition(CHAMPIONS + majority, axis=1)[:, : CHAMPIONS + majority]
                rivals = rivals[:, np.unique(picks)]
            before = np.ones((rivals.shape[1], len(kept)), bool)
            for theirs, mine in zip(rivals, order[:, kept], strict=True):
                before &= theirs[:, None] < mine
            kept = kept[before.sum(axis=0) < majority]
    return kept
