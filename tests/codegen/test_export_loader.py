"""The Python loader against the core's own Verilog, which Icarus runs at the other end of a pipe."""

import runpy
import subprocess
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

import pulse2rtl
from pulse2rtl import toolchain
from pulse2rtl.design import Design, Neighbours, Polynomial, Projection, Row, Window

# Each line of input is an action, an offset and a value. The answer is a response code and a value.
BRIDGE = """
`timescale 1ns / 1ps
module bridge;
    reg aclk = 0, aresetn = 0, writing = 0, reading = 0, valid = 0, last = 0;
    reg [31:0] action, offset, value;
    wire awready, bvalid, rvalid, result_valid;
    wire [1:0] bresp, rresp;
    wire [31:0] rdata;
    always #4 aclk = !aclk;
    psd core (
        .aclk(aclk), .aresetn(aresetn), .m_axis_tready(1'b1), .m_axis_tvalid(result_valid),
        .s_axis_tdata(value[7:0]), .s_axis_tvalid(valid), .s_axis_tlast(last),
        .s_axil_awaddr(offset[7:0]), .s_axil_awvalid(writing), .s_axil_awready(awready),
        .s_axil_wdata(value), .s_axil_wstrb(4'hf), .s_axil_wvalid(writing),
        .s_axil_bresp(bresp), .s_axil_bvalid(bvalid), .s_axil_bready(1'b1),
        .s_axil_araddr(offset[7:0]), .s_axil_arvalid(reading),
        .s_axil_rdata(rdata), .s_axil_rresp(rresp), .s_axil_rvalid(rvalid), .s_axil_rready(1'b1)
    );
    initial begin
        repeat (4) @(negedge aclk);
        aresetn = 1;
        while ($fscanf(32'h8000_0000, "%d %d %d", action, offset, value) == 3) begin
            @(negedge aclk);
            {writing, reading, valid, last} = {action == 0, action == 1, action > 1, action == 3};
            while (writing && !awready) @(negedge aclk);
            @(negedge aclk) {writing, reading, valid} = 0;
            while (action == 0 && !bvalid || action == 3 && !result_valid) @(negedge aclk);
            case (action)
                0: $display("%0d 0", bresp);
                1: $display("%0d %0d", rresp, rdata);
                2: $display("0 0");
                3: $display("0 %0d", core.m_axis_tdata[0]);
            endcase
            $fflush;
        end
        $finish;
    end
endmodule
"""
WRITE, READ, SAMPLE, LAST_SAMPLE = range(4)
OKAY, SLVERR = 0, 2


def linear(*weights):
    return Design(Projection(Window(len(weights), 8, False), (Row(weights),)), Polynomial((0,)), (0, 1))


A, B = linear(5, -3, 2), linear(-5, 3, -2)


@pytest.fixture
def board(tmp_path):
    """Starts a core. An unexpected SLVERR fails the test."""

    def start(design):
        folder, icarus = tmp_path / "a core", toolchain.locate(toolchain.ICARUS)
        core = pulse2rtl.generate(design, folder, name="psd", reload=True)
        (folder / "bridge.v").write_text(BRIDGE)
        toolchain.run([*toolchain.iverilog(), "-g2005", "-o", "bridge", "bridge.v", *core.files], cwd=folder)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        vvp = stack.enter_context(subprocess.Popen([icarus.with_name("vvp"), "bridge"], cwd=folder, **pipes))
        actions = []

        def ask(action, offset=0, value=0, response=OKAY):
            actions.append(action)
            print(action, offset, value, file=vvp.stdin, flush=True)
            code, answer = map(int, vvp.stdout.readline().split())
            assert code == response
            return answer

        def classify(pulse):
            for sample in pulse[:-1]:
                ask(SAMPLE, value=sample)
            return ask(LAST_SAMPLE, value=pulse[-1])

        loader = SimpleNamespace(**runpy.run_path(str(folder / "export/psd_loader.py")))
        core = loader.Core(lambda offset: ask(READ, offset), lambda offset, value: ask(WRITE, offset, value))
        return SimpleNamespace(core=core, loader=loader, ask=ask, classify=classify, actions=actions)

    with ExitStack() as stack:
        yield start


