"""A synthetic organic scintillator on a photomultiplier, with true labels.

Photoelectrons arrive with three decay times. A recoil proton puts more of its light into the slow two than
an electron does, and that is all that tells a neutron from a gamma. The figures are typical of a liquid
scintillator; they describe no measured detector.
"""

import numpy as np
from scipy.signal import lfilter

from pulse2rtl.errors import InputError
from pulse2rtl.pulses.events import Pulses

SAMPLES = 248
SAMPLE_PERIOD_NS = 2.0
ADC_BITS = 14
#: ADC counts x samples in a whole pulse. The window ends with 1 to 4 % of the light still to come.
CHARGE_PER_KEVEE = 40.0

_BASELINE = 15_000
_NOISE = 2.0
_ARRIVAL_NS = 100.0
_JITTER_NS = 1.0
_PHASES = 64
_DECAYS_NS = np.array([3.2, 32.0, 270.0])
_LIGHT_SHARES = np.array([[0.86, 0.09, 0.05], [0.60, 0.25, 0.15]])  # gamma, neutron
_PHOTOELECTRONS_PER_KEVEE = 2.0
_GAIN_SPREAD = 0.35
_TUBE_RESPONSE = np.array([0.08, 0.32, 0.34, 0.18, 0.06, 0.02])
_LOWEST_KEVEE = 4.0
_HIGHEST_KEVEE = 2100.0
_KNEE_KEVEE = 20.0
_CHUNK = 2048

#: A `saturation` that bends the gamma band up through the ratios of the dimmer neutrons.
STRONG_SATURATION = 12.0


def scintillator_pulses(
    *,
    count: int,
    seed: int = 0,
    gammas_per_neutron: float = 1.0,
    saturation: float = 0.0,
    gamma_end_kevee: float = _HIGHEST_KEVEE,
    neutron_end_kevee: float = _HIGHEST_KEVEE,
) -> Pulses:
    """Negative-going pulses labelled "gamma" and "neutron", in random order.

    `gammas_per_neutron=math.inf` gives gammas alone. With `saturation` s, the tube turns a current i (in
    ADC ranges) into i / (1 + s i): bright peaks flatten, their tails do not, and both bands bend upward.
    Each particle's spectrum falls from 4 keVee to its `*_end_kevee`. The brightest pulses clip at zero.
    """
    if count < 1:
        raise InputError(f"count must be at least 1, not {count}")
    for name, value in (("gammas_per_neutron", gammas_per_neutron), ("saturation", saturation)):
        if not value >= 0:
            raise InputError(f"{name} must be zero or more, not {value}")
    for name, value in (("gamma_end_kevee", gamma_end_kevee), ("neutron_end_kevee", neutron_end_kevee)):
        if not _LOWEST_KEVEE < value < np.inf:
            raise InputError(f"{name} must be finite and above {_LOWEST_KEVEE:g}, not {value}")

    rng = np.random.default_rng(seed)
    classes = (rng.permutation(count) < round(count / (1 + gammas_per_neutron))).astype(int)
    energies = _falling_spectrum(rng, np.array([gamma_end_kevee, neutron_end_kevee])[classes])
    phases = rng.integers(_PHASES, size=count)
    shapes = _light_shapes()
    samples = np.empty((count, SAMPLES), dtype=np.int16)
    for first in range(0, count, _CHUNK):
        rows = slice(first, first + _CHUNK)
        light = shapes[classes[rows], phases[rows]] * energies[rows, None] * _PHOTOELECTRONS_PER_KEVEE
        samples[rows] = _digitise(rng, light, saturation)
    return Pulses(samples, np.array(["gamma", "neutron"])[classes])


def _falling_spectrum(rng: np.random.Generator, ends: np.ndarray) -> np.ndarray:
    """Energies with a density that falls as 1 / (E + knee)."""
    low, high = _LOWEST_KEVEE + _KNEE_KEVEE, ends + _KNEE_KEVEE
    return low * (high / low) ** rng.random(len(ends)) - _KNEE_KEVEE


def _light_shapes() -> np.ndarray:
    """The share of the light in each sample: class x arrival phase x sample."""
    arrivals = _ARRIVAL_NS + np.linspace(-_JITTER_NS, _JITTER_NS, _PHASES)
    ages = np.maximum(np.arange(SAMPLES + 1) * SAMPLE_PERIOD_NS - arrivals[:, None], 0)
    emitted = 1 - np.exp(-ages[..., None] / _DECAYS_NS)
    return np.einsum("cd,psd->cps", _LIGHT_SHARES, np.diff(emitted, axis=1))


def _digitise(rng: np.random.Generator, light: np.ndarray, saturation: float) -> np.ndarray:
    """ADC samples from the expected photoelectrons in each sample."""
    # The sum of n gamma-distributed single-electron gains is itself gamma-distributed.
    amplified = rng.gamma(rng.poisson(light) / _GAIN_SPREAD**2, _GAIN_SPREAD**2)
    current = lfilter(_TUBE_RESPONSE, 1.0, amplified) * CHARGE_PER_KEVEE / _PHOTOELECTRONS_PER_KEVEE
    current /= 1 + saturation * current / 2**ADC_BITS
    return np.clip(np.rint(rng.normal(_BASELINE, _NOISE, light.shape) - current), 0, 2**ADC_BITS - 1)
