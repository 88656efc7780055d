import json
import random
import re
import subprocess
import sys
from collections import Counter
from xml.etree import ElementTree

import matplotlib
import numpy as np
import oracle
import pytest
from designs import random_design
from report.pages import Page

from pulse2rtl import generate, load
from pulse2rtl.evidence import Evidence
from pulse2rtl.manifest import Manifest
from pulse2rtl.report.page import report_files

PULSES = {"Pulses by class", "Accuracy under a gain change", "Accuracy under a trigger shift"}
SVM = {*PULSES, "Explained variance", "Accuracy against components", "Score histogram"}
MAP = "Ratio against charge"
CHARGES_IN = {MAP, "Unchanged decisions under a gain change"}


def drawn_again(folder):
    return report_files(Manifest.read(folder), load(folder), Evidence.read(folder))["report.html"]


@pytest.mark.parametrize(
    ("kind", "titles", "has_fits", "words"),
    [
        ("linear", SVM, False, "36Ar (Z = 18, N = 18)"),
        ("cubic", SVM, False, "then a polynomial"),
        ("three", SVM, False, "score_1_2"),
        ("labelled", {*SVM, MAP}, False, "model-labelled"),
        ("ccm", {*PULSES, MAP, "Score histogram"}, True, "The line is the decision boundary"),
        ("regression", {*PULSES, MAP, "Score histogram"}, True, "with regression"),
        ("components", {*PULSES, MAP}, True, "its boundary is no line here"),
        ("triggered", {*PULSES, MAP, "Score histogram"}, True, "triggers held off"),
        ("charges", CHARGES_IN, True, "The line is the decision boundary"),
        ("boundary", CHARGES_IN, True, "Shrunk to a boundary table"),
    ],
)
def test_each_kind_of_design_gets_what_applies_to_it(built, kind, titles, has_fits, words):
    page = Page(built(kind) / "report.html")
    fits = {title for title in page.images if "FOM" in title}
    assert page.images.keys() - fits == titles
    assert bool(fits) == has_fits
    assert words in page.text
    assert all(ElementTree.fromstring(svg).tag.endswith("svg") for svg in page.images.values())
    assert all(address.startswith("data:") for address in page.addresses)
    assert not page.tags & {"script", "link", "iframe", "object"}
    assert not re.search(r"https?:|url\(|@import", page.source)
    assert str(built(kind).parent) not in page.source


@pytest.mark.parametrize("kind", ["cubic", "ccm"])
def test_the_verdict_comes_first_and_is_the_cores_own(built, kind):
    folder = built(kind)
    page, design = Page(folder / "report.html"), load(folder)
    core, held_out = json.loads((folder / "core.json").read_text()), np.load(folder / "held_out.npz")
    results = [oracle.evaluate(design, pulse) for pulse in held_out["samples"]]
    pairs = Counter(
        (truth, result["class"])
        for truth, result in zip(held_out["true_classes"], results, strict=True)
        if not result.get("unresolved")
    )
    same = [r["class"] == f for r, f in zip(results, held_out["float_classes"], strict=True) if f >= 0]

    assert page.source.index("</dl>") < page.source.index("<h2>")
    assert page.tiles["Accuracy"][0] == f"{100 * (pairs[0, 0] + pairs[1, 1]) / pairs.total():.2f} %"
    assert 0 <= 100 * np.mean(same) - float(page.tiles["Agreement"][0].removesuffix(" %")) < 0.01
    assert page.tiles["Rate"][0] == f"{core['interval_cycles']} cycles"
    assert page.tiles["Latency"][0] == f"{core['latency_cycles']} cycles"
    assert (page.tiles["Area"][0], page.tiles["Simulation"][0]) == ("not measured", "not run")
    assert [row[1:] for row in page.tables["confusion"][1:]] == [
        [str(pairs[truth, given]) for given in (0, 1)] for truth in (0, 1)
    ]
    assert page.tables["operations"][1][1:] == [f"{core[f'{n}_per_pulse']:,}" for n in ("adds", "multiplies")]
    assert {row[0]: int(row[1]) for row in page.tables["fields"][1:]} == {
        name: field["lsb"] for name, field in core["fields"].items()
    }


def test_signal_formats_hold_the_worst_input(built):
    weights = json.loads((built("linear") / "design.json").read_text())["design"]["projection"]["rows"][0]
    rows = {row[0]: row[1:] for row in Page(built("linear") / "report.html").tables["signals"]}
    low, high = (weights["offset"] + 255 * sum(pick(w, 0) for w in weights["weights"]) for pick in (min, max))
    bits = next(bits for bits in range(1, 64) if -(2 ** (bits - 1)) <= low and high < 2 ** (bits - 1))
    assert rows["sample"][:3] == ["unsigned 8", "0", "255"]
    assert rows["row 0, sum"][:3] == [f"signed {bits}", f"{low:,}", f"{high:,}"]


def test_fitted_peaks_give_the_tables_fom(built):
    metrics = json.loads((built("ccm") / "metrics.json").read_text())["metrics"]
    assert [fit["fom"] for fit in metrics["peak_fits"]] == [row["FOM"] for row in metrics["ranges"]]
    for fit in metrics["peak_fits"]:
        fom = np.ptp(fit["centres"]) / (2.3548 * sum(fit["widths"]))
        assert f"{fit['range']}: FOM {fom:.2f}" in Page(built("ccm") / "report.html").images


def test_clipped_events_make_no_false_peak(built):
    metrics = json.loads((built("charges") / "metrics.json").read_text())["metrics"]
    brightest = metrics["peak_fits"][-1]
    assert brightest["events"] < metrics["ranges"][-1]["events"] - 50
    assert max(brightest["centres"]) < 0.5


def test_class_names_stay_text(built, odd_names):
    page = Page(built("three") / "report.html")
    assert "script" not in page.tags
    assert [row[0] for row in page.tables["confusion"][1:]] == sorted(odd_names)
    assert not any(b"alert" in svg for svg in page.images.values())


def test_the_same_folder_gives_the_same_bytes_without_the_trainer(built):
    folder = built("ccm")
    program = (
        "import sys, pathlib\n"
        "from pulse2rtl.report import page\n"
        "folder = pathlib.Path(sys.argv[1])\n"
        "parts = page.Manifest.read(folder), page.load(folder), page.Evidence.read(folder)\n"
        "sys.stdout.buffer.write(page.report_files(*parts)['report.html'])\n"
        "assert not {'sklearn', 'pulse2rtl.trainer'} & sys.modules.keys()"
    )
    again = subprocess.run([sys.executable, "-c", program, folder], capture_output=True, check=True)
    assert again.stdout == (folder / "report.html").read_bytes()


def test_the_users_plot_settings_change_nothing(built):
    folder = built("linear")
    with matplotlib.rc_context({"text.usetex": True, "axes.facecolor": "red"}):
        assert drawn_again(folder) == (folder / "report.html").read_bytes()


@pytest.mark.parametrize("kind", ["linear", "polynomial", "indexed", "scanning", "boundary"])
def test_a_generated_folder_has_a_page_without_plots(tmp_path, kind):
    design, options = random_design(random.Random(1), kind)
    core = generate(design, tmp_path, name="bare", **options)
    (tmp_path / "page.html").write_bytes(drawn_again(tmp_path))
    page = Page(tmp_path / "page.html")
    assert page.tiles["Accuracy"] == ["unknown", "this folder has no held-out pulses"]
    assert page.tiles["Latency"][0] == f"{core.latency_cycles:,} cycles"
    assert not page.images
