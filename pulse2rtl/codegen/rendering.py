"""The files of a core: its Verilog, core.json, design.json and load image."""

import os
from pathlib import Path
from typing import Any

from pulse2rtl.codegen.core import GAIN_STAGES, Core, resolved_limits
from pulse2rtl.codegen.export import export_files
from pulse2rtl.codegen.front_end import HOLD_OFF_BITS, FrontEndHardware
from pulse2rtl.codegen.interface import channel_manifest, classifier_manifest
from pulse2rtl.codegen.multipliers import dsp_module
from pulse2rtl.codegen.names import require_core_name
from pulse2rtl.codegen.options import Hardware
from pulse2rtl.codegen.planning import plan
from pulse2rtl.codegen.registers import load_image
from pulse2rtl.codegen.verilog import render
from pulse2rtl.design import DESIGN_FILE, Design, Range, dump
from pulse2rtl.design.design import GAIN_BITS, GAIN_FRACTION_BITS
from pulse2rtl.folder import write_folder
from pulse2rtl.manifest import IMAGE_FILE, MANIFEST_FILE, Manifest
from pulse2rtl.validation import validated


def generate(design: Design, folder: str | os.PathLike[str], *, name: str, **options: Any) -> Manifest:
    """Write a design's Verilog, core.json and design.json into `folder`. `options` are `Hardware`'s."""
    require_core_name(name)
    manifest, files = render_core(plan(design, validated(Hardware, options)), name)
    write_folder(Path(folder), files)
    return manifest


def render_core(core: Core, name: str) -> tuple[Manifest, dict[str, bytes]]:
    """With a front end, the top module is a channel, and the packet core within it is `<name>_classifier`."""
    model, packet, loading = core.model, core.packet, core.own_loading
    shared = {"name": name, "core": core, "packet": packet, "loading": loading, "gain_bits": GAIN_BITS}
    parts = core.projection.modules(name, loading) | core.decision.modules(name, loading)
    if model.charges:
        parts["charges"] = render(
            "charges.v", charges=model.charges, resolved=resolved_limits(model), **shared
        )
    if core.has_gain:
        parts |= {"gain": render("gain.v", **_gain_sizes(core), **shared)} | dsp_module(name)
    suffixes = ["shell", *(["registers"] if core.hardware.reload else [])]
    top = f"{name}_classifier" if model.front_end else name
    classifier = manifest = classifier_manifest(core, top, [f"{name}_{each}" for each in (*suffixes, *parts)])
    shared |= {
        "rest_bits": Range(-1, core.interval - 2).signed_bits,
        "drain_bits": core.latency.bit_length(),
    }
    texts = [render(f"{each}.v", manifest=classifier, **shared) for each in ("core", *suffixes)]
    texts += parts.values()
    if model.front_end:
        front = FrontEndHardware(model.front_end, packet, core.interval).modules(name)
        manifest = channel_manifest(core, classifier, name, [f"{name}_{suffix}" for suffix in front])
        sizes = {"hold_off_bits": HOLD_OFF_BITS, "tag_bits": manifest.used_bits - classifier.used_bits}
        texts = [render("channel.v", manifest=manifest, **sizes, **shared), *front.values(), *texts]
    files = {path: text.encode() for path, text in zip(manifest.files, texts, strict=True)}
    files[MANIFEST_FILE] = (manifest.model_dump_json(indent=2, exclude_none=True) + "\n").encode()
    if loading:
        files[IMAGE_FILE] = load_image(loading, core.format_number)
    files |= export_files(model, manifest)
    return manifest, files | {DESIGN_FILE: dump(model)}


def _gain_sizes(core: Core) -> dict[str, object]:
    return {
        "last": GAIN_STAGES,
        "fraction_bits": GAIN_FRACTION_BITS,
        # A fixed gain gets no spare bits: see the register in multiplier.v.j2.
        "factor_bits": GAIN_BITS if core.hardware.reload else core.model.gain.bit_length(),
        "rounded_bits": [z.bits + GAIN_BITS + 1 - GAIN_FRACTION_BITS for z in core.decision.inputs],
    }
