"""Exact nearest-neighbour searches among whole-number points. Of two equally near, the earlier wins."""

from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

SCANNED_DISTANCES = 1 << 18
# Sides, as powers of two, of the squares in which whole groups of queries are settled at once.
SQUARE_SHIFTS = (8, 5, 3)
LEAST_GROUPED = 4096
LEAST_IN_A_SQUARE = 4
SPARE_NEIGHBOURS = 4


class Search:
    def __init__(self, points: np.ndarray, k: int) -> None:
        self.points, self.k = points, k

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self.points)

    def nearest(self, queries: np.ndarray) -> np.ndarray:
        """Positions of the k nearest points, queries x k, the nearest first."""
        distances, positions = self._tree.query(queries, k=self.k + SPARE_NEIGHBOURS)
        # The tree's order is arbitrary in a tie. Only one that outlasts the spare neighbours needs a scan.
        positions = np.take_along_axis(positions, np.lexsort((positions, distances)), axis=1)[:, : self.k]
        tied = distances[:, self.k - 1] == distances[:, -1]
        positions[tied] = self.scanned(queries[tied])
        return positions

    def scanned(self, queries: np.ndarray) -> np.ndarray:
        """The same by brute force."""
        columns = self.points.T.astype(float)
        squares, doubled = np.square(columns).sum(axis=0), -2 * columns
        positions = np.empty((len(queries), self.k), np.intp)
        step = max(SCANNED_DISTANCES // len(squares), 1)
        for start in range(0, len(queries), step):
            # The squared distance less the query's own square, which is the same for every point.
            distances = queries[start : start + step].astype(float) @ doubled
            distances += squares
            for rank in range(self.k):
                positions[start : start + step, rank] = nearest = distances.argmin(axis=1)
                distances[np.arange(len(nearest)), nearest] = np.inf
        return positions


class SingleComparison:
    """Class 1 if its (k + 1) / 2-th nearest point is nearer than class 0's: the same as the majority of k."""

    def __init__(self, points: np.ndarray, labels: np.ndarray, k: int) -> None:
        self.points, self.labels, self.rank = points, labels, (k + 1) // 2

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self.points)

    @cached_property
    def _class_trees(self) -> list[KDTree]:
        return [KDTree(self.points[self.labels == label]) for label in (0, 1)]

    def distances(self, queries: np.ndarray) -> list[np.ndarray]:
        return [tree.query(queries, k=[self.rank])[0][:, 0] for tree in self._class_trees]

    def _lead(self, queries: np.ndarray) -> np.ndarray:
        return np.subtract(*self.distances(queries))

    def _voted(self, queries: np.ndarray) -> np.ndarray:
        """One search of all points is quicker than one of each class, of which the far one is slow."""
        distances, positions = self._tree.query(queries, k=2 * self.rank)
        # Whatever is nearer than the last neighbour was found, however the tree ordered a tie.
        sure = distances[:, :-1] < distances[:, -1:]
        ones = np.count_nonzero(sure & (self.labels[positions[:, :-1]] == 1), axis=1)
        classes = ones >= self.rank
        tied = ~classes & (np.count_nonzero(sure, axis=1) - ones < self.rank)
        if tied.any():
            classes[tied] = self._lead(queries[tied]) > 0
        return classes

    def classes(self, queries: np.ndarray) -> np.ndarray:
        classes = np.empty(len(queries), np.intp)
        unsettled = np.arange(len(queries))
        for shift in SQUARE_SHIFTS:
            if queries.shape[1] != 2 or queries.dtype.kind == "f" or len(unsettled) < LEAST_GROUPED:
                break
            # Neither distance changes by more than a query moves, so a large lead holds across a square.
            squares = queries[unsettled].astype(np.int64) >> shift
            keys = (squares[:, 0] << 32) + squares[:, 1]
            _, firsts, square_of = np.unique(keys, return_index=True, return_inverse=True)
            if LEAST_IN_A_SQUARE * len(firsts) > len(keys):
                break
            side = 1 << shift
            leads = self._lead((squares[firsts] << shift) + (side - 1) / 2)[square_of]
            classes[unsettled] = leads > 0
            unsettled = unsettled[np.abs(leads) <= np.sqrt(2) * side]
        classes[unsettled] = self._voted(queries[unsettled])
        return classes
