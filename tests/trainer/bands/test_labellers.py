import numpy as np
import pytest
from scipy.stats import norm
from sklearn.base import clone

from pulse2rtl.errors import InputError
from pulse2rtl.trainer.bands import UNLABELLED, BandLabeller, MixtureLabeller, shows_two_bands, within


@pytest.fixture(scope="module")
def fitted(drawn):
    charges, truth = drawn(9000, 3000)
    return BandLabeller().fit(charges), charges, truth


def purity(labels, truth):
    return (labels == truth)[labels != UNLABELLED].mean()


def test_probabilities_follow_bayes_rule(fitted):
    labeller, charges, _ = fitted
    tail, total = charges[charges[:, 1] > 1000].T
    gamma, neutron = (norm.pdf(tail / total, centre, 0.05 * np.sqrt(1000 / total)) for centre in (0.2, 0.4))
    probabilities = labeller.predict_proba(np.column_stack([tail, total]))
    assert np.abs(probabilities[:, 1] - neutron / (3 * gamma + neutron)).mean() < 0.003
    assert probabilities.sum(axis=1) == pytest.approx(1)


def test_events_are_unresolved_and_unlabelled_where_the_true_fom_is_below_075(fitted):
    labeller, charges, _ = fitted
    merge = 1000 * (0.75 * 2 * 2.355 * 0.05 / 0.2) ** 2
    assert labeller.resolved_ == (pytest.approx(merge, rel=0.15), np.inf)
    assert (labeller.labels_[~within(charges[:, 1], labeller.resolved_)] == UNLABELLED).all()


def test_bands_that_merge_again_at_the_top_close_the_range(drawn):
    charges, truth = drawn(10_000, 10_000, totals=(1000, 30_000))
    charges[:, 0] -= truth * 0.2 * charges[:, 1] * (charges[:, 1] / 30_000) ** 2
    # The true FOM, 0.2 (1 - (Q / 30,000)^2) / (4.71 sigma), falls to 0.75 at 27,400.
    assert BandLabeller().fit(charges).resolved_[1] == pytest.approx(27_400, rel=0.1)


def test_neither_gain_nor_order_matters(fitted):
    labeller, charges, _ = fitted
    labels = clone(labeller).fit(64 * charges[::-1]).labels_[::-1]
    assert (labels == labeller.labels_).mean() > 0.999


def test_pile_up_gets_no_label_and_does_not_move_the_bands(fitted):
    labeller, charges, truth = fitted
    rng = np.random.default_rng(1)
    piled = rng.uniform(3000, 30_000, (200, 1)) * np.column_stack(
        [rng.uniform(0.55, 0.95, 200), np.ones(200)]
    )
    labels = BandLabeller().fit(np.vstack([piled, charges])).labels_
    assert (labels[:200] == UNLABELLED).mean() > 0.95
    assert (labels[200:] == labeller.labels_).mean() > 0.97
    assert purity(labels[200:], truth) >= 0.998


def test_a_neutron_peak_beyond_the_last_gamma_is_found(drawn):
    gammas, _ = drawn(2000, 0, totals=(1000, 8000))
    neutrons, _ = drawn(0, 2000, totals=(20_000, 24_000))
    labels = BandLabeller().fit(np.vstack([gammas, neutrons])).labels_
    assert (labels == np.repeat([0, 1], 2000)).mean() > 0.99


def test_a_gamma_run_anchors_a_file_of_almost_only_neutrons(drawn):
    mixed, truth = drawn(20, 6000, bend=0.3)
    gammas, _ = drawn(3000, 0, seed=1, bend=0.3)
    with pytest.raises(InputError, match="no second population"):
        BandLabeller().fit(mixed)
    labeller = BandLabeller().fit(mixed, gammas=gammas)
    clear = mixed[:, 1] > 2500
    assert (labeller.labels_ == truth)[clear].mean() > 0.99
    assert (labeller.labels_ == 0)[clear & (truth == 0)].mean() > 0.8
    assert (labeller.label(gammas[gammas[:, 1] > 2500]) == 0).mean() > 0.99


def test_a_gamma_run_makes_no_neutrons_out_of_gammas(drawn):
    with pytest.raises(InputError, match="no second population"):
        BandLabeller().fit(drawn(4000, 0)[0], gammas=drawn(4000, 0, seed=1)[0])


def test_a_gamma_run_in_the_neutron_band_is_refused(drawn):
    with pytest.raises(InputError, match="of the gamma run lies in the upper band"):
        BandLabeller().fit(drawn(3000, 3000)[0], gammas=drawn(0, 2000, seed=1)[0])


@pytest.mark.parametrize(("gammas", "neutrons"), [(3000, 3000), (5000, 100), (100, 5000), (100, 100)])
def test_two_bands_show(drawn, gammas, neutrons):
    assert shows_two_bands(drawn(gammas, neutrons)[0])


@pytest.mark.parametrize("count", [0, 30, 300, 20_000])
@pytest.mark.parametrize("bend", [0, 0.4])
def test_one_band_with_a_photopeak_does_not_show_as_two(drawn, count, bend):
    continuum, _ = drawn(count, 0, bend=bend)
    photopeak, _ = drawn(count // 2, 0, seed=1, bend=bend, totals=(25_000, 28_000))
    assert not shows_two_bands(np.vstack([continuum, photopeak]))


@pytest.mark.parametrize("edges", [(1000, 4000), None])
def test_the_papers_labeller_splits_by_particle_not_by_energy(drawn, edges):
    charges, truth = drawn(5000, 5000, totals=(200, 80_000))
    labels = MixtureLabeller(edges=edges).fit(charges).labels_
    bright = charges[:, 1] > 4000
    assert (labels[bright] != UNLABELLED).mean() > 0.95
    assert purity(labels[bright], truth[bright]) >= 0.998
    assert purity(labels, truth) > 0.97


def test_the_papers_labeller_loses_bent_bands_that_the_default_follows(drawn):
    charges, truth = drawn(5000, 5000, bend=0.5)
    bright = charges[:, 1] > 4000
    paper, default = (
        (labeller.fit(charges).labels_ == truth)[bright].mean()
        for labeller in (MixtureLabeller(edges=(1000, 4000)), BandLabeller())
    )
    assert paper < 0.9 < 0.99 < default


@pytest.mark.parametrize(
    ("labeller", "message"),
    [
        (BandLabeller(confidence=1), "confidence must be"),
        (MixtureLabeller(edges=(900, 300)), "rising order"),
        (MixtureLabeller(edges=(1, 2000)), "the 0 events with a Q_total from 0 to 1 "),
    ],
)
def test_bad_options_are_explained(drawn, labeller, message):
    with pytest.raises(InputError, match=message):
        labeller.fit(drawn(500, 500)[0])


@pytest.mark.parametrize(
    ("charges", "message"),
    [
        (np.ones((500, 3)), "events x 2"),
        (np.full((500, 2), np.nan), "finite"),
        (np.zeros((500, 2)), "500 events have a Q_total of zero"),
        (np.ones((20, 2)), "at least 100 usable events, not 20"),
        (np.ones((500, 2)), "no second population"),
    ],
)
def test_bad_charges_are_explained(charges, message):
    with pytest.raises(InputError, match=message):
        BandLabeller().fit(charges)
