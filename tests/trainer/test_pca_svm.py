import numpy as np
import pytest
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from pulse2rtl import Baseline, InputError, PcaSvm
from pulse2rtl.pulses.silicon import silicon_pulses
from pulse2rtl.trainer.assessment import assess, trial
from pulse2rtl.trainer.components import paper_rule, within_one_standard_error
from pulse2rtl.trainer.large_svm import LargeSvm
from pulse2rtl.trainer.merit import label_merit, score_merit

ARGON = silicon_pulses("argon", count=1500)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("length", [200, 70], ids=["whole", "ending at the peak"])
def test_polarity_and_baseline_are_found(sign, length):
    levels = np.random.default_rng(0).integers(300, 500, (1500, 1))
    pulses = levels + sign * ARGON.samples[:, :length].astype(int)
    step = Baseline().fit(pulses)
    assert step.polarity_ == sign
    assert 15 <= step.baseline_samples_ <= 30
    quiet = ARGON.samples[:, : step.baseline_samples_].mean(axis=1, keepdims=True)
    assert np.allclose(step.transform(pulses), ARGON.samples[:, :length] - quiet)


@pytest.mark.parametrize(
    ("kernel", "svm"), [("linear", SVC(kernel="linear")), ("cubic", SVC(kernel="poly", coef0=1))]
)
def test_it_is_the_papers_pipeline(kernel, svm):
    plain = make_pipeline(Baseline(), PCA(6, svd_solver="full"), StandardScaler(), svm).fit(
        ARGON.samples, ARGON.labels
    )
    model = clone(PcaSvm(kernel=kernel, components=6)).fit(ARGON.samples, ARGON.labels)
    fresh = silicon_pulses("argon", count=2000, seed=1).samples
    assert np.count_nonzero(model.predict(fresh) != plain.predict(fresh)) <= 1


def test_nothing_is_fitted_on_held_out_pulses():
    first = assess(PcaSvm(kernel="linear"), ARGON.samples, ARGON.labels)[0]
    assert (len(first.train), len(first.held_out)) == (1200, 300)
    spoilt, labels = ARGON.samples.copy(), ARGON.labels.copy()
    spoilt[first.held_out], labels[first.held_out] = (
        255 - spoilt[first.held_out],
        labels[first.held_out[::-1]],
    )
    second = trial(PcaSvm(kernel="linear"), spoilt, labels, first.train, first.held_out)
    assert second.metrics.cv_accuracy == first.metrics.cv_accuracy
    scores = [each.model.pipeline_.decision_function(ARGON.samples) for each in (first, second)]
    assert np.array_equal(*scores)


def test_the_metrics_follow_from_the_answers():
    result = assess(PcaSvm(components=4), ARGON.samples, ARGON.labels)[0]
    truth, classes = ARGON.labels[result.held_out], ["36Ar", "40Ar"]
    counts = np.array([[np.sum((truth == a) & (result.answers == b)) for b in classes] for a in classes])
    assert result.metrics.confusion == counts.tolist()
    assert result.metrics.accuracy == pytest.approx(counts.trace() / 300)
    assert result.metrics.precision == pytest.approx(counts.diagonal() / counts.sum(axis=0))
    assert len(result.metrics.explained_variance) == 4


@pytest.mark.parametrize(("accuracy", "merit"), [(0.9629, 1.04), (0.9992, 7.5)])
def test_the_papers_merit_factor_restates_accuracy(accuracy, merit):
    truth = np.repeat([0, 1], 10_000)
    predicted = np.where(np.arange(20_000) % 10_000 < round(accuracy * 10_000), truth, 1 - truth)
    assert label_merit(truth, predicted) == pytest.approx(merit, rel=0.01)


def test_the_merit_of_scores_is_distance_over_widths():
    truth = np.repeat([0, 1], 50_000)
    assert score_merit(truth, np.random.default_rng(0).normal(7.05 * truth, 1 + truth)) == pytest.approx(
        1, abs=0.01
    )


def test_the_rules_for_the_number_of_components():
    accuracy = np.array([0.85, 0.92, 0.951, 0.958, 0.96])[:, None] + [-0.01, -0.005, 0, 0.005, 0.01]
    assert within_one_standard_error(accuracy) == 4
    assert paper_rule(accuracy, np.ones((5, 5))) == 3
    with pytest.raises(InputError, match="no component count"):
        paper_rule(accuracy, np.full((5, 5), 0.7))


def test_auto_takes_fewer_components_than_it_tries():
    model = PcaSvm(kernel="linear").fit(ARGON.samples, ARGON.labels)
    assert list(model.cv_accuracy_) == list(range(1, 11))
    assert model.components_ == within_one_standard_error(np.array(list(model.cv_accuracy_.values()))) < 10


def test_the_solver_for_many_pulses_is_as_accurate_as_the_exact_one():
    many, fresh = silicon_pulses("argon", count=24_000, seed=2), silicon_pulses("argon", count=20_000, seed=3)
    model = PcaSvm(components=6).fit(many.samples, many.labels)
    assert type(model.pipeline_[-1]) is LargeSvm
    exact = make_pipeline(Baseline(), PCA(6), StandardScaler(), SVC(kernel="poly", coef0=1)).fit(
        many.samples, many.labels
    )
    assert model.score(fresh.samples, fresh.labels) >= exact.score(fresh.samples, fresh.labels) - 0.001
