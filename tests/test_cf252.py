"""Whole jobs on the Cf-252 charges from the ABCD project, which have no labels."""

import ctypes
import subprocess
from pathlib import Path

import numpy as np
import pytest
from tools import figure

import pulse2rtl
from pulse2rtl.codegen import Hardware, plan
from pulse2rtl.manifest import Manifest

# Q_total from, to; the highest ratio of a clear gamma; the lowest of a clear neutron.
CLEAR_BANDS = [
    (2000, 8000, 0.24, 0.34),
    (8000, 13000, 0.28, 0.36),
    (13000, 16000, 0.31, 0.38),
    (16000, 18000, 0.35, 0.40),
]


@pytest.fixture
def events(real_data):
    return pulse2rtl.read(real_data / "cf252-charges" / "events.ade").samples


@pytest.fixture
def job(real_data):
    return (
        f"name = 'cf'\n[data]\nfiles = ['{real_data}/cf252-charges/events.ade']\n[model]\nkind = 'gmm-knn'\n"
    )


def brute_force(table, queries, folder):
    library, source = folder / "brute_force.so", Path(__file__).with_name("brute_force.cpp")
    subprocess.run(["g++", "-O3", "-march=native", "-shared", "-fPIC", source, "-o", library], check=True)
    array, count = np.ctypeslib.ndpointer(flags="C_CONTIGUOUS"), ctypes.c_int64
    classify = ctypes.CDLL(str(library)).classify
    classify.argtypes = [array, array, array, count, array, count, array]
    classes, (x, y) = np.empty(len(queries), np.int64), np.array(table.features, float)
    classify(
        x, y, np.array(table.labels), len(x), np.ascontiguousarray(queries, float), len(queries), classes
    )
    return classes


def test_the_clear_bands_are_right_and_the_merged_ones_flagged(build_job, job, events):
    folder, printed = build_job(job)
    assert "857 clipped, 11 zero or negative total" in printed
    results = pulse2rtl.load(folder).evaluate(events)
    tail, total = events.T
    ratio = tail / np.maximum(total, 1)
    for low, high, gamma, neutron in CLEAR_BANDS:
        inside = (total >= low) & (total < high)
        for label, band in enumerate([(ratio > 0.1) & (ratio < gamma), (ratio > neutron) & (ratio < 0.5)]):
            assert (
                np.mean((results["class"] == label)[inside & band] & ~results["unresolved"][inside & band])
                >= 0.99
            )
    assert results["unresolved"][(total < 800) | (total == 65535)].all()
    assert figure(r"unresolved there or clipped: ([\d,]+) events", printed) == results["unresolved"].sum()


def test_the_indexed_core_equals_brute_force_everywhere(build_job, job, events, tmp_path):
    folder, _ = build_job(job)
    design, rng = pulse2rtl.load(folder), np.random.default_rng(0)
    table = design.decision
    assert table.k == 5
    assert table.entries >= 26_172
    cells = plan(design, Hardware(**Manifest.read(folder).hardware)).decision.index.cells
    around = [
        cells[:, :2] + (cells[:, 2:] - 1) * far + step
        for far in (0, 1, [0, 1], [1, 0])
        for step in (-1, 0, 1)
    ]
    gammas, neutrons = (table.points[np.equal(table.labels, label)] for label in (0, 1))
    ties = (gammas[np.argsort(gammas[:, 1])][:5000] + neutrons[np.argsort(neutrons[:, 1])][:5000]) // 2
    queries = np.vstack([events, rng.integers(-65536, 65536, (1_000_000, 2)), *around, ties]).clip(
        -65536, 65535
    )
    assert np.array_equal(design.evaluate(queries)["class"], brute_force(table, queries, tmp_path))
    verdict = pulse2rtl.simulate(folder, pulses=queries)
    assert verdict.pulses["given"] == len(queries)
    assert verdict.interval_cycles <= 62
    assert verdict.latency_cycles <= 100
    assert verdict.operations["scan of the full table"][1] == 2 * table.entries


@pytest.mark.parametrize(("option", "area", "latency"), [("", 4000, 100), ("shrink = true", 600, 8)])
def test_area_latency_and_clock(build_job, job, option, area, latency):
    folder, _ = build_job(job + option)
    assert Manifest.read(folder).latency_cycles <= latency
    assert pulse2rtl.synthesise(folder, target="xc7").area <= area
    assert pulse2rtl.synthesise(folder, target="ecp5").mhz >= 150


def test_the_boundary_table_changes_few_decisions(build_job, job, events):
    (exact, _), (shrunk, printed) = build_job(job), build_job(job + "shrink = true")
    assert "Shrunk to a boundary table" in printed
    assert np.mean(pulse2rtl.load(exact).predict(events) != pulse2rtl.load(shrunk).predict(events)) <= 0.0013
    assert pulse2rtl.simulate(shrunk, pulses=events).interval_cycles == 2


def test_pruning_keeps_a_quarter_and_says_what_changed(build_job, job):
    (full, _), (pruned, printed) = build_job(job), build_job(job + "prune = 4")
    full, quarter = pulse2rtl.load(full), pulse2rtl.load(pruned)
    assert quarter.decision.entries == -(-full.decision.entries // 4)
    held_out = np.load(pruned / "held_out.npz")["samples"]
    changed = 100 * np.mean(full.predict(held_out) != quarter.predict(held_out))
    assert figure(r"changes ([\d.]+)% of the held-out decisions", printed) == round(changed, 2)


def test_charge_comparison_needs_no_divider(build_job, job, events):
    folder, printed = build_job(job.replace("gmm-knn", "ccm"))
    threshold = figure(r"Q_tail >= ([\d.]+) x Q_total", printed)
    clear = np.abs(events[:, 0] - threshold * events[:, 1]) > 1e-4 * events[:, 1]
    assert np.array_equal(
        (pulse2rtl.load(folder).predict(events) == "neutron")[clear],
        (events[:, 0] >= threshold * events[:, 1])[clear],
    )
    assert pulse2rtl.simulate(folder, pulses=events).operations["this core (multiplies counted)"][1] == 2


@pytest.mark.parametrize("kind", ["gmm-knn", "ccm"])
def test_events_brighter_than_training_saw_are_flagged(build_job, job, events, kind):
    folder, _ = build_job(
        job.replace("[model]", "charge_range = [0, 8000]\n[model]").replace("gmm-knn", kind)
    )
    unresolved = pulse2rtl.load(folder).evaluate(events)["unresolved"]
    assert unresolved[events[:, 1] > 8500].all()
    assert not unresolved[(events[:, 1] > 3000) & (events[:, 1] <= 8000)].any()


def test_two_stray_events_do_not_set_the_scale(build_job, events, tmp_path):
    rows = np.vstack([events[events[:, 1] < 30_000][:8000], [[6_000_000, 20_000_000]] * 2])
    np.savetxt(tmp_path / "charges.csv", rows, "%d", ",", header="q_tail,q_total", comments="")
    design = pulse2rtl.load(
        build_job("name = 'q'\n[data]\nfiles = ['charges.csv']\n[model]\nkind = 'ccm'")[0]
    )
    assert design.scales["q_total"] == 1
    assert design.evaluate(rows[-2:])["unresolved"].all()
