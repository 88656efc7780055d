"""A fair sample of a run that is read once, in bounded memory."""

import numpy as np

from pulse2rtl.pulses.events import Pulses, concatenate

FEWEST_EVENTS = 200


class Reservoir:
    """Every event draws a lot, and the lowest are kept, in file order. The same run gives the same sample."""

    def __init__(self, most_events: int, most_samples: int) -> None:
        self._most_events, self._most_samples = most_events, most_samples
        self._random = np.random.default_rng(0)
        self._lots, self._limit = np.empty(0), 1.0
        self._parts: list[Pulses] = []
        self._room = 0

    def add(self, chunk: Pulses) -> None:
        self._room = min(self._most_events, max(self._most_samples // chunk.samples.shape[1], FEWEST_EVENTS))
        lots = self._random.random(len(chunk))
        drawn = np.flatnonzero(lots < self._limit)
        self._parts.append(chunk.take(drawn))
        self._lots = np.concatenate([self._lots, lots[drawn]])
        if len(self._lots) > 1.5 * self._room:
            self.sample()

    def sample(self) -> Pulses:
        """It carries the notes of every chunk."""
        if len(self._lots) > self._room:
            self._limit = np.partition(self._lots, self._room)[self._room]
        kept = self._lots < self._limit
        self._parts, self._lots = [concatenate(self._parts).take(kept)], self._lots[kept]
        return self._parts[0]
