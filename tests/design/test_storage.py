import json
import tracemalloc
from pathlib import Path
from random import Random

import designs
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from tools import LONG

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


@settings(
    max_examples=6000 if LONG else 600,
    derandomize=True,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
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
    tracemalloc.start()
    try:
        design = pulse2rtl.load(tmp_path)
    except InputError as error:
        assert "design.json" in str(error)
    else:
        assert len(design.predict(np.zeros((2, design.window.samples), int))) == 2
    finally:
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < 100e6


@pytest.mark.parametrize("kind", designs.KINDS)
def test_a_cut_off_file_is_refused(tmp_path, kind):
    text = dump(designs.random_design(Random(0), kind)[0])
    (tmp_path / "design.json").write_bytes(text[: len(text) // 2])
    with pytest.raises(InputError, match="damaged"):
        pulse2rtl.load(tmp_path)
