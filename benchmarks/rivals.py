"""Our SVMs beside the rivals in Guerrero-Morejon et al., Sensors 23, 9418 (2023). Software only."""

import warnings
from collections.abc import Callable

import numpy as np
from scipy.special import logit
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.tree import DecisionTreeClassifier

import pulse2rtl
from benchmarks.run import Run
from benchmarks.tables import Cells, markdown, percent
from pulse2rtl.pulses import Pulses
from pulse2rtl.pulses.silicon import silicon_pulses
from pulse2rtl.trainer.assessment import assess
from pulse2rtl.trainer.merit import label_merit, score_merit
from pulse2rtl.trainer.operations import paper_network

COMPONENTS = {"carbon": 4, "argon": 6, "krypton": 4}
# The paper's Table 6, on its measured pulses, in the order of COMPONENTS.
PUBLISHED_MERIT = {
    "Amplitude": (1.42, 0.81, 0.54),
    "Rise time": (0.62, 0.36, 0.26),
    "8-8-2 network": (1.71, 0.76, 0.98),
    "Linear SVM": (3.84, 0.66, 1.78),
    "Cubic SVM": (7.50, 1.04, 2.04),
}
TEST_PULSES = 50_000
SPLITS = 40
CLYC_AUTHORS = "Morales et al., Nucl. Eng. Technol. 56(2) 745 (2024)"
NETWORK_PENALTIES = (0.01, 0.1, 1.0)
Feature = Callable[[np.ndarray], np.ndarray]


def amplitude(pulses: np.ndarray) -> np.ndarray:
    return pulses.max(axis=1, keepdims=True)


def rise_time(pulses: np.ndarray) -> np.ndarray:
    """From 10 % to 90 % of the peak, in samples, interpolated on the edge that leads up to the peak."""
    rows, before_peak = np.arange(len(pulses)), np.arange(pulses.shape[1]) < pulses.argmax(axis=1)[:, None]

    def crossing(level: np.ndarray) -> np.ndarray:
        last_below = pulses.shape[1] - 1 - ((pulses < level) & before_peak)[:, ::-1].argmax(axis=1)
        low, high = pulses[rows, last_below], pulses[rows, last_below + 1]
        return last_below + (level[:, 0] - low) / (high - low)

    return (crossing(0.9 * amplitude(pulses)) - crossing(0.1 * amplitude(pulses)))[:, None]


def _one_cut(feature: Feature, train: Pulses, test: Pulses) -> tuple[np.ndarray, np.ndarray, None]:
    cut = DecisionTreeClassifier(max_depth=1)
    model = make_pipeline(pulse2rtl.Baseline(), FunctionTransformer(feature), cut)
    return (
        model.fit(train.samples, train.labels).predict(test.samples),
        model[:-1].transform(test.samples),
        None,
    )


def _network(train: Pulses, test: Pulses) -> tuple[np.ndarray, np.ndarray, int]:
    """For two classes, scikit-learn's one output stands for the difference of the paper's two."""

    def fitted(penalty: float, pulses: Pulses) -> BaseEstimator:
        network = MLPClassifier((8, 8), "tanh", solver="lbfgs", alpha=penalty, max_iter=500, random_state=0)
        with warnings.catch_warnings(category=ConvergenceWarning, action="ignore"):
            return make_pipeline(pulse2rtl.Baseline(), scaler, network).fit(pulses.samples, pulses.labels)

    # One scale for all samples: a scale for each would blow up those that hold only noise.
    scaler = make_pipeline(StandardScaler(with_std=False), FunctionTransformer(lambda pulses: pulses / 32))
    fifth = len(train) // 5
    seen, unseen = train.take(slice(fifth, None)), train.take(slice(fifth))
    best = max(
        NETWORK_PENALTIES, key=lambda penalty: fitted(penalty, seen).score(unseen.samples, unseen.labels)
    )
    model = fitted(best, train)
    multiplies = paper_network(train.samples.shape[1]).multiplies
    return model.predict(test.samples), logit(model.predict_proba(test.samples)[:, 1]), multiplies


def _svm(kernel: str, components: int, train: Pulses, test: Pulses) -> tuple[np.ndarray, np.ndarray, int]:
    model = pulse2rtl.PcaSvm(kernel=kernel, components=components).fit(train.samples, train.labels)
    design = pulse2rtl.quantise(model, train.samples)
    return design.predict(test.samples), design.evaluate(test.samples)["score"], design.operations.multiplies


def _rows(place: int, pair: str) -> list[Cells]:
    train, test = silicon_pulses(pair), silicon_pulses(pair, count=TEST_PULSES, seed=1)
    results = (
        _one_cut(amplitude, train, test),
        _one_cut(rise_time, train, test),
        _network(train, test),
        _svm("linear", COMPONENTS[pair], train, test),
        _svm("cubic", COMPONENTS[pair], train, test),
    )
    return [
        {
            "Pair": pair,
            "Method": method,
            "Accuracy, %": percent(np.mean(answers == test.labels)),
            "M on scores": score_merit(test.labels, scores),
            "M on labels": label_merit(test.labels, answers),
            "Paper's M": published[place],
            "Multiplies": multiplies,
        }
        for (method, published), (answers, scores, multiplies) in zip(
            PUBLISHED_MERIT.items(), results, strict=True
        )
    ]


def synthetic_ions(run: Run) -> str:
    rows = [row for place, pair in enumerate(COMPONENTS) for row in _rows(place, pair)]
    note = (
        f"Each method is fitted on the paper's number of pulses and scored on {TEST_PULSES:,} others. "
        "The SVMs are the quantised designs. The paper's M is its published figure, on measured pulses."
    )
    return markdown("Synthetic ion pairs", rows, [note])


def clyc(run: Run) -> str:
    pulses = pulse2rtl.read(run.real("clyc-edges/pulses.csv"))
    accuracies = {}
    for kernel in ("linear", "cubic"):
        trials = assess(
            pulse2rtl.PcaSvm(kernel=kernel, components=4), pulses.samples, pulses.labels, repeats=SPLITS
        )
        accuracies["Pulse height alone"] = [trial.metrics.height_only_accuracy for trial in trials]
        accuracies[f"PCA(4) + {kernel} SVM"] = [trial.metrics.accuracy for trial in trials]
    rows = [
        {
            "Method": method,
            "Mean, %": percent(np.mean(each)),
            "Standard deviation": percent(np.std(each, ddof=1)),
            "Worst split, %": percent(min(each)),
        }
        for method, each in accuracies.items()
    ]
    note = f"{len(pulses):,} pulses, measured and labelled by {CLYC_AUTHORS}."
    return markdown(f"CLYC: agreement with the file's labels over {SPLITS} splits of 80 to 20", rows, [note])


TABLES = (synthetic_ions, clyc)
