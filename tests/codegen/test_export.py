"""Every exported file is run by the tool that it is for, in a folder that has been moved."""

import importlib.util
import json
import os
import random
import re
import shlex
import subprocess
import sys
from dataclasses import replace
from html import unescape
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from amaranth.back import rtlil
from amaranth.hdl import ClockDomain, Fragment, Module, Signal
from designs import KINDS, random_design

import pulse2rtl
from pulse2rtl import toolchain
from pulse2rtl.codegen.export.families import YOSYS_COMMANDS
from pulse2rtl.design import Design, FrontEnd, Neighbours, Polynomial, Projection, Row, Window
from pulse2rtl.errors import ToolError
from pulse2rtl.manifest import Manifest
from pulse2rtl.synth.flow import wasm_tool
from pulse2rtl.words import field_of

AWKWARD = (
    "<script>",
    "=1+1",
    "a]; exit",
    "*/",
    "two\nlines",
    '"""\\',
    "??/|`$x",
    "\N{GREEK SMALL LETTER ALPHA}1",
)
FRONT_END = FrontEnd(1, 20, 3, 40, delay=2, pile_up_rise=30, pile_up_from=8, max_freeze=100)
VARIANTS = {
    "packet": (None, False),
    "reload": (None, True),
    "channel": (FRONT_END, False),
    "both": (FRONT_END, True),
}


def linear(front_end=None, classes=("a", "b")):
    weights = np.random.default_rng(0).integers(-9, 9, (len(classes), 11)).tolist()
    rows = tuple(Row((*row, -sum(row))) for row in weights)
    decision = Polynomial(tuple(range(len(rows))), rule="highest")
    return Design(Projection(Window(12, 10, False), rows), decision, classes, front_end=front_end)


def moved(tmp_path, variant, name="psd", classes=("a", "b")):
    front_end, reload = VARIANTS[variant]
    options = {"samples_per_clock": 2, "reload": reload, "clock_mhz": 62.5, "multipliers": "dsp"}
    pulse2rtl.generate(linear(front_end, classes), tmp_path / "built", name=name, **options)
    return (tmp_path / "built").rename(tmp_path / f"{name} moved here")


def bench(folder, *others):
    icarus, sources = toolchain.locate(toolchain.ICARUS), sorted(folder.glob("rtl/*.v"))
    export = folder / "export"
    assert not toolchain.run(
        [*toolchain.iverilog(), "-g2005", "-o", "bench", *export.glob("*_tb.v"), *sources, *others],
        cwd=export,
    )
    return subprocess.run([icarus.with_name("vvp"), "bench"], cwd=export, capture_output=True, text=True)


def assert_passes(run):
    assert run.returncode == 0 and re.match(r"PASS: all [1-9]", run.stdout), run.stdout


def edit(path, old, new):
    text, count = re.subn(old, new, path.read_text(), count=1)
    assert count == 1
    path.write_text(text)


