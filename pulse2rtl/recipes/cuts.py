"""A job's cuts on charge, time and flags."""

from collections.abc import Callable

import numpy as np

from pulse2rtl.blocks import in_blocks
from pulse2rtl.errors import InputError
from pulse2rtl.job import Data
from pulse2rtl.pulses import Pulses
from pulse2rtl.trainer.bands import within
from pulse2rtl.trainer.baseline import Baseline


def passing_cuts(pulses: Pulses, data: Data, say: Callable[[str], None]) -> np.ndarray:
    passes = {}
    if data.charge_range:
        passes["charge_range"] = within(_total_charge(pulses, data), data.charge_range)
    if data.time_range:
        passes["time_range"] = within(_needed(pulses.timestamps, "time_range", "timestamps"), data.time_range)
    if data.drop_flags:
        flags = _needed(pulses.flags, "drop_flags", "flags")
        passes["drop_flags"] = flags.astype(np.uint64) & np.uint64(data.drop_flags) == 0
    kept = np.ones(len(pulses), bool)
    for key, passing in passes.items():
        say(f"Cut: {key} removes {np.count_nonzero(kept & ~passing):,} events")
        kept &= passing
        if not kept.any():
            raise InputError(f"no event is left after [data] {key}; widen it")
    return kept


def _total_charge(pulses: Pulses, data: Data) -> np.ndarray:
    if pulses.charges:
        return pulses.samples[:, 1]
    baseline = Baseline(polarity=data.polarity, baseline_samples=data.baseline_samples).fit(pulses.samples)
    return in_blocks(lambda block: baseline.transform(block).sum(axis=1), pulses.samples)


def _needed(values: np.ndarray | None, key: str, what: str) -> np.ndarray:
    if values is None:
        raise InputError(f"[data] {key} needs {what}, and these files have none")
    return values
