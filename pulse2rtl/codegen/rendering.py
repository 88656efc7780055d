"""The files of a core: its Verilog, core.json, design.json and load image."""

import os
from pathlib import Path
from typing import Any

from pulse2rtl.codegen.core import GAIN_STAGES, Core
from pulse2rtl.codegen.export import export_files
from pulse2rtl.codegen.front_end import COUNTER_BITS, HOLD_OFF_BITS, FrontEndHardware
from pulse2rtl.codegen.multipliers import dsp_module
from pulse2rtl.codegen.names import require_core_name
from pulse2rtl.codegen.options import Hardware
from pulse2rtl.codegen.planning import plan
from pulse2rtl.codegen.registers import AXI_LITE_PORTS, load_image, register_map
from pulse2rtl.codegen.stream import laid_out, result_bits, result_fields
from pulse2rtl.codegen.verilog import render
from pulse2rtl.design import DESIGN_FILE, Design, Range, dump
from pulse2rtl.design.design import GAIN_BITS, GAIN_FRACTION_BITS
from pulse2rtl.design.front_end import BLOCK, TIMESTAMP_BITS
from pulse2rtl.folder import write_folder
from pulse2rtl.manifest import IMAGE_FILE, MANIFEST_FILE, Manifest, Port
from pulse2rtl.validation import validated

COUNTERS = (("triggers", COUNTER_BITS), ("dropped", COUNTER_BITS))


def generate(design: Design, folder: str | os.PathLike[str], *, name: str, **options: Any) -> Manifest:
    """Write a design's Verilog, core.json and design.json into `folder`. `options` are `Hardware`'s."""
    require_core_name(name)
    manifest, files = render_core(plan(design, validated(Hardware, options)), name)
    write_folder(Path(folder), files)
    return manifest


def render_core(core: Core, name: str) -> tuple[Manifest, dict[str, bytes]]:
    """With a front end, the top module is a channel, and the packet core within it is `<name>_classifier`."""
    model, packet = core.model, core.packet
    loading = core.loading(model) if core.loadable else None
    shared = {"name": name, "core": core, "packet": packet, "loading": loading, "gain_bits": GAIN_BITS}
    parts = core.projection.modules(name, loading) | core.decision.modules(name, loading)
    if model.charges:
        parts["charges"] = render("charges.v", charges=model.charges, **shared)
    if core.has_gain:
        sizes = {"fraction_bits": GAIN_FRACTION_BITS, "last": GAIN_STAGES}
        parts |= {"gain": render("gain.v", **sizes, **shared)} | dsp_module(name)
    suffixes = ["shell", *(["registers"] if core.hardware.reload else [])]
    top = f"{name}_classifier" if model.front_end else name
    manifest = _classifier(core, top, [f"{name}_{suffix}" for suffix in (*suffixes, *parts)])
    rest_bits = Range(-1, core.interval - 2).signed_bits
    texts = [
        render(f"{each}.v", manifest=manifest, rest_bits=rest_bits, **shared) for each in ("core", *suffixes)
    ]
    texts += parts.values()
    if model.front_end:
        front = FrontEndHardware(model.front_end, packet, core.interval).modules(name)
        manifest = _channel(core, manifest, name, [f"{name}_{suffix}" for suffix in front])
        texts = [
            render("channel.v", manifest=manifest, hold_off_bits=HOLD_OFF_BITS, **shared),
            *front.values(),
            *texts,
        ]
    files = {path: text.encode() for path, text in zip(manifest.files, texts, strict=True)}
    files[MANIFEST_FILE] = (manifest.model_dump_json(indent=2, exclude_none=True) + "\n").encode()
    if loading:
        files[IMAGE_FILE] = load_image(loading, core.format_number)
    files |= export_files(model, manifest)
    return manifest, files | core.decision.data_files() | {DESIGN_FILE: dump(model)}


def _ports(*ports: tuple[str, int], direction: str = "input") -> list[Port]:
    return [Port.model_validate({"name": name, "direction": direction, "bits": bits}) for name, bits in ports]


def _output_ports(bits: int) -> list[Port]:
    outputs = _ports(("m_axis_tdata", bits), ("m_axis_tvalid", 1), ("m_axis_tlast", 1), direction="output")
    return outputs + _ports(("m_axis_tready", 1))


def _input_ports(core: Core) -> list[Port]:
    return _ports(("aclk", 1), ("aresetn", 1), ("s_axis_tdata", core.packet.data_bits), ("s_axis_tvalid", 1))


def _classifier(core: Core, top: str, modules: list[str]) -> Manifest:
    model, packet, reload = core.model, core.packet, core.hardware.reload
    fields, projection = result_fields(core.format), core.format.projection
    ports = (
        _input_ports(core) + _ports(("s_axis_tlast", 1)) + _ports(("s_axis_tready", 1), direction="output")
    )
    ports += _output_ports(result_bits(fields)) + (AXI_LITE_PORTS if reload else [])
    if reload and model.front_end:
        ports += _ports(*COUNTERS) + _ports(
            ("threshold", model.window.bits), ("hold_off", HOLD_OFF_BITS), direction="output"
        )
    gains = len(projection.rows) * core.has_gain
    return Manifest(
        top=top,
        files=[f"rtl/{module}.v" for module in (top, *modules)],
        samples=model.window.samples,
        samples_per_clock=packet.lanes,
        lane_bits=packet.lane_bits,
        sample_bits=model.window.bits,
        samples_signed=model.window.signed,
        result_bits=result_bits(fields),
        classes=list(model.classes),
        fields=fields,
        latency_cycles=core.latency,
        interval_cycles=core.interval,
        multipliers=core.projection.multipliers + gains + core.decision.multipliers,
        adds_per_pulse=projection.adds + gains + core.decision.adds,
        multiplies_per_pulse=projection.multiplies + gains + core.decision.multiplies,
        least_multiplies_per_pulse=projection.multiplies + gains + core.decision.least_multiplies,
        hardware=core.hardware.model_dump(exclude_none=True),
        ports=ports,
        registers=register_map(model, loadable=core.loadable, least_hold_off=core.least_hold_off)
        if reload
        else None,
        format_number=core.format_number if reload else None,
    )


def _channel(core: Core, classifier: Manifest, name: str, modules: list[str]) -> Manifest:
    assert core.model.front_end
    tags = core.model.front_end.fields(core.model.window)
    first = sum(field.bits for field in classifier.fields.values())
    fields = classifier.fields | laid_out(tags, {"charge": 1 / BLOCK}, first)
    ports = (
        _input_ports(core) + _ports(("timestamp_preset", TIMESTAMP_BITS)) + _output_ports(result_bits(fields))
    )
    ports += _ports(*COUNTERS, direction="output") + (AXI_LITE_PORTS if core.hardware.reload else [])
    files = [*(f"rtl/{module}.v" for module in (name, *modules)), *classifier.files]
    changes = {
        "top": name,
        "files": files,
        "fields": fields,
        "result_bits": result_bits(fields),
        "ports": ports,
    }
    return classifier.model_copy(update=changes | {"classifier": classifier})
