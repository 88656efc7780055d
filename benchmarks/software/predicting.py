"""`design.predict` against its peers, and the time to index a table. CPU time on one thread."""

from functools import partial

import numpy as np
from sklearn.neighbors import KNeighborsClassifier

import pulse2rtl
from benchmarks.cores import CUBIC, KNN, KNN_INTERVAL, LINEAR, core_of
from benchmarks.entries import svm_emulator
from benchmarks.run import CF252, Run
from benchmarks.tables import Cells, at_least, at_most, markdown, millions
from benchmarks.timing import Task, best_seconds, peak_mb, watchdog
from benchmarks.workloads import LARGE, LENGTHS, SMALL, argon_pulses, scintillator_charges
from pulse2rtl.codegen import Hardware, plan
from pulse2rtl.design import Design
from pulse2rtl.errors import CheckError
from pulse2rtl.trainer.bands import UNLABELLED, BandLabeller, usable_events

LEAST_SPEEDUP = 2
MOST_INDEX_SECONDS = 30
TABLE_SIZES = (1000, 26_000, 260_000)
# Enough events for the largest table, since the labeller leaves the doubtful ones out.
TABLE_EVENTS = 450_000


def _race(design: Design, pulses: np.ndarray, peer: str, theirs: Task) -> Cells:
    ours = partial(design.predict, pulses)
    own_seconds, their_seconds = best_seconds(ours, theirs, rounds=3 if len(pulses) >= LARGE else 15)
    return {
        "Pulses": len(pulses),
        "M pulses/s": millions(len(pulses) / own_seconds),
        f"{peer}, M pulses/s": millions(len(pulses) / their_seconds),
        "Ratio": at_least(their_seconds / own_seconds, LEAST_SPEEDUP),
        "Peak MB": peak_mb(ours),
    }


def against_alkaid(run: Run) -> str:
    rows = []
    for target in (LINEAR, CUBIC):
        design = core_of(run, target).design
        with watchdog(run.timeout):
            emulator = svm_emulator(run, "alkaid", design)
        for count in (SMALL, LARGE):
            pulses = argon_pulses(count, seed=1).samples
            theirs = partial(emulator.scores, emulator.prepared(pulses))
            rows.append({"Core": target.name, **_race(design, pulses, "alkaid", theirs)})
    note = "alkaid is handed floats, its quickest input, and their conversion is not timed."
    return markdown("SVMs on synthetic argon", rows, [note])


def window_lengths(run: Run) -> str:
    rows = []
    for samples in LENGTHS:
        train, pulses = argon_pulses(4000, samples), argon_pulses(20_000, samples, seed=1).samples
        rows.append({"Samples": samples})
        for kernel in ("linear", "cubic"):
            model = pulse2rtl.PcaSvm(kernel=kernel, components=6).fit(train.samples, train.labels)
            predict = partial(pulse2rtl.quantise(model, train.samples).predict, pulses)
            rows[-1][f"{kernel.title()}, M pulses/s"] = millions(len(pulses) / best_seconds(predict)[0])
            rows[-1][f"{kernel.title()}, peak MB"] = peak_mb(predict)
    return markdown("Short and long windows, 20,000 synthetic pulses", rows)


def _synthetic_tables() -> list[Design]:
    charges = scintillator_charges(TABLE_EVENTS)[0]
    charges = charges[usable_events(charges)[0]]
    labels = BandLabeller().fit(charges).labels_
    charges, labels = charges[labels != UNLABELLED], labels[labels != UNLABELLED]
    models = [pulse2rtl.TableKnn(k=5).fit(charges[:size], labels[:size]) for size in TABLE_SIZES]
    return [pulse2rtl.quantise(model, charges, bits=17, signed=True) for model in models]


def _knn_race(design: Design, queries: np.ndarray) -> Cells:
    table = design.decision
    peer = KNeighborsClassifier(table.k).fit(table.points, table.labels)
    features = np.column_stack(design.projection.evaluate(queries)[0]).astype(float)
    # The two break ties differently, and in nothing else.
    if np.mean(peer.predict(features[:SMALL]) != design.evaluate(queries[:SMALL])["class"]) > 0.01:
        raise CheckError("scikit-learn's KNN does not give the design's classes")
    return {
        "Entries": table.entries,
        **_race(design, queries, "scikit-learn", partial(peer.predict, features)),
    }


def _index_seconds(design: Design) -> str:
    hardware = Hardware(search="index", max_interval_cycles=KNN_INTERVAL)
    return at_most(best_seconds(partial(plan, design, hardware), rounds=1)[0], MOST_INDEX_SECONDS)


def _knn_rows(design: Design, queries: np.ndarray) -> list[Cells]:
    return [
        _knn_race(design, queries[:SMALL]),
        {**_knn_race(design, queries), "Index built in, s": _index_seconds(design)},
    ]


def cf252_table(run: Run) -> str:
    events = pulse2rtl.read(run.real(CF252)).samples
    return markdown("KNN on the Cf-252 table", _knn_rows(core_of(run, KNN).design, events))


def table_sizes(run: Run) -> str:
    queries = scintillator_charges(LARGE, seed=1)[0]
    rows = [row for design in _synthetic_tables() for row in _knn_rows(design, queries)]
    return markdown("KNN on model-labelled tables of the synthetic scintillator", rows)


TABLES = (against_alkaid, window_lengths, cf252_table, table_sizes)
