import numpy as np
import oracle
import pytest
from report.pages import Page

from pulse2rtl import generate, load
from pulse2rtl.design import Design, Polynomial, Projection, Row, Window
from pulse2rtl.evidence import Evidence
from pulse2rtl.report.held_out import HeldOut
from pulse2rtl.report.page import report_files
from pulse2rtl.report.plots import decided

LENGTH, PEAK = 32, 12
CLASSES = np.arange(400) % 2


def cut_on(sample, threshold):
    """Class 1 if this sample stands `threshold` above the first."""
    weights = tuple({0: -1, sample: 1}.get(place, 0) for place in range(LENGTH))
    return Design(Projection(Window(LENGTH, 10), (Row(weights, -threshold),)), Polynomial((0,)), ("a", "b"))


def flat_tops(heights, baselines=50):
    pulses = np.zeros((len(heights), LENGTH), int) + np.reshape(baselines, (-1, 1))
    pulses[:, PEAK : PEAK + 3] += np.reshape(heights, (-1, 1))
    return pulses


def test_gain_scales_the_pulse_and_not_its_baseline():
    # 100 passes 104 at +5 %, and 113 falls below it at -10 %.
    pulses = flat_tops(100 + 13 * CLASSES, baselines=600)
    held_out = HeldOut(cut_on(PEAK, 104), Evidence(pulses, CLASSES, CLASSES))
    assert held_out.accuracy_by_gain() == {-10: 0.5, -5: 1, -2: 1, 0: 1, 2: 1, 5: 0.5, 10: 0.5}


def test_gain_clips_at_the_adcs_range():
    pulses = flat_tops(100 + 873 * CLASSES)
    assert HeldOut(cut_on(PEAK, 500), Evidence(pulses, CLASSES, CLASSES)).accuracy_by_gain()[10] == 1


def test_a_positive_shift_makes_the_pulse_later():
    held_out = HeldOut(cut_on(PEAK, 150), Evidence(flat_tops(100 + 100 * CLASSES), CLASSES, CLASSES))
    assert held_out.accuracy_by_shift() == {s: 1 if s in (-2, -1, 0) else 0.5 for s in range(-4, 5)}


@pytest.mark.parametrize("shortcut", ["Pulse height", "Baseline", None])
def test_it_warns_when_a_shortcut_scores_as_well(tmp_path, shortcut):
    rng = np.random.default_rng(0)
    heights = rng.integers(100, 200, len(CLASSES)) + 300 * CLASSES * (shortcut == "Pulse height")
    pulses = flat_tops(heights, rng.integers(40, 60, len(CLASSES)) + 50 * CLASSES * (shortcut == "Baseline"))
    pulses[:, 20] += 30 * CLASSES
    design = cut_on(20, 15)
    files = report_files(generate(design, tmp_path, name="cut"), design, Evidence(pulses, CLASSES, CLASSES))
    (tmp_path / "page.html").write_bytes(files["report.html"])
    warned = [warning.split(" alone")[0] for warning in Page(tmp_path / "page.html").warnings]
    assert warned == ([shortcut] if shortcut else [])


def test_a_rare_class_is_no_cause_for_a_warning():
    classes = (np.arange(1000) % 100 == 0).astype(int)
    pulses = flat_tops(np.random.default_rng(0).integers(100, 200, len(classes)))
    pulses[:, 20] += 30 * classes
    held_out = HeldOut(cut_on(20, 15), Evidence(pulses, classes, classes))
    assert held_out.shortcuts["Pulse height"] > 0.98
    assert not held_out.telling_shortcuts()


@pytest.mark.parametrize("kind", ["charges", "boundary"])
def test_the_drawn_boundary_is_the_cores(built, kind):
    design = load(built(kind))
    ratios, totals = np.linspace(0.05, 0.35, 7), np.array([2000.0, 6000, 20_000])
    expected = [[oracle.evaluate(design, [round(r * t), t])["class"] for t in totals] for r in ratios]
    assert np.ptp(expected) == 1
    assert decided(HeldOut(design, Evidence.read(built(kind))), ratios, totals).tolist() == expected