def image(tmp_path, design):
    folder = tmp_path / str(design.projection.rows[0].weights)
    pulse2rtl.generate(design, folder, name="psd", reload=True)
    return folder / "model.load"


def test_a_loaded_model_gives_its_own_answers(tmp_path, board):
    rig, pulses = board(A), [[200, 10, 3], [1, 250, 0]]
    assert A.predict(pulses).tolist() != B.predict(pulses).tolist()
    for designs in ((B,), (A,), (A, B)):
        for design in designs:  # The second of two finds the core busy.
            rig.core.load(image(tmp_path, design), timeout=60)
        assert [rig.classify(pulse) for pulse in pulses] == design.predict(pulses).tolist()
    assert rig.core.get("results") == 6


def test_a_swap_that_cannot_happen_is_an_error(tmp_path, board):
    rig = board(A)
    rig.ask(SAMPLE)
    with pytest.raises(rig.loader.CoreError, match="did not swap"):
        rig.core.load(image(tmp_path, B), timeout=0)
    with pytest.raises(rig.loader.CoreError, match="still busy"):
        rig.core.load(image(tmp_path, B), timeout=0)


def test_a_wrong_image_is_refused_before_any_write(tmp_path, board):
    rig, path = board(A), image(tmp_path, B)
    with pytest.raises(rig.loader.CoreError, match="is for format"):
        rig.core.load(image(tmp_path, linear(1, 2, 3, 4)))
    whole = path.read_text()
    changed = whole[:22] + "01"[whole[22] == "0"] + whole[23:]
    for text in ("", changed, whole[:-12], whole[:-3], whole[-12:], "08 00000001\n" + whole, "\xff" + whole):
        path.write_text(text, "latin-1")
        with pytest.raises(ValueError, match=r"model\.load"):
            rig.core.load(path)
    with pytest.raises(rig.loader.CoreError, match="the core has format 0x00000000"):
        rig.loader.Core(lambda offset: 0, None)
    assert WRITE not in rig.actions


def test_an_image_with_any_write_lost_or_changed_never_comes_into_use(tmp_path, board):
    rig, pulse = board(A), [200, 10, 3]
    *writes, commit = rig.loader.read_image(image(tmp_path, B))
    for place, (offset, value) in enumerate(writes):
        for instead in ([], [(offset, value ^ 1 << place % 32)]):
            for write in (*writes[:place], *instead, *writes[place + 1 :]):
                rig.ask(WRITE, *write)
            rig.ask(WRITE, *commit, response=SLVERR)
    for first, second in ((12, 12), (12, 13), (13, 12)):
        flips = {1: 1 << first, 2: 1 << second}
        for place, (offset, value) in enumerate(writes):
            rig.ask(WRITE, offset, value ^ flips.get(place, 0))
        rig.ask(WRITE, *commit, response=SLVERR)
    assert [rig.classify(pulse)] == A.predict([pulse]) != B.predict([pulse])


def test_a_core_with_a_fixed_table_has_a_gain_and_no_load(board):
    charges = Projection(Window(2, 8, False), (Row((1, 0)), Row((0, 1))))
    core = board(
        Design(charges, Neighbours(((1, 9, 200, 220), (3, 5, 90, 99)), 1, (0, 0, 1, 1)), (0, 1))
    ).core
    core.set("gain", 20_000)
    assert core.get("gain") == 20_000
    assert not hasattr(core, "load")
    for name, value, message in (("gain", 0, "must be 1 to 65535"), ("format", 1, "not a setting")):
        with pytest.raises(ValueError, match=message):
            core.set(name, value)
    with pytest.raises(ValueError, match="cannot be read"):
        core.get("commit")
