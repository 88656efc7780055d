"""Surveying each channel, and saving the picture and the job without losing anybody's file."""

import os
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pulse2rtl.errors import InputError
from pulse2rtl.inspection.first_job import first_job
from pulse2rtl.inspection.picture import MAKER, picture
from pulse2rtl.inspection.survey import Survey
from pulse2rtl.pulses import channels
from pulse2rtl.pulses.reading import Paths, as_paths


def inspect(
    files: Paths,
    job_file: str | os.PathLike[str] | None = None,
    *,
    force: bool = False,
    say: Callable[[str], None] = print,
    **options: Any,
) -> list[Survey]:
    """Describe a file or run, and write a job with a picture beside it. `options` are `read`'s.

    The job is named after the file by default. An existing one is replaced only with `force`.
    """
    paths = as_paths(files)
    numbers = channels(paths, **options) if options.get("channel") is None else [options["channel"]]
    say(f"{', '.join(map(str, paths))}: channels {', '.join(map(str, numbers)) or 'are not named'}")
    surveys = []
    for number in numbers or [None]:
        surveys.append(survey := Survey.of(paths, number, options))
        if len(numbers) > 1:
            say(f"Channel {number}")
        for name, fact in (*survey.facts().items(), *(("Note", note) for note in survey.sample.notes)):
            say(f"  {name:<11}{fact}")

    job = Path(job_file or f"{paths[0].stem}.toml")
    text, blocked = first_job(paths, surveys, options, job.parent)
    try:
        _save_job(job, text.encode(), paths, force=force)
    except InputError as error:
        # Looking at a file again, after editing its job, is no mistake.
        if job_file:
            raise
        say(f"Wrote no job: {error}")
    else:
        step = (
            f"It is not ready to build: {blocked}"
            if blocked
            else f"Next: pulse2rtl build {shlex.quote(str(job))}"
        )
        say(f"Wrote {job}. {step}")
    try:
        say(f"Wrote {_save_picture(job.with_name(f'{job.stem}.png'), picture(surveys), force=force)}")
    except InputError as error:
        say(f"Wrote no picture: {error}")
    return surveys


def _save_job(job: Path, text: bytes, inputs: list[Path], *, force: bool) -> None:
    if job.exists() and any(path.samefile(job) for path in inputs):
        raise InputError(f"{job} is one of the files to read; name another job file")
    _save(job, text, lambda earlier: force or earlier == text)


def _save_picture(path: Path, png: bytes, *, force: bool) -> Path:
    _save(path, png, lambda earlier: force or MAKER.encode() in earlier)
    return path


def _save(path: Path, content: bytes, may_replace: Callable[[bytes], bool]) -> None:
    try:
        if path.is_file() and not may_replace(path.read_bytes()):
            raise InputError(f"{path} exists; name another job file with -o, or replace it with --force")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}; name another place with -o") from None
