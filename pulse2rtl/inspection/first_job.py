"""A job file that follows from what a file holds."""

import re
from pathlib import Path
from typing import Any

import tomli_w

from pulse2rtl.codegen.names import require_core_name
from pulse2rtl.design.design import MAX_CLASSES
from pulse2rtl.design.window import MAX_SAMPLES
from pulse2rtl.errors import InputError
from pulse2rtl.inspection.survey import Survey
from pulse2rtl.trainer.assessment import LEAST_PULSES_A_CLASS

# Leaves room for a channel's number.
NAME_LENGTH = 48


def obstacle(survey: Survey) -> str | None:
    """Why no core can be trained on this channel as it is, and the remedy."""
    if survey.sample.samples.shape[1] > MAX_SAMPLES:
        return f"a core takes at most {MAX_SAMPLES:,} samples; record shorter windows"
    if _labels_suffice(survey) or survey.two_bands:
        return None
    if survey.sample.charges:
        return "charges alone need two bands; record more events, or change the digitiser's gates"
    if len(survey.classes) > 1:
        return (
            f"training takes 2 to {MAX_CLASSES} classes of {LEAST_PULSES_A_CLASS} pulses or more; "
            "check the label column, or record more"
        )
    return (
        "there are neither two classes nor two bands to learn from; "
        'name a file for each class, as in files = {a = "a.BIN", b = "b.BIN"}'
    )


def _labels_suffice(survey: Survey) -> bool:
    counts = survey.classes.values()
    return (
        not survey.sample.charges and 2 <= len(counts) <= MAX_CLASSES and min(counts) >= LEAST_PULSES_A_CLASS
    )


def first_job(
    paths: list[Path], surveys: list[Survey], options: dict[str, Any], folder: Path
) -> tuple[str, str | None]:
    """The text of a job file to be saved in `folder`, and what still keeps it from building."""
    usable = [survey for survey in surveys if not obstacle(survey)]
    lead = max(usable or surveys, key=lambda survey: survey.events)
    alike = len({(_labels_suffice(survey), survey.sample.charges) for survey in usable}) == 1
    each = len(surveys) > 1 and usable == surveys and alike
    data = {"files": [_written(path, folder) for path in paths], **options}
    comments = {}
    if len(surveys) > 1:
        data["channel"] = "each" if each else lead.channel
        comments["channel"] = 'a number, or "each" for one core a channel'
    if not lead.sample.charges and "adc_bits" not in data:
        data["adc_bits"] = max(survey.adc_bits for survey in (surveys if each else [lead]))
        comments["adc_bits"] = "a guess from the samples; set your digitiser's"
    if _labels_suffice(lead) or not (lead.two_bands or lead.sample.charges):
        model = {"kind": "pca-svm", "kernel": "cubic", "components": "auto"}
        comments["kernel"] = '"linear" gives a much smaller core'
    else:
        model = {"kind": "gmm-knn"}
        comments["kind"] = 'the two bands are model-labelled as gamma and neutron; "ccm" is one threshold'
    blocked = obstacle(lead)
    lines = [f"# Not ready to build: {blocked}"] if blocked else []
    lines.append(tomli_w.dumps({"name": _core_name(paths[0].stem)}).rstrip())
    for heading, table in (("data", data), ("model", model), ("hardware", {"samples_per_clock": 1})):
        lines += ["", f"[{heading}]"]
        for key, value in table.items():
            comment = f"  # {comments[key]}" if key in comments else ""
            lines.append(tomli_w.dumps({key: value}).rstrip() + comment)
    return "\n".join(lines) + "\n", blocked


def _written(path: Path, folder: Path) -> str:
    """Relative if the file lies below the job, so that the two can move together."""
    path, folder = path.parent.resolve() / path.name, folder.resolve()
    near = path.relative_to(folder) if path.is_relative_to(folder) else path
    # A job reads a leading ~ as a home folder.
    return (path if near.parts[0].startswith("~") else near).as_posix()


def _core_name(stem: str) -> str:
    name = "_".join(re.findall("[A-Za-z0-9]+", stem[:NAME_LENGTH])) or "core"
    try:
        require_core_name(name)
    except InputError:
        return f"core_{name}"
    return name
