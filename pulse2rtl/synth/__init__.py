"""Area by Yosys, and clock rate by nextpnr."""

from pulse2rtl.synth.flow import Synthesis, synthesise, synthesise_sources
from pulse2rtl.synth.targets import TARGETS

__all__ = ["TARGETS", "Synthesis", "synthesise", "synthesise_sources"]
