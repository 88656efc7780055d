"""Simulates a peer's Verilog, to show that what is synthesised computes the model and to find its latency."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from benchmarks.cores import new_folder
from benchmarks.run import Run
from benchmarks.synthesis import Verilog
from benchmarks.timing import run_command
from pulse2rtl import toolchain
from pulse2rtl.errors import CheckError

CHECKED_PULSES = 50
LONGEST_LATENCY = 100
TESTBENCH = """
module testbench;
    reg clk = 0;
    reg [{in_bits} - 1:0] words [0:{cycles} - 1];
    reg [{in_bits} - 1:0] in;
    wire [{out_bits} - 1:0] out;
    integer cycle;
    {top} peer (.clk(clk), .{input}(in), .{output}(out));
    initial begin
        $readmemh("words.hex", words);
        for (cycle = 0; cycle < {cycles}; cycle = cycle + 1) begin
            in = words[cycle];
            #1 $display("%b", out);
            clk = 1;
            #1 clk = 0;
        end
    end
endmodule
"""


@dataclass(frozen=True)
class Port:
    """A row of whole numbers, the first in the lowest bits."""

    name: str
    count: int
    bits: int

    def word(self, values: Sequence[float]) -> int:
        return sum(int(value) % (1 << self.bits) << place * self.bits for place, value in enumerate(values))

    def digits(self, values: Sequence[float]) -> str:
        return f"{self.word(values):0{self.count * self.bits}b}"


def checked_latency(
    run: Run, verilog: Verilog, ports: tuple[Port, Port], pulses: np.ndarray, expected: np.ndarray
) -> int:
    """Clock edges from the one that takes a pulse's last sample to the one that can take its result."""
    (inputs, outputs), folder = ports, new_folder(run)
    words = [inputs.word(beat) for beat in pulses.reshape(-1, inputs.count)] + [0] * LONGEST_LATENCY
    (folder / "words.hex").write_text("".join(f"{word:x}\n" for word in words))
    (folder / "testbench.v").write_text(
        TESTBENCH.format(
            top=verilog.top,
            cycles=len(words),
            input=inputs.name,
            output=outputs.name,
            in_bits=inputs.count * inputs.bits,
            out_bits=outputs.count * outputs.bits,
        )
    )
    icarus = toolchain.locate(toolchain.ICARUS)
    for command in (
        [*toolchain.iverilog(), "-g2012", "-s", "testbench", "-o", "compiled", "testbench.v", *verilog.files],
        [icarus.with_name("vvp"), "-n", "compiled"],
    ):
        seen = run_command(command, timeout=run.timeout, cwd=folder).output.split()
    wanted = [outputs.digits(row) for row in expected.reshape(len(pulses), -1)]
    return delay_of(wanted, seen, pulses.shape[1] // inputs.count)


def delay_of(wanted: list[str], seen: list[str], beats: int) -> int:
    """`seen` is the output in every cycle, and a pulse takes `beats` of them."""
    # From the longest, since a running sum is right early when the last weights happen to be zero.
    for delay in reversed(range(LONGEST_LATENCY)):
        if seen[beats - 1 + delay :: beats][: len(wanted)] == wanted:
            return delay
    raise CheckError("a peer's Verilog does not give its model's scores")
