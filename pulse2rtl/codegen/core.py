"""A scheduled core: its timing, and the memories of its model if it can be reloaded."""

from dataclasses import dataclass, replace
from math import ceil
from zlib import crc32

from pulse2rtl.codegen.decision import DecisionHardware
from pulse2rtl.codegen.envelope import require_fit
from pulse2rtl.codegen.front_end import least_hold_off
from pulse2rtl.codegen.options import Hardware
from pulse2rtl.codegen.projection import PickingHardware
from pulse2rtl.codegen.stores import Loading, Store
from pulse2rtl.codegen.stream import Packet
from pulse2rtl.codegen.verilog import Signal
from pulse2rtl.design import Design, FrontEnd
from pulse2rtl.design.design import UNITY_GAIN

# The shell's result register, and its logic for the area estimate.
OUTPUT_STAGES = 1
SHELL_LUTS = 30
# Operands, product, rounding, saturation.
GAIN_STAGES = 4
# Behind a front end, a slot is taken when a window starts. Up to 16 slots cost no more LUTs than two.
FRONT_END_CYCLES = 12
LEAST_FRONT_END_SLOTS = 16


@dataclass(frozen=True)
class Core:
    """`format` sets every width. It is `model` itself unless the model can be reloaded."""

    model: Design
    format: Design
    hardware: Hardware
    packet: Packet
    projection: PickingHardware
    decision: DecisionHardware

    @staticmethod
    def cycles_around_decision(design: Design, projection: PickingHardware, hardware: Hardware) -> int:
        has_gain = design.gain != UNITY_GAIN or (hardware.reload and not projection.loadable)
        return projection.latency + GAIN_STAGES * has_gain + OUTPUT_STAGES

    @property
    def z_latency(self) -> int:
        return self.cycles_around_decision(self.format, self.projection, self.hardware) - OUTPUT_STAGES

    @property
    def has_gain(self) -> bool:
        return self.z_latency > self.projection.latency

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
            limits = model.charges.resolved.clipped(model.projection.ranges[model.charges.total].widened(1))
            stores.append(
                Store.of("resolved", [Signal("low", bits), Signal("high", bits)], [(limits.low, limits.high)])
            )
        return Loading(tuple(stores))

    @property
    def format_number(self) -> int:
        """Differs between any two cores whose load images differ in meaning."""
        stores = self.loading(self.model).stores if self.loadable else ()
        layout = [(store.name, store.fields, len(store.entries)) for store in stores]
        return crc32(repr((self.packet, layout, self.decision.order_of_work)).encode())
