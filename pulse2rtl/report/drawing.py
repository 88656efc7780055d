"""What the report's plots and the picture of `inspect` have in common."""

import io
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock
from typing import Any

import numpy as np
from matplotlib import colormaps, rc_context, rcParamsDefault
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from pulse2rtl.blocks import some_of

INK, GREY = "#1c2330", "#b4bac4"
_PALETTES = (("tab10", 10), ("Dark2", 7), ("tab20b", 20))
COLOURS = [to_hex(colormaps[name](index)) for name, count in _PALETTES for index in range(count)]
PANEL_INCHES, WIDE_INCHES = (4.6, 2.9), (13.0, 3.8)
# Left, bottom, right and top.
MARGIN_INCHES = 0.72, 0.47, 0.26, 0.1
DRAWN_PULSES, DRAWN_SAMPLES, DRAWN_POINTS = 60, 1000, 20_000

# The user's own Matplotlib settings must not change the page's bytes.
_STYLE: Any = {key: rcParamsDefault[key] for key in rcParamsDefault if key != "backend"} | {
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 9,
    "axes.titley": 1.0,
    "axes.formatter.useoffset": False,
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "pulse2rtl",
    "savefig.dpi": 130,
}
# The settings are global, and a cluster's worker builds several cores on threads.
_ONE_AT_A_TIME = Lock()


@contextmanager
def style() -> Iterator[None]:
    with _ONE_AT_A_TIME, rc_context(_STYLE):
        yield


def panel(x_label: str, y_label: str, inches: tuple[float, float] = PANEL_INCHES) -> Axes:
    """One plot with fixed margins, since fitting them would double the time to draw."""
    left, bottom, right, top = np.divide(MARGIN_INCHES, 2 * inches)
    place = left, bottom, 1 - left - right, 1 - bottom - top
    axes = Figure(inches).add_axes(place, xlabel=x_label, ylabel=y_label)
    axes.locator_params(nbins=5)
    return axes


def data_address(axes: Axes) -> str:
    """The plot as the `src` of an image."""
    figure, svg = axes.get_figure(root=True), io.BytesIO()
    assert figure is not None
    figure.savefig(svg, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + b64encode(svg.getvalue()).decode()


def central_range(values: np.ndarray, share: float = 0.99) -> tuple[float, float]:
    """Limits that a few stray values do not stretch."""
    low, high = np.quantile(values, [(1 - share) / 2, (1 + share) / 2])
    margin = 0.08 * ((high - low) or abs(high) or 1)
    return float(low - margin), float(high + margin)


def draw_pulses(axes: Axes, pulses: np.ndarray, classes: np.ndarray) -> None:
    """Some pulses of each class, under their mean. `classes` index the colours."""
    places = np.arange(0, pulses.shape[1], -(-pulses.shape[1] // DRAWN_SAMPLES))
    present = np.unique(classes)
    for index in present:
        own = pulses[classes == index][:, places]
        some = own[some_of(len(own), DRAWN_PULSES // len(present))]
        lines = [np.column_stack([places, pulse]) for pulse in some]
        axes.add_collection(LineCollection(lines, color=COLOURS[index], alpha=0.2, lw=0.6, rasterized=True))
        axes.plot(places, own.mean(axis=0), color=COLOURS[index], lw=1.8, zorder=3)
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))


def draw_charges(axes: Axes, ratios: np.ndarray, totals: np.ndarray, colours: np.ndarray) -> None:
    """The ratio against charge, for events with a positive total. A colour of -1 is grey."""
    positive = np.flatnonzero(totals > 0)
    some = positive[some_of(len(positive), DRAWN_POINTS)]
    if not len(some):
        return
    size = float(np.clip(220 / np.sqrt(len(some)), 2, 6))
    for index in np.unique(colours[some]):
        own = some[colours[some] == index]
        colour = GREY if index < 0 else COLOURS[index]
        axes.plot(totals[own], ratios[own], ".", color=colour, ms=size, mew=0, alpha=0.7, rasterized=True)
    low, high = np.quantile(totals[some], 0.005) / 1.1, totals[some].max() * 1.1
    if high > 10 * low:
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(LogLocator(subs=(1,) if high > 300 * low else (1, 3)))
        axes.xaxis.set_minor_locator(NullLocator())
    else:
        axes.xaxis.set_major_locator(MaxNLocator(4))
    axes.xaxis.set_major_formatter("{x:,.10g}")
    bottom, top = central_range(ratios[some])
    # Dim pulses have any ratio at all, and would squeeze the bands together.
    floor, ceiling = central_range(ratios[some][totals[some] >= np.quantile(totals[some], 0.3)])
    room = 0.4 * (ceiling - floor)
    axes.set(xlim=(low, high), ylim=(max(bottom, floor - room), min(top, ceiling + room)))
