import numpy as np
import pytest
from scipy.stats import norm
from sklearn.metrics import roc_curve

from pulse2rtl.errors import InputError
from pulse2rtl.trainer.bands import efficiency_at_leakage, error_rate, fom_by_range, threshold_for_leakage


def test_fom_by_range_matches_the_gaussians_it_was_drawn_from():
    rng = np.random.default_rng(0)
    total, neutron = rng.uniform(0, 2, 100_000), rng.random(100_000) < 0.2
    ratio = rng.normal(0.2 + 0.2 * neutron, np.where(total < 1, 0.04, 0.01) * (1 + 0.5 * neutron))
    dim, bright, empty = fom_by_range(ratio, total, [0, 1, 2, np.inf])
    assert [dim.fom, bright.fom] == pytest.approx(0.2 / (2.355 * 2.5 * np.array([0.04, 0.01])), rel=0.03)
    assert (dim.events, bright.events) == ((total < 1).sum(), (total >= 1).sum())
    assert (empty.events, empty.fom) == (0, None)


def test_one_population_has_no_useful_fom():
    (merit,) = fom_by_range(np.random.default_rng(0).normal(size=5000), np.ones(5000), [0, 2])
    assert merit.fom < 0.6


def test_error_rate():
    assert error_rate([0, 1, 1, 0], [0, 1, 0, 0]) == 0.25
    assert error_rate([], []) is None


@pytest.mark.parametrize("leakage", [1e-2, 1e-3])
def test_efficiency_is_a_point_on_the_roc_curve(leakage):
    truth = np.arange(100_000) % 2
    scores = np.random.default_rng(0).normal(3 * truth)
    leaked, kept, _ = roc_curve(truth, scores, drop_intermediate=False)
    efficiency = efficiency_at_leakage(scores, truth, leakage).efficiency
    assert efficiency == pytest.approx(kept[leaked <= leakage].max(), abs=0.005)
    assert efficiency == pytest.approx(norm.sf(norm.isf(leakage) - 3), abs=0.04)


@pytest.mark.parametrize(("repeats", "leaked"), [(1, 20), (8, 16), (2000, 0)])
def test_the_threshold_lets_through_as_many_as_ties_allow(repeats, leaked):
    scores = np.arange(2000) // repeats
    assert (scores >= threshold_for_leakage(scores, 0.01)).sum() == leaked


def test_too_few_gammas_give_no_figure():
    truth = np.arange(1000) % 2
    result = efficiency_at_leakage(truth, truth, 1e-3)
    assert result.efficiency is None
    assert "it takes 10,000, and there are 500" in result.note
    with pytest.raises(InputError, match="too few gammas"):
        threshold_for_leakage(np.arange(500), 1e-3)


def test_mismatched_input_is_explained():
    with pytest.raises(InputError, match="rising order"):
        fom_by_range(np.ones(9), np.ones(9), [2, 1])
    with pytest.raises(InputError, match="one value an event"):
        error_rate([0, 1], [0])
