import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier

from pulse2rtl import Baseline, CheckError, InputError, generate, quantise
from pulse2rtl.agreement import Agreement
from pulse2rtl.pulses.silicon import Beam, silicon_pulses
from pulse2rtl.trainer.large_svm import LargeSvm

SHORT = {"samples": 90, "arrival_ns": 14, "jitter_ns": 3}
BEAMS = {
    2: Beam(energies_mev={"36Ar": 313.9, "40Ar": 312.9}, **SHORT),
    3: Beam(energies_mev={"32Ar": 315, "36Ar": 313.9, "40Ar": 312.9}, **SHORT),
}
MODELS = {
    "linear SVC": lambda: [PCA(5), StandardScaler(), SVC(kernel="linear")],
    "quadratic": lambda: [Baseline(), PCA(4, whiten=True), SVC(kernel="poly", degree=2, coef0=2, gamma=0.3)],
    "cubic": lambda: [PCA(6), StandardScaler(), SVC(kernel="poly", degree=3, coef0=1)],
    "cubes alone": lambda: [StandardScaler(), PCA(3), SVC(kernel="poly")],
    "large": lambda: [Baseline(), PCA(4), StandardScaler(), LargeSvm()],
    "LinearSVC": lambda: [StandardScaler(with_mean=False), PCA(8), LinearSVC()],
    "logistic": lambda: [
        make_pipeline(Baseline(), StandardScaler()),
        "passthrough",
        LogisticRegression(max_iter=500),
    ],
    "LDA": lambda: [LinearDiscriminantAnalysis()],
    "KNN": lambda: [Baseline(), PCA(3), KNeighborsClassifier()],
}


@pytest.mark.parametrize("classes", BEAMS)
@pytest.mark.parametrize("name", MODELS)
def test_at_most_one_decision_in_a_thousand_changes(name, classes):
    seen, fresh = (silicon_pulses(BEAMS[classes], count=count, seed=count) for count in (900, 20_000))
    model = make_pipeline(*MODELS[name]()).fit(seen.samples, seen.labels)
    design = quantise(model, seen.samples, bits=8, signed=False)
    assert np.count_nonzero(design.predict(fresh.samples) != model.predict(fresh.samples)) <= 20


def test_cost_does_not_depend_on_support_vectors():
    seen = silicon_pulses(BEAMS[2], count=600)
    linear, cubic = (
        make_pipeline(*MODELS[name]()).fit(seen.samples, seen.labels) for name in ("linear SVC", "cubic")
    )
    assert quantise(linear, seen.samples).operations.multiplies == 90
    assert quantise(cubic, seen.samples).operations.multiplies == 6 * 90 + 83


def test_an_easy_sample_still_gets_words_long_enough_for_hard_pulses():
    seen, fresh = (silicon_pulses(BEAMS[2], count=count, seed=count) for count in (3000, 30_000))
    model = make_pipeline(*MODELS["linear SVC"]()).fit(seen.samples, seen.labels)
    easy = seen.samples[np.abs(model.decision_function(seen.samples)) > 1][:200]
    assert (
        np.count_nonzero(quantise(model, easy).predict(fresh.samples) != model.predict(fresh.samples)) <= 30
    )


@pytest.mark.parametrize(
    ("steps", "named"),
    [
        ([MinMaxScaler(), LinearSVC()], "MinMaxScaler"),
        ([PCA(2), DecisionTreeClassifier()], "DecisionTreeClassifier"),
        ([PCA(2), SVC()], "kernel='rbf'"),
        ([PCA(2), SVC(kernel="poly", degree=4)], "degree=4"),
        ([SVC(kernel="poly")], "the limit is 4,096"),
        ([PCA(2), KNeighborsClassifier(weights="distance")], "weights='distance'"),
        ([PCA(2), KNeighborsClassifier(p=1)], "manhattan"),
        ([PCA(2), KNeighborsClassifier(33)], "1 to 31 neighbours"),
    ],
)
def test_anything_else_is_refused_by_name(steps, named):
    seen = silicon_pulses(BEAMS[2], count=100)
    with pytest.raises(InputError, match=named):
        quantise(make_pipeline(*steps).fit(seen.samples, seen.labels), seen.samples)


def test_unfitted_models_and_illegal_pulses_are_refused():
    seen = silicon_pulses(BEAMS[2], count=100)
    with pytest.raises(InputError, match="not fitted"):
        quantise(LinearSVC(), seen.samples)
    model = LinearDiscriminantAnalysis().fit(seen.samples, seen.labels)
    with pytest.raises(InputError, match="outside -128 to 127"):
        quantise(model, seen.samples, signed=True)
    design = quantise(model, seen.samples)
    for wrong, cause in (
        (np.full((1, 90), 0.5), "whole number"),
        (np.full((1, 90), np.nan), "nan"),
        (np.ones((1, 9)), "x 90"),
    ):
        with pytest.raises(InputError, match=cause):
            design.predict(wrong)


@pytest.mark.parametrize("targets", ["features", "other"])
def test_a_regressor_gives_the_means_of_scikit_learn(targets):
    rng = np.random.default_rng(0)
    points, queries = rng.integers(1, 60_000, (2, 500, 2))
    model = KNeighborsRegressor().fit(points, points if targets == "features" else rng.normal(size=500))
    assert np.allclose(quantise(model, queries, bits=16).predict(queries), model.predict(queries), atol=1e-5)


def test_the_bound_and_the_verdict_on_changed_decisions():
    assert Agreement(0, 800).upper_bound == pytest.approx(1 - 0.05 ** (1 / 800))
    Agreement(2, 800).require_within_budget()
    with pytest.raises(CheckError, match="4/800"):
        Agreement(4, 800).require_within_budget()


def test_numpy_integers_and_data_frames_are_taken(tmp_path):
    rng = np.random.default_rng(0)
    points = pd.DataFrame(rng.integers(0, 2**18, (600, 2)), dtype="Int64")
    steps = StandardScaler(with_mean=False), KNeighborsClassifier(np.int64(5))
    model = make_pipeline(*steps).fit(points, points[0] > points[1])
    design = quantise(model, points, bits=np.int64(18))
    assert np.array_equal(design.predict(points), model.predict(points))
    assert generate(design, tmp_path, name="knn", samples_per_clock=np.int64(2)).samples_per_clock == 2


def test_ties_that_scikit_learn_breaks_otherwise_are_reported():
    rng = np.random.default_rng(0)
    points = rng.integers(0, 6, (600, 3))
    with pytest.warns(UserWarning, match="neighbours tie"):
        quantise(KNeighborsClassifier().fit(points, rng.integers(0, 2, 600)), points)