def imported(path):
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_folder_has_every_export_the_same_bytes_and_no_absolute_path(tmp_path, variant):
    first, second = (
        {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
        for folder in (moved(tmp_path / place, variant) for place in "ab")
    )
    assert first == second
    names = {
        "vivado.tcl",
        "yosys.ys",
        "psd.xdc",
        "psd.veo",
        "psd.vho",
        "psd_amaranth.py",
        "psd_tb.v",
        "psd_tb.hex",
    }
    names |= {"psd_registers.h", "psd_loader.py"} if VARIANTS[variant][1] else set()
    assert {path.removeprefix("export/") for path in first if path.startswith("export/")} == names
    for path, text in first.items():
        assert not re.search(rb"(?<![\w.}])/\w+/", text), path


@pytest.mark.parametrize("seed", range(30))
def test_the_bench_passes_on_any_design_and_the_readme_explains_it(tmp_path, seed):
    design, options = random_design(random.Random(seed), KINDS[seed % len(KINDS)])
    core = pulse2rtl.generate(design, tmp_path, name="psd", **options)
    assert_passes(bench(tmp_path))

    readme = (tmp_path / "README.md").read_text()
    for port in core.ports:
        row = rf"\| `{port.name}` \| {port.direction} \| {port.bits} \| \w"
        assert re.search(r"`s_axil_\*`" if "axil" in port.name else row, readme)
    for name, place in core.fields.items():
        high, low = re.search(rf"\| (?:(\d+):)?(\d+) \| `{name}` \| [^|]+ \| \w", readme).groups()
        assert (int(high or low) + 1, int(low)) == (place.lsb + place.bits, place.lsb)
    for register in core.registers or ():
        assert f"| `{register.offset:#04x}` | `{register.name}` |" in readme
    assert f" {core.latency_cycles} cycles ({8 * core.latency_cycles} ns)" in readme
    assert "has not been run in Vivado" in readme


@pytest.mark.parametrize("variant", ["packet", "both"])
@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("export/psd_tb.hex", None, None, "missing, or damaged at line 1"),
        ("export/psd_tb.hex", r"3_\w+\n\Z", "", "missing, or damaged"),
        ("export/psd_tb.hex", r".\n\Z", lambda last: f"{int(last[0], 16) ^ 1:x}\n", ", not "),
        ("export/psd_tb.v", r"RESULTS = \d+", "RESULTS = 3", "more than 3 results"),
        ("rtl/psd_shell.v", r"m_axis_tvalid = .*", "m_axis_tvalid = 0;", "only 0 of"),
        ("rtl/psd_shell.v", r"m_axis_tlast = .*", "m_axis_tlast = 1'bx;", "result 0 is"),
    ],
)
def test_the_bench_fails(tmp_path, variant, file, old, new, message):
    folder = moved(tmp_path, variant)
    assert_passes(bench(folder))
    if old:
        edit(folder / file, old, new)
    else:
        (folder / file).unlink()
    run = bench(folder)
    assert run.returncode and message in run.stdout and "PASS" not in run.stdout


@pytest.mark.parametrize("front_end", [None, FRONT_END], ids=["packet", "channel"])
def test_the_vectors_reach_both_classes_within_a_narrow_working_range(tmp_path, front_end):
    design = linear(front_end)
    rows = tuple(replace(row, bits=8) for row in design.projection.rows)
    core = pulse2rtl.generate(
        replace(design, projection=Projection(design.window, rows)), tmp_path, name="psd"
    )
    results = re.findall(r"^3_\w+_(\w+)$", (tmp_path / "export/psd_tb.hex").read_text(), re.MULTILINE)
    outcomes = {
        tuple(field_of(int(word, 16), name, core) for name in ("saturated", "class")) for word in results
    }
    assert outcomes >= {(0, 0), (0, 1), (1, 0)}


def slow_designs():
    rng = np.random.default_rng(0)
    features = tuple(map(tuple, rng.integers(256, size=(2, 6000)).tolist()))
    charges = Projection(Window(2, 8, False), (Row((1, 0)), Row((0, 1))))
    table = Design(charges, Neighbours(features, 3, (0, 1) * 3000), ("a", "b"))
    yield table, {"search": "scan", "lanes": 1}
    long = Projection(Window(4096, 8, False), (Row(tuple(rng.integers(-9, 9, 4096).tolist())),))
    yield Design(long, Polynomial((0,)), ("a", "b")), {}
    yield linear(replace(FRONT_END, hold_off=1_000_000)), {}


@pytest.mark.parametrize(("design", "options"), list(slow_designs()), ids=["scan", "window", "hold-off"])
def test_a_slow_core_has_a_short_bench(tmp_path, design, options):
    pulse2rtl.generate(design, tmp_path, name="psd", **options)
    assert (tmp_path / "export/psd_tb.hex").stat().st_size < 200_000
    assert int(re.search(r"MOST_CYCLES = (\d+)", (tmp_path / "export/psd_tb.v").read_text())[1]) < 40_000
    assert_passes(bench(tmp_path))


def test_the_yosys_script_gives_a_netlist(tmp_path):
    folder = moved(tmp_path, "packet")
    toolchain.run([wasm_tool("yosys"), "-q", "-s", "export/yosys.ys"], cwd=folder)
    top = json.loads((folder / "psd_netlist.json").read_bytes())["modules"]["psd"]
    ports = {name: (port["direction"], len(port["bits"])) for name, port in top["ports"].items()}
    assert ports == {port.name: (port.direction, port.bits) for port in Manifest.read(folder).ports}
    assert "DSP48E1" in (folder / "psd_cells.txt").read_text()


