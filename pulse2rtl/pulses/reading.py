"""Reading any pulse file: what is the same for every format."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from pulse2rtl.errors import InputError
from pulse2rtl.pulses.events import Pulses, concatenate
from pulse2rtl.pulses.formats import file_chunks
from pulse2rtl.pulses.limits import MOST_SAMPLES
from pulse2rtl.pulses.options import ReadOptions
from pulse2rtl.pulses.selection import Selection
from pulse2rtl.validation import validated

#: One file, or the files of one run in order.
Paths = str | PathLike[str] | Sequence[str | PathLike[str]]


def read(path: Paths, *, max_events: int | None = None, one_channel: bool = False, **options: Any) -> Pulses:
    """The events of a file or run. `options` are the fields of `ReadOptions`.

    `labels` is None if the file has none. With `max_events`, a longer run is sampled evenly. Events of
    several channels come back together, with a note and their `channels`; `one_channel` refuses them.
    """
    if max_events is not None and max_events < 1:
        raise InputError(f"`max_events` must be at least 1, not {max_events}")
    parts, total = [], 0
    for chunk in read_chunks(path, one_channel=one_channel, **options):
        total += len(chunk)
        if max_events is None or total <= max_events:
            parts.append(chunk)
    if max_events is not None and total > max_events:
        parts.clear()
        parts.extend(_even_sample(read_chunks(path, **options), total, max_events))
    return concatenate(parts)


def read_chunks(path: Paths, *, one_channel: bool = False, **options: Any) -> Iterator[Pulses]:
    """The events of `read`, a few megabytes at a time. No chunk is empty, and each note comes once."""
    paths, checked = as_paths(path), validated(ReadOptions, options)
    selection = Selection(checked, one_channel=one_channel)
    held: Pulses | None = None  # One chunk waits, so that the last can carry what is noted at the end.
    notes: list[str] = []
    told: set[str] = set()
    for file, item in _run_chunks(paths, checked):
        if isinstance(item, str):
            note = item if len(paths) == 1 else f"{file.name}: {item}"
            notes += {note} - told
            told.add(note)
            continue
        try:
            chunk = selection.keep(item)
            if not len(chunk):
                continue
            chunk = _as_asked(chunk, checked)
            selection.require_alike(chunk)
        except InputError as error:
            raise InputError(f"{file}: {error}") from None
        if held is not None:
            yield held
        held, notes = chunk.noting(*notes), []
    if held is None:
        raise InputError(f"{', '.join(map(str, paths))}: {selection.why_empty(notes)}")
    yield held.noting(*notes, *selection.notes())


def channels(path: Paths, **options: Any) -> list[int]:
    """The channels that have events, whatever `channel` says; empty if the format names none."""
    checked = validated(ReadOptions, {**options, "channel": None, "labelled": False})
    selection = Selection(checked, one_channel=False)
    for file, item in _run_chunks(as_paths(path), checked):
        if isinstance(item, Pulses):
            try:
                selection.keep(item)
            except InputError as error:
                raise InputError(f"{file}: {error}") from None
    return selection.kept_channels()


def as_paths(path: Paths) -> list[Path]:
    paths = [Path(path)] if isinstance(path, str | PathLike) else [Path(each) for each in path]
    if not paths:
        raise InputError("no file was given")
    return paths


def _run_chunks(paths: list[Path], options: ReadOptions) -> Iterator[tuple[Path, Pulses | str]]:
    for path in paths:
        for item in file_chunks(path, options, opener=paths[0]):
            yield path, item


def _as_asked(chunk: Pulses, options: ReadOptions) -> Pulses:
    if options.labelled and options.label is not None and chunk.labels is None:
        raise InputError("this format holds no labels; remove `label` and give the whole file one label")
    if chunk.samples.shape[1] > MOST_SAMPLES:
        raise InputError(f"events of {chunk.describe_event()} are past the limit of {MOST_SAMPLES:,}")
    if not chunk.samples.size:
        remedy = "remove `charges`" if options.charges else "save waveforms or both gates"
        raise InputError(f"the events do not have both gates' charges, and no waveforms were read; {remedy}")
    if chunk.charges or not options.charges:
        return chunk
    if chunk.gate_charges is not None:
        return replace(chunk, samples=chunk.gate_charges, charges=True, gate_charges=None)
    if chunk.samples.shape[1] == 2:
        return replace(chunk, samples=chunk.samples.astype(np.int64), charges=True)
    raise InputError("`charges` is set, but the file does not hold both gates' charges; remove the option")


def _even_sample(chunks: Iterator[Pulses], total: int, count: int) -> Iterator[Pulses]:
    """One event from each of `count` equal stretches of the run."""
    # A fixed stride would keep one class only of a file whose classes alternate.
    edges = np.arange(count + 1) * total // count
    wanted = np.random.default_rng(0).integers(edges[:-1], edges[1:])
    note = f"sampled {count:,} of {total:,} events, evenly from start to end"
    first = 0
    for chunk in chunks:
        start, stop = np.searchsorted(wanted, [first, first + len(chunk)])
        yield chunk.take(wanted[start:stop] - first).noting(note)
        first += len(chunk)
