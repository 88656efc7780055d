"""The events that a job names: read, labelled, cut, and checked against the ADC."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from pulse2rtl.design import FrontEnd, Range, Window
from pulse2rtl.design.neighbours import MAX_ENTRIES
from pulse2rtl.errors import InputError
from pulse2rtl.job import Data, Files, Job
from pulse2rtl.pulses import Pulses, concatenate, read, read_chunks, scintillator, silicon
from pulse2rtl.recipes.cuts import passing_cuts
from pulse2rtl.trainer.assessment import splits
from pulse2rtl.trainer.baseline import find_baseline

# The label of a file that holds both neutrons and gammas.
MIXED = "mixed"
CHARGE_BITS = 17
LEAST_BASELINE_SAMPLES = 2
SCINTILLATOR_PULSES = 40_000
# By default a job trains on at most this many events and samples, spread evenly over its files.
# A KNN takes no more events than its table may hold.
MOST_EVENTS, MOST_SAMPLES = 1_000_000, 200_000_000


@dataclass(frozen=True, eq=False)
class Dataset:
    """`tested` marks the held-out events, if they are settled. `data` is the job's, with gaps filled."""

    pulses: Pulses
    window: Window
    tested: np.ndarray
    data: Data
    front_end: FrontEnd | None = None

    @property
    def samples(self) -> np.ndarray:
        return self.pulses.samples

    @property
    def mixed(self) -> np.ndarray:
        return np.zeros(len(self.pulses), bool) if self.pulses.labels is None else self.pulses.labels == MIXED

    def splits(self, strata: np.ndarray, repeats: int = 1) -> list[tuple[np.ndarray, np.ndarray]]:
        """Training and held-out positions: those that are settled, or else a random fifth."""
        if self.tested.any():
            return [(np.flatnonzero(~self.tested), np.flatnonzero(self.tested))]
        return splits(strata, repeats=repeats)


def load_dataset(job: Job, folder: Path, say: Callable[[str], None]) -> Dataset:
    """`folder` is the one that the job's paths are relative to."""
    data = job.data
    if data.files and data.label is None and job.model.kind != "pca-svm":
        data = data.model_copy(update={"labelled": False})
    most_events = MAX_ENTRIES if job.model.kind == "gmm-knn" else MOST_EVENTS
    if data.synthetic:
        train, data = _synthetic(data)
    else:
        train = _files(data.files, data, folder, most_events)
    seen, unseen = (
        {path.resolve() for paths in paths_by_label(files, folder).values() for path in paths}
        for files in (data.files, data.test_files)
    )
    if shared := sorted(seen & unseen):
        raise InputError(f"{shared[0]} is in both files and test_files; test events must not be trained on")
    test = [_files(data.test_files, data, folder, most_events)] if data.test_files else []
    if test and (test[0].labels is None) != (train.labels is None):
        raise InputError("files and test_files must both have labels, or neither")
    pulses = concatenate([train, *test])
    window = _window(pulses, data)
    source = f"Synthetic {data.synthetic}" if data.synthetic else "Read"
    say(f"{source}: {len(pulses):,} events of {'two charges' if pulses.charges else window}")
    for note in pulses.notes:
        say(f"Note: {note}")
    _require_baseline(train, data)
    tested, kept = np.arange(len(pulses)) >= len(train), passing_cuts(pulses, data, say)
    return Dataset(pulses if kept.all() else pulses.take(kept), window, tested[kept], data)


def _synthetic(data: Data) -> tuple[Pulses, Data]:
    if data.synthetic == "scintillator":
        pulses = scintillator.scintillator_pulses(count=data.count or SCINTILLATOR_PULSES, seed=data.seed)
        known = {
            "adc_bits": scintillator.ADC_BITS,
            "sample_ns": scintillator.SAMPLE_PERIOD_NS,
            "charge_per_kevee": scintillator.CHARGE_PER_KEVEE,
        }
    else:
        pulses = silicon.silicon_pulses(str(data.synthetic), count=data.count, seed=data.seed)
        known = {"adc_bits": silicon.ADC_BITS, "sample_ns": silicon.SAMPLE_PERIOD_NS}
    pulses = pulses if data.labelled else replace(pulses, labels=None)
    return pulses, data.model_copy(update={key: getattr(data, key) or value for key, value in known.items()})


def paths_by_label(files: Files, folder: Path) -> dict[str | None, list[Path]]:
    groups: dict = files if isinstance(files, dict) else {None: files}
    return {
        MIXED if str(label).lower() == MIXED else label: [
            folder / Path(name).expanduser() for name in ([names] if isinstance(names, str) else names)
        ]
        for label, names in groups.items()
    }


def _files(files: Files, data: Data, folder: Path, most_events: int) -> Pulses:
    groups, parts = paths_by_label(files, folder), []
    for label, paths in groups.items():
        options: dict = data.read_options() | ({} if label is None else {"labelled": False})
        length = next(read_chunks(paths, **options)).samples.shape[1]
        most = data.max_events or min(most_events, MOST_SAMPLES // length)
        part = read(paths, max_events=max(most // len(groups), 1), one_channel=True, **options)
        try:
            _window(part, data)
        except InputError as error:
            raise InputError(f"{', '.join(map(str, paths))}: {error}") from None
        parts.append(part if label is None else replace(part, labels=np.full(len(part), label)))
    return concatenate(parts)


def _window(pulses: Pulses, data: Data) -> Window:
    seen = Range(int(pulses.samples.min()), int(pulses.samples.max()))
    if pulses.charges:
        return Window(2, max(CHARGE_BITS, seen.signed_bits), signed=True)
    if data.adc_bits is None:
        raise InputError(
            f"[data] adc_bits is missing; the samples span {seen.low} to {seen.high}, "
            f"so it is {seen.bits} or more"
        )
    window = Window(
        pulses.samples.shape[1], data.adc_bits, seen.low < 0 if data.signed is None else data.signed
    )
    try:
        window.checked(pulses.samples)
    except InputError as error:
        raise InputError(f"{error}; check [data] adc_bits and signed") from None
    return window


def _require_baseline(pulses: Pulses, data: Data) -> None:
    found = "auto" in (data.polarity, data.baseline_samples) and not pulses.charges
    if found and np.ptp(pulses.samples[:1000]) and find_baseline(pulses.samples)[1] < LEAST_BASELINE_SAMPLES:
        raise InputError(
            "the records leave their first level at once, so polarity and baseline cannot be found; "
            "set [data] polarity and baseline_samples, which is 0 if no samples come before the pulse"
        )
