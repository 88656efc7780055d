"""The bundled examples, which are all synthetic, against their stated targets."""

import numpy as np
import pytest
from tools import ROOT, example, figure, lint

import pulse2rtl
from pulse2rtl.job import load_job
from pulse2rtl.manifest import Manifest
from pulse2rtl.pulses.scintillator import scintillator_pulses
from pulse2rtl.pulses.silicon import silicon_pulses
from pulse2rtl.trainer.assessment import assess


@pytest.mark.parametrize("name", ["carbon", "argon", "argon_linear", "krypton"])
def test_at_most_one_decision_in_a_thousand_changes_on_fresh_pulses(build_job, name):
    job = load_job(ROOT / "examples" / f"{name}.toml")
    seen = silicon_pulses(job.data.synthetic)
    model = pulse2rtl.PcaSvm(kernel=job.model.kernel, components=job.model.components)
    float_model = assess(model, seen.samples, seen.labels)[0].model
    folder, _ = build_job(example(name))
    fresh = silicon_pulses(job.data.synthetic, count=100_000, seed=77).samples
    assert np.count_nonzero(pulse2rtl.load(folder).predict(fresh) != float_model.predict(fresh)) <= 100


@pytest.mark.parametrize("samples_per_clock", [1, 8])
@pytest.mark.parametrize("name", ["argon", "argon_linear"])
def test_argon_has_no_dead_time_and_is_clean_under_lint(build_job, name, samples_per_clock):
    folder, printed = build_job(f"{example(name)}[hardware]\nsamples_per_clock = {samples_per_clock}")
    assert "no dead time" in printed
    assert "36Ar (Z = 18, N = 18)" in printed
    lint(folder)
    verdict = pulse2rtl.simulate(folder)
    assert verdict.interval_cycles == 200 // samples_per_clock
    assert verdict.operations["the paper's formulas"][1] == {"argon": 1230, "argon_linear": 1206}[name]
    assert (
        verdict.operations["this core (multiplies counted)"][1] == {"argon": 1283, "argon_linear": 200}[name]
    )


@pytest.mark.parametrize(
    ("text", "area", "latency"),
    [
        pytest.param(example("argon_linear"), 400, 8, id="linear"),
        pytest.param(example("argon"), 2600, 128, id="cubic"),
        pytest.param(example("argon_shrunk").replace('"cubic"', '"linear"'), 175, 16, id="linear, shrunk"),
        pytest.param(example("argon_shrunk"), 950, 32, id="cubic, shrunk"),
    ],
)
def test_argon_meets_its_area_latency_and_clock(build_job, text, area, latency):
    folder, _ = build_job(text)
    assert Manifest.read(folder).latency_cycles <= latency
    assert pulse2rtl.synthesise(folder, target="xc7").area <= area
    assert pulse2rtl.synthesise(folder, target="ecp5").mhz >= 160


def test_the_shrunk_cubic_keeps_its_error_budget_on_fresh_pulses(build_job):
    shrunk, printed = build_job(example("argon_shrunk"))
    whole, _ = build_job(example("argon_shrunk").replace("shrink = true", ""))
    assert "Shrunk to" in printed
    assert Manifest.read(shrunk).multiplies_per_pulse <= 1230 / 4
    fresh = silicon_pulses("argon", count=200_000, seed=78)
    after, before = (
        np.mean(pulse2rtl.load(each).predict(fresh.samples) != fresh.labels) for each in (shrunk, whole)
    )
    assert after <= 1.05 * before
    assert pulse2rtl.simulate(shrunk).agreement.total == 20_000


def test_too_few_pulses_keep_the_unshrunk_model(build_job):
    folder, printed = build_job(example("argon") + "shrink = true")
    assert figure(r"keeping the unshrunk model.* about ([\d,]+) pulses", printed) > 4000
    assert pulse2rtl.load(folder) == pulse2rtl.load(build_job(example("argon"))[0])


def test_absolute_points_let_easy_data_shrink(build_job):
    easy = (
        example("carbon").replace('"carbon"\n\n[model]', '"carbon"\ncount = 10_000\n[model]')
        + "shrink = true\n"
    )
    assert "keeping the unshrunk model" in build_job(easy)[1]
    assert "Shrunk to" in build_job(easy + "shrink_points = 1.0")[1]


@pytest.mark.parametrize("name", ["scintillator", "scintillator_ccm"])
def test_the_scintillator_is_classified_without_its_labels(build_job, name):
    folder, printed = build_job(example(name))
    assert "no dead time" in printed
    assert "neutrons at 0.001" in printed
    fresh = scintillator_pulses(count=20_000, seed=79)
    design = pulse2rtl.load(folder)
    resolved = ~design.evaluate(fresh.samples)["unresolved"]
    assert resolved.mean() > 0.6
    assert not resolved[(fresh.samples == 0).any(axis=1)].any()
    assert np.mean(design.predict(fresh.samples)[resolved] == fresh.labels[resolved]) > 0.99
    withheld, _ = build_job(example(name).replace("[model]", "labelled = false\n[model]"))
    assert pulse2rtl.load(withheld) == design
    lint(folder)
    assert pulse2rtl.simulate(folder).interval_cycles == 62
