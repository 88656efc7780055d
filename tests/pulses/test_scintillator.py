import math

import numpy as np
import pytest

from pulse2rtl.errors import InputError
from pulse2rtl.pulses.scintillator import CHARGE_PER_KEVEE, STRONG_SATURATION, scintillator_pulses


def light(pulses):
    return pulses.samples[:, :40].mean(axis=1, keepdims=True) - pulses.samples


def kevee(pulses):
    return light(pulses)[:, 45:].sum(axis=1) / CHARGE_PER_KEVEE


def tail_share(pulses):
    return light(pulses)[:, 60:].sum(axis=1) / (kevee(pulses) * CHARGE_PER_KEVEE)


@pytest.fixture(scope="module")
def pulses():
    return scintillator_pulses(count=6000, seed=1)


def test_records_are_248_samples_of_14_bits_and_the_brightest_clip(pulses):
    assert pulses.samples.shape == (6000, 248)
    assert pulses.samples.dtype.kind == "i"
    assert pulses.samples.min() == 0
    assert 2**13 < pulses.samples.max() < 2**14


def test_the_seed_decides_the_pulses():
    first, again, other = (scintillator_pulses(count=50, seed=seed) for seed in (3, 3, 4))
    assert np.array_equal(first.samples, again.samples)
    assert np.array_equal(first.labels, again.labels)
    assert not np.array_equal(first.samples, other.samples)


@pytest.mark.parametrize(("ratio", "neutrons"), [(1, 55), (10, 10), (0.1, 100), (math.inf, 0), (0, 110)])
def test_populations_follow_the_ratio(ratio, neutrons):
    labels = scintillator_pulses(count=110, gammas_per_neutron=ratio).labels
    assert ((labels == "neutron").sum(), (labels == "gamma").sum()) == (neutrons, 110 - neutrons)


def test_the_spectrum_falls_from_a_few_kevee(pulses):
    density, _ = np.histogram(kevee(pulses), [5, 25, 100, 500, 1800], density=True)
    assert (np.diff(density) < 0).all()
    assert np.quantile(kevee(pulses), 0.02) < 8


def test_a_band_ends_at_its_calibrated_energy():
    pulses = scintillator_pulses(count=4000, gamma_end_kevee=500)
    assert np.quantile(kevee(pulses)[pulses.labels == "gamma"], 0.995) == pytest.approx(500, rel=0.06)
    assert kevee(pulses)[pulses.labels == "neutron"].max() > 1500


@pytest.mark.parametrize(("label", "shares"), [("gamma", (0.86, 0.09, 0.05)), ("neutron", (0.6, 0.25, 0.15))])
def test_the_mean_pulse_decays_with_three_times(pulses, label, shares):
    chosen = (pulses.labels == label) & (pulses.samples.min(axis=1) > 0)
    mean = light(pulses)[chosen].mean(axis=0)
    # Light arrives at 100 ns, and the tube delays it by 3.6 ns on average.
    ages = 2 * np.array([66, 90, 130, 248]) - 103.6
    to_come = np.exp(-ages[:, None] / [3.2, 32, 270]) @ shares
    expected = -np.diff(to_come) / (1 - to_come[-1])
    assert np.add.reduceat(mean, [66, 90, 130]) / mean.sum() == pytest.approx(expected, rel=0.04)


def test_photon_statistics_narrow_the_band_with_energy(pulses):
    energy, neutrons = kevee(pulses), pulses.labels == "neutron"
    dim, bright = (
        tail_share(pulses)[neutrons & (energy > low) & (energy < 1.5 * low)].std() for low in (100, 900)
    )
    assert 2.5 < dim / bright < 5


def test_saturation_bends_bright_gammas_above_dim_neutrons():
    pulses = scintillator_pulses(count=3000, saturation=STRONG_SATURATION)
    share, energy, gammas = tail_share(pulses), kevee(pulses), pulses.labels == "gamma"
    assert share[gammas & (energy > 400)].mean() > share[~gammas & (energy > 50) & (energy < 100)].mean()


@pytest.mark.parametrize(
    "option", [{"count": 0}, {"gammas_per_neutron": -1}, {"saturation": math.nan}, {"neutron_end_kevee": 2}]
)
def test_bad_options_are_named(option):
    with pytest.raises(InputError, match=next(iter(option))):
        scintillator_pulses(**{"count": 10} | option)
