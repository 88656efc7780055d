"""Reading pulse files, and synthetic detectors."""

from pulse2rtl.pulses.events import Pulses, concatenate
from pulse2rtl.pulses.options import ReadOptions
from pulse2rtl.pulses.reading import channels, read, read_chunks

__all__ = ["Pulses", "ReadOptions", "channels", "concatenate", "read", "read_chunks"]