def test_two_cores_synthesise_in_one_top_level_made_of_their_templates(tmp_path):
    sources, wrappers, cores = [], [], {"first": "packet", "second": "channel"}
    for name, variant in cores.items():
        folder = moved(tmp_path, variant, name)
        ports = ", ".join(port.name for port in Manifest.read(folder).ports)
        template = (folder / f"export/{name}.veo").read_text()
        wrappers += [f"module around_{name}({ports});", re.sub(r"wire (.*;)  // (\w+)", r"\2 \1", template)]
        wrappers += ["endmodule"]
        sources += [path.relative_to(tmp_path) for path in folder.glob("rtl/*.v")]
    wrappers += [
        "module top(input clk, rst_n, valid, last, ready, input [31:0] data, output [31:0] a, b);",
        "around_first u_first(.aclk(clk), .aresetn(rst_n), .s_axis_tdata(data), .s_axis_tvalid(valid),",
        "    .s_axis_tlast(last), .m_axis_tready(ready), .m_axis_tdata(a));",
        "around_second u_second(.aclk(clk), .aresetn(rst_n), .s_axis_tdata(data), .s_axis_tvalid(valid),",
        "    .timestamp_preset(48'd0), .m_axis_tready(ready), .m_axis_tdata(b));",
        "endmodule",
    ]
    (tmp_path / "top.v").write_text("\n".join(wrappers))
    script = f"{YOSYS_COMMANDS['ecp5']} -top top; check -assert; write_json top.json"
    toolchain.run([wasm_tool("yosys"), "-q", "-p", script, "top.v", *sources], cwd=tmp_path)
    cells = json.loads((tmp_path / "top.json").read_bytes())["modules"]["top"]["cells"]
    owners = {name.split(".")[0] for name, cell in cells.items() if cell["type"] == "MULT18X18D"}
    assert owners == {"u_first", "u_second"}


@pytest.mark.parametrize("variant", ["packet", "both"])
def test_fusesoc_runs_the_bench_and_reports_a_failure(tmp_path, variant):
    folder = moved(tmp_path, variant, "no")  # YAML would read this name as false.
    icarus = toolchain.locate(toolchain.ICARUS)
    (tmp_path / "iverilog").write_text(f'#!/bin/sh\nexec {shlex.join(map(str, toolchain.iverilog()))} "$@"\n')
    (tmp_path / "iverilog").chmod(0o755)
    env = {"PATH": os.pathsep.join([str(tmp_path), str(icarus.parent), os.environ["PATH"]])}
    env |= {f"XDG_{kind}_HOME": str(tmp_path / kind) for kind in ("CACHE", "CONFIG", "DATA")}
    fusesoc = Path(sys.executable).with_name("fusesoc")
    command = [fusesoc, "--cores-root", ".", "run", "--target", "sim", "pulse2rtl:cores:no"]
    assert "PASS: all" in toolchain.run(command, cwd=folder, env=env)
    edit(folder / "export/no_tb.hex", r"3_\w+\n\Z", "")
    with pytest.raises(ToolError, match="FAIL"):
        toolchain.run(command, cwd=folder, env=env)


@pytest.mark.parametrize(("variant", "with_reset"), [("packet", True), ("both", False)])
def test_the_amaranth_component_passes_the_bench(tmp_path, variant, with_reset):
    folder = moved(tmp_path, variant)
    core, component = Manifest.read(folder), imported(folder / "export/psd_amaranth.py").Core()
    m, aresetn = Module(), Signal()
    m.domains.sync = domain = ClockDomain(reset_less=not with_reset)
    m.submodules.component = component
    if with_reset:
        m.d.comb += domain.rst.eq(~aresetn)
    own = {"aclk": domain.clk, "aresetn": aresetn, "m_axis_tdata": component.m_axis_tdata.as_value()}
    ports = [(port.name, (vars(component) | own)[port.name], None) for port in core.ports]
    (folder / "around.il").write_text(rtlil.convert(m, name="around", ports=ports))
    toolchain.run([wasm_tool("yosys"), "-q", "-p", "proc; write_verilog around.v", "around.il"], cwd=folder)
    edit(folder / "export/psd_tb.v", "psd u_core", "around u_core")
    assert_passes(bench(folder, folder / "around.v"))

    for name, place in core.fields.items():
        field = component.m_axis_tdata.shape()[name]
        assert (field.offset, field.width, field.shape.signed) == (place.lsb, place.bits, place.signed)
    added = {}
    Fragment.get(component, SimpleNamespace(add_file=added.__setitem__))
    assert added == {name: text.decode() for name, text in core.sources(folder).items()}


