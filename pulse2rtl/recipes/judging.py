"""The table that sets neutron/gamma methods side by side, by range of energy."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from pulse2rtl.trainer.bands import PAPER_EDGES_KEVEE, efficiency_at_leakage, error_rate, fom_by_range
from pulse2rtl.trainer.bands.peaks import fit_peaks

LEAKAGES = (1e-2, 1e-3)
HISTOGRAM_BINS = 60


@dataclass(frozen=True, eq=False)
class Answers:
    """One method's answers: a score that is higher for neutrons, and a class. A ratio also has a FOM."""

    scores: np.ndarray
    classes: np.ndarray
    is_ratio: bool = False


def range_edges(totals: np.ndarray, resolved_from: float, charge_per_kevee: float | None) -> list[float]:
    """The paper's three ranges; without a calibration, the merged range and three equally full ones."""
    top = float(totals.max()) + 1
    if charge_per_kevee:
        inner = [edge * charge_per_kevee for edge in PAPER_EDGES_KEVEE]
    else:
        apart = totals[totals >= resolved_from]
        inner = [resolved_from, *np.quantile(apart, [1 / 3, 2 / 3]).round()] if len(apart) else []
    return sorted({0.0, *(float(edge) for edge in inner if 0 < edge < top), top})


def judge(
    methods: dict[str, Answers],
    totals: np.ndarray,
    unresolved: np.ndarray,
    truth: np.ndarray,
    edges: list[float],
    charge_per_kevee: float | None,
    clipped: np.ndarray | bool = False,
) -> list[dict[str, Any]]:
    """A row for each range and method. `truth` is -1 where unknown; a figure that cannot be had is None.

    The FOM leaves `clipped` events out, since they can make a false peak of their own.
    """
    rows = []
    for low, high in pairwise(edges):
        inside = (totals >= low) & (totals < high)
        known = inside & (truth >= 0)
        unit, span = _named_range(low, high, charge_per_kevee)
        for name, answers in methods.items():
            ratios = np.where(clipped, np.nan, answers.scores)
            row: dict[str, Any] = {
                unit: span,
                "method": name,
                "events": int(inside.sum()),
                "unresolved": int(unresolved[inside].sum()),
                "FOM": fom_by_range(ratios, totals, [low, high])[0].fom if answers.is_ratio else None,
            }
            if len(np.unique(truth[truth >= 0])) == 2:
                row["error"] = error_rate(answers.classes[known], truth[known])
                for leakage in LEAKAGES:
                    found = efficiency_at_leakage(answers.scores[known], truth[known], leakage)
                    row[f"neutrons at {leakage:g}"] = found.efficiency
            rows.append(row)
    return rows


def peak_fits(
    ratios: np.ndarray, totals: np.ndarray, edges: list[float], charge_per_kevee: float | None
) -> list[dict[str, Any]]:
    """The histogram and the two peaks behind each range's FOM, for the report. NaN ratios are left out."""
    fits = []
    for merit in fom_by_range(ratios, totals, edges):
        inside = ratios[(totals >= merit.low) & (totals < merit.high) & np.isfinite(ratios)]
        if merit.fom is not None and (peaks := fit_peaks(inside)):
            low, high = np.quantile(inside, [0.01, 0.99])
            span = float(low - 0.15 * (high - low)), float(high + 0.15 * (high - low))
            fits.append(
                {
                    "range": " ".join(_named_range(merit.low, merit.high, charge_per_kevee)),
                    "events": len(inside),
                    "fom": peaks.fom,
                    "span": span,
                    "counts": np.histogram(inside, HISTOGRAM_BINS, span)[0].tolist(),
                    **{key: getattr(peaks, key).tolist() for key in ("centres", "widths", "shares")},
                }
            )
    return fits


def _named_range(low: float, high: float, charge_per_kevee: float | None) -> tuple[str, str]:
    scale = charge_per_kevee or 1
    return "keVee" if charge_per_kevee else "Q_total", f"{low / scale:,.0f}-{high / scale:,.0f}"
