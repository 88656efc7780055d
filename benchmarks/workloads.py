"""Synthetic data that more than one section uses."""

from dataclasses import replace
from functools import cache

import numpy as np

from pulse2rtl.pulses import Pulses, scintillator, silicon
from pulse2rtl.trainer.bands import CLASSES, Charges

ARGON = silicon.PAIRS["argon"]
SMALL, LARGE = 1000, 1_000_000
LENGTHS = (30, 2048)
GATE_SEARCH_PULSES = 20_000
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


def clipped(samples: np.ndarray) -> np.ndarray:
    return (samples == 0).any(axis=1)


@cache
def scintillator_gates() -> Charges:
    """Searched for the best FOM, as the second paper's were."""
    samples = scintillator.scintillator_pulses(count=GATE_SEARCH_PULSES).samples
    return Charges().fit(samples[~clipped(samples)])


@cache
def scintillator_charges(count: int, *, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Whole-number charges as a digitiser would give them, and the true class index of each."""
    pulses = scintillator.scintillator_pulses(count=count, seed=seed)
    charges = np.rint(scintillator_gates().transform(pulses.samples)).astype(np.int32)
    return np.minimum(charges, HIGHEST_CHARGE), np.searchsorted(CLASSES, pulses.labels)
