"""The report's plots. Class names appear in the page's legend only, so that no user's text is drawn."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from pulse2rtl.design import Polynomial
from pulse2rtl.report import drawing
from pulse2rtl.report.drawing import COLOURS, GREY, INK, panel
from pulse2rtl.report.held_out import HeldOut
from pulse2rtl.traits import takes_charges

MOST_SCORES = 3
FEWEST_BINS, MOST_BINS = 15, 60
BOUNDARY_GRID = 200


@dataclass(frozen=True)
class Plot:
    """`by_class` asks for the legend."""

    title: str
    caption: str
    address: str
    by_class: bool = False
    wide: bool = False


def plots(held_out: HeldOut) -> dict[str, list[Plot]]:
    """The plots that apply to this design, by section of the page."""
    with drawing.style():
        return {
            "model": [*_pulses(held_out), *_components(held_out.evidence.metrics)],
            "decision": [*_scores(held_out), *_charge_map(held_out)],
            "merit": list(_peak_fits(held_out.evidence.metrics)),
            "stress": list(_stress(held_out)),
        }


def _plot(axes: Axes, title: str, caption: str, *, by_class: bool = False, wide: bool = False) -> Plot:
    return Plot(title, caption, drawing.data_address(axes), by_class, wide)


def _by(held_out: HeldOut) -> str:
    return "by label" if held_out.labelled else "by the core's class"


def _pulses(held_out: HeldOut) -> Iterator[Plot]:
    if takes_charges(held_out.design) or not len(held_out.judged):
        return
    some = held_out.surveyed
    axes = panel("Sample", "ADC counts")
    drawing.draw_pulses(axes, held_out.evidence.pulses[some], held_out.classes[some])
    yield _plot(axes, "Pulses by class", f"Held-out pulses {_by(held_out)}, and their means.", by_class=True)


def _components(metrics: dict[str, Any]) -> Iterator[Plot]:
    if variance := metrics.get("explained_variance"):
        axes, numbers = panel("Principal component", "Share of the variance, %"), range(1, len(variance) + 1)
        axes.bar(numbers, 100 * np.array(variance), color=GREY)
        axes.plot(numbers, 100 * np.cumsum(variance), "o-", color=INK, ms=4)
        axes.xaxis.set_major_locator(MaxNLocator(8, integer=True, min_n_ticks=1))
        yield _plot(axes, "Explained variance", f"Each component, and their sum: {sum(variance):.2%}.")
    if tried := {int(count): accuracy for count, accuracy in metrics.get("cv_accuracy", {}).items()}:
        axes, chosen = _curve(tried, "Principal components", "5-fold accuracy, %"), metrics["components"]
        axes.plot(chosen, 100 * tried[chosen], "o", color=INK, ms=11, mfc="none")
        axes.set_xlim(0.5, max(tried) + 0.5)
        hint = "" if len(tried) > 1 else ' With components = "auto" the job compares several counts.'
        caption = f"Cross-validated on the training pulses. The model has {chosen}.{hint}"
        yield _plot(axes, "Accuracy against components", caption)


def _curve(accuracy: dict[int, float], x_label: str, y_label: str) -> Axes:
    axes, steps = panel(x_label, y_label), sorted(accuracy)
    percents = [100 * accuracy[step] for step in steps]
    axes.plot(steps, percents, "o-", color=INK, ms=4)
    # At least a point high, so that one pulse in a thousand does not look like a cliff.
    height = max(max(percents) - min(percents), 1)
    axes.set_ylim(max(percents) - 1.08 * height, max(percents) + 0.08 * height)
    axes.xaxis.set_major_locator(MaxNLocator(9, integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))
    axes.grid(axis="y", color=GREY, lw=0.4)
    return axes


def _scores(held_out: HeldOut) -> Iterator[Plot]:
    design, decision, judged = held_out.design, held_out.design.decision, held_out.judged
    names = decision.score_names if isinstance(decision, Polynomial) else {"ratio"} & design.fields.keys()
    for name in list(names)[: MOST_SCORES if len(judged) else 0]:
        values = held_out.results[name][judged].astype(float) * design.scales.get(name, 1)
        axes, classes = panel(name, "Pulses"), held_out.classes[judged]
        bins = int(np.clip(2 * np.sqrt(len(values)), FEWEST_BINS, MOST_BINS))
        edges = np.linspace(*drawing.central_range(values, 0.96), bins + 1)
        for index in np.unique(classes):
            counts = np.histogram(values[classes == index], edges)[0]
            axes.stairs(counts, edges, color=COLOURS[index], fill=True, alpha=0.55)
        caption = f"The core's {name} field, {_by(held_out)}."
        if isinstance(decision, Polynomial) and decision.rule == "pairwise":
            axes.axvline(0, color=INK, lw=1)
            first, second = (design.classes[each] for each in decision.pairs[list(names).index(name)])
            caption += f" Below zero it means {first}, otherwise {second}."
        yield _plot(axes, "Score histogram", caption, by_class=True)


def _charge_map(held_out: HeldOut) -> Iterator[Plot]:
    design, charges = held_out.design, held_out.design.charges
    if charges is None or not (held_out.charges[1] > 0).any():
        return
    axes = panel("Q_total", "Q_tail / Q_total", drawing.WIDE_INCHES)
    drawing.draw_charges(axes, *held_out.charges, np.where(held_out.resolved, held_out.results["class"], -1))
    caption = "By the core's class; grey events are unresolved. "
    if (charges.tail, charges.total, len(design.projection.rows)) == (0, 1, 2):
        totals, ratios = (
            np.geomspace(*axes.get_xlim(), BOUNDARY_GRID),
            np.linspace(*axes.get_ylim(), BOUNDARY_GRID),
        )
        axes.contour(totals, ratios, decided(held_out, ratios, totals), [0.5], colors=INK, linewidths=1.1)
        caption += "The line is the decision boundary."
    else:
        caption += "This core decides on more than these two charges, so its boundary is no line here."
    yield _plot(axes, "Ratio against charge", caption, by_class=True, wide=True)


def decided(held_out: HeldOut, ratios: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """The class, ratios x totals, that a design with two charges as its only features gives."""
    design, ranges = held_out.design, held_out.design.projection.ranges
    total, ratio = np.meshgrid(totals / design.scales["q_total"], ratios)
    inputs = [
        np.rint(charge).clip(limits.low, limits.high).astype(np.int64).ravel()
        for charge, limits in zip((ratio * total, total), ranges, strict=True)
    ]
    return design.decision.evaluate(inputs, ranges)["class"].reshape(total.shape)


def _peak_fits(metrics: dict[str, Any]) -> Iterator[Plot]:
    for fit in metrics.get("peak_fits", []):
        (low, high), counts = fit["span"], fit["counts"]
        axes, (edges, step) = (
            panel("Q_tail / Q_total", "Events"),
            np.linspace(low, high, len(counts) + 1, retstep=True),
        )
        axes.stairs(counts, edges, color=GREY, fill=True)
        along = np.linspace(low, high, 4 * len(counts))
        for index, (centre, width) in enumerate(zip(fit["centres"], fit["widths"], strict=True)):
            height = fit["events"] * fit["shares"][index] * step / (width * np.sqrt(2 * np.pi))
            axes.plot(along, height * np.exp(-0.5 * ((along - centre) / width) ** 2), color=COLOURS[index])
        yield _plot(axes, f"{fit['range']}: FOM {fit['fom']:.2f}", f"{fit['events']:,} unclipped events.")


def _stress(held_out: HeldOut) -> Iterator[Plot]:
    if not len(held_out.judged):
        return
    what = "Accuracy" if held_out.labelled else "Unchanged decisions"
    changes = [("a gain change", "Gain change, %", held_out.accuracy_by_gain())]
    if not takes_charges(held_out.design):
        changes.append(("a trigger shift", "Pulse later by, samples", held_out.accuracy_by_shift()))
    for change, x_label, accuracy in changes:
        caption = (
            f"{accuracy[0]:.2%} as recorded and {min(accuracy.values()):.2%} at worst, "
            f"on {len(held_out.stressed):,} held-out pulses."
        )
        yield _plot(_curve(accuracy, x_label, f"{what}, %"), f"{what} under {change}", caption)
