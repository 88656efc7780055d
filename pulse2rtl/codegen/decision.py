"""What every decision's hardware has in common."""

from abc import ABC, abstractmethod

from pulse2rtl.codegen.projection import output_signals
from pulse2rtl.codegen.stores import Loading, Store
from pulse2rtl.codegen.verilog import render
from pulse2rtl.design import Design


class DecisionHardware(ABC):
    """A pipeline that never stalls. It is done `latency` cycles after each start.

    Starts are at least `interval` cycles apart, and its inputs hold that long. `adds` and `multiplies` are a
    pulse's worst case.
    """

    latency: int
    interval: int
    multipliers: int

    def __init__(self, design: Design) -> None:
        self.design = design
        self.inputs = output_signals(design.projection)
        self.adds = design.decision.adds
        self.multiplies = self.least_multiplies = design.decision.multiplies

    @property
    @abstractmethod
    def area(self) -> int:
        """An estimate, good enough to choose between designs."""

    @abstractmethod
    def modules(self, name: str, loading: Loading | None) -> dict[str, str]:
        """Verilog by the suffix of its module's name."""

    def stores(self, model: Design) -> list[Store]:
        """The memories of a reloadable decision, filled with `model`."""
        return []

    @property
    def order_of_work(self) -> object:
        """Whatever, beyond their sizes, gives the entries of those memories their meaning."""
        return None

    def render(self, template: str, name: str, loading: Loading | None, **values: object) -> str:
        return render(template, name=name, hardware=self, loading=loading, **values)
