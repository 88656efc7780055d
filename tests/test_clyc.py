"""Whole jobs on the CLYC pulses of Morales et al."""

import numpy as np
import pytest
from tools import figure

import pulse2rtl


def job(real_data, name, data="", model=""):
    return (
        f"name = 'clyc'\n[data]\nfiles = ['{real_data / name / 'pulses.csv'}']\n"
        f"adc_bits = 10\n{data}\n[model]\n{model}"
    )


@pytest.mark.parametrize("simulator", ["verilator", "icarus"])
@pytest.mark.parametrize("kernel", ["linear", "cubic"])
def test_both_kernels_pass_under_both_simulators(real_data, build_job, kernel, simulator):
    folder, printed = build_job(job(real_data, "clyc-edges", "label = 'class'", f"kernel = '{kernel}'"))
    assert "Polarity negative" in printed
    assert pulse2rtl.simulate(folder, simulator=simulator).pulses["held out"] == 360


def test_accuracy_over_forty_splits(real_data, build_job):
    _, printed = build_job(job(real_data, "clyc-edges", "label = 'class'", "repeats = 40"))
    accuracy = figure(r"Over 40 splits: accuracy ([\d.]+)%", printed)
    assert accuracy >= 99.5
    assert 98 < figure(r"Over 40 splits.*pulse height alone ([\d.]+)%", printed) < accuracy


@pytest.mark.parametrize("model", ["kernel = 'linear'", "kernel = 'cubic'", "kind = 'gmm-knn'"])
def test_adding_a_constant_changes_no_result_bit(real_data, build_job, model):
    design = pulse2rtl.load(build_job(job(real_data, "clyc-edges", "label = 'class'", model))[0])
    pulses = pulse2rtl.read(real_data / "clyc-edges" / "pulses.csv").samples.astype(int)
    before, after = (
        design.evaluate(pulses),
        design.evaluate(pulses + 1023 - pulses.max(axis=1, keepdims=True)),
    )
    assert all(np.array_equal(before[field], after[field]) for field in design.fields)


@pytest.mark.parametrize(
    ("name", "model", "least"),
    [
        ("clyc-long", "kind = 'ccm'", 0.97),
        ("clyc-edges", "kind = 'gmm-knn'", 0.985),
        ("clyc-edges", "", 0.985),
    ],
)
def test_with_labels_withheld_the_core_agrees_with_them(real_data, build_job, name, model, least):
    folder, _ = build_job(job(real_data, name, "labelled = false", model))
    pulses = pulse2rtl.read(real_data / name / "pulses.csv")
    assert pulse2rtl.simulate(folder, pulses=pulses.samples).pulses["given"] == len(pulses)
    neutrons = np.isin(pulses.labels.astype(str), ["1", "neutron"])
    assert np.mean((pulse2rtl.load(folder).predict(pulses.samples) == "neutron") == neutrons) >= least
