"""A scheduled core: its timing, and the memories of its model if it can be reloaded."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil
from zlib import crc32

from pulse2rtl.codegen.decision import DecisionHardware
from pulse2rtl.codegen.envelope import require_fit, shape_of
from pulse2rtl.codegen.front_end import least_hold_off
from pulse2rtl.codegen.options import Hardware
from pulse2rtl.codegen.projection import PickingHardware
from pulse2rtl.codegen.stores import Loading, Store
from pulse2rtl.codegen.stream import Packet
from pulse2rtl.codegen.verilog import Signal
from pulse2rtl.design import Design, FrontEnd, Range

# The shell's result register, and its logic for the area estimate.
OUTPUT_STAGES = 1
SHELL_LUTS = 30
# Operands, product, rounding, saturation.
GAIN_STAGES = 4
# Behind a front end, a slot is taken when a window starts. Up to 16 slots cost no more LUTs than two.
FRONT_END_CYCLES = 12
LEAST_FRONT_END_SLOTS = 16


def z_latency(projection: PickingHardware, *, has_gain: bool) -> int:
    """Edges from the one that takes the last beat to the first at which the decision can start."""
    return projection.latency + GAIN_STAGES * has_gain


def resolved_limits(design: Design) -> Range:
    """The resolved range of Q_total, cut down to what a comparator one bit wider than Q_total holds."""
    assert design.charges
    return design.charges.resolved.clipped(design.projection.ranges[design.charges.total].widened(1))


@dataclass(frozen=True)
class Core:
    """`format` sets every width. It is `model` itself unless the model can be reloaded."""

    model: Design
    format: Design
    hardware: Hardware
    packet: Packet
    projection: PickingHardware
    decision: DecisionHardware
    has_gain: bool

    @property
    def z_latency(self) -> int:
        return z_latency(self.projection, has_gain=self.has_gain)

    @property
    def loadable(self) -> bool:
        return self.projection.loadable

    @property
    def latency(self) -> int:
        return self.z_latency + self.decision.latency + OUTPUT_STAGES

    @property
    def interval(self) -> int:
        return max(self.packet.beats, self.decision.interval)

    @property
    def least_hold_off(self) -> int:
        return least_hold_off(self.interval, self.packet.lanes)

    @property
    def area(self) -> int:
        """An estimate for the classifier alone, good enough to choose between designs."""
        return SHELL_LUTS + self.projection.area + self.decision.area

    @property
    def slot_bits(self) -> int:
        """The result queue has a slot for every pulse in flight, rounded up to a power of two."""
        slots = ceil((self.latency + 1) / self.interval)
        if self.model.front_end:
            slots = max(slots + 1 + ceil(FRONT_END_CYCLES / self.interval), LEAST_FRONT_END_SLOTS)
        return (slots - 1).bit_length()

    def with_front_end(self, front_end: FrontEnd | None) -> "Core":
        """A front end changes nothing that was planned."""
        model, format_ = (replace(design, front_end=front_end) for design in (self.model, self.format))
        return replace(self, model=model, format=format_)

    def loading(self, model: Design) -> Loading:
        """A reloadable core's memories, filled with `model`."""
        require_fit(model, self.format)
        stores = [*self.projection.stores(model.projection), *self.decision.stores(model)]
        if model.charges:
            bits = self.decision.inputs[model.charges.total].bits + 1
            limits = resolved_limits(model)
            stores.append(
                Store.of("resolved", [Signal("low", bits), Signal("high", bits)], [(limits.low, limits.high)])
            )
        return Loading(tuple(stores))

    @cached_property
    def own_loading(self) -> Loading | None:
        return self.loading(self.model) if self.loadable else None

    @property
    def format_number(self) -> int:
        """Differs between any two cores whose load images differ in meaning."""
        stores = self.own_loading.stores if self.own_loading else ()
        layout = [(store.name, store.fields, len(store.entries)) for store in stores]
        built_in = shape_of(self.format), self.format.projection.picks, self.decision.order_of_work
        return crc32(repr((self.packet.lanes, layout, built_in)).encode())
