"""From waveforms to a KNN table with default settings, against the synthetic detector's true classes."""

import functools
import math

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

from pulse2rtl.errors import InputError
from pulse2rtl.pulses.scintillator import STRONG_SATURATION
from pulse2rtl.trainer.bands import BandLabeller, ChargeComparison, Charges, MixtureLabeller, usable_events

SEEDS = range(11, 16)
#: Gammas a neutron in training, and the detector.
CASES = {
    "10:1": (10, {}),
    "1:1": (1, {}),
    "1:10": (0.1, {}),
    "bent": (1, {"saturation": STRONG_SATURATION}),
    "gammas end early": (1, {"gamma_end_kevee": 300}),
    "neutrons end early": (1, {"neutron_end_kevee": 300}),
}


@pytest.fixture(scope="module")
def held_out(synthetic):
    return functools.cache(lambda **detector: synthetic(15_000, 100, **detector))


def usable_charges(pulses, truth):
    gates = Charges().fit(pulses)
    charges = gates.transform(pulses)
    usable, _ = usable_events(charges)
    return gates, charges[usable], truth[usable]


def lowest_clear_charge(charges, truth):
    """The lower edge of the first slice whose true FOM exceeds 1.3."""
    tail, total = charges.T
    for low in 500 * 1.2 ** np.arange(25):
        inside = (total >= low) & (total < 1.2 * low)
        gammas, neutrons = (tail[rows] / total[rows] for rows in (inside & (truth == k) for k in (0, 1)))
        if neutrons.mean() - gammas.mean() > 1.3 * 2.355 * (gammas.std() + neutrons.std()):
            return low
    raise AssertionError("the true FOM never reaches 1.3")


def assert_right(labeller, gates, charges, truth, held_out):
    table = labeller.labels_ >= 0
    assert (labeller.labels_[table] == truth[table]).mean() >= 0.998
    knn = KNeighborsClassifier(5).fit(charges[table], labeller.labels_[table])
    charges, truth = gates.transform(held_out[0]), held_out[1]
    lowest = lowest_clear_charge(charges, truth)
    assert labeller.resolved_[0] < lowest
    right = knn.predict(charges) == truth
    for particle in (0, 1):
        clear = (truth == particle) & (charges[:, 1] >= lowest)
        brightest = clear & (charges[:, 1] >= np.quantile(charges[clear, 1], 0.9))
        assert right[clear].mean() >= 0.99
        assert right[brightest].mean() >= 0.99
        assert charges[clear, 1].max() <= labeller.resolved_[1]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("case", CASES)
def test_the_table_is_pure_and_classifies_both_clear_bands(synthetic, held_out, case, seed):
    ratio, detector = CASES[case]
    gates, charges, truth = usable_charges(*synthetic(8000, seed, gammas_per_neutron=ratio, **detector))
    assert_right(BandLabeller().fit(charges), gates, charges, truth, held_out(**detector))


def test_no_flat_cut_passes_90_percent_of_the_bent_bands(held_out):
    _, charges, truth = usable_charges(*held_out(saturation=STRONG_SATURATION))
    clear = charges[:, 1] >= lowest_clear_charge(charges, truth)
    ratio = charges[clear, 0] / charges[clear, 1]
    assert max(((ratio > cut) == truth[clear]).mean() for cut in np.linspace(0, 1, 500)) < 0.9


@pytest.mark.parametrize(
    ("seed", "saturation"), [(11, 0), (12, 0), (13, 0), (14, 6), (15, STRONG_SATURATION)]
)
def test_gammas_alone_are_refused(synthetic, seed, saturation):
    _, charges, _ = usable_charges(*synthetic(6000, seed, gammas_per_neutron=math.inf, saturation=saturation))
    for estimator in (BandLabeller(), MixtureLabeller(), ChargeComparison()):
        with pytest.raises(InputError, match="no second population"):
            estimator.fit(charges)


# With this seed, clipping forks the top of the gamma band, and the few neutrons show in a wide slice.
def test_a_thousand_gammas_a_neutron_are_right_or_refused(synthetic, held_out):
    gates, charges, truth = usable_charges(*synthetic(100_000, 1, gammas_per_neutron=1000))
    try:
        labeller = BandLabeller().fit(charges)
    except InputError as refusal:
        assert "no second population" in str(refusal)
    else:
        assert_right(labeller, gates, charges, truth, held_out())
