"""A core's manifest: its ports, result fields, timing and registers."""

from pulse2rtl.codegen.core import Core
from pulse2rtl.codegen.front_end import COUNTER_BITS, HOLD_OFF_BITS
from pulse2rtl.codegen.registers import AXI_LITE_PORTS, register_map
from pulse2rtl.codegen.stream import laid_out, result_bits, result_fields
from pulse2rtl.design.front_end import BLOCK, TIMESTAMP_BITS
from pulse2rtl.manifest import Manifest, Port

COUNTERS = (("triggers", COUNTER_BITS), ("dropped", COUNTER_BITS))


def _ports(*ports: tuple[str, int], direction: str = "input") -> list[Port]:
    return [Port.model_validate({"name": name, "direction": direction, "bits": bits}) for name, bits in ports]


def _output_ports(bits: int) -> list[Port]:
    outputs = _ports(("m_axis_tdata", bits), ("m_axis_tvalid", 1), ("m_axis_tlast", 1), direction="output")
    return outputs + _ports(("m_axis_tready", 1))


def _input_ports(core: Core) -> list[Port]:
    return _ports(("aclk", 1), ("aresetn", 1), ("s_axis_tdata", core.packet.data_bits), ("s_axis_tvalid", 1))


def classifier_manifest(core: Core, top: str, modules: list[str]) -> Manifest:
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


def channel_manifest(core: Core, classifier: Manifest, name: str, modules: list[str]) -> Manifest:
    assert core.model.front_end
    tags = core.model.front_end.fields(core.model.window)
    fields = classifier.fields | laid_out(tags, {"charge": 1 / BLOCK}, classifier.used_bits)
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
