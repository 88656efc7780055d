"""Time and memory, measured so that other load on the machine does not skew a ratio."""

import faulthandler
import json
import os
import resource
import signal
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks.run import CHECKOUT, Unavailable

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "LOKY_MAX_CPU_COUNT"), "1")
Task = Callable[[], object]


def _cpu_seconds() -> float:
    """This process's, and its finished children's."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def best_seconds(*tasks: Task, rounds: int = 5) -> list[float]:
    """Each task's least CPU time. They take turns, so that all meet the same load."""
    best = [float("inf")] * len(tasks)
    for _ in range(rounds):
        for index, task in enumerate(tasks):
            start = _cpu_seconds()
            task()
            best[index] = min(best[index], _cpu_seconds() - start)
    return best


def peak_mb(task: Task) -> float:
    """The most that Python and NumPy hold during the task, beyond what they held before it."""
    tracemalloc.start()
    try:
        task()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


@contextmanager
def watchdog(seconds: float) -> Iterator[None]:
    """For a peer that runs in this process, where nothing can interrupt it: ends the run, and shows where."""
    faulthandler.dump_traceback_later(seconds, exit=True, file=sys.__stderr__)
    try:
        yield
    finally:
        faulthandler.cancel_dump_traceback_later()


@dataclass(frozen=True)
class Usage:
    """CPU time includes the command's children; `peak_mb` is the largest resident size among them."""

    cpu_seconds: float
    peak_mb: float
    output: str


def run_command(command: Sequence[str | Path], *, timeout: float, cwd: Path = CHECKOUT) -> Usage:
    """Run on one thread. At the timeout, the command ends with all that it started."""
    meter = [sys.executable, "-S", Path(__file__).with_name("meter.py")]
    with subprocess.Popen(
        [*meter, *command],
        cwd=cwd,
        env=os.environ | ONE_THREAD,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            output, errors = process.communicate(timeout=timeout)
        except subprocess.TimeoutExpired:
            raise Unavailable(f"it did not finish in {timeout:g} s") from None
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
    if process.returncode:
        raise Unavailable(f"it failed: {(errors.strip() or output.strip()).rpartition(chr(10))[2]}")
    output, _, usage = output.rstrip().rpartition("\n")
    return Usage(*json.loads(usage), output)


def pulse2rtl_command(*arguments: str | Path, timeout: float) -> Usage:
    return run_command([sys.executable, "-m", "pulse2rtl", *arguments], timeout=timeout)
