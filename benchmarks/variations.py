"""Our six cores again, on seeds and pulse shapes that the generator was not tuned on."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from benchmarks.cores import TARGETS, Job, Target, against_target, argon_job, built, knn_job, saved
from benchmarks.run import CF252, Run
from benchmarks.synthesis import mapped
from benchmarks.tables import markdown
from benchmarks.workloads import ARGON, scintillator_charges
from pulse2rtl.errors import CheckError, InputError
from pulse2rtl.pulses import Pulses, read, silicon

SVMS = [target for target in TARGETS if target.kernel]
KNNS = [target for target in TARGETS if not target.kernel]


def _table(run: Run, title: str, targets: Sequence[Target], job_of: Callable[[Target], Job]) -> str:
    rows, notes = [], []
    for target in targets:
        try:
            core = built(run, job_of(target))
        except (InputError, CheckError) as error:
            notes.append(f"{target.name}: **missed**, as the build stopped: {error}.")
            continue
        result = mapped(run, core.verilog)
        rows.append(against_target(target, core, result))
        notes += [f"{target.name}: {result.note}."] if result.note else []
        if target.shrink and "shrunk" not in core.evidence.metrics:
            notes.append(f"{target.name}: the build kept the unshrunk model.")
    return markdown(title, rows, notes)


def _ions(run: Run, title: str, beam: silicon.Beam, seed: int) -> str:
    def job_of(target: Target) -> Job:
        job = argon_job(target)
        pulses = silicon.silicon_pulses(beam, count=job["data"].get("count"), seed=seed)
        return job | {"data": {"files": str(saved(run, pulses)), "adc_bits": silicon.ADC_BITS}}

    return _table(run, f"Synthetic argon, seed {seed}{title}", SVMS, job_of)


def _charges(run: Run, title: str, pulses: Pulses) -> str:
    path = saved(run, pulses)
    return _table(run, title, KNNS, lambda target: knn_job(target, path))


def another_seed(run: Run) -> str:
    return _ions(run, "", ARGON, seed=101)


def slower_noisier_pulses(run: Run) -> str:
    beam = replace(ARGON, plasma_scale=1.2, jitter_ns=3, noise_counts=2.5)
    return _ions(run, ": 20 % longer plasma time, 3 ns of jitter, 2.5 counts of noise", beam, seed=102)


def another_split(run: Run) -> str:
    events = read(run.real(CF252))
    shuffled = events.take(np.random.default_rng(103).permutation(len(events)))
    return _charges(run, "Cf-252, another fifth held out", shuffled)


def another_scintillator(run: Run) -> str:
    charges, _ = scintillator_charges(90_000, seed=104)
    return _charges(run, "Synthetic scintillator, 90,000 events as charges", Pulses(charges, charges=True))


TABLES = (another_seed, slower_noisier_pulses, another_split, another_scintillator)
