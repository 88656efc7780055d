"""Default settings on other people's measurements, with any labels withheld."""

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

from pulse2rtl.pulses import read
from pulse2rtl.trainer.bands import (
    BandLabeller,
    ChargeComparison,
    Charges,
    shows_two_bands,
    usable_events,
)

#: Q_total from and to, the ratio below which an event is a gamma, and that above which it is a neutron.
CLEAR_BANDS = [
    (2000, 8000, 0.24, 0.34),
    (8000, 13_000, 0.28, 0.36),
    (13_000, 16_000, 0.31, 0.38),
    (16_000, 18_000, 0.35, 0.40),
]


def knn_on(charges, labeller):
    table = labeller.labels_ >= 0
    return KNeighborsClassifier(5).fit(charges[table], labeller.labels_[table])


@pytest.fixture(scope="module")
def cf252(real_data):
    return read(real_data / "cf252-charges" / "events.ade").samples


@pytest.fixture(scope="module")
def cf252_usable(cf252):
    return cf252[usable_events(cf252, clipped=cf252[:, 1] == 65_535)[0]]


@pytest.fixture(scope="module")
def cf252_labeller(cf252_usable):
    return BandLabeller().fit(cf252_usable)


@pytest.fixture(scope="module")
def clyc_edges(real_data):
    return read(real_data / "clyc-edges" / "pulses.csv", label="class")


def test_cf252_events_left_out_are_counted(cf252):
    _, counts = usable_events(cf252, clipped=cf252[:, 1] == 65_535)
    # 3,971 have a negative tail, 11 of them with no total either.
    assert list(counts.values()) == [857, 11, 3960, 0]


def test_cf252_table_is_as_large_as_the_papers_and_resolves_the_clear_bands(cf252_labeller):
    assert (cf252_labeller.labels_ >= 0).sum() >= 26_172
    low, high = cf252_labeller.resolved_
    assert 800 < low < 2000
    assert high > 18_000


@pytest.mark.parametrize(("low", "high", "gamma_below", "neutron_above"), CLEAR_BANDS)
def test_cf252_clear_bands(cf252, cf252_usable, cf252_labeller, low, high, gamma_below, neutron_above):
    charges = cf252[(cf252[:, 1] >= low) & (cf252[:, 1] < high)]
    ratio = charges[:, 0] / charges[:, 1]
    neutron = knn_on(cf252_usable, cf252_labeller).predict(charges) == 1
    assert (~neutron[(ratio > 0.1) & (ratio < gamma_below)]).mean() >= 0.99
    assert neutron[(ratio > neutron_above) & (ratio < 0.5)].mean() >= 0.99


@pytest.mark.parametrize("seed", [None, 1, 2, 3])
def test_ccm_agrees_with_clyc_long_trained_on_all_or_four_fifths(real_data, seed):
    pulses = read(real_data / "clyc-long" / "pulses.csv", label="label")
    training = (
        pulses.samples if seed is None else np.random.default_rng(seed).permutation(pulses.samples)[:160]
    )
    gates = Charges().fit(training)
    predicted = ChargeComparison().fit(gates.transform(training)).predict(gates.transform(pulses.samples))
    assert (predicted == (pulses.labels == "neutron")).mean() >= 0.97


def test_labeller_and_knn_agree_with_clyc_edges(clyc_edges):
    charges = Charges().fit_transform(clyc_edges.samples)
    assert (
        knn_on(charges, BandLabeller().fit(charges)).predict(charges) == clyc_edges.labels
    ).mean() >= 0.985


def test_clyc_bands_survive_rounding_to_16_bits(clyc_edges):
    charges = Charges().fit_transform(clyc_edges.samples)
    rounded = np.rint(charges * 2**14 / charges.max())
    ccm = ChargeComparison().fit(charges)
    assert (ccm.predict(rounded) == ccm.predict(charges)).mean() >= 0.995


@pytest.mark.parametrize("particle", [0, 1])
def test_one_clyc_class_shows_one_band(clyc_edges, particle):
    assert not shows_two_bands(Charges().fit_transform(clyc_edges.samples[clyc_edges.labels == particle]))
