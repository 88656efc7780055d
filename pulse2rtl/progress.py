"""Progress on a terminal, and silence in a pipe."""

from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")
QUIET_SECONDS = 0.5


def progress(items: Iterable[Item], what: str, *, total: int | None = None) -> Iterable[Item]:
    return tqdm(items, desc=what, total=total, disable=None, leave=False, delay=QUIET_SECONDS)
