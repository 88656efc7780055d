"""`pulse2rtl build`: joins a job's trained design to the generator, and writes the folder."""

import os
from collections.abc import Callable
from pathlib import Path

from joblib import Parallel, delayed

from pulse2rtl.codegen import Core, plan
from pulse2rtl.design import Design
from pulse2rtl.errors import InputError
from pulse2rtl.folder import write_folder
from pulse2rtl.job import Job, load_job
from pulse2rtl.manifest import Manifest
from pulse2rtl.progress import progress
from pulse2rtl.pulses import channels
from pulse2rtl.recipes import RECIPES, Context, load_dataset
from pulse2rtl.recipes.dataset import paths_by_label


def build(
    job_file: str | os.PathLike[str],
    folder: str | os.PathLike[str],
    *,
    for_core: str | os.PathLike[str] | None = None,
    say: Callable[[str], None] = print,
) -> dict[Path, Manifest]:
    """Train, quantise and write a job's core, or one a channel in subfolders. Returns them by folder."""
    job, source, folder = load_job(job_file), Path(job_file).parent, Path(folder)
    if job.data.channel != "each":
        built = {folder: _core(job, source, say, n_jobs=-1)}
    else:
        numbers = _channels(job, source)
        tasks = Parallel(-1, return_as="generator")(
            delayed(_channel)(job, source, number) for number in numbers
        )
        built = {}
        for number, (lines, core) in zip(
            numbers, progress(tasks, "Channels", total=len(numbers)), strict=True
        ):
            say("\n".join([f"Channel {number}", *lines]))
            built[folder / f"ch{number}"] = core
    for place, (manifest, files) in built.items():
        write_folder(place, files)
        say(f"Wrote {manifest.top} to {place}")
    return {place: manifest for place, (manifest, _) in built.items()}


def _channels(job: Job, source: Path) -> list[int]:
    groups = paths_by_label(job.data.files, source).values() if job.data.files else []
    options = job.data.read_options() | {"channel": None}
    numbers = sorted({number for paths in groups for number in channels(paths, **options)})
    if not numbers:
        raise InputError('[data] channel = "each" needs files that name their channels; remove it')
    return numbers


def _channel(job: Job, source: Path, number: int) -> tuple[list[str], tuple[Manifest, dict[str, bytes]]]:
    data = job.data.model_copy(update={"channel": number})
    lines: list[str] = []
    try:
        own = job.model_copy(update={"name": f"{job.name}_ch{number}", "data": data})
        return lines, _core(own, source, lines.append, n_jobs=1)
    except InputError as error:
        raise InputError(f"channel {number}: {error}") from None


def _core(
    job: Job, source: Path, say: Callable[[str], None], *, n_jobs: int
) -> tuple[Manifest, dict[str, bytes]]:
    planned: dict[Design, Core] = {}

    def core_of(design: Design) -> Core:
        if design not in planned:
            planned[design] = plan(design, job.hardware)
        return planned[design]

    context = Context(job, lambda design: core_of(design).area, say, n_jobs)
    outcome = RECIPES[job.model.kind](load_dataset(job, source, say), context)
    agreement = outcome.evidence.agreement(outcome.design)
    say(f"Quantised: {agreement}")
    agreement.require_within_budget()
    manifest, files = core_of(outcome.design).render(job.name)
    say(
        f"Core: latency {manifest.latency_cycles} cycles, a pulse every {manifest.interval_cycles} cycles "
        f"({manifest.describe_rate()}), at most {manifest.multiplies_per_pulse:,} multiplies a pulse"
    )
    return manifest, files | outcome.evidence.files()
