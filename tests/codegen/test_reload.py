"""Another model, trained by another job, goes into a core that is already built."""

import json
import shutil
from dataclasses import replace

import pytest
from tools import contents

import pulse2rtl
from pulse2rtl.build import build
from pulse2rtl.codegen import Hardware, plan
from pulse2rtl.design import (
    ChargeOutputs,
    Design,
    FrontEnd,
    Neighbours,
    Polynomial,
    Projection,
    Range,
    Row,
    Window,
)
from pulse2rtl.errors import InputError

RELOAD = "\n[hardware]\nreload = true\nsamples_per_clock = 4\n"


def ions(seed, model="components = 3", pair="carbon"):
    data = f"synthetic = '{pair}'\ncount = {500 + 100 * seed}\nseed = {seed}"
    return f"name = 'ions'\n[data]\n{data}\n[model]\n{model}"


def scintillator(seed, model, count=1000):
    return (
        f"name = 'psd'\n[data]\nsynthetic = 'scintillator'\ncount = {count}\nseed = {seed}\n[model]\n{model}"
    )


TRIGGERED = ions(0) + "\n[front_end]" + RELOAD


@pytest.mark.parametrize(
    ("first", "second"),
    [
        pytest.param(ions(0, "kernel = 'linear'") + RELOAD, ions(1, "kernel = 'linear'"), id="linear"),
        pytest.param(ions(0) + RELOAD, ions(1), id="cubic"),
        pytest.param(TRIGGERED, ions(1), id="behind a front end"),
        pytest.param(scintillator(0, "kind = 'ccm'") + RELOAD, scintillator(1, "kind = 'ccm'"), id="ccm"),
        pytest.param(
            scintillator(0, "kind = 'gmm-knn'\nprune = 4") + RELOAD + "search = 'scan'",
            scintillator(1, "kind = 'gmm-knn'\nprune = 4", 1200),
            id="scanned table",
        ),
    ],
)
def test_model_b_in_model_as_core_gives_as_answers_and_then_bs(build_job, first, second):
    core, _ = build_job(first)
    before = contents(core)
    image, _ = build_job(second, for_core=core)
    assert contents(core) == before
    assert not list(image.rglob("*.v"))
    assert pulse2rtl.load(image) != pulse2rtl.load(core)
    model = pulse2rtl.load(image)
    assert json.loads((image / "model.json").read_text()) == {
        "classes": [*model.classes],
        "scales": model.scales,
    }
    lines = [(folder / "model.load").read_text().splitlines() for folder in (core, image)]
    assert lines[0] != lines[1]
    assert lines[0][-1] == lines[1][-1]
    assert "a change of model" in str(pulse2rtl.simulate(core, reload=pulse2rtl.load(image)))


@pytest.mark.parametrize(
    ("first", "second", "cause"),
    [
        (ions(0) + RELOAD, ions(1, "components = 4"), "number of dot products: 3, not 4"),
        (ions(0) + RELOAD, ions(1, pair="argon"), "window: 100 unsigned 8-bit samples, not 200"),
        (ions(0) + RELOAD, ions(1) + "\n[front_end]", "has no front end"),
        (TRIGGERED, ions(1) + "\n[front_end]\nthreshold = 40", r"threshold is \d+, not 40"),
        (TRIGGERED, ions(1).replace("[model]", "adc_bits = 10\n[model]"), "adc_bits is 8, not 10"),
        (TRIGGERED, ions(1).replace("[model]", "polarity = -1\n[model]"), "polarity is 1, not -1"),
        (ions(0), ions(1), "build it with reload = true"),
        (scintillator(0, "kind = 'gmm-knn'") + RELOAD, scintillator(1, "kind = 'gmm-knn'"), "gain register"),
        (
            scintillator(0, "kind = 'gmm-knn'") + RELOAD + "search = 'scan'",
            scintillator(1, "kind = 'gmm-knn'", 3000),
            "table entries",
        ),
    ],
)
def test_a_model_that_does_not_fit_is_told_why(build_job, first, second, cause):
    core, _ = build_job(first)
    with pytest.raises(InputError, match=cause):
        build_job(second, for_core=core)


@pytest.mark.parametrize("place", [".", "ch0"])
def test_an_image_never_replaces_a_core(build_job, tmp_path, place):
    core, _ = build_job(ions(0, "kernel = 'linear'") + RELOAD)
    shutil.copytree(core, tmp_path / "cores" / place)
    with pytest.raises(InputError, match="holds a core that a load image would replace"):
        build(core.with_suffix(".toml"), tmp_path / "cores", for_core=core)


def test_cores_that_read_an_image_differently_have_different_format_numbers():
    def design(*rows):
        return Design(Projection(Window(4, 8), tuple(map(Row, rows))), Polynomial((0, 1, 2)), ("a", "b", "c"))

    first, front = design((1, 2, 3, 4), (4, 3, 2, 1), (1, -1, 2, 0)), FrontEnd(1, 9, 1, 64, 1, 9, 2, 64)
    table = Neighbours(((1, 2, 3, 4), (4, 3, 2, 1)), 1, (0, 1, 2, 0))
    one_hot = (1, 0, 0, 0), (0, 1, 0, 0), (0, 0, 1, 0)
    unlike = [
        first,
        replace(first, decision=replace(first.decision, rule="highest")),
        *(replace(first, decision=replace(table, k=k)) for k in (1, 3)),
        *(replace(first, charges=ChargeOutputs(0, 1, Range(0, 9), level)) for level in (0, 255)),
        *(
            replace(first, front_end=replace(front, **other))
            for other in ({}, {"pre_trigger": 2}, {"polarity": -1})
        ),
        design(*one_hot),
        design(*one_hot[::-1]),
    ]
    alike = design((9, 2, 3, 4), (4, 3, 2, 1), (1, -1, 2, 7))
    *numbers, same = (plan(each, Hardware(reload=True)).format_number for each in (*unlike, alike))
    assert len(set(numbers)) == len(unlike)
    assert same == numbers[0]


def test_an_indexed_core_corrects_a_drift_through_its_gain_register(build_job):
    core, _ = build_job(scintillator(0, "kind = 'gmm-knn'") + RELOAD)
    assert "a change of model" in str(pulse2rtl.simulate(core))
    assert '"gain"' in (core / "core.json").read_text()
