"""The output holds while stalled, and no event is lost or duplicated: for all time, on each kind of core."""

import re

import pytest
from assurance.cores import KINDS, generate
from assurance.proofs import prove

PARTS = [(kind, part) for kind in KINDS for part in ("shell", "pipeline")]
PARTS += [("front_end", "front_end"), ("front_end", "channel")]

# The kind, the part that must fail, the module, a pattern and its replacement.
BREAKS = {
    "result leaves untaken": (
        "scanning",
        "shell",
        "core_shell",
        r"(if \(m_axis_tvalid) && m_axis_tready",
        r"\1",
    ),
    "window ends too soon": ("scanning", "shell", "core_shell", r" \|\| !rested", ""),
    "result survives a reset": ("linear", "pipeline", "core_decision", r"later <= aresetn", "later <= 1'b1"),
    "packet runs on": ("front_end", "front_end", "core_cutter", r"active && !last", "active"),
    "result without its tag": ("front_end", "channel", "core", r"result_valid && tag_waits", "result_valid"),
}


@pytest.mark.parametrize(("kind", "part"), PARTS)
def test_handshakes_are_proved(kind, part, tmp_path):
    generate(kind, tmp_path)
    assert prove(tmp_path, part) == "PASS"


@pytest.mark.parametrize("fault", BREAKS)
def test_a_broken_handshake_fails_its_proof(fault, tmp_path):
    kind, part, module, pattern, replacement = BREAKS[fault]
    generate(kind, tmp_path)
    path = tmp_path / "rtl" / f"{module}.v"
    text, places = re.subn(pattern, replacement, path.read_text())
    assert places == 1
    path.write_text(text)
    assert prove(tmp_path, part, depth=10) == "FAIL"
