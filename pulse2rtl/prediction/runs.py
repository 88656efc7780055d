"""Predicting each run apart, so that a cluster can share them, and joining the answers in order."""

import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from joblib import Parallel, delayed

from pulse2rtl.design import load
from pulse2rtl.errors import InputError
from pulse2rtl.evidence import Evidence
from pulse2rtl.prediction.drift import Reference
from pulse2rtl.prediction.predictor import Part, Predictor, require_same_columns
from pulse2rtl.prediction.sources import split_runs
from pulse2rtl.progress import progress
from pulse2rtl.pulses import ReadOptions
from pulse2rtl.pulses.reading import Paths, as_paths
from pulse2rtl.traits import takes_charges
from pulse2rtl.validation import validated


@dataclass
class Prediction:
    """`classes` counts the events of each label. `notes` are the readers'; `warnings` are about drift."""

    events: int = 0
    classes: dict[Any, int] = field(default_factory=dict)
    unresolved: int = 0
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        classes = ", ".join(f"{label} {count:,}" for label, count in self.classes.items())
        unresolved = f"; {self.unresolved:,} of them unresolved" if self.unresolved else ""
        return f"{self.events:,} events{': ' if classes else ''}{classes}{unresolved}"


def predict(
    folder: str | os.PathLike[str],
    files: Paths,
    output: str | os.PathLike[str],
    *,
    all_channels: bool = False,
    **options: Any,
) -> Prediction:
    """Write a row for each event of `files`, in order, to the CSV file `output`. `options` are `read`'s.

    Several files go through joblib, whose workers must see them and the output's folder.
    Nothing is written unless all of them can be read.
    """
    design, evidence, paths = load(folder), Evidence.read(Path(folder)), as_paths(files)
    target = _target(Path(output), paths)
    checked = validated(ReadOptions, {"charges": takes_charges(design), **options, "labelled": False})
    runs = split_runs(paths, checked)
    reference = Reference.of(design, evidence) if evidence else None
    predictor = Predictor(design, reference, checked, all_channels, len(runs) > 1)
    try:
        with TemporaryDirectory(prefix=".pulse2rtl-", dir=target.parent, ignore_cleanup_errors=True) as work:
            pieces = [Path(work, f"{number}.csv") for number in range(len(runs))]
            parts = list(_parts(predictor, runs, pieces))
            _require_alike([part for part in parts if part.events], all_channels=all_channels)
            _join([piece for piece, part in zip(pieces, parts, strict=True) if part.events]).replace(target)
    except OSError as error:
        raise InputError(f"cannot write {output}: {error.strerror or error}; pick another place") from None
    return Prediction(
        sum(part.events for part in parts),
        dict(zip(design.classes, np.sum([part.counts for part in parts], axis=0).tolist(), strict=True)),
        sum(part.unresolved for part in parts),
        [f"{part.name}: {note}" for part in parts for note in part.notes],
        [f"{part.name}: {warning}" for part in parts for warning in part.warnings],
    )


def _target(output: Path, paths: list[Path]) -> Path:
    if output.exists():
        if not output.is_file():
            raise InputError(f"{output} is not an ordinary file; name a CSV file to write")
        if any(path.exists() and path.samefile(output) for path in paths):
            raise InputError(f"{output} is one of the files to read; write the answers to another")
    return output.resolve()


def _parts(predictor: Predictor, runs: list[list[Path]], pieces: list[Path]) -> Iterator[Part]:
    if len(runs) == 1:
        yield predictor.run(runs[0], pieces[0])
        return
    # A worker has its own working folder.
    tasks = (
        delayed(predictor.run)([path.absolute() for path in run], piece)
        for run, piece in zip(runs, pieces, strict=True)
    )
    yield from progress(Parallel(-1, return_as="generator")(tasks), "Files", total=len(runs))


def _join(pieces: list[Path]) -> Path:
    with pieces[0].open("ab") as joined:
        for piece in pieces[1:]:
            with piece.open("rb") as rows:
                rows.readline()  # Its header.
                shutil.copyfileobj(rows, joined)
            piece.unlink()
    return pieces[0]


def _require_alike(parts: list[Part], *, all_channels: bool) -> None:
    if not parts:
        raise InputError("none of the files holds an event to predict; check `channel` and `board`")
    first = parts[0]
    for part in parts[1:]:
        require_same_columns(first.columns, part.columns, part.name)
        for source, number in part.sources.items():
            if number != first.sources[source] and not all_channels:
                raise InputError(
                    f"{part.name} is from {source} {number} and {first.name} from {source} "
                    f"{first.sources[source]}; predict them apart, or set `all_channels`"
                )
