"""Icarus Verilog: slow, but quick to start, and the only one here that shows an X."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from cocotb_tools import config

from pulse2rtl import toolchain
from pulse2rtl.errors import CheckError
from pulse2rtl.sim.backend import Backend, Streamed

LOOP = Path(__file__).with_name("loop.v")
LOOP_MODULE = "pulse2rtl__loop"


class Icarus(Backend):
    tool = toolchain.ICARUS
    cycles_a_set = 100_000

    def _compile(self, top: str, *options: str | Path) -> list[str | Path]:
        output = f"{top}.vvp"
        toolchain.run(
            [*toolchain.iverilog(), "-g2005", "-o", output, "-s", top, *options, *self.sources], cwd=self.work
        )
        return [self.program.with_name("vvp"), "-n", output]

    def stream(self, beats: np.ndarray) -> Streamed:
        parameters = {
            "DATA_BITS": 8 * beats.shape[2],
            "RESULT_BITS": self.core.result_bits,
            "BEATS": beats.shape[1],
            "PATIENCE": self.patience,
            "PACKETS": len(beats),
        }
        overrides = [f"-P{LOOP_MODULE}.{name}={value}" for name, value in parameters.items()]
        ties = " ".join(f".{port.name}({port.bits}'d0)," for port in self.core.other_inputs)
        command = self._compile(LOOP_MODULE, f"-DTOP={self.core.top}", f"-DTIES={ties}", *overrides, LOOP)
        beats[:, :, ::-1].tofile(self.work / "beats.bin")  # $fread takes the highest byte first.
        log = toolchain.run(command, cwd=self.work)
        results = re.findall(r"^left (\d+) (\w+)$", log, re.MULTILINE)
        for index, (_, word) in enumerate(results):
            if re.search("[xXzZ]", word):
                raise CheckError(f"result {index} has unknown bits: {word}")
        words = np.frombuffer(bytes.fromhex("".join(word for _, word in results)), np.uint8)
        return Streamed(
            words.reshape(-1, self.core.result_bits // 8)[:, ::-1],
            np.array(re.findall(r"^ended (\d+)$", log, re.MULTILINE), np.int64),
            np.array([cycle for cycle, _ in results], np.int64),
        )

    def _bench_command(self) -> tuple[Sequence[str | Path], dict[str, str]]:
        vvp, *arguments = self._compile(self.core.top)
        return [vvp, "-m", config.lib_entry("vpi", "icarus"), *arguments, "-none"], {}
