"""`pulse2rtl inspect`: what a file holds, a picture of it, and a first job file."""

from pulse2rtl.inspection.command import inspect
from pulse2rtl.inspection.survey import Survey

__all__ = ["Survey", "inspect"]
