"""The command line, start-up included, and the compiled simulation loop. CPU time on one thread."""

from functools import partial

import numpy as np

from benchmarks.cores import CUBIC, TARGETS, argon_job, core_of, job_file, new_folder, saved
from benchmarks.run import EXAMPLES, Run, Unavailable
from benchmarks.tables import at_most, markdown, millions
from benchmarks.timing import best_seconds, pulse2rtl_command
from benchmarks.workloads import ARGON, LARGE, LENGTHS, SMALL, argon_pulses
from pulse2rtl.evidence import Evidence
from pulse2rtl.pulses.silicon import ADC_BITS
from pulse2rtl.sim import SIMULATORS
from pulse2rtl.words import to_beats

MOST_HELP_SECONDS = 0.3
MOST_BUILD_SECONDS = 30
MOST_SHRINK_SECONDS = 120
SIMULATED_CYCLES = 2_000_000


def bundled_examples(run: Run) -> str:
    helps = [pulse2rtl_command("--help", timeout=run.timeout) for _ in range(5)]
    timed = [("--help", min(helps, key=lambda usage: usage.cpu_seconds), MOST_HELP_SECONDS)]
    for job in sorted(EXAMPLES.glob("*.toml")):
        folder = new_folder(run)
        usage = pulse2rtl_command("build", job, "-o", folder, timeout=run.timeout)
        limit = MOST_SHRINK_SECONDS if "shrunk" in Evidence.read(folder).metrics else MOST_BUILD_SECONDS
        timed.append((f"build examples/{job.name}", usage, limit))
    rows = [
        {"Command": f"`{command}`", "Seconds": at_most(usage.cpu_seconds, limit), "Peak MB": usage.peak_mb}
        for command, usage, limit in timed
    ]
    return markdown("The bundled examples", rows)


def small_and_large(run: Run) -> str:
    rows = []
    for count, samples in ((SMALL, ARGON.samples), (LARGE, ARGON.samples), *((SMALL, n) for n in LENGTHS)):
        file, folder = saved(run, argon_pulses(count, samples)), new_folder(run)
        job = job_file(run, argon_job(CUBIC) | {"data": {"files": str(file), "adc_bits": ADC_BITS}})
        rows.append({"Pulses x samples": f"{count:,} x {samples:,}"})
        for command, *arguments in (
            ("build", job, "-o", folder),
            ("predict", folder, file, "-o", file.with_suffix(".csv")),
        ):
            usage = pulse2rtl_command(command, *arguments, timeout=run.timeout)
            rows[-1] |= {f"`{command}`, s": usage.cpu_seconds, f"`{command}`, peak MB": usage.peak_mb}
    return markdown("The cubic SVM on a file of synthetic argon", rows)


def simulation_loop(run: Run) -> str:
    rows, notes = [], []
    for target in TARGETS:
        try:
            core = core_of(run, target)
        except Unavailable as cause:
            notes.append(f"{target.name}: not measured, as {cause}.")
            continue
        manifest = core.manifest
        backend = SIMULATORS["verilator"](manifest.sources(core.folder), manifest, new_folder(run) / "loop")
        shape = SIMULATED_CYCLES // manifest.interval_cycles, manifest.samples
        stream = partial(backend.stream, to_beats(np.resize(core.evidence.pulses, shape), manifest))
        cycles = int(stream().left[-1])
        (seconds,) = best_seconds(stream, rounds=3)
        rows.append(
            {"Core": target.name, "M cycles/s": millions(cycles / seconds), "Pulses/s": shape[0] / seconds}
        )
    return markdown("The compiled Verilator loop", rows, notes)


TABLES = (bundled_examples, small_and_large, simulation_loop)
