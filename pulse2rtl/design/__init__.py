"""A classifier in integers only: window, projection, decision. It evaluates itself as its core does."""

from pulse2rtl.design.boundary import Boundary
from pulse2rtl.design.charges import ChargeOutputs
from pulse2rtl.design.design import Design, Operations
from pulse2rtl.design.front_end import FrontEnd
from pulse2rtl.design.neighbours import Neighbours
from pulse2rtl.design.polynomial import Polynomial, Sum, Term
from pulse2rtl.design.projection import Projection, Row
from pulse2rtl.design.ranges import Range
from pulse2rtl.design.storage import DESIGN_FILE, dump, load
from pulse2rtl.design.window import Window

__all__ = [
    "DESIGN_FILE",
    "Boundary",
    "ChargeOutputs",
    "Design",
    "FrontEnd",
    "Neighbours",
    "Operations",
    "Polynomial",
    "Projection",
    "Range",
    "Row",
    "Sum",
    "Term",
    "Window",
    "dump",
    "load",
]
