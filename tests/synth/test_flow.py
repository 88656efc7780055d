import numpy as np
import pytest

import pulse2rtl
from pulse2rtl.design import Design, Neighbours, Polynomial, Projection, Row, Window
from pulse2rtl.errors import InputError, ToolError
from pulse2rtl.synth import TARGETS, flow, synthesise, synthesise_sources

BLOCK_RAM_BITS = {"RAMB18": 18_432, "RAMB36": 36_864, "BSRAM": 18_432, "M10K": 10_240}
EBR_BITS = {"ecp5": 18_432, "ice40": 4096}


def linear(folder, samples_per_clock=1):
    weights = tuple(np.random.default_rng(0).integers(-100, 100, 32).tolist())
    design = Design(Projection(Window(32, 8, False), (Row(weights),)), Polynomial((0,)), ("a", "b"))
    pulse2rtl.generate(design, folder, name="psd", multipliers="dsp", samples_per_clock=samples_per_clock)
    return folder


@pytest.mark.parametrize("target", TARGETS)
def test_a_large_table_lands_in_block_ram(tmp_path, target):
    entries, bits = 2048, 12
    features = tuple(map(tuple, np.random.default_rng(0).integers(1 << bits, size=(2, entries)).tolist()))
    charges = Projection(Window(2, bits, False), (Row((1, 0)), Row((0, 1))))
    design = Design(charges, Neighbours(features, 1, (0, 1) * (entries // 2)), ("a", "b"))
    pulse2rtl.generate(design, tmp_path, name="psd", search="scan", lanes=1)
    result = synthesise(tmp_path, target=target, route=False)
    sizes = BLOCK_RAM_BITS | {"EBR": EBR_BITS.get(target, 0)}
    assert sum(count * sizes.get(kind, 0) for kind, count in result.resources.items()) >= 2 * entries * bits
    assert 50 < result.resources["LUT"] < 800 and result.resources["FF"] > 50
    assert sum(count for kind, count in result.resources.items() if kind.startswith(("DSP", "M"))) >= 2
    assert result.mhz is None and result.misfit is None


@pytest.mark.parametrize("target", ["ice40", "gowin"])
def test_a_core_is_routed_without_pins_for_its_ports(tmp_path, monkeypatch, target):
    monkeypatch.setattr(flow, "SEEDS", (1,))
    result = synthesise(linear(tmp_path), target=target)
    assert 30 < result.mhz < 600
    assert str(result).endswith(
        f"routes at {result.mhz:.0f} MHz, not counting delays within hard multipliers"
    )


def test_a_gowin_path_through_a_narrow_lut_is_timed(monkeypatch):
    monkeypatch.setattr(flow, "SEEDS", (1,))
    source = b"""module gate(input aclk, input [1:0] a, output reg y);
        reg [1:0] held; always @(posedge aclk) {held, y} <= {a, ^held}; endmodule"""
    # Straight from one flip-flop to the next would be over 3 GHz.
    assert synthesise_sources({"gate.v": source}, "gate", target="gowin", route=True).mhz < 2000


def test_a_core_too_large_to_route_gives_its_area_and_the_reason(tmp_path):
    result = synthesise(linear(tmp_path, 16), target="ice40")
    assert result.resources["MAC16"] == 16 and result.mhz is None
    assert "no clock rate, since it is too large for the iCE40 UP5K: it needs 16 of 8 ICESTORM_DSP" in str(
        result
    )


def test_any_other_failure_of_the_router_is_an_error(monkeypatch):
    monkeypatch.setattr(flow, "SEEDS", (1,))
    no_clock = b"module gate(input a, b, output y); assign y = a & b; endmodule"
    with pytest.raises(ToolError, match="nextpnr-ice40"):
        synthesise_sources({"gate.v": no_clock}, "gate", target="ice40", route=True)


def test_an_unknown_cell_is_an_error():
    source = b"(* blackbox *) module odd(output y); endmodule module top(output y); odd u(y); endmodule"
    with pytest.raises(ToolError, match="1 cells of type odd"):
        synthesise_sources({"top.v": source}, "top", target="intel", route=False)


def test_an_unknown_target_is_refused_with_the_known_ones(tmp_path):
    with pytest.raises(InputError, match=r"'ice40', 'gowin', 'intel'.*not 'vivado'"):
        synthesise(linear(tmp_path), target="vivado")
