"""The experiments of Ding et al., Nucl. Sci. Tech. 35, 194 (2024), on the synthetic scintillator.

They use the paper's labeller and K, and gates searched for the best FOM.
The paper's figures are those that it publishes, from measured pulses.
"""

from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from benchmarks.run import CF252, Run
from benchmarks.tables import Cells, markdown, percent
from benchmarks.timing import best_seconds
from benchmarks.workloads import HIGHEST_CHARGE, clipped, scintillator_gates
from pulse2rtl import Baseline, TableKnn, read
from pulse2rtl.pulses.scintillator import CHARGE_PER_KEVEE, scintillator_pulses
from pulse2rtl.recipes.neutron_gamma import PAPER_SAMPLES
from pulse2rtl.trainer.bands import (
    CLASSES,
    PAPER_EDGES_KEVEE,
    UNLABELLED,
    BandLabeller,
    ChargeComparison,
    Labeller,
    MixtureLabeller,
    fom_by_range,
    usable_events,
    within,
)
from pulse2rtl.trainer.bands.usable import ratio_and_total

# The paper's sizes, and its published figures.
TRAINING_EVENTS = TEST_EVENTS = 30_000
K = 5
PUBLISHED_ENTRIES = {"Above 99 %": 26_172}
PUBLISHED_FOM_GAIN = {"Above 99 %": 0.3208}
PUBLISHED_MICROSECONDS = {1: 294.27, 4: 67}
PUBLISHED_CHANGE = {4: 0.0013}
PUBLISHED_MILLISECONDS = {2: 2021, PAPER_SAMPLES: 4325}
PUBLISHED_ERROR = {(10, 9): 0.0123, (9, 10): 0.0101}
# It finds an error below 5 % at the ratios between these two.
PUBLISHED_GOOD_RATIOS = (6 / 10, 10 / 8)

EDGES = [edge * CHARGE_PER_KEVEE for edge in PAPER_EDGES_KEVEE]
RATIOS = [*((10, n) for n in range(1, 11)), *((n, 10) for n in range(9, 0, -1))]


@dataclass(frozen=True, eq=False)
class _Events:
    """`samples` are the 64 that follow the start of the gates, less the baseline."""

    charges: np.ndarray
    samples: np.ndarray
    truth: np.ndarray

    @property
    def dim(self) -> np.ndarray:
        return self.charges[:, 1] < EDGES[0]


@cache
def _events(count: int, seed: int) -> _Events:
    pulses = scintillator_pulses(count=count, seed=seed)
    charges = scintillator_gates().transform(pulses.samples)
    usable = usable_events(charges, clipped=clipped(pulses.samples))[0]
    samples = Baseline().fit_transform(pulses.samples)[usable, scintillator_gates().gates_[0] :][
        :, :PAPER_SAMPLES
    ]
    return _Events(charges[usable], samples, np.searchsorted(CLASSES, pulses.labels[usable]))


def _train_and_test() -> tuple[_Events, _Events]:
    return _events(TRAINING_EVENTS, 0), _events(TEST_EVENTS, 1)


@cache
def _labeller(confidence: float = 0.99) -> Labeller:
    return MixtureLabeller(edges=EDGES, confidence=confidence).fit(_train_and_test()[0].charges)


@cache
def _default() -> Labeller:
    return BandLabeller().fit(_train_and_test()[0].charges)


def _knn(labeller: Labeller, charges: np.ndarray, features: np.ndarray, prune: int = 1) -> TableKnn:
    kept = labeller.labels_ != UNLABELLED
    probability = labeller.predict_proba(charges[kept]).max(axis=1)
    return TableKnn(k=K, prune=prune).fit(features[kept], labeller.labels_[kept], probability)


def _errors(classes: np.ndarray, test: _Events) -> Cells:
    wrong = classes != test.truth
    return {
        "True error, %": percent(wrong.mean()),
        "Where the bands are apart, %": percent(
            wrong[within(test.charges[:, 1], _default().resolved_)].mean()
        ),
        "Below 25 keVee, %": percent(wrong[test.dim].mean()),
    }


