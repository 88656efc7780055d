"""From a design to Verilog: scheduling onto multipliers, and rendering."""

from pulse2rtl.codegen.core import Core, Hardware, generate, plan

__all__ = ["Core", "Hardware", "generate", "plan"]