@pytest.mark.parametrize(
    ("name", "written"),
    [("Psd_2", "Psd_2"), *((name, f"\\{name}\\") for name in ("Signal", "_psd", "psd_", "Dropped", "work"))],
)
def test_the_vhdl_template_has_a_legal_name_and_every_port(tmp_path, name, written):
    folder = moved(tmp_path, "both", name)
    text = (folder / f"export/{name}.vho").read_text()
    assert f"component {written} is" in text
    assert re.search(rf"^[a-z](_?[A-Za-z0-9])* : {re.escape(written)}$", text, re.MULTILINE)
    declared = re.findall(r"(\w+) : (in|out) std_logic(?:_vector\((\d+) downto 0\))?", text)
    ports = Manifest.read(folder).ports
    assert [(port, f"{way}put", int(high or 0) + 1) for port, way, high in declared] == [
        (port.name, port.direction, port.bits) for port in ports
    ]
    assert re.findall(r"(\w+) => \1\b", text) == [port.name for port in ports]


def test_the_c_header_compiles_to_the_register_map_and_the_class_names(tmp_path):
    folder = moved(tmp_path, "both", classes=AWKWARD)
    core = Manifest.read(folder)
    expected = {
        "FORMAT_NUMBER": core.format_number,
        "STATUS_BUSY": 1,
        "STATUS_BANK": 2,
        "THRESHOLD_MOST": 1023,
    }
    expected |= {f"{register.name.upper()}_OFFSET": register.offset for register in core.registers}
    for name, place in core.fields.items():
        expected |= {f"{name}_{key}".upper(): getattr(place, key) for key in ("lsb", "bits", "signed")}
    lines = ["#include <stdio.h>", *['#include "export/psd_registers.h"'] * 2, "int main(void) {"]
    lines += ["const char *names[] = PSD_CLASS_NAMES;"]
    lines += [f'printf("%lu~", (unsigned long)PSD_{macro});' for macro in expected]
    lines += ['for (int n = 0; n < PSD_CLASS_COUNT; n++) printf("%s~", names[n]);', "}\n"]
    (folder / "main.c").write_text("\n".join(lines))
    toolchain.run(["gcc", "-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", "main.c"], cwd=folder)
    printed = subprocess.run([folder / "a.out"], capture_output=True, check=True).stdout.decode()
    assert printed.split("~") == [*(str(int(value)) for value in expected.values()), *AWKWARD, ""]


def test_awkward_class_names_stay_text(tmp_path):
    folder, plain = (
        moved(tmp_path, "both", classes=AWKWARD),
        moved(tmp_path / "p", "both", classes=tuple("abcdefgh")),
    )
    assert imported(folder / "export/psd_amaranth.py").CLASSES == AWKWARD
    table = (folder / "README.md").read_text("utf-8").split("| Class | Name |")[1].split("\n\n")[0]
    cells = re.findall(r"^\| \d \| ((?:[\w .+-]|&#\d+;)+) \|$", table, re.MULTILINE)
    assert tuple(map(unescape, cells)) == AWKWARD
    # No other exported file depends on the names at all.
    exported = [plain / "psd.core", *plain.glob("export/*")]
    differing = {
        path.name for path in exported if path.read_bytes() != (folder / path.relative_to(plain)).read_bytes()
    }
    assert differing == {"psd_amaranth.py", "psd_registers.h"}
    assert_passes(bench(folder))
