"""Settings for a front end, from recorded waveforms wherever the user gives none."""

from dataclasses import replace
from math import ceil, log2
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, NonNegativeInt, PositiveInt

from pulse2rtl.blocks import some_of
from pulse2rtl.design import FrontEnd, Window
from pulse2rtl.design.front_end import BLOCK, LEAST_HOLD_OFF, MAX_DELAY
from pulse2rtl.errors import InputError
from pulse2rtl.trainer.baseline import Baseline

SURVEYED_SAMPLES = 5_000_000
NOISE_SIGMAS = 6
# The window is set to fit all records but this share at either end, and a job may lose MOST_LOST in all.
OUTLIERS = 0.002
MOST_LOST = 0.02
FALSE_PILE_UPS = 0.01
FREEZE_WINDOWS = 4
LEAST_FREEZE = 1024


class Triggering(BaseModel):
    """A job file's [front_end] table. docs/front-end.md explains each key."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    trigger: Literal["leading-edge", "constant-fraction"] = "leading-edge"
    threshold: PositiveInt | None = None
    fraction: float = 0.5
    delay: PositiveInt | None = None
    pre_trigger: NonNegativeInt | None = None
    window: PositiveInt | None = None
    hold_off: PositiveInt | None = None
    pile_up_rise: PositiveInt | None = None
    baseline_shift: PositiveInt = 4
    max_freeze: PositiveInt | None = None


def fit_front_end(
    records: np.ndarray, adc: Window, options: Triggering, baseline: Baseline
) -> tuple[FrontEnd, Window]:
    """The front end and its window. `baseline` says, or finds, the polarity and the quiet samples."""
    if options.fraction not in (0.5, 0.25, 0.125):
        raise InputError(f"[front_end] fraction must be 0.5, 0.25 or 0.125, not {options.fraction}")
    records = records[some_of(len(records), max(SURVEYED_SAMPLES // adc.samples, 100))]
    heights = baseline.fit(records).transform(records)
    quiet = max(int(baseline.baseline_samples_), 2)
    noise = np.sqrt(np.median(heights[:, :quiet].var(axis=1, ddof=1)))
    front = FrontEnd(
        polarity=1 if baseline.polarity_ == 1 else -1,
        threshold=options.threshold or max(ceil(NOISE_SIGMAS * noise), 2),
        pre_trigger=quiet + 1,
        hold_off=LEAST_HOLD_OFF,
        delay=1,
        pile_up_rise=1,
        pile_up_from=1,
        max_freeze=LEAST_FREEZE,
        baseline_shift=options.baseline_shift,
    )
    edges = front.triggers_in(records, adc)
    if (edges < 0).mean() > 0.5:
        raise InputError(
            f"most records never cross the threshold of {front.threshold}; lower [front_end] threshold"
        )
    records, heights, edges = records[edges >= 0], heights[edges >= 0], edges[edges >= 0]
    peaks = (heights >= 0.9 * heights.max(axis=1, keepdims=True)).argmax(axis=1)
    front = replace(
        front, delay=options.delay or int(np.clip(np.median(peaks - edges) // 2, 1, MAX_DELAY // 2))
    )
    triggers = edges
    if options.trigger == "constant-fraction":
        shift = round(-log2(options.fraction))
        front = replace(front, fraction_shift=shift, reach=MAX_DELAY, pre_trigger=quiet + MAX_DELAY)  # type: ignore[arg-type]
        triggers = front.triggers_in(records, adc)
        front = replace(front, reach=min(_quantile(triggers - edges, 1 - OUTLIERS) + 4, MAX_DELAY))

    pre_trigger = _quantile(triggers, OUTLIERS) if options.pre_trigger is None else options.pre_trigger
    samples = options.window or pre_trigger + adc.samples - _quantile(triggers, 1 - OUTLIERS)
    window = replace(adc, samples=samples)
    front = replace(
        front,
        pre_trigger=pre_trigger,
        reach=min(front.reach, pre_trigger + 1),
        hold_off=options.hold_off or max(BLOCK * (ceil(samples / BLOCK) + 1), LEAST_HOLD_OFF),
        pile_up_from=max(pre_trigger + _quantile(peaks - triggers, 0.9), 0) + 2 * front.delay,
        max_freeze=options.max_freeze or max(FREEZE_WINDOWS * samples, LEAST_FREEZE),
    )
    front.check(window)
    windows, _ = cut_records(front, window, records)
    rise = _quantile(front.late_rises(front.upright(windows, window)), 1 - FALSE_PILE_UPS) + 1
    rise = min(max(rise, front.threshold), adc.span)
    return replace(front, pile_up_rise=options.pile_up_rise or rise), window


def cut_records(front: FrontEnd, window: Window, records: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The windows, and which records gave one. Refuses records that are too short for them."""
    blocks = np.array_split(records, records.size // SURVEYED_SAMPLES + 1)
    windows, found = map(np.concatenate, zip(*(front.cut(block, window) for block in blocks), strict=True))
    lost = np.flatnonzero(~found)
    too_short = (
        (front.triggers_in(records[lost[some_of(len(lost), 1000)]], window) >= 0).mean() if len(lost) else 0
    )
    if too_short * len(lost) > MOST_LOST * len(records) or not found.any():
        raise InputError(
            f"{len(lost):,} of {len(records):,} records of {records.shape[1]} samples do not hold a window "
            f"of {window.samples} that starts {front.pre_trigger} before their trigger; record longer ones, "
            "or shorten [front_end] window or pre_trigger"
        )
    return windows, found


def _quantile(values: np.ndarray, share: float) -> int:
    return int(np.quantile(values, share, method="nearest"))
