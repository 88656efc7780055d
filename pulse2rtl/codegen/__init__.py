"""From a design to Verilog: scheduling onto multipliers, and rendering."""

from pulse2rtl.codegen.core import Core, generate, plan
from pulse2rtl.codegen.options import Hardware

__all__ = ["Core", "Hardware", "generate", "plan"]
