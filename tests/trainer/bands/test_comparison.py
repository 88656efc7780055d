import numpy as np
import pytest

from pulse2rtl.errors import InputError
from pulse2rtl.trainer.bands import ChargeComparison, within


@pytest.mark.parametrize(("gammas", "neutrons"), [(3000, 3000), (5000, 500), (500, 5000)])
def test_the_threshold_lies_midway_whatever_the_populations(drawn, gammas, neutrons):
    charges, truth = drawn(gammas, neutrons)
    ccm = ChargeComparison().fit(charges)
    assert ccm.peaks_.centres == pytest.approx([0.2, 0.4], abs=0.005)
    assert ccm.threshold_ == pytest.approx(0.3, abs=0.004)
    assert np.array_equal(ccm.predict(charges), charges[:, 0] / charges[:, 1] >= ccm.threshold_)
    assert (ccm.predict(charges) == truth)[charges[:, 1] > 2500].mean() > 0.999


def test_the_resolved_range_ends_where_the_gamma_band_reaches_the_cut(drawn):
    charges, truth = drawn(5000, 5000, bend=0.25)
    ccm = ChargeComparison().fit(charges)
    right = ccm.predict(charges) == truth
    assert right[within(charges[:, 1], ccm.resolved_)].mean() > 0.98
    assert right[charges[:, 1] > ccm.resolved_[1]].mean() < 0.7


@pytest.mark.parametrize("labelled", [False, True])
def test_a_requested_leakage_is_met_on_new_gammas(drawn, labelled):
    charges, truth = drawn(45_000, 5000)
    ccm = ChargeComparison(leakage=0.01).fit(charges, truth if labelled else None)
    gammas, _ = drawn(100_000, 0, seed=1)
    assert ccm.predict(gammas[within(gammas[:, 1], ccm.resolved_)]).mean() == pytest.approx(0.01, rel=0.25)


def test_bad_leakage_and_classes_are_explained(drawn):
    charges, truth = drawn(500, 500)
    with pytest.raises(InputError, match="between 0 and 1, not 5"):
        ChargeComparison(leakage=5).fit(charges)
    with pytest.raises(InputError, match=r"0 \(gamma\) or 1 \(neutron\), not \[1, 2\]"):
        ChargeComparison(leakage=0.1).fit(charges, truth + 1)
