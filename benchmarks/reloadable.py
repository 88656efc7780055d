"""The two SVM cores of the synthetic argon example with `reload = true`."""

from benchmarks.lanes import svm_cores
from benchmarks.run import Run


def reloadable_cores(run: Run) -> str:
    return svm_cores(run, "Reloadable cores", (1,), reload=True)


TABLES = (reloadable_cores,)
