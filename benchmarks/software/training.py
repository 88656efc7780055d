"""`PcaSvm.fit` against the same model in plain scikit-learn, on synthetic argon. CPU time on one thread."""

from functools import partial

import numpy as np
from sklearn.decomposition import PCA
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from benchmarks.run import Run
from benchmarks.tables import Cells, markdown, percent
from benchmarks.timing import best_seconds, peak_mb
from benchmarks.workloads import ARGON, LARGE, LENGTHS, SMALL, argon_pulses
from pulse2rtl import Baseline, PcaSvm
from pulse2rtl.trainer.pca_svm import FOLDS, MOST_EXACT_PULSES

COMPONENTS = 6
TEST_PULSES = 50_000
# The exact solver's time grows with the square of the pulses.
MOST_PEER_PULSES = 40_000
SIZES = (
    *((count, ARGON.samples) for count in (SMALL, ARGON.count, 10_000, MOST_PEER_PULSES, LARGE)),
    *((ARGON.count, samples) for samples in LENGTHS),
)


def _row(kernel: str, count: int, samples: int) -> Cells:
    train, test = argon_pulses(count, samples), argon_pulses(TEST_PULSES, samples, seed=1)
    ours = PcaSvm(kernel=kernel, components=COMPONENTS)
    svm = SVC(kernel="poly", degree=3, coef0=1) if kernel == "cubic" else SVC(kernel="linear")
    plain = make_pipeline(Baseline(), PCA(COMPONENTS), StandardScaler(), svm)
    data = train.samples, train.labels
    tasks = [partial(ours.fit, *data)]
    if count <= MOST_PEER_PULSES:
        tasks += [partial(plain.fit, *data), partial(cross_val_score, plain, *data, cv=FOLDS)]
    seconds, *theirs = best_seconds(*tasks, rounds=3 if count <= MOST_EXACT_PULSES else 1)
    return {
        "Kernel": kernel,
        "Pulses x samples": f"{count:,} x {samples:,}",
        "Solver": "exact" if count <= MOST_EXACT_PULSES else "near-linear",
        "Ours, s": seconds,
        "scikit-learn, s": sum(theirs) or None,
        "Ratio": sum(theirs) / seconds or None,
        "Its fit alone, s": theirs[0] if theirs else None,
        "Peak MB": peak_mb(tasks[0]),
        "Accuracy, %": percent(np.mean(ours.predict(test.samples) == test.labels)),
        "Exact SVM's, %": percent(plain.score(test.samples, test.labels)) if theirs else None,
    }


def training(run: Run) -> str:
    rows = [_row(kernel, *size) for kernel in ("linear", "cubic") for size in SIZES]
    note = (
        f"Both times include {FOLDS}-fold cross-validation. Accuracy is on {TEST_PULSES:,} other pulses. "
        f"The exact solver is not run above {MOST_PEER_PULSES:,} pulses."
    )
    return markdown("Training time and accuracy", rows, [note])


TABLES = (training,)
