"""`pulse2rtl build`: joins a job's trained design to the generator, and writes the folder."""

import json
import os
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path

from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from pulse2rtl.codegen import Hardware, plan, render_core
from pulse2rtl.codegen.registers import load_image
from pulse2rtl.design import DESIGN_FILE, Design, dump, load
from pulse2rtl.errors import InputError
from pulse2rtl.folder import write_folder
from pulse2rtl.job import Job, load_job
from pulse2rtl.manifest import IMAGE_FILE, MANIFEST_FILE, Manifest
from pulse2rtl.progress import progress
from pulse2rtl.pulses import channels
from pulse2rtl.recipes import RECIPES, Context, Outcome, load_dataset
from pulse2rtl.recipes.dataset import paths_by_label
from pulse2rtl.recipes.labels import refuse_mixed_files
from pulse2rtl.recipes.triggering import triggered
from pulse2rtl.report.page import report_files
from pulse2rtl.validation import validated

MEANINGS_FILE = "model.json"

Rendered = tuple[Manifest, dict[str, bytes]]


def build(
    job_file: str | os.PathLike[str],
    folder: str | os.PathLike[str],
    *,
    for_core: str | os.PathLike[str] | None = None,
    say: Callable[[str], None] = print,
) -> dict[Path, Manifest]:
    """Train, quantise and write a job's core, or one a channel in subfolders. Returns them by folder.

    With `for_core`, the folder of a reloadable core, write only a load image for that core.
    """
    job, source, folder = load_job(job_file), Path(job_file).parent, Path(folder)
    if for_core is not None:
        _write_image(job, source, Path(for_core), folder, say)
        return {}
    if job.data.channel != "each":
        manifest, files = _core(job, source, say, n_jobs=-1)
        write_folder(folder, files)
        built = {folder: manifest}
    else:
        cores = _core_of_each_channel(job, source, say)
        write_folder(folder, {}, subfolders={name: files for name, (_, files) in cores.items()})
        built = {folder / name: manifest for name, (manifest, _) in cores.items()}
    for place, manifest in built.items():
        say(f"Wrote {manifest.top} to {place}")
    return built


def _core_of_each_channel(job: Job, source: Path, say: Callable[[str], None]) -> dict[str, Rendered]:
    numbers, cores = _channels(job, source), {}
    tasks = Parallel(-1, return_as="generator")(delayed(_channel)(job, source, number) for number in numbers)
    for number, (lines, core) in zip(numbers, progress(tasks, "Channels", total=len(numbers)), strict=True):
        say("\n".join([f"Channel {number}", *lines]))
        cores[f"ch{number}"] = core
    return cores


def _channels(job: Job, source: Path) -> list[int]:
    groups = paths_by_label(job.data.files, source).values() if job.data.files else []
    options = job.data.read_options() | {"channel": None}
    numbers = sorted({number for paths in groups for number in channels(paths, **options)})
    if not numbers:
        raise InputError('[data] channel = "each" needs files that name their channels; remove it')
    return numbers


def _channel(job: Job, source: Path, number: int) -> tuple[list[str], Rendered]:
    data = job.data.model_copy(update={"channel": number})
    lines: list[str] = []
    try:
        own = job.model_copy(update={"name": f"{job.name}_ch{number}", "data": data})
        return lines, _core(own, source, lines.append, n_jobs=1)
    except InputError as error:
        raise InputError(f"channel {number}: {error}") from None


def _core(job: Job, source: Path, say: Callable[[str], None], *, n_jobs: int) -> Rendered:
    planned = cache(lambda design: plan(design, job.hardware))
    outcome = _train(job, source, Context(job, lambda design: planned(design).area, say, n_jobs))
    core, front = planned(replace(outcome.design, front_end=None)), outcome.design.front_end
    if front and job.front_end and job.front_end.hold_off is None:
        front = replace(front, hold_off=max(front.hold_off, core.least_hold_off))
    outcome = replace(outcome, design=replace(outcome.design, front_end=front))
    manifest, files = render_core(core.with_front_end(front), job.name)
    if front:
        say(f"Triggers are accepted {front.hold_off:,} samples apart")
    say(
        f"Core: latency {manifest.latency_cycles} cycles, a pulse every {manifest.interval_cycles} cycles "
        f"({manifest.describe_rate()}), at most {manifest.multiplies_per_pulse:,} multiplies a pulse"
    )
    report = report_files(manifest, outcome.design, outcome.evidence)
    return manifest, files | outcome.evidence.files() | report


def _train(job: Job, source: Path, context: Context, existing: Design | None = None) -> Outcome:
    dataset = load_dataset(job, source, context.say)
    # BLAS rounds differently on more threads, which would steer the searches to another design.
    with threadpool_limits(1):
        refuse_mixed_files(dataset)
        if existing.front_end if existing else job.front_end:
            dataset = triggered(dataset, existing, context)
        outcome = RECIPES[job.model.kind](dataset, context)
    agreement = outcome.evidence.agreement(outcome.design)
    context.say(f"Quantised: {agreement}")
    agreement.require_within_budget()
    evidence = replace(
        outcome.evidence, metrics=outcome.evidence.metrics | {"synthetic": bool(job.data.synthetic)}
    )
    return Outcome(replace(outcome.design, front_end=dataset.front_end), evidence)


def _write_image(job: Job, source: Path, core_folder: Path, folder: Path, say: Callable[[str], None]) -> None:
    manifest, existing = Manifest.read(core_folder), load(core_folder)
    core = plan(existing, validated(Hardware, manifest.hardware))
    if not core.loadable:
        remedy = (
            "correct a drift through its gain register"
            if manifest.registers
            else "build it with reload = true"
        )
        raise InputError(f"the model of the core in {core_folder} cannot be reloaded; {remedy}")
    if core.format_number != manifest.format_number:
        raise InputError(f"the core in {core_folder} is not what its design gives today; build it again")
    if (folder / MANIFEST_FILE).exists() or any(folder.glob(f"ch*/{MANIFEST_FILE}")):
        raise InputError(f"{folder} holds a core that a load image would replace; pick another folder")
    if job.data.channel == "each" or job.model.shrink:
        raise InputError(
            'a load image is for one channel and a fixed shape; remove channel = "each" and shrink'
        )
    if job.front_end and not existing.front_end:
        raise InputError(f"the core in {core_folder} has no front end; remove [front_end]")
    outcome = _train(job, source, Context(job, lambda design: core.area, say), existing)
    image = load_image(core.loading(outcome.design), core.format_number)
    meanings = json.dumps({"classes": outcome.design.classes, "scales": outcome.design.scales}, indent=2)
    files = {IMAGE_FILE: image, MEANINGS_FILE: f"{meanings}\n".encode(), DESIGN_FILE: dump(outcome.design)}
    write_folder(folder, files | outcome.evidence.files())
    if outcome.design.classes != existing.classes or outcome.design.scales != existing.scales:
        say(f"This model has the classes {outcome.design.classes} and the scales {outcome.design.scales}")
    say(f"Wrote a load image for {manifest.top} to {folder / IMAGE_FILE}")
