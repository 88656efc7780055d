"""Streaming a set of pulses through a core and requiring an oracle's bits."""

from collections.abc import Callable, Mapping

import numpy as np

from pulse2rtl.errors import CheckError
from pulse2rtl.sim.backend import Backend
from pulse2rtl.words import describe_mismatch, integers, to_beats, to_words

STREAMED_BYTES = 1 << 25


def compare(
    backend: Backend, name: str, pulses: np.ndarray, oracle: Callable[[np.ndarray], Mapping[str, np.ndarray]]
) -> tuple[int, int]:
    """Returns the longest latency and the longest interval that were seen."""
    core, latency, interval = backend.core, 0, 0
    step = max(STREAMED_BYTES // (core.samples * core.lane_bits // 8 + core.result_bits), 2)
    for start in range(0, len(pulses), step):
        block = pulses[start : start + step]
        streamed, expected = backend.stream(to_beats(block, core)), to_words(oracle(block), core)
        if len(streamed.words) != len(block):
            raise CheckError(f"{name}: {len(block)} packets gave {len(streamed.words)} results")
        wrong = np.flatnonzero((streamed.words != expected).any(axis=1))
        if len(wrong):
            got, wanted = integers(np.array([streamed.words[wrong[0]], expected[wrong[0]]]))
            raise CheckError(
                f"{name}: {len(wrong)} of {len(block)} results differ from the design's. "
                f"In pulse {start + wrong[0]}, {describe_mismatch(got, wanted, core)}"
            )
        latency = int((streamed.left - streamed.ended).max(initial=latency))
        interval = int(np.diff(streamed.ended).max(initial=interval))
    return latency, interval
