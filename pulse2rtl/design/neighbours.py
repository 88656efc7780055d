"""The decision of a KNN: a table of integer entries, searched exactly."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from pulse2rtl.design.ranges import Range
from pulse2rtl.design.search import Search, SingleComparison
from pulse2rtl.errors import InputError

MAX_ENTRIES = 1 << 19
MAX_FEATURES = 256
MAX_NEIGHBOURS = 31
# Keeps every squared distance exact in a float.
MAX_FEATURE_BITS = 20
MAX_TARGET_BITS = 32
RATIO_FRACTION_BITS = 15


@dataclass(frozen=True)
class Neighbours:
    """The `k` entries nearest to the projection's first outputs; of two equally near, the earlier.

    `features` and `targets` are columns. With `labels`, the class is the most frequent among the k, the
    lowest in a tie. With `targets`, the fields e1, e2, ... are their sums over the k, in which one count is
    worth the matching entry of `units`. With `ratio`, e1 / e2 comes too, rounded down.
    """

    features: tuple[tuple[int, ...], ...]
    k: int
    labels: tuple[int, ...] = ()
    targets: tuple[tuple[int, ...], ...] = ()
    units: tuple[float, ...] = ()
    ratio: bool = False
    kind: Literal["neighbours"] = "neighbours"

    @property
    def entries(self) -> int:
        return len(self.features[0])

    @cached_property
    def class_count(self) -> int:
        return max(self.labels, default=-1) + 1

    @property
    def target_names(self) -> list[str]:
        return [f"e{number}" for number in range(1, len(self.targets) + 1)]

    @property
    def scales(self) -> dict[str, float]:
        ratio = {"ratio": 2.0**-RATIO_FRACTION_BITS} if self.ratio else {}
        return dict(zip(self.target_names, self.units, strict=True)) | ratio

    @property
    def single_comparison(self) -> bool:
        """Whether the class alone is wanted, and is that whose (k + 1) / 2-th nearest entry is nearer."""
        return self.class_count == 2 and self.k % 2 == 1 and not self.targets and self._sorted_by_class

    @property
    def multiplies(self) -> int:
        return scan_operations(self.entries, len(self.features))[1]

    @property
    def adds(self) -> int:
        return scan_operations(self.entries, len(self.features))[0] + self.k * len(self.targets)

    def check(self, inputs: Sequence[Range]) -> None:
        require_small_table(self.entries if self.features else 0, len(self.features), self.k)
        columns = (*self.features, *self.targets, *([self.labels] if self.labels else []))
        if len(self.features) > len(inputs) or any(len(column) != self.entries for column in columns):
            raise InputError("the table's columns do not match each other or the projection")
        if min(self.labels, default=0) < 0 or len(self.units) != len(self.targets):
            raise InputError("a table needs labels from 0 upwards, and a unit for each target")
        if not self.labels and not self.targets:
            raise InputError("a table needs labels or targets")
        for limits, column in zip(inputs, self.features, strict=False):
            if (limits | Range.spanning(column)).signed_bits > MAX_FEATURE_BITS:
                raise InputError(f"a table's features have at most {MAX_FEATURE_BITS} bits")
        if any(Range.spanning(column).signed_bits > MAX_TARGET_BITS for column in self.targets):
            raise InputError(f"a table's targets have at most {MAX_TARGET_BITS} bits")
        if self.ratio and not allows_ratio(np.array(self.targets).T):
            raise InputError("a ratio needs two targets, with 0 <= first < 2 x second in every entry")

    def fields(self, inputs: Sequence[Range]) -> dict[str, Range]:
        sums = [Range.spanning(column) * self.k for column in self.targets]
        ratio = {"ratio": Range.of_bits(RATIO_FRACTION_BITS + 1, signed=False)} if self.ratio else {}
        return dict(zip(self.target_names, sums, strict=True)) | ratio

    @cached_property
    def points(self) -> np.ndarray:
        return np.array(self.features, np.int64).T.copy()

    @cached_property
    def _label_array(self) -> np.ndarray:
        return np.array(self.labels, np.intp)

    @cached_property
    def _target_arrays(self) -> np.ndarray:
        return np.array(self.targets, np.int64)

    @cached_property
    def _sorted_by_class(self) -> bool:
        return bool((np.diff(self._label_array) >= 0).all())

    @cached_property
    def _search(self) -> Search:
        return Search(self.points, self.k)

    @cached_property
    def _comparison(self) -> SingleComparison:
        return SingleComparison(self.points, self._label_array, self.k)

    def evaluate(self, inputs: Sequence[np.ndarray], ranges: Sequence[Range]) -> dict[str, np.ndarray]:
        queries = np.column_stack(inputs[: len(self.features)])
        if self.single_comparison:
            return {"class": self._comparison.classes(queries)}
        return self._tally(self._search.nearest(queries))

    def scan(self, queries: np.ndarray) -> dict[str, np.ndarray]:
        """The same results by brute force: every distance, then a vote."""
        return self._tally(self._search.scanned(queries))

    def _tally(self, nearest: np.ndarray) -> dict[str, np.ndarray]:
        sums = [column[nearest].sum(axis=1) for column in self._target_arrays]
        results = dict(zip(self.target_names, sums, strict=True))
        if self.ratio:
            results["ratio"] = (sums[0] << RATIO_FRACTION_BITS) // sums[1]
        if self.labels:
            labels = self._label_array[nearest]
            results["class"] = np.argmax(
                [(labels == each).sum(axis=1) for each in range(self.class_count)], 0
            )
        return results


def scan_operations(entries: int, features: int) -> tuple[int, int]:
    """Adds and multiplies: a difference and a square for each feature of each entry, and the squares' sum."""
    return entries * (2 * features - 1), entries * features


def allows_ratio(targets: np.ndarray) -> bool:
    if targets.ndim != 2 or targets.shape[1] != 2:
        return False
    return bool(((targets[:, 0] >= 0) & (targets[:, 0] < 2 * targets[:, 1])).all())


def require_small_table(entries: int, features: int, k: int) -> None:
    for what, count, least, most in (
        ("neighbours", k, 1, MAX_NEIGHBOURS),
        ("features", features, 1, MAX_FEATURES),
        ("entries", entries, k, MAX_ENTRIES),
    ):
        if not least <= count <= most:
            raise InputError(f"a KNN has {least} to {most:,} {what}, not {count:,}")
