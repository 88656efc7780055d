"""Synthetic data that more than one section uses."""

from dataclasses import replace
from functools import cache

import numpy as np

from pulse2rtl.pulses import Pulses, scintillator, silicon
from pulse2rtl.trainer.bands import CLASSES, Charges

ARGON = silicon.PAIRS["argon"]
SMALL, LARGE = 1000, 1_000_000
LENGTHS = (30, 2048)
# The second paper's gates of 124 ns and 68 ns, from just before the synthetic pulse arrives.
GATES = (48, 76, 110)
# A digitiser's 16-bit charge.
HIGHEST_CHARGE = 65_535


@cache
def argon_pulses(count: int, samples: int = ARGON.samples, *, seed: int = 0) -> Pulses:
    """The synthetic argon pair, with its times stretched to fill `samples`."""
    stretch = samples / ARGON.samples
    beam = replace(
        ARGON,
        samples=samples,
        arrival_ns=ARGON.arrival_ns * stretch,
        jitter_ns=ARGON.jitter_ns * stretch,
        plasma_scale=stretch,
        drift_scale=stretch,
    )
    return silicon.silicon_pulses(beam, count=count, seed=seed)


@cache
def scintillator_charges(count: int, *, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Whole-number charges as a digitiser would give them, and the true class index of each."""
    pulses = scintillator.scintillator_pulses(count=count, seed=seed)
    charges = np.rint(Charges(gates=GATES).fit_transform(pulses.samples)).astype(np.int32)
    return np.minimum(charges, HIGHEST_CHARGE), np.searchsorted(CLASSES, pulses.labels)
