"""A design with its hardware options: the timing, the description and the files of one core."""

import os
from dataclasses import dataclass
from math import ceil
from pathlib import Path

from pulse2rtl.codegen import projection
from pulse2rtl.codegen.names import require_core_name
from pulse2rtl.codegen.polynomial import PolynomialHardware
from pulse2rtl.codegen.stream import Packet, result_bits, result_fields
from pulse2rtl.codegen.verilog import render
from pulse2rtl.design import DESIGN_FILE, Design, dump
from pulse2rtl.errors import InputError
from pulse2rtl.folder import write_folder
from pulse2rtl.manifest import MANIFEST_FILE, Manifest

# The shell's result register.
OUTPUT_STAGES = 1


@dataclass(frozen=True, kw_only=True)
class Hardware:
    """Options that change a core's area and timing, and never a bit of its results."""

    samples_per_clock: int = 1
    max_latency_cycles: int | None = None


@dataclass(frozen=True)
class Core:
    manifest: Manifest
    files: dict[str, bytes]


def plan(design: Design, *, name: str, hardware: Hardware) -> Core:
    """Schedule and render a core in memory."""
    require_core_name(name)
    packet = Packet(design.window, hardware.samples_per_clock)
    fixed_cycles = projection.latency(packet) + OUTPUT_STAGES
    limit = hardware.max_latency_cycles
    decision = PolynomialHardware(
        design, interval=packet.beats, max_cycles=None if limit is None else limit - fixed_cycles
    )
    latency = fixed_cycles + decision.latency
    if limit is not None and latency > limit:
        raise InputError(f"max_latency_cycles = {limit} cannot be met: the quickest core takes {latency}")
    fields = result_fields(design)
    modules = {
        "shell": render(
            "shell.v",
            name=name,
            packet=packet,
            result_bits=result_bits(fields),
            wrong_length_result=1 << fields["wrong_length"].lsb,
            # Enough slots for every pulse in flight, rounded up to a power of two.
            slot_bits=(ceil((latency + 1) / decision.interval) - 1).bit_length(),
        ),
        "projection": projection.render_projection(name, design.projection, packet),
        **decision.modules(name),
        "multiplier": render("multiplier.v", name=name),
    }
    manifest = Manifest(
        top=name,
        files=[f"rtl/{name}.v", *(f"rtl/{name}_{module}.v" for module in modules)],
        samples=design.window.samples,
        samples_per_clock=packet.lanes,
        lane_bits=packet.lane_bits,
        sample_bits=design.window.bits,
        samples_signed=design.window.signed,
        result_bits=result_bits(fields),
        classes=list(design.classes),
        fields=fields,
        latency_cycles=latency,
        interval_cycles=decision.interval,
        multipliers=len(design.projection.rows) * projection.used_lanes(packet) + decision.multipliers,
        adds_per_pulse=design.operations.adds,
        multiplies_per_pulse=design.operations.multiplies,
    )
    top = render(
        "core.v",
        name=name,
        core=manifest,
        packet=packet,
        outputs=projection.output_signals(design.projection),
        decided={field: fields[field] for field in design.fields},
        spare_bits=manifest.result_bits - sum(field.bits for field in fields.values()),
    )
    texts = dict(zip(manifest.files, (top, *modules.values()), strict=True))
    texts[MANIFEST_FILE] = manifest.model_dump_json(indent=2) + "\n"
    return Core(manifest, {path: text.encode() for path, text in texts.items()} | {DESIGN_FILE: dump(design)})


def generate(
    design: Design,
    folder: str | os.PathLike[str],
    *,
    name: str,
    samples_per_clock: int = 1,
    max_latency_cycles: int | None = None,
) -> Manifest:
    """Write a design's Verilog, core.json and design.json into `folder`."""
    hardware = Hardware(samples_per_clock=samples_per_clock, max_latency_cycles=max_latency_cycles)
    core = plan(design, name=name, hardware=hardware)
    write_folder(Path(folder), core.files)
    return core.manifest
