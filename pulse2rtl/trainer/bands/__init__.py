"""Neutrons from gammas without labels, in floating point.

"Charges" are an array of events x (Q_tail, Q_total). Class 0 is gamma and class 1 is neutron.
"""

from pulse2rtl.trainer.bands.comparison import ChargeComparison
from pulse2rtl.trainer.bands.foothold import shows_two_bands
from pulse2rtl.trainer.bands.gates import Charges
from pulse2rtl.trainer.bands.labellers import (
    PAPER_EDGES_KEVEE,
    UNLABELLED,
    BandLabeller,
    Labeller,
    MixtureLabeller,
)
from pulse2rtl.trainer.bands.merit import (
    Efficiency,
    RangeMerit,
    efficiency_at_leakage,
    error_rate,
    fom_by_range,
    threshold_for_leakage,
)
from pulse2rtl.trainer.bands.usable import CLASSES, GAMMA, NEUTRON, usable_events, within

__all__ = [
    "CLASSES",
    "GAMMA",
    "NEUTRON",
    "PAPER_EDGES_KEVEE",
    "UNLABELLED",
    "BandLabeller",
    "ChargeComparison",
    "Charges",
    "Efficiency",
    "Labeller",
    "MixtureLabeller",
    "RangeMerit",
    "efficiency_at_leakage",
    "error_rate",
    "fom_by_range",
    "shows_two_bands",
    "threshold_for_leakage",
    "usable_events",
    "within",
]
