"""Co-simulation: the Verilog on disk against its design, bit for bit."""

from pulse2rtl.sim.verification import SIMULATORS, Verdict, simulate

__all__ = ["SIMULATORS", "Verdict", "simulate"]
