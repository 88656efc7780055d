"""A design with its hardware options: the timing, the description and the files of one core."""

import os
from dataclasses import dataclass
from math import ceil
from pathlib import Path
from typing import Any

from pulse2rtl.codegen.boundary import BoundaryHardware
from pulse2rtl.codegen.decision import DecisionHardware
from pulse2rtl.codegen.indexed import IndexedHardware, indexable
from pulse2rtl.codegen.names import require_core_name
from pulse2rtl.codegen.options import Hardware
from pulse2rtl.codegen.polynomial import PolynomialHardware
from pulse2rtl.codegen.projection import PickingHardware, projection_choices
from pulse2rtl.codegen.scanning import ScanningHardware
from pulse2rtl.codegen.stream import Packet, result_bits, result_fields
from pulse2rtl.codegen.verilog import render
from pulse2rtl.design import DESIGN_FILE, Boundary, Design, Polynomial, Range, dump
from pulse2rtl.errors import InputError
from pulse2rtl.folder import write_folder
from pulse2rtl.manifest import MANIFEST_FILE, Manifest
from pulse2rtl.validation import validated

# The shell's result register, and its logic for the area estimate.
OUTPUT_STAGES = 1
SHELL_LUTS = 30


@dataclass(frozen=True)
class Core:
    """A scheduled core, in memory."""

    design: Design
    packet: Packet
    projection: PickingHardware
    decision: DecisionHardware

    @property
    def latency(self) -> int:
        return self.projection.latency + self.decision.latency + OUTPUT_STAGES

    @property
    def interval(self) -> int:
        return max(self.packet.beats, self.decision.interval)

    @property
    def area(self) -> int:
        """An estimate, good enough to choose between designs."""
        return SHELL_LUTS + self.projection.area + self.decision.area

    @property
    def slot_bits(self) -> int:
        """The result queue has a slot for every pulse in flight, rounded up to a power of two."""
        return (ceil((self.latency + 1) / self.interval) - 1).bit_length()

    def render(self, name: str) -> tuple[Manifest, dict[str, bytes]]:
        require_core_name(name)
        design, packet, projection = self.design, self.packet, self.design.projection
        fields = result_fields(design)
        parts = self.projection.modules(name) | self.decision.modules(name)
        if design.charges:
            parts["charges"] = render("charges.v", name=name, core=self, charges=design.charges)
        manifest = Manifest(
            top=name,
            files=[f"rtl/{name}{suffix}.v" for suffix in ("", "_shell", *(f"_{part}" for part in parts))],
            samples=design.window.samples,
            samples_per_clock=packet.lanes,
            lane_bits=packet.lane_bits,
            sample_bits=design.window.bits,
            samples_signed=design.window.signed,
            result_bits=result_bits(fields),
            classes=list(design.classes),
            fields=fields,
            latency_cycles=self.latency,
            interval_cycles=self.interval,
            multipliers=self.projection.multipliers + self.decision.multipliers,
            adds_per_pulse=projection.adds + self.decision.adds,
            multiplies_per_pulse=projection.multiplies + self.decision.multiplies,
            least_multiplies_per_pulse=projection.multiplies + self.decision.least_multiplies,
        )
        rest_bits = Range(-1, self.interval - 2).signed_bits
        outer = [
            render(template, name=name, core=self, packet=packet, manifest=manifest, rest_bits=rest_bits)
            for template in ("core.v", "shell.v")
        ]
        texts = dict(zip(manifest.files, (*outer, *parts.values()), strict=True))
        texts[MANIFEST_FILE] = manifest.model_dump_json(indent=2, exclude_none=True) + "\n"
        files = {path: text.encode() for path, text in texts.items()}
        return manifest, files | self.decision.data_files() | {DESIGN_FILE: dump(design)}


def plan(design: Design, hardware: Hardware) -> Core:
    """The smallest core that meets the options."""
    packet, limit = Packet(design.window, hardware.samples_per_clock), hardware.max_latency_cycles
    cores: list[Core] = []
    for projection in projection_choices(design.projection, packet, hardware.multipliers):
        cycles = None if limit is None else limit - projection.latency - OUTPUT_STAGES
        decision = (
            cores[0].decision if cores and limit is None else _decision(design, packet, hardware, cycles)
        )
        cores.append(Core(design, packet, projection, decision))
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


def _decision(design: Design, packet: Packet, hardware: Hardware, max_cycles: int | None) -> DecisionHardware:
    decision = design.decision
    if isinstance(decision, Polynomial):
        return PolynomialHardware(design, decision, interval=packet.beats, max_cycles=max_cycles)
    if isinstance(decision, Boundary):
        return BoundaryHardware(design, decision, interval=packet.beats)
    if hardware.search == "scan" or (hardware.search == "auto" and not indexable(decision)):
        return ScanningHardware(design, decision, lanes=hardware.lanes)
    return IndexedHardware(design, decision, packet.beats, hardware.max_interval_cycles, max_cycles)


def generate(design: Design, folder: str | os.PathLike[str], *, name: str, **options: Any) -> Manifest:
    """Write a design's Verilog, core.json and design.json into `folder`. `options` are `Hardware`'s."""
    require_core_name(name)
    manifest, files = plan(design, validated(Hardware, options)).render(name)
    write_folder(Path(folder), files)
    return manifest
