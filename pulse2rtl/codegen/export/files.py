"""Which files a core exports, and the values that their templates lay out."""

from pulse2rtl.codegen.export.families import YOSYS_COMMANDS
from pulse2rtl.codegen.export.meanings import field_meanings, port_meanings
from pulse2rtl.codegen.export.quoting import c_string, markdown_text, vhdl_name
from pulse2rtl.codegen.export.vectors import FIRST_TIMESTAMP, KINDS, REPEAT_BITS, Vectors, vectors
from pulse2rtl.codegen.verilog import render
from pulse2rtl.design import Design
from pulse2rtl.manifest import IMAGE_FILE, Manifest

STATUS_BITS = {"BUSY": 1, "BANK": 2}
# More than a front end's pipeline, or a stall of the bench's output, can add to an event's way.
SPARE_CYCLES = 200


def export_files(design: Design, core: Manifest) -> dict[str, bytes]:
    """By path within the built folder."""
    name, bench = core.top, vectors(design, core)
    paths = {
        "readme.md": "README.md",
        "fusesoc.core": f"{name}.core",
        "vivado.tcl": "export/vivado.tcl",
        "clock.xdc": f"export/{name}.xdc",
        "yosys.ys": "export/yosys.ys",
        "instance.veo": f"export/{name}.veo",
        "instance.vho": f"export/{name}.vho",
        "amaranth.py": f"export/{name}_amaranth.py",
        "bench.v": f"export/{name}_tb.v",
    }
    if core.registers:
        paths |= {"registers.h": f"export/{name}_registers.h", "loader.py": f"export/{name}_loader.py"}
    vector_file = f"{name}_tb.hex"
    values = _core_values(design, core) | _bench_values(bench, core)
    values |= {"paths": paths, "vector_file": vector_file}
    texts = {path: render(f"export/{template}", **values) for template, path in paths.items()}
    return {path: text.encode() for path, text in (texts | {f"export/{vector_file}": bench.text}).items()}


def _core_values(design: Design, core: Manifest) -> dict[str, object]:
    mhz = core.hardware["clock_mhz"]
    return {
        "name": core.top,
        "core": core,
        "front": design.front_end,
        "loadable": core.loadable,
        "mhz": f"{mhz:g}",
        "period_ns": 1000 / mhz,
        "interfaces": ["s_axis", "m_axis", *(["s_axil"] if core.registers else [])],
        "ready_ports": [port.name for port in core.ports if port.name in ("s_axis_tready", "s_axil_arready")],
        "instance": f"u_{core.top.strip('_') or 'core'}",
        "vhdl_name": vhdl_name(core),
        "c_classes": [c_string(label) for label in core.classes],
        "python_classes": ascii(tuple(core.classes)),
        "markdown_classes": [markdown_text(label) for label in core.classes],
        "port_meanings": port_meanings(core),
        "field_meanings": field_meanings(core),
        "yosys_commands": YOSYS_COMMANDS,
        "status_bits": STATUS_BITS,
        "image_file": IMAGE_FILE,
    }


def _bench_values(bench: Vectors, core: Manifest) -> dict[str, object]:
    an_event = core.latency_cycles + core.interval_cycles + SPARE_CYCLES
    return {
        "bench": bench,
        "kinds": KINDS,
        "repeat_bits": REPEAT_BITS,
        "first_timestamp": FIRST_TIMESTAMP,
        "quiet_cycles": SPARE_CYCLES,
        "most_cycles": 2 * bench.cycles + (len(bench.results) + 1) * an_event,
    }