def probability_cuts(run: Run) -> str:
    train, test = _train_and_test()
    ratio, total = ratio_and_total(test.charges)
    plain_fom = fom_by_range(ratio, total, [0, EDGES[0]])[0].fom
    rows = []
    labellers = {f"Above {100 * cut:g} %": _labeller(cut) for cut in (0.5, 0.9, 0.99, 0.999)}
    for name, labeller in (labellers | {"Our default labeller": _default()}).items():
        knn, kept = _knn(labeller, train.charges, train.charges), labeller.labels_ != UNLABELLED
        regressed = ratio_and_total(knn.entries_[knn.nearest(test.charges)].mean(axis=1))[0]
        fom = fom_by_range(regressed, total, [0, EDGES[0]])[0].fom
        rows.append(
            {
                "Table": name,
                "Entries": int(kept.sum()),
                "Paper's": PUBLISHED_ENTRIES.get(name),
                "Entries below 25 keVee": int(train.dim[kept].sum()),
                "Purity, %": percent(np.mean(labeller.labels_[kept] == train.truth[kept])),
                **_errors(knn.predict(test.charges), test),
                "Regression's FOM gain there, %": percent(fom and fom / plain_fom - 1, 1),
                "Paper's gain": percent(PUBLISHED_FOM_GAIN.get(name), 1),
            }
        )
    comparison = ChargeComparison().fit(train.charges).predict(test.charges)
    rows.append({"Table": "None: charge comparison", **_errors(comparison, test)})
    return markdown("Probability cuts", rows)


def _pruning(title: str, labeller: Labeller, train: np.ndarray, test: np.ndarray) -> str:
    rows, full = [], _knn(labeller, train, train).predict(test)
    for prune in range(1, 7):
        knn = _knn(labeller, train, train, prune)
        rows.append(
            {
                "Table": f"1/{prune}",
                "Entries": len(knn.entries_),
                "Decisions changed, %": percent(np.mean(knn.predict(test) != full)),
                "Paper's, %": percent(PUBLISHED_CHANGE.get(prune)),
                "us a pulse": 1e6 * best_seconds(partial(knn.predict, test), rounds=3)[0] / len(test),
                "Paper's us, in LabVIEW": PUBLISHED_MICROSECONDS.get(prune),
            }
        )
    return markdown(title, rows)


def pruning(run: Run) -> str:
    train, test = _train_and_test()
    return _pruning("Pruning", _labeller(), train.charges, test.charges)


def pruning_on_cf252(run: Run) -> str:
    charges = read(run.real(CF252)).samples
    charges = charges[usable_events(charges, clipped=charges[:, 1] == HIGHEST_CHARGE)[0]]
    train, test = charges[:-TEST_EVENTS], charges[-TEST_EVENTS:]
    return _pruning(
        "Pruning on the Cf-252 file, with the default labeller", BandLabeller().fit(train), train, test
    )


def features(run: Run) -> str:
    train, test = _train_and_test()
    rows = []
    for known, queries in ((train.charges, test.charges), (train.samples, test.samples)):
        knn, count = _knn(_labeller(), train.charges, known), known.shape[1]
        (seconds,) = best_seconds(partial(knn.predict, queries[test.dim]), rounds=3)
        rows.append(
            {
                "Features": count,
                **_errors(knn.predict(queries), test),
                f"ms for the {test.dim.sum():,} pulses below 25 keVee": 1e3 * seconds,
                "Paper's ms for its own": PUBLISHED_MILLISECONDS[count],
            }
        )
    return markdown("Two charges against 64 samples", rows)


def gamma_to_neutron_ratios(run: Run) -> str:
    """As in the paper: one table, and test sets of 1,000 to 10,000 pulses of each model-labelled class."""
    train, test = _train_and_test()
    classes = _knn(_labeller(), train.charges, train.charges).predict(test.charges)
    labels = _labeller().predict_proba(test.charges).argmax(axis=1)
    ours = _knn(_default(), train.charges, train.charges).predict(test.charges)
    rows = []
    for ratio in RATIOS:
        by_label, by_truth = (_mixed(each, ratio) for each in (labels, test.truth))
        good = PUBLISHED_GOOD_RATIOS[0] <= ratio[0] / ratio[1] <= PUBLISHED_GOOD_RATIOS[1]
        rows.append(
            {
                "Gammas : neutrons": "{}:{}".format(*ratio),
                "Against the mixture's labels, %": percent(np.mean((classes != labels)[by_label])),
                "Paper's, %": percent(PUBLISHED_ERROR.get(ratio)) or ("below 5" if good else None),
                "True error, %": percent(np.mean((classes != test.truth)[by_truth])),
                "With our default labeller, %": percent(np.mean((ours != test.truth)[by_truth])),
            }
        )
    return markdown("Error by ratio of gammas to neutrons", rows)


def _mixed(classes: np.ndarray, thousands: tuple[int, int]) -> np.ndarray:
    return np.concatenate([np.flatnonzero(classes == each)[: 1000 * n] for each, n in enumerate(thousands)])


TABLES = (probability_cuts, pruning, pruning_on_cf252, features, gamma_to_neutron_ratios)
