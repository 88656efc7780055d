"""From a design to Verilog: scheduling onto multipliers, and rendering."""

from pulse2rtl.codegen.core import Core
from pulse2rtl.codegen.options import Hardware
from pulse2rtl.codegen.planning import plan
from pulse2rtl.codegen.rendering import generate, render_core

__all__ = ["Core", "Hardware", "generate", "plan", "render_core"]
