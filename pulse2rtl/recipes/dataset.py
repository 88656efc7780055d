"""The events that a job names: read, labelled, cut, and checked against the ADC."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from pulse2rtl.design import Design, FrontEnd, Range, Window
from pulse2rtl.errors import InputError
from pulse2rtl.job import Data, Files, Job
from pulse2rtl.pulses import Pulses, concatenate, read, read_chunks, scintillator, silicon
from pulse2rtl.trainer.assessment import splits
from pulse2rtl.trainer.bands import CLASSES
from pulse2rtl.trainer.baseline import Baseline
from pulse2rtl.trainer.blocks import in_blocks
from pulse2rtl.trainer.triggering import cut_records, fit_front_end

# The label of a file that holds both neutrons and gammas.
MIXED = "mixed"
CHARGE_BITS = 17
SCINTILLATOR_PULSES = 40_000
# By default a job trains on at most this many events and samples, spread evenly over its files.
MOST_EVENTS, MOST_SAMPLES = 1_000_000, 200_000_000
SPELLINGS = ({"gamma", "gammas", "g", "\N{GREEK SMALL LETTER GAMMA}", "0"}, {"neutron", "neutrons", "n", "1"})


@dataclass(frozen=True, eq=False)
class Dataset:
    """`tested` marks the events of separate test files. `data` is the job's, with gaps filled."""

    pulses: Pulses
    window: Window
    tested: np.ndarray
    data: Data
    front_end: FrontEnd | None = None

    @property
    def samples(self) -> np.ndarray:
        return self.pulses.samples

    @property
    def particles(self) -> np.ndarray:
        """0 for an event known to be a gamma, 1 for a neutron, and -1 for any other."""
        if self.pulses.labels is None:
            return np.full(len(self.pulses), -1)
        names, inverse = np.unique(self.pulses.labels, return_inverse=True)
        known = {spelling: index for index in range(len(CLASSES)) for spelling in SPELLINGS[index]}
        return np.array([known.get(str(name).lower(), -1) for name in names])[inverse]

    @property
    def mixed(self) -> np.ndarray:
        return np.zeros(len(self.pulses), bool) if self.pulses.labels is None else self.pulses.labels == MIXED

    def splits(self, strata: np.ndarray, repeats: int = 1) -> list[tuple[np.ndarray, np.ndarray]]:
        """Training and held-out positions: the test files if there are any, else a random fifth."""
        if self.tested.any():
            return [(np.flatnonzero(~self.tested), np.flatnonzero(self.tested))]
        return splits(strata, repeats=repeats)


def load_dataset(job: Job, folder: Path, say: Callable[[str], None]) -> Dataset:
    """`folder` is the one that the job's paths are relative to."""
    data = job.data
    if data.files and data.label is None and job.model.kind != "pca-svm":
        data = data.model_copy(update={"labelled": False})
    if data.synthetic:
        train, data = _synthetic(data)
    else:
        train = _files(data.files, data, folder)
    test = [_files(data.test_files, data, folder)] if data.test_files else []
    if test and (test[0].labels is None) != (train.labels is None):
        raise InputError("files and test_files must both have labels, or neither")
    pulses = concatenate([train, *test])
    window = _window(pulses, data)
    source = f"Synthetic {data.synthetic}" if data.synthetic else "Read"
    say(f"{source}: {len(pulses):,} events of {'two charges' if pulses.charges else window}")
    for note in pulses.notes:
        say(f"Note: {note}")
    tested, kept = np.arange(len(pulses)) >= len(train), _cut(pulses, data, say)
    return Dataset(pulses if kept.all() else pulses.take(kept), window, tested[kept], data)


def triggered(dataset: Dataset, job: Job, existing: Design | None, say: Callable[[str], None]) -> Dataset:
    """The windows that a front end cuts from the records: the job's own, or that of an existing core."""
    data, records = dataset.data, dataset.samples
    if dataset.pulses.charges:
        raise InputError("a front end needs waveforms, and these files hold charges alone")
    if existing and existing.front_end:
        front, window = existing.front_end, existing.window
    else:
        assert job.front_end
        baseline = Baseline(polarity=data.polarity, baseline_samples=data.baseline_samples)
        front, window = fit_front_end(records, dataset.window, job.front_end, baseline)
    windows, found = cut_records(front, window, records)
    kind = f"constant fraction 1/{1 << front.fraction_shift}" if front.fraction_shift else "leading edge"
    say(
        f"Front end: {kind}, threshold {front.threshold}, delay {front.delay}, window of "
        f"{window.samples} from {front.pre_trigger} before the trigger; "
        f"{np.count_nonzero(~found):,} records gave no window"
    )
    # The job's baseline_samples counted from the start of a record.
    data = data.model_copy(update={"polarity": front.polarity, "baseline_samples": "auto"})
    return Dataset(
        replace(dataset.pulses.take(found), samples=windows), window, dataset.tested[found], data, front
    )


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
        label: [folder / Path(name).expanduser() for name in ([names] if isinstance(names, str) else names)]
        for label, names in groups.items()
    }


def _files(files: Files, data: Data, folder: Path) -> Pulses:
    groups, parts = paths_by_label(files, folder), []
    for label, paths in groups.items():
        options: dict = data.read_options() | ({} if label is None else {"labelled": False})
        length = next(read_chunks(paths, **options)).samples.shape[1]
        most = data.max_events or min(MOST_EVENTS, MOST_SAMPLES // length)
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


def _cut(pulses: Pulses, data: Data, say: Callable[[str], None]) -> np.ndarray:
    passes = {}
    if data.charge_range:
        passes["charge_range"] = _between(_total_charge(pulses, data), data.charge_range)
    if data.time_range:
        passes["time_range"] = _between(
            _needed(pulses.timestamps, "time_range", "timestamps"), data.time_range
        )
    if data.drop_flags:
        flags = _needed(pulses.flags, "drop_flags", "flags")
        passes["drop_flags"] = flags.astype(np.uint64) & np.uint64(data.drop_flags) == 0
    kept = np.ones(len(pulses), bool)
    for key, passing in passes.items():
        say(f"Cut: {key} removes {np.count_nonzero(kept & ~passing):,} events")
        kept &= passing
        if not kept.any():
            raise InputError(f"no event is left after [data] {key}; widen it")
    return kept


def _total_charge(pulses: Pulses, data: Data) -> np.ndarray:
    if pulses.charges:
        return pulses.samples[:, 1]
    baseline = Baseline(polarity=data.polarity, baseline_samples=data.baseline_samples).fit(pulses.samples)
    return in_blocks(lambda block: baseline.transform(block).sum(axis=1), pulses.samples)


def _between(values: np.ndarray, limits: tuple[float, float]) -> np.ndarray:
    return (values >= limits[0]) & (values <= limits[1])


def _needed(values: np.ndarray | None, key: str, what: str) -> np.ndarray:
    if values is None:
        raise InputError(f"[data] {key} needs {what}, and these files have none")
    return values
