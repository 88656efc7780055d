from dataclasses import replace

import numpy as np
import oracle
import pytest

import pulse2rtl
from pulse2rtl.codegen import index
from pulse2rtl.design import Design, Neighbours, Projection, Row, Window
from pulse2rtl.errors import InputError

CHARGES = Projection(Window(2, 9, signed=True), (Row((1, 0)), Row((0, 1))))


def bands(entries, *, tangled=False, prune=1):
    rng = np.random.default_rng(0)
    totals, labels = rng.integers(20, 250, entries), np.arange(entries) % 2
    tails = totals * rng.normal(0.3 if tangled else 0.2 + 0.2 * labels, 0.06, entries).clip(0, 1)
    rows = sorted(zip(labels.tolist(), tails.astype(int).tolist(), totals.tolist(), strict=True))[::prune]
    labels, *features = zip(*rows, strict=True)
    return Design(CHARGES, Neighbours(tuple(features), 5, labels), ("gamma", "neutron"))


@pytest.mark.parametrize("prune", [1, 4])
@pytest.mark.parametrize("regress", [False, True])
@pytest.mark.parametrize("lanes", [1, 4, 32])
def test_the_scanning_core_equals_brute_force(tmp_path, lanes, regress, prune):
    design = bands(260, prune=prune)
    if regress:
        table = replace(design.decision, targets=design.decision.features, units=(0.2, 0.2), ratio=True)
        design = replace(design, decision=table)
    queries = np.random.default_rng(1).integers(-20, 256, (150, 2))
    results = design.evaluate(queries)
    for number, query in enumerate(queries):
        assert {name: values[number] for name, values in results.items()} == oracle.evaluate(design, query)
    core = pulse2rtl.generate(design, tmp_path, name="scan", search="scan", lanes=lanes)
    assert core.multiplies_per_pulse == 2 * design.decision.entries
    assert pulse2rtl.simulate(tmp_path, pulses=queries).pulses["given"] == 150


@pytest.mark.parametrize(("tangled", "interval"), [(False, 10), (True, None)])
def test_the_indexed_core_equals_a_scan_on_every_possible_input(tmp_path, tangled, interval):
    design = bands(800, tangled=tangled)
    everything = np.mgrid[-256:256, -256:256].reshape(2, -1).T
    assert np.array_equal(design.evaluate(everything)["class"], design.decision.scan(everything)["class"])
    pulse2rtl.generate(design, tmp_path, name="indexed", max_interval_cycles=interval)
    assert pulse2rtl.simulate(tmp_path, pulses=everything).interval_cycles <= (interval or 49)


def test_a_table_too_tangled_for_the_index_gets_a_clear_message(tmp_path, monkeypatch):
    monkeypatch.setattr(index, "MAX_STORED", 3000)
    with pytest.raises(InputError, match=r'too tangled.*search = "scan"'):
        pulse2rtl.generate(bands(800, tangled=True), tmp_path, name="indexed", max_interval_cycles=10)
    assert not any(tmp_path.iterdir())


def test_limits_that_cannot_be_met_are_refused(tmp_path):
    for options, cause in (
        ({"max_latency_cycles": 12}, "max_latency_cycles = 12 cannot be met"),
        ({"search": "scan", "lanes": 2, "max_interval_cycles": 50}, "max_interval_cycles = 50 cannot be met"),
        ({"lane": 2}, "did you mean lanes"),
    ):
        with pytest.raises(InputError, match=cause):
            pulse2rtl.generate(bands(260), tmp_path, name="knn", **options)
