"""Working through many pulses without a float copy of them all."""

from collections.abc import Callable

import numpy as np

BLOCK_VALUES = 1 << 20


def in_blocks(function: Callable[[np.ndarray], np.ndarray], rows: np.ndarray) -> np.ndarray:
    blocks = np.array_split(rows, min(rows.size // BLOCK_VALUES + 1, max(len(rows), 1)))
    return np.concatenate([function(block) for block in blocks])


def some_of(count: int, most: int) -> np.ndarray:
    """Positions of up to `most` rows, drawn at random but the same each time, in rising order."""
    return np.sort(np.random.default_rng(0).permutation(count)[:most])
