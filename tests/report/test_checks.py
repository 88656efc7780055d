import errno
import re
import shutil

import pytest
from report.pages import Page

from pulse2rtl import generate, load
from pulse2rtl.cli import main
from pulse2rtl.design import Design, Polynomial, Projection, Row, Window
from pulse2rtl.errors import ToolError
from pulse2rtl.report.checks import Simulation, Synthesised
from pulse2rtl.report.page import record_simulation, record_synthesis
from pulse2rtl.sim import Verdict

PASSED = Simulation(simulator="verilator", state="passed", text="every bit")
ROUTED = Synthesised(resources={"LUT4": 321}, area=None, mhz=100)


@pytest.fixture
def folder(built, tmp_path):
    return shutil.copytree(built("linear"), tmp_path / "a core")


def tiles(folder):
    return Page(folder / "report.html").tiles


def test_sim_and_synth_update_the_page_and_a_failure_replaces_the_pass(tmp_path, capsys):
    folder, stage = tmp_path, Projection(Window(4, 8), (Row((1, -1, 2, -2), 3),))
    generate(Design(stage, Polynomial((0,)), ("a", "b")), folder, name="tiny")
    assert main(["sim", str(folder), "--simulator", "icarus"]) == 0
    assert main(["synth", str(folder), "--target", "xc7"]) == 0
    area = re.search(r"xc7: area ([\d,]+) \((.*)\)", capsys.readouterr().out)
    assert tiles(folder)["Simulation"] == ["passed", "under icarus"]
    assert tiles(folder)["Area on xc7"] == list(area.groups())

    # A design that the Verilog on disk no longer implements.
    design = folder / "design.json"
    design.write_text(design.read_text().replace('"offset":3', '"offset":4'))
    assert main(["sim", str(folder), "--simulator", "icarus"]) == 1
    page = Page(folder / "report.html")
    assert page.tiles["Simulation"][0] == "failed"
    assert "every result bit equals" not in page.text
    assert page.tiles["Area"][0] == "not measured"


def test_a_broken_tool_is_no_pass_and_leaves_no_path(folder, monkeypatch):
    def broken(*arguments, **options):
        raise ToolError(f"/opt/tools/bin/make failed in /tmp/pulse2rtl-1/core on {folder}/rtl/core.v <b>")

    record_simulation(folder, PASSED)
    monkeypatch.setattr("pulse2rtl.sim.simulate", broken)
    assert main(["sim", str(folder)]) == 1
    assert tiles(folder)["Simulation"][0] == "unfinished"
    assert "make failed in core on rtl/core.v <b>" in Page(folder / "report.html").text


def test_a_damaged_folder_does_not_keep_its_pass(folder):
    record_simulation(folder, PASSED)
    (folder / "rtl" / "core.v").unlink()
    assert main(["sim", str(folder)]) == 2
    page = Page(folder / "report.html")
    assert not page.tiles
    assert "Simulation failed" in page.text
    assert str(folder.parent) not in page.source


def test_sim_of_no_folder_makes_none(tmp_path):
    assert main(["sim", str(tmp_path / "absent")]) == 2
    assert not list(tmp_path.iterdir())


def test_a_read_only_folder_still_passes(folder, monkeypatch, capsys):
    # Permissions do not stop root, so the refusal is staged.
    def refuse(path, content):
        raise OSError(errno.EROFS, "Read-only file system")

    monkeypatch.setattr("pulse2rtl.sim.simulate", lambda folder, simulator: Verdict(simulator))
    monkeypatch.setattr("pathlib.Path.write_bytes", refuse)
    assert main(["sim", str(folder)]) == 0
    assert "the report is not updated" in capsys.readouterr().err


def test_a_core_that_changes_during_its_simulation_gets_no_pass(folder, monkeypatch, capsys):
    def edited_meanwhile(folder, simulator):
        (folder / "rtl" / "core.v").write_text("module core; endmodule")
        return Verdict(simulator)

    monkeypatch.setattr("pulse2rtl.sim.simulate", edited_meanwhile)
    main(["sim", str(folder)])
    assert "the core changed while it was being checked" in capsys.readouterr().err
    assert tiles(folder)["Simulation"][0] == "not run"


def test_the_page_says_why_a_core_has_no_clock_rate(folder):
    record_synthesis(folder, "ice40", ROUTED.model_copy(update={"mhz": None, "misfit": "it is too large"}))
    assert "no clock rate, since it is too large" in Page(folder / "report.html").text


def test_a_clock_rate_gives_times_and_outlasts_a_run_without_routing(folder):
    record_synthesis(folder, "ecp5", ROUTED)
    record_synthesis(folder, "ecp5", ROUTED.model_copy(update={"mhz": None}))
    cycles, remark = tiles(folder)["Latency"]
    assert f"{10 * int(cycles.split()[0])} ns on ecp5" in remark
    assert "0.5 million pulses a second at 100 MHz" in tiles(folder)["Rate"][1]


def test_edited_verilog_loses_its_pass_and_a_new_core_its_checks(folder):
    record_simulation(folder, PASSED)
    with (folder / "rtl" / "core.v").open("a") as verilog:
        verilog.write("// edited\n")
    record_synthesis(folder, "ecp5", ROUTED)
    assert tiles(folder)["Simulation"][0] == "not run"
    generate(load(folder), folder, name="other")
    assert not (folder / "checks.json").exists()
    record_simulation(folder, PASSED)
    assert tiles(folder)["Simulation"][0] == "passed"
