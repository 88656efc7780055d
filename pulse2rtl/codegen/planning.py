"""Choosing the smallest hardware for a design that meets the options."""

from pulse2rtl.codegen.boundary import BoundaryHardware
from pulse2rtl.codegen.core import OUTPUT_STAGES, Core, z_latency
from pulse2rtl.codegen.decision import DecisionHardware
from pulse2rtl.codegen.envelope import envelope, require_fit
from pulse2rtl.codegen.indexed import IndexedHardware, indexable
from pulse2rtl.codegen.options import Hardware
from pulse2rtl.codegen.polynomial import PolynomialHardware
from pulse2rtl.codegen.projection import projection_choices
from pulse2rtl.codegen.scanning import ScanningHardware
from pulse2rtl.codegen.stream import Packet
from pulse2rtl.design import Boundary, Design, Neighbours, Polynomial
from pulse2rtl.design.design import UNITY_GAIN
from pulse2rtl.errors import InputError


def plan(design: Design, hardware: Hardware) -> Core:
    packet, limit = Packet(design.window, hardware.samples_per_clock), hardware.max_latency_cycles
    loadable = hardware.reload and (isinstance(design.decision, Polynomial) or _scans(design, hardware))
    format_ = envelope(design) if loadable else design
    if loadable:
        require_fit(design, format_)
    has_gain = design.gain != UNITY_GAIN or (hardware.reload and not loadable)
    cores: list[Core] = []
    for projection in projection_choices(format_.projection, packet, hardware.multipliers, loadable=loadable):
        cycles = None if limit is None else limit - z_latency(projection, has_gain=has_gain) - OUTPUT_STAGES
        reusable = cores and limit is None
        decision = cores[0].decision if reusable else _decision(format_, packet, hardware, cycles, loadable)
        cores.append(Core(design, format_, hardware, packet, projection, decision, has_gain))
    quick_enough = [core for core in cores if limit is None or core.latency <= limit]
    if not quick_enough:
        quickest = min(core.latency for core in cores)
        raise InputError(f"max_latency_cycles = {limit} cannot be met: the quickest core takes {quickest}")
    core = min(quick_enough, key=lambda core: core.area)
    if core.interval > (hardware.max_interval_cycles or core.interval):
        raise InputError(
            f"max_interval_cycles = {hardware.max_interval_cycles} cannot be met: this core needs "
            f"{core.interval}; raise samples_per_clock, or a scanning KNN's lanes"
        )
    return core


def _scans(design: Design, hardware: Hardware) -> bool:
    if not isinstance(design.decision, Neighbours):
        return False
    return hardware.search == "scan" or (hardware.search == "auto" and not indexable(design.decision))


def _decision(
    design: Design, packet: Packet, hardware: Hardware, max_cycles: int | None, loadable: bool
) -> DecisionHardware:
    decision = design.decision
    if isinstance(decision, Polynomial):
        return PolynomialHardware(
            design, decision, interval=packet.beats, max_cycles=max_cycles, loadable=loadable
        )
    if isinstance(decision, Boundary):
        return BoundaryHardware(design, decision, interval=packet.beats)
    if _scans(design, hardware):
        return ScanningHardware(design, decision, lanes=hardware.lanes, loadable=loadable)
    return IndexedHardware(design, decision, packet.beats, hardware.max_interval_cycles, max_cycles)
