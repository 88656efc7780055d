"""Yosys, and the ABC within it. As a program, `yosys.py -c COMMANDS` is the ABC that SymbiYosys calls."""

import sys
from pathlib import Path

from pulse2rtl import toolchain
from pulse2rtl.synth.flow import wasm_tool


def yosys(commands, work):
    return toolchain.run([wasm_tool("yosys"), "-p", "; ".join(commands)], cwd=work)


def abc(commands, work):
    """The WebAssembly Yosys has no ABC program, so the commands run as the script that maps one gate."""
    (work / "gate.v").write_text("module gate(input a, b, output y); assign y = a & b; endmodule")
    (work / "script.abc").write_text(f"write_blif gate.blif\n{commands}\nread_blif gate.blif\n")
    log = yosys(["read_verilog gate.v", "simplemap", "abc -script script.abc"], work)
    return "\n".join(line.removeprefix("ABC: ") for line in log.splitlines() if line.startswith("ABC: "))


if __name__ == "__main__":
    print(abc(sys.argv[-1], Path.cwd()))
