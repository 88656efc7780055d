import math

import numpy as np
import pytest

from pulse2rtl.errors import InputError
from pulse2rtl.trainer.bands import Charges, shows_two_bands, usable_events


@pytest.mark.parametrize("polarity", [1, -1])
def test_charges_are_gated_sums_above_the_baseline(polarity):
    pulses = np.random.default_rng(0).integers(2**14, size=(50, 40))
    gates = Charges(gates=(9, 16, 35), polarity=polarity, baseline_samples=7).fit(pulses)
    light = polarity * (pulses - pulses[:, :7].mean(axis=1, keepdims=True))
    expected = np.column_stack([light[:, 16:35].sum(axis=1), light[:, 9:35].sum(axis=1)])
    assert gates.transform(pulses) == pytest.approx(expected, abs=0.01)
    assert np.array_equal(gates.transform(pulses), pulses @ gates.weights_.T)


def test_an_offset_cancels_exactly(synthetic):
    pulses, _ = synthetic(200, 0)
    gates = Charges(gates=(48, 60, 201), baseline_samples=37).fit(pulses)
    assert gates.polarity_ == -1
    assert gates.weights_.sum(axis=1).tolist() == [0, 0]
    assert np.array_equal(gates.transform(pulses + 777), gates.transform(pulses))


def test_the_search_comes_close_to_the_best_true_fom_on_a_grid(synthetic):
    pulses, truth = synthetic(6000, 5)
    sums = np.cumsum(pulses[:, :40].mean(axis=1, keepdims=True) - pulses, axis=1)
    middling = (sums[:, -1] > 4000) & (sums[:, -1] < 40_000)
    sums, truth = sums[middling], truth[middling]

    def true_fom(start, tail, end):
        ratio = (sums[:, end - 1] - sums[:, tail - 1]) / (sums[:, end - 1] - sums[:, start - 1])
        gammas, neutrons = ratio[truth == 0], ratio[truth == 1]
        return (neutrons.mean() - gammas.mean()) / (2.355 * (gammas.std() + neutrons.std()))

    best = max(true_fom(49, tail, end) for tail in range(52, 80) for end in range(88, 249, 16))
    assert true_fom(*Charges().fit(pulses).gates_) > 0.95 * best


@pytest.mark.parametrize("jitter", [1, 4, 8])
def test_the_search_makes_no_second_band_out_of_trigger_jitter(synthetic, jitter):
    pulses, _ = synthetic(6000, jitter, gammas_per_neutron=math.inf)
    delays = np.random.default_rng(0).integers(jitter, size=(len(pulses), 1))
    jittered = np.take_along_axis(pulses, np.arange(230) + delays, axis=1)
    assert not shows_two_bands(Charges().fit_transform(jittered))


@pytest.mark.parametrize("gates", [(5, 5, 9), (5, 9, 41), (-1, 5, 9), (1.5, 5, 9), (5, 9), "best"])
def test_bad_gates_are_shown(gates):
    with pytest.raises(InputError, match="0 <= start < tail start < end <= 40"):
        Charges(gates=gates).fit(np.ones((3, 40)))


def test_unfit_pulses_are_refused():
    with pytest.raises(InputError, match="holds no pulse"):
        Charges().fit(np.ones((300, 40)))
    with pytest.raises(InputError, match="set for 40 samples, not 30"):
        Charges(gates=(5, 9, 20)).fit(np.ones((3, 40))).transform(np.ones((3, 30)))


def test_each_unusable_event_is_counted_once():
    charges = np.array([[2, 9], [-1, 9], [-1, 0], [-1, 9], [10, 9], [0, 9]])
    usable, counts = usable_events(charges, clipped=np.arange(6) == 1)
    assert usable.tolist() == [True, False, False, False, False, True]
    assert counts == {"clipped": 1, "zero or negative total": 1, "negative tail": 1, "tail above total": 1}
