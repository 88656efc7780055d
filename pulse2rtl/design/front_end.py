"""The trigger ahead of a classifier, exactly as its hardware works at any number of samples a clock."""

from dataclasses import dataclass
from math import ceil
from typing import Literal, TypeVar

import numpy as np

from pulse2rtl.design.ranges import Range
from pulse2rtl.design.window import Window
from pulse2rtl.errors import InputError

# The baseline is estimated from sums of this many samples, so it has four fractional bits.
BLOCK = 16
# A block's sum takes this many blocks to reach the discriminator, as it must at 16 samples a clock.
LAG_BLOCKS = 9
TIMESTAMP_BITS = 48
MAX_DELAY = 64
MAX_HOLD_OFF = (1 << 20) - 1
MAX_BASELINE_SHIFT = 12
LEAST_HOLD_OFF = 2 * BLOCK

Level = TypeVar("Level", int, np.ndarray)


@dataclass(frozen=True)
class FrontEnd:
    """All times are in samples, and levels in counts above the baseline. docs/front-end.md has the rules."""

    polarity: Literal[1, -1]
    threshold: int
    pre_trigger: int
    hold_off: int
    #: Of the constant-fraction discriminator, and of the slope that shows a pile-up.
    delay: int
    pile_up_rise: int
    pile_up_from: int
    max_freeze: int
    baseline_shift: int = 4
    #: The constant fraction is 2 ** -fraction_shift; None triggers on the leading edge.
    fraction_shift: Literal[1, 2, 3] | None = None
    #: How long after the leading edge a constant-fraction crossing may come.
    reach: int = 1

    def check(self, window: Window) -> None:
        for name, least, most in (
            ("threshold", 1, window.span),
            ("reach", 1, MAX_DELAY),
            ("pre_trigger", self.reach - 1, window.samples - 1),
            ("hold_off", LEAST_HOLD_OFF, MAX_HOLD_OFF),
            ("delay", 1, MAX_DELAY),
            ("pile_up_rise", 1, window.span),
            ("pile_up_from", self.delay, MAX_HOLD_OFF),
            ("max_freeze", BLOCK, MAX_HOLD_OFF),
            ("baseline_shift", 1, MAX_BASELINE_SHIFT),
        ):
            if not least <= getattr(self, name) <= most:
                raise InputError(f"[front_end] {name} must be {least} to {most:,}, not {getattr(self, name)}")

    def fields(self, window: Window) -> dict[str, Range]:
        """What it adds to each result. `charge` has four fractional bits."""
        charge = BLOCK * window.samples * window.span
        flags = dict.fromkeys(("pile_up", "clipped", "no_crossing"), Range(0, 1))
        return flags | {
            "charge": Range(-charge, charge),
            "timestamp": Range.of_bits(TIMESTAMP_BITS, signed=False),
        }

    def cooling_blocks(self, window: Window) -> int:
        """How long the baseline stays frozen after the signal was last over threshold."""
        return ceil((window.samples - self.pre_trigger) / BLOCK) + 1

    def upright(self, samples: np.ndarray, window: Window) -> np.ndarray:
        """Samples as positive pulses on a scale that starts at zero."""
        wide = samples.astype(np.int64 if window.bits > 24 else np.int32)
        return wide - window.range.low if self.polarity > 0 else window.range.high - wide

    def as_samples(self, upright: np.ndarray, window: Window) -> np.ndarray:
        """The inverse of `upright`, rounded and clipped as the ADC would."""
        return window.from_bottom(upright if self.polarity > 0 else window.span - np.rint(upright))

    def baselines(self, upright: np.ndarray, window: Window) -> np.ndarray:
        """The baseline that applies in each block of a stream, times 16."""
        blocks = upright[: len(upright) // BLOCK * BLOCK].reshape(-1, BLOCK)
        sums, peaks = blocks.sum(axis=1).tolist(), blocks.max(axis=1).tolist()
        levels, shift = [0] * LAG_BLOCKS, self.baseline_shift
        cooling_blocks, patience = self.cooling_blocks(window), self.max_freeze // BLOCK
        average = cooling = frozen = 0
        for block in range(len(sums) - 1):
            # Looking one block ahead keeps a pulse's first rise out of the baseline.
            ahead = block + 1
            busy = ahead >= LAG_BLOCKS and peaks[ahead] >= whole(levels[ahead]) + self.threshold
            near = busy or cooling > 0
            if block == 0:
                average = sums[0] << shift
            elif not near or frozen == patience:
                average += sums[block] - (average >> shift)
            cooling = cooling_blocks if busy else max(cooling - 1, 0)
            frozen = min(frozen + 1, patience) if near else 0
            levels.append(average >> shift)
        return np.array(levels[: len(sums) + 1], upright.dtype)

    def events(
        self, stream: np.ndarray, window: Window, *, first_timestamp: int = 0
    ) -> dict[str, np.ndarray]:
        """Every field of `fields` for each trigger in a stream, and its samples as `windows`."""
        upright = self.upright(stream, window)
        levels = self.baselines(upright, window)
        heights = upright - np.repeat(whole(levels), BLOCK)[: len(upright)]
        accepted, free_from = [], self.pre_trigger
        for edge in np.flatnonzero(self._edges(heights, warm_from=LAG_BLOCKS * BLOCK)).tolist():
            if free_from <= edge <= len(stream) - self.reach:
                accepted.append(edge)
                free_from = edge + self.hold_off
        edges = np.array(accepted, np.int64)
        offsets, missed = self._offsets(
            self._crossings(upright, heights)[edges[:, None] + np.arange(self.reach)]
        )
        complete = edges + offsets - self.pre_trigger + window.samples <= len(stream)
        edges, triggers, missed = edges[complete], (edges + offsets)[complete], missed[complete]
        positions = triggers[:, None] - self.pre_trigger + np.arange(window.samples)
        windows, sums = stream[positions], upright[positions].sum(axis=1)
        return {
            "windows": windows,
            **self.window_flags(windows, window),
            "no_crossing": missed,
            "charge": BLOCK * sums - window.samples * levels[edges // BLOCK].astype(np.int64),
            "timestamp": (triggers + first_timestamp) % (1 << TIMESTAMP_BITS),
        }

    def triggers_in(self, records: np.ndarray, window: Window) -> np.ndarray:
        """Where each record first triggers, or -1. Its first block stands in for the running baseline."""
        upright = self.upright(records, window)
        quiet = upright[:, : max(min(BLOCK, self.pre_trigger - self.reach), 1)]
        heights = upright - whole(BLOCK * quiet.sum(axis=1, keepdims=True) // quiet.shape[1])
        edges = self._edges(heights, warm_from=0)
        first = edges.argmax(axis=1)[:, None]
        crossings = np.pad(self._crossings(upright, heights), ((0, 0), (0, self.reach)))
        offsets, _ = self._offsets(np.take_along_axis(crossings, first + np.arange(self.reach), axis=1))
        return np.where(edges.any(axis=1), first[:, 0] + offsets, -1)

    def cut(self, records: np.ndarray, window: Window) -> tuple[np.ndarray, np.ndarray]:
        """The windows that the hardware would take from recorded waveforms, and which records hold one."""
        triggers = self.triggers_in(records, window)
        starts = triggers - self.pre_trigger
        found = (triggers >= 0) & (starts >= 0) & (starts + window.samples <= records.shape[1])
        return np.take_along_axis(
            records[found], starts[found, None] + np.arange(window.samples), axis=1
        ), found

    def window_flags(self, windows: np.ndarray, window: Window) -> dict[str, np.ndarray]:
        """The fields that follow from a window's samples alone."""
        upright = self.upright(windows, window)
        return {
            "pile_up": self.late_rises(upright) >= self.pile_up_rise,
            "clipped": (upright == window.span).any(axis=1),
        }

    def late_rises(self, upright_windows: np.ndarray) -> np.ndarray:
        """The steepest rise of each window after its own pulse has stopped rising."""
        late = upright_windows[:, self.pile_up_from - self.delay :]
        return (late[:, self.delay :] - late[:, : -self.delay]).max(axis=1, initial=0)

    def _edges(self, heights: np.ndarray, *, warm_from: int) -> np.ndarray:
        """Crossings of the threshold, each after the signal has been below half of it."""
        above, below = heights >= self.threshold, heights < (self.threshold + 1) // 2
        above[..., :warm_from] = below[..., :warm_from] = False
        times = np.arange(1, heights.shape[-1] + 1, dtype=np.int32)
        armed = np.maximum.accumulate(times * below, axis=-1) > np.maximum.accumulate(times * above, axis=-1)
        above[..., 1:] &= armed[..., :-1]
        above[..., 0] = False
        return above

    def _crossings(self, upright: np.ndarray, heights: np.ndarray) -> np.ndarray:
        """Where the delayed signal first reaches the constant fraction of the signal."""
        if self.fraction_shift is None:
            return np.ones(upright.shape, bool)
        delayed = (heights - upright)[..., self.delay :] + upright[..., : -self.delay]
        crossed = delayed << self.fraction_shift >= heights[..., self.delay :]
        crossings = np.zeros(upright.shape, bool)
        crossings[..., self.delay + 1 :] = crossed[..., 1:] & ~crossed[..., :-1]
        return crossings

    @staticmethod
    def _offsets(searched: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return searched.argmax(axis=1), np.logical_not(searched.any(axis=1))


def whole(level: Level) -> Level:
    """A baseline rounded to whole counts."""
    return (level + BLOCK // 2) // BLOCK
