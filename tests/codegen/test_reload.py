"""Another model, trained by another job, goes into a core that is already built."""

import pytest
from tools import contents

import pulse2rtl
from pulse2rtl.errors import InputError

RELOAD = "\n[hardware]\nreload = true\nsamples_per_clock = 4\n"


def ions(seed, model="components = 3", pair="carbon"):
    data = f"synthetic = '{pair}'\ncount = {500 + 100 * seed}\nseed = {seed}"
    return f"name = 'ions'\n[data]\n{data}\n[model]\n{model}"


def scintillator(seed, model, count=1000):
    return (
        f"name = 'psd'\n[data]\nsynthetic = 'scintillator'\ncount = {count}\nseed = {seed}\n[model]\n{model}"
    )


@pytest.mark.parametrize(
    ("first", "second"),
    [
        pytest.param(ions(0, "kernel = 'linear'") + RELOAD, ions(1, "kernel = 'linear'"), id="linear"),
        pytest.param(ions(0) + RELOAD, ions(1), id="cubic"),
        pytest.param(ions(0) + "\n[front_end]" + RELOAD, ions(1), id="behind a front end"),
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
    lines = [(folder / "model.load").read_text().splitlines() for folder in (core, image)]
    assert lines[0] != lines[1]
    assert lines[0][-1] == lines[1][-1]
    assert "a change of model" in str(pulse2rtl.simulate(core, reload=pulse2rtl.load(image)))


@pytest.mark.parametrize(
    ("first", "second", "cause"),
    [
        (ions(0) + RELOAD, ions(1, "components = 4"), "number of dot products: 3, not 4"),
        (ions(0) + RELOAD, ions(1, pair="argon"), "window: 100 unsigned 8-bit samples, not 200"),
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


def test_an_indexed_core_corrects_a_drift_through_its_gain_register(build_job):
    core, _ = build_job(scintillator(0, "kind = 'gmm-knn'") + RELOAD)
    assert "a change of model" in str(pulse2rtl.simulate(core))
    assert '"gain"' in (core / "core.json").read_text()
