"""A synthetic silicon detector: current pulses of heavy ions that enter from the low-field side.

An ion leaves a track so dense that it shields itself from the field. The track erodes over the plasma time,
and the carriers that it frees drift to the electrodes. At equal energy a heavier isotope stops sooner, in a
denser track and a weaker field, so its pulse is slower. The constants describe no measured detector.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.signal import lfilter

from pulse2rtl.errors import InputError
from pulse2rtl.pulses.events import Pulses
from pulse2rtl.pulses.isotopes import isotope

ADC_BITS = 8
SAMPLE_PERIOD_NS = 1.0

_THICKNESS_UM = 300.0
_BIAS_VOLTS = 190.0
_DEPLETION_VOLTS = 140.0
_PLASMA_CONSTANT = 400.0
_FULL_DRIFT_NS = 20.0
_BASELINE = 24
_AMPLIFIER_POLE = 0.6
_SETTLING_SAMPLES = 8
_CHUNK = 1024


@dataclass(frozen=True, kw_only=True)
class Beam:
    """The ions of a run and the detector's settings. `dataclasses.replace` makes a variation.

    Spreads are relative standard deviations from pulse to pulse. `field_spread` stretches the whole pulse,
    as uneven doping does; `plasma_spread` changes the plasma time alone.
    """

    energies_mev: Mapping[str, float]
    samples: int = 200
    count: int = 4000
    arrival_ns: float = 32.0
    jitter_ns: float = 5.5
    plasma_scale: float = 1.0
    drift_scale: float = 1.0
    energy_spread: float = 0.005
    field_spread: float = 0.005
    plasma_spread: float = 0.004
    peak_counts: float = 180.0
    noise_counts: float = 1.5


#: The isotopes, energies, lengths and counts of Guerrero-Morejon et al., Sensors 23, 9418 (2023).
PAIRS = {
    "carbon": Beam(
        energies_mev={"12C": 98.54, "13C": 96.75}, samples=100, arrival_ns=24, jitter_ns=1, field_spread=0.002
    ),
    "argon": Beam(energies_mev={"36Ar": 313.92, "40Ar": 312.88}, samples=200),
    "krypton": Beam(
        energies_mev={"80Kr": 688.43, "84Kr": 676.18},
        samples=300,
        count=2200,
        jitter_ns=8,
        field_spread=0.002,
    ),
}


def silicon_pulses(pair: str | Beam, *, count: int | None = None, seed: int = 0) -> Pulses:
    """Positive 8-bit pulses in random order, shared equally among the isotopes and labelled with them.

    `pair` is a key of `PAIRS` or a `Beam` of any isotopes. `count` is the total, by default the beam's own.
    """
    if isinstance(pair, str) and pair not in PAIRS:
        raise InputError(f"there is no synthetic pair {pair!r}; choose from {', '.join(PAIRS)}")
    beam = PAIRS[pair] if isinstance(pair, str) else pair
    count = beam.count if count is None else count
    if min(count, beam.samples, len(beam.energies_mev)) < 1:
        raise InputError(
            f"count ({count}), samples ({beam.samples}) and the number of isotopes "
            f"({len(beam.energies_mev)}) must each be at least 1"
        )
    ions = np.array([_ion(label, energy, beam) for label, energy in beam.energies_mev.items()])
    energy, plasma_ns, drift_ns = ions.T
    gain = beam.peak_counts / _currents(energy, plasma_ns, drift_ns, np.zeros(len(ions)), beam.samples).max()

    rng = np.random.default_rng(seed)
    classes = rng.permutation(count) % len(ions)
    samples = np.empty((count, beam.samples), dtype=np.uint8)
    for first in range(0, count, _CHUNK):
        rows = slice(first, first + _CHUNK)
        samples[rows] = _record(rng, ions[classes[rows]], gain, beam)
    return Pulses(samples, np.array(list(beam.energies_mev))[classes])


def _ion(label: str, energy_mev: float, beam: Beam) -> tuple[float, float, float]:
    """Energy, plasma time and drift time."""
    nucleus = isotope(label)
    if nucleus is None or not energy_mev > 0:
        raise InputError(
            f"a beam needs isotopes such as 36Ar and positive energies, not {label}: {energy_mev}"
        )
    mass = nucleus.mass_number
    range_um = min(17.7 * mass * (energy_mev / mass) ** 1.3 / nucleus.z**1.56, _THICKNESS_UM)
    depth = range_um / 2 / _THICKNESS_UM
    field = _BIAS_VOLTS - _DEPLETION_VOLTS + 2 * _DEPLETION_VOLTS * depth
    # The plasma time grows with the cube root of (charge x track density) and falls with the field.
    plasma_ns = _PLASMA_CONSTANT * (energy_mev**2 / range_um) ** (1 / 3) / field
    return energy_mev, beam.plasma_scale * plasma_ns, beam.drift_scale * _FULL_DRIFT_NS * (1 - depth)


def _currents(
    energy: np.ndarray, plasma_ns: np.ndarray, drift_ns: np.ndarray, arrival_ns: np.ndarray, samples: int
) -> np.ndarray:
    """The charge that is adrift, over the drift time: events x samples."""
    energy, plasma_ns, drift_ns, arrival_ns = np.array([energy, plasma_ns, drift_ns, arrival_ns], "f4")[
        ..., None
    ]
    age = np.arange(samples, dtype=np.float32) * SAMPLE_PERIOD_NS - arrival_ns

    def still_in_plasma(age: np.ndarray) -> np.ndarray:
        # The upper clip keeps exp() clear of slow subnormal numbers.
        return np.exp(-np.square(np.clip(age / plasma_ns, 0, 6)))

    return energy / drift_ns * (still_in_plasma(age - drift_ns) - still_in_plasma(age))


def _record(rng: np.random.Generator, ions: np.ndarray, gain: float, beam: Beam) -> np.ndarray:
    """ADC codes for one pulse of each of `ions`."""
    energy, plasma_ns, drift_ns = ions.T
    spreads = [[beam.energy_spread], [beam.field_spread], [beam.plasma_spread]]
    energy_factor, stretch, plasma_factor = rng.lognormal(0, spreads, (3, len(ions)))
    arrival_ns = beam.arrival_ns + rng.uniform(-beam.jitter_ns, beam.jitter_ns, len(ions))
    signal = _currents(
        gain * energy * energy_factor,
        plasma_ns * stretch * plasma_factor,
        drift_ns * stretch,
        arrival_ns + _SETTLING_SAMPLES * SAMPLE_PERIOD_NS,
        beam.samples + _SETTLING_SAMPLES,
    )
    # White noise enters before the amplifier, whose bandwidth colours it and takes this much of it away.
    passed = ((1 - _AMPLIFIER_POLE) / (1 + _AMPLIFIER_POLE)) ** 0.5
    signal += beam.noise_counts / passed * rng.standard_normal(signal.shape, dtype=np.float32)
    amplified = lfilter([1 - _AMPLIFIER_POLE], [1, -_AMPLIFIER_POLE], signal)[:, _SETTLING_SAMPLES:]
    return np.clip(np.rint(amplified + _BASELINE), 0, 2**ADC_BITS - 1)
