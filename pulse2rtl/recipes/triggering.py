"""Replacing a dataset's records by the windows that a front end cuts from them."""

from dataclasses import asdict, replace

import numpy as np

from pulse2rtl.design import Design, FrontEnd, Window
from pulse2rtl.errors import InputError
from pulse2rtl.recipes.dataset import Dataset
from pulse2rtl.recipes.outcome import Context
from pulse2rtl.trainer.baseline import Baseline
from pulse2rtl.trainer.triggering import Triggering, cut_records, fit_front_end

LEAST_RECORDS = 20


def triggered(dataset: Dataset, existing: Design | None, context: Context) -> Dataset:
    """The front end is that of an existing core, or else the job's, fitted on the training records."""
    data, records = dataset.data, dataset.samples
    if dataset.pulses.charges:
        raise InputError("a front end needs waveforms, and these files hold charges alone")
    if len(records) < LEAST_RECORDS:
        raise InputError(f"{len(records)} records are too few to set a front end from")
    tested = np.isin(np.arange(len(records)), dataset.splits(np.zeros(len(records)))[0][1])
    baseline = Baseline(polarity=data.polarity, baseline_samples=data.baseline_samples)
    if existing and existing.front_end:
        front, window = existing.front_end, existing.window
        _require_same_settings(dataset, baseline.fit(records), context.job.front_end, front, window)
    else:
        assert context.job.front_end
        front, window = fit_front_end(records[~tested], dataset.window, context.job.front_end, baseline)
    windows, found = cut_records(front, window, records)
    kind = f"constant fraction 1/{1 << front.fraction_shift}" if front.fraction_shift else "leading edge"
    context.say(
        f"Front end: {kind}, threshold {front.threshold}, delay {front.delay}, window of "
        f"{window.samples} from {front.pre_trigger} before the trigger; "
        f"{np.count_nonzero(~found):,} records gave no window"
    )
    # The job's baseline_samples counted from the start of a record.
    data = data.model_copy(update={"polarity": front.polarity, "baseline_samples": "auto"})
    return Dataset(replace(dataset.pulses.take(found), samples=windows), window, tested[found], data, front)


def _require_same_settings(
    dataset: Dataset, baseline: Baseline, options: Triggering | None, front: FrontEnd, window: Window
) -> None:
    """A load cannot change how a core cuts its windows, so the job must not ask for that."""
    built = asdict(front) | {
        "adc_bits": window.bits,
        "signed": window.signed,
        "window": window.samples,
        "trigger": "constant-fraction" if front.fraction_shift else "leading-edge",
        "fraction": 2.0 ** -(front.fraction_shift or 1),
    }
    asked = {"adc_bits": dataset.window.bits, "polarity": baseline.polarity_}
    if dataset.data.signed is not None or dataset.window.signed:
        asked["signed"] = dataset.window.signed
    for key, value in (asked | (options.model_dump(exclude_unset=True) if options else {})).items():
        if value != built[key]:
            raise InputError(f"the model does not fit the core, whose {key} is {built[key]}, not {value}")
