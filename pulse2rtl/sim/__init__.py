"""Co-simulation: the Verilog on disk against its design, bit for bit."""

from pulse2rtl.sim.verdict import Verdict
from pulse2rtl.sim.verification import SIMULATORS, simulate

__all__ = ["SIMULATORS", "Verdict", "simulate"]
