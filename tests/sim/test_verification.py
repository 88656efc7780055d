"""`sim` must fail when the Verilog, the stated figures or the agreement are wrong."""

import json
import re

import numpy as np
import pytest
from tools import cli, example

import pulse2rtl
from pulse2rtl.errors import CheckError, InputError


@pytest.mark.parametrize("simulator", ["verilator", "icarus"])
@pytest.mark.parametrize(("name", "sample"), [("argon_linear", 199), ("carbon", 3)])
def test_the_lowest_bit_of_one_weight_fails_a_folder_that_passed(build_job, name, sample, simulator):
    folder, _ = build_job(example(name))
    if simulator == "verilator":
        assert cli("sim", folder).returncode == 0
    file = folder / "rtl" / f"{name}_projection.v"
    text, changes = re.subn(
        rf"(weights0\[{sample}\] = -?\d+'sd)(\d+)", lambda m: f"{m[1]}{int(m[2]) ^ 1}", file.read_text()
    )
    assert changes == 1
    file.write_text(text)
    failed = cli("sim", folder, "--simulator", simulator)
    assert failed.returncode == 1
    assert "score is" in failed.stderr


@pytest.fixture
def small(build_job):
    return build_job(
        "name = 'c'\n[data]\nsynthetic = 'carbon'\ncount = 500\n"
        "[model]\nkernel = 'linear'\n[hardware]\nsamples_per_clock = 16"
    )[0]


@pytest.mark.parametrize("simulator", ["verilator", "icarus"])
def test_a_register_that_is_right_only_if_it_wakes_at_zero_fails(small, simulator):
    file = small / "rtl" / "c_shell.v"
    edited = "reg stuck;\n always @(posedge aclk) stuck <= stuck;\n assign m_axis_tlast = !stuck;"
    file.write_text(file.read_text().replace("assign m_axis_tlast = 1'b1;", edited))
    with pytest.raises(CheckError):
        pulse2rtl.simulate(small, simulator=simulator)


@pytest.mark.parametrize("figure", ["latency_cycles", "interval_cycles", "least_multiplies_per_pulse"])
def test_a_figure_in_core_json_that_the_core_does_not_have_fails(small, figure):
    core = json.loads((small / "core.json").read_text())
    core[figure] += 1
    core["multiplies_per_pulse"] = core["least_multiplies_per_pulse"]
    (small / "core.json").write_text(json.dumps(core))
    with pytest.raises(CheckError, match=r"core\.json states"):
        pulse2rtl.simulate(small, simulator="icarus")


def test_classes_in_core_json_that_are_not_the_designs_fail(small):
    core = json.loads((small / "core.json").read_text())
    core["classes"].reverse()
    (small / "core.json").write_text(json.dumps(core))
    with pytest.raises(CheckError, match=r"classes are \['12C', '13C'\], but core\.json states"):
        pulse2rtl.simulate(small, simulator="icarus")


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        ("initial $fatal; assign m_axis_tlast = 1'b1;", "stopped"),
        ("assign m_axis_tlast = !sent[9];", "out of range"),
    ],
)
def test_what_only_verilator_objects_to_is_a_failed_check(small, edit, cause):
    file = small / "rtl" / "c_shell.v"
    file.write_text(file.read_text().replace("assign m_axis_tlast = 1'b1;", edit))
    with pytest.raises(CheckError, match=cause):
        pulse2rtl.simulate(small)


def test_disagreement_with_the_float_model_fails(small):
    saved = dict(np.load(small / "held_out.npz"))
    saved["float_classes"][:3] ^= 1
    np.savez(small / "held_out.npz", **saved)
    with pytest.raises(CheckError, match=r"3/100 .* significantly over the budget"):
        pulse2rtl.simulate(small, simulator="icarus")


@pytest.mark.parametrize("file", ["core.json", "design.json", "held_out.npz", "rtl/c_shell.v"])
def test_a_missing_file_is_named(small, file):
    (small / file).unlink()
    with pytest.raises(InputError, match=file):
        pulse2rtl.simulate(small, simulator="icarus")
