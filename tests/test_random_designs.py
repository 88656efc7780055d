"""The Verilog under Icarus, the design's NumPy and the slow oracle agree on every bit of random designs."""

from itertools import product
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import designs
import numpy as np
import oracle
import pytest
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from tools import LONG, lint

import pulse2rtl
from pulse2rtl.codegen import Hardware, plan
from pulse2rtl.sim import stimuli, verification
from pulse2rtl.sim.widest import widest_model

# Five kinds in two shares each: 30 designs, or 1,000 in the long run.
SHARES = 2
DESIGNS_A_SHARE = 100 if LONG else 3


@pytest.fixture(autouse=True)
def short_stimuli(monkeypatch):
    """Many small runs, in place of one thorough one."""
    monkeypatch.setattr(stimuli, "RANDOM_PULSES", 60)
    monkeypatch.setattr(verification, "BENCH_CYCLES_A_SET", 100)
    monkeypatch.setitem(verification.STREAM_WINDOWS, "icarus", 60)


def require_agreement(design, options):
    for _, pulses in stimuli.stimuli(design):
        some = pulses[np.linspace(0, len(pulses) - 1, 12).astype(int)]
        results = design.evaluate(some)
        for index, pulse in enumerate(some):
            assert {name: values[index] for name, values in results.items()} == oracle.evaluate(design, pulse)
    with TemporaryDirectory() as folder:
        pulse2rtl.generate(design, folder, name="core", **options)
        assert pulse2rtl.load(folder) == design
        lint(Path(folder))
        assert pulse2rtl.simulate(folder, simulator="icarus").pulses["noise"] > 0


@pytest.mark.parametrize("share", range(SHARES))
@pytest.mark.parametrize("kind", designs.KINDS)
def test_verilog_numpy_and_oracle_agree(kind, share):
    checked = set()

    @seed(share)
    @settings(
        max_examples=DESIGNS_A_SHARE,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(st.integers(0, 2**32))
    def check(number):
        design, options = designs.random_design(Random(number * SHARES + share), kind)
        require_agreement(design, options)
        checked.add(design)

    check()
    assert len(checked) == DESIGNS_A_SHARE


@pytest.mark.parametrize(
    ("kind", "number"),
    [
        pytest.param("polynomial", 1009, id="terms that cancel the envelope's bias"),
        pytest.param("polynomial", 1098, id="a shift of 64 bits"),
        pytest.param("linear", 3160, id="an image of one entry"),
    ],
)
def test_rare_reloadable_designs(kind, number):
    design, options = designs.random_design(Random(number), kind)
    assert options["reload"]
    require_agreement(design, options)


def test_every_reloadable_core_holds_its_own_model_and_a_wider_one():
    for number, kind in product(range(150), ("linear", "polynomial", "scanning")):
        design, options = designs.random_design(Random(number), kind)
        if options["reload"]:
            core = plan(design, Hardware(**options))
            assert core.projection.projection.picks or widest_model(core.format) != core.format


def test_the_random_designs_reach_the_awkward_cases():
    made = [designs.random_design(Random(n), kind) for n in range(40) for kind in ("linear", "polynomial")]
    widths = {
        row.sum_range(design.window).signed_bits for design, _ in made for row in design.projection.rows
    }
    assert all(
        any(low < bits <= high for bits in widths) for low, high in [(0, 24), (25, 53), (54, 63), (64, 99)]
    )
    assert {options["samples_per_clock"] for _, options in made} == {1, 2, 4, 8, 16}
    assert {design.window.signed for design, _ in made} == {False, True}
    assert any(design.front_end and options["reload"] for design, options in made)
