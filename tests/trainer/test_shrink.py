import numpy as np
import pytest

from pulse2rtl.trainer.shrink import ErrorBudget
from pulse2rtl.trainer.shrink.few_bits import few_bit_weights


def paired_errors(rng, count, before, after):
    """Two models that are wrong together on three quarters of the first one's errors."""
    draws = rng.random(count)
    return (draws > before / 4) & (draws < before / 4 + after), draws < before


@pytest.mark.parametrize(("after", "least", "most"), [(0.042, 0.02, 0.07), (0.038, 0.95, 1)])
def test_a_model_just_on_the_budget_passes_one_time_in_twenty(after, least, most):
    rng = np.random.default_rng(0)
    passes = [ErrorBudget().excess(*paired_errors(rng, 20_000, 0.04, after)) <= 0 for _ in range(500)]
    assert least <= np.mean(passes) <= most


def test_a_small_sample_with_no_disagreement_proves_nothing():
    wrong = np.arange(200) < 8
    assert ErrorBudget().excess(wrong, wrong) > 0
    assert ErrorBudget().pulses_needed(0.04) > 5000
    assert ErrorBudget().pulses_needed(0) is None
    assert ErrorBudget(absolute=0.02).excess(wrong, wrong) <= 0


def test_searched_weights_beat_rounded_ones_and_keep_their_shape():
    rng = np.random.default_rng(0)
    pulses = rng.normal(size=(2000, 66)).cumsum(axis=1)
    weights = np.sin(np.arange(66) / 7) * np.exp(-np.arange(66) / 40)
    weights -= weights.mean()
    found = few_bit_weights(weights, np.cov(pulses.T), run=4, bits=3, level_free=True)
    assert found.sum() == 0
    assert found.min() >= -4
    assert found.max() <= 3
    assert np.array_equal(found, np.r_[np.repeat(found[:64:4], 4), 0, 0])
    means = weights[:64].reshape(-1, 4).mean(axis=1)
    rounded = np.r_[np.repeat(np.rint(3 * means / np.abs(means).max()), 4), 0, 0]
    searched, plain = (1 - np.corrcoef(pulses @ weights, pulses @ each)[0, 1] for each in (found, rounded))
    assert searched < plain / 2
