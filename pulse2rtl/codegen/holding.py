"""Registers that keep a pulse's values for as long as its schedule needs them."""

from dataclasses import dataclass, field

from pulse2rtl.codegen.verilog import Signal


@dataclass(frozen=True)
class Load:
    """`target` takes `source` on the edge that ends `cycle`."""

    cycle: int
    target: Signal
    source: str


@dataclass
class Holder:
    """A value's register is overwritten `interval` cycles later at the earliest, by the next pulse.

    A later read goes to a copy, loaded just in time, which lasts another interval.
    """

    interval: int
    copies: dict[str, Load] = field(default_factory=dict)

    def read(self, signal: Signal, *, ready: int, cycle: int) -> Signal:
        latest = signal
        for generation in range(1, (cycle - ready) // self.interval + 1):
            copy = signal.renamed(f"{signal.name}_held{generation}")
            self.copies[copy.name] = Load(ready + generation * self.interval - 1, copy, latest.name)
            latest = copy
        return latest
