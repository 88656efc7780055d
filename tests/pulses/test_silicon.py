import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from pulse2rtl.errors import InputError
from pulse2rtl.pulses.isotopes import isotope
from pulse2rtl.pulses.silicon import PAIRS, Beam, silicon_pulses


@pytest.mark.parametrize(
    ("pair", "length", "counts"),
    [
        ("carbon", 100, {"12C": 2000, "13C": 2000}),
        ("argon", 200, {"36Ar": 2000, "40Ar": 2000}),
        ("krypton", 300, {"80Kr": 1100, "84Kr": 1100}),
    ],
)
def test_the_papers_lengths_and_counts(pair, length, counts):
    pulses = silicon_pulses(pair)
    assert (pulses.samples.dtype, pulses.samples.shape[1]) == (np.uint8, length)
    assert dict(zip(*np.unique(pulses.labels, return_counts=True), strict=True)) == counts
    assert pulses.samples.min() > 0 and pulses.samples.max() < 255
    assert np.ptp(pulses.samples[:, :20].mean(axis=0)) < 0.3
    lighter, heavier = (pulses.samples[pulses.labels == label].mean(axis=0) for label in counts)
    assert heavier.max() < lighter.max()


@pytest.mark.parametrize(
    ("pair", "components", "linear", "cubic", "margin"),
    [("carbon", 4, 99.65, 99.92, 0.4), ("argon", 6, 91.93, 96.29, 1.5), ("krypton", 4, 98.62, 98.94, 0.7)],
)
def test_about_as_hard_as_the_papers_table_5(pair, components, linear, cubic, margin):
    seen, unseen = silicon_pulses(pair), silicon_pulses(pair, count=5000, seed=1)
    for svm, expected in (SVC(kernel="linear"), linear), (SVC(kernel="poly", coef0=1), cubic):
        model = make_pipeline(PCA(components, random_state=0), StandardScaler(), svm)
        model.fit(seen.samples.astype(float), seen.labels)
        assert 100 * model.score(unseen.samples.astype(float), unseen.labels) == pytest.approx(
            expected, abs=margin
        )


def test_the_seed_decides_the_pulses():
    first, again, other = (silicon_pulses("argon", count=50, seed=seed).samples for seed in (3, 3, 4))
    assert_array_equal(first, again)
    assert (first != other).any()


def test_noise_is_coloured_and_of_the_stated_size():
    baseline = silicon_pulses(replace(PAIRS["argon"], noise_counts=4)).samples[:, :20].astype(float)
    assert baseline.std() == pytest.approx(4, rel=0.03)
    assert np.corrcoef(baseline[:, 0], baseline[:, 1])[0, 1] == pytest.approx(0.6, abs=0.05)


def test_any_isotopes_with_areas_that_follow_their_energies():
    beam = Beam(energies_mev={"16O": 130, "18O": 130, "20Ne": 170}, count=600)
    pulses = silicon_pulses(beam)
    areas = pulses.samples.sum(axis=1) - 200 * pulses.samples[:, :20].mean()
    per_mev = [areas[pulses.labels == label].mean() / energy for label, energy in beam.energies_mev.items()]
    assert per_mev == pytest.approx([per_mev[0]] * 3, rel=0.01)


@pytest.mark.parametrize("slower", [{"plasma_scale": 1.3}, {"drift_scale": 1.5}, {"arrival_ns": 40}])
def test_shape_parameters_move_the_peak(slower):
    beams = PAIRS["argon"], replace(PAIRS["argon"], **slower)
    usual, changed = (silicon_pulses(beam, count=500).samples.mean(axis=0).argmax() for beam in beams)
    assert changed >= usual + 3


def test_working_memory_is_bounded():
    tracemalloc.start()
    pulses = silicon_pulses("carbon", count=200_000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < pulses.samples.nbytes + 12e6


@pytest.mark.parametrize(
    ("pair", "count", "message"),
    [
        ("neon", 5, "carbon, argon, krypton"),
        ("argon", 0, "at least 1"),
        (Beam(energies_mev={"x": 1}), 5, "such as 36Ar"),
    ],
)
def test_bad_requests(pair, count, message):
    with pytest.raises(InputError, match=message):
        silicon_pulses(pair, count=count)


@pytest.mark.parametrize(
    ("labels", "z", "n"),
    [
        (["36Ar", "Ar36", "Ar-36", "ar_36", "³⁶Ar"], 18, 18),
        (["1H"], 1, 0),
        (["84Kr"], 36, 48),
        (["U-238"], 92, 146),
        (["294Og"], 118, 176),
    ],
)
def test_isotope_labels(labels, z, n):
    assert {(found.z, found.n, found.mass_number) for found in map(isotope, labels)} == {(z, n, z + n)}


@pytest.mark.parametrize("label", ["gamma", 1, "Ar", "36Xx", "C1", "n14", "400Ar", ""])
def test_other_labels_are_no_isotopes(label):
    assert isotope(label) is None
