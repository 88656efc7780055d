import json
import subprocess
import sys
from pathlib import Path
from random import Random

import designs
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import pulse2rtl
from pulse2rtl.design import dump
from pulse2rtl.errors import InputError

# One design of each kind in format 1, with pulses and the answers that the slow oracle gave for them.
SAVED = sorted(Path(__file__).with_name("saved").iterdir())


@pytest.mark.parametrize("folder", SAVED, ids=lambda folder: folder.name)
def test_a_saved_design_still_loads_and_answers_the_same(folder, tmp_path):
    design, saved = pulse2rtl.load(folder), json.loads((folder / "answers.json").read_text())
    assert {name: values.tolist() for name, values in design.evaluate(saved["pulses"]).items()} == saved[
        "results"
    ]
    assert pulse2rtl.generate(design, tmp_path, name="saved").samples == len(saved["pulses"][0])


def test_a_later_format_is_named(tmp_path):
    (tmp_path / "design.json").write_text('{"format_version": 2}')
    with pytest.raises(InputError, match="format 2, not 1; upgrade"):
        pulse2rtl.load(tmp_path)


def places(tree):
    for key, value in enumerate(tree) if isinstance(tree, list) else tree.items():
        if isinstance(key, str) or key < 2:
            yield tree, key
            if isinstance(value, list | dict):
                yield from places(value)


@settings(max_examples=600, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    st.sampled_from(SAVED),
    st.integers(0, 10**6),
    st.sampled_from([0, -1, 1, 3, 64, 10**9, 10**18, -(10**30), 0.5, None, True, "x", [], [[]], [0], {}]),
)
def test_a_damaged_design_is_refused_or_works(tmp_path, folder, number, value):
    tree = json.loads((folder / "design.json").read_text())
    parent, key = (found := list(places(tree)))[number % len(found)]
    parent[key] = value
    (tmp_path / "design.json").write_text(json.dumps(tree))
    try:
        design = pulse2rtl.load(tmp_path)
    except InputError as error:
        assert "design.json" in str(error)
    else:
        assert len(design.predict(np.zeros((2, design.window.samples), int))) == 2


@pytest.mark.parametrize("kind", designs.KINDS)
def test_a_cut_off_file_is_refused(tmp_path, kind):
    text = dump(designs.random_design(Random(0), kind)[0])
    (tmp_path / "design.json").write_bytes(text[: len(text) // 2])
    with pytest.raises(InputError, match="damaged"):
        pulse2rtl.load(tmp_path)


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("Window(10**9, 8)", "1 to 16,384 samples"),
        ("Window(100, 33)", "1 to 32 bits"),
        ("Row((1,), shift=10**12)", "shift"),
        ("Row((1,), bits=10**12)", "bits"),
        ("Sum(0, (Term(0, 1),), 10**12)", "shift"),
        (
            (
                "quantise(KNeighborsClassifier().fit(np.zeros((600_000, 1)), np.arange(600_000) % 2)"
                ", np.zeros((20, 1)))"
            ),
            "524,288 entries",
        ),
        ("PcaSvm().fit(np.random.default_rng(0).random((400, 9)), np.arange(400) % 40)", "the limit is 32"),
        (
            "PcaSvm(components=40).fit(np.random.default_rng(0).random((400, 90)), np.arange(400) % 2)",
            "the limit is 4,096",
        ),
    ],
)
def test_past_a_limit_the_refusal_needs_little_memory(statement, cause):
    program = f"""
import resource, numpy as np
from sklearn.neighbors import KNeighborsClassifier
from pulse2rtl import PcaSvm, quantise
from pulse2rtl.design import Row, Sum, Term, Window
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 2**29,) * 2)
{statement}"""
    last_line = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True
    ).stderr.splitlines()[-1]
    assert "InputError" in last_line
    assert cause in last_line
