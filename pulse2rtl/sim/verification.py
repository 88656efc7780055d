"""The checks behind `pulse2rtl sim`."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from tabulate import tabulate

from pulse2rtl.agreement import Agreement
from pulse2rtl.design import Design, load
from pulse2rtl.errors import CheckError, InputError
from pulse2rtl.evidence import Evidence
from pulse2rtl.manifest import Manifest
from pulse2rtl.sim.backend import Backend
from pulse2rtl.sim.icarus import Icarus
from pulse2rtl.sim.script import MULTIPLIES_FILE, SCRIPT_FILE, Event, Script
from pulse2rtl.sim.stimuli import stimuli
from pulse2rtl.sim.verilator import Verilator
from pulse2rtl.sim.words import describe_mismatch, integers, to_beats, to_words

SIMULATORS: dict[str, type[Backend]] = {"verilator": Verilator, "icarus": Icarus}
# cocotb is a hundred times slower than the loop, so it takes this much of each set, evenly spread.
BENCH_CYCLES_A_SET = 4000
STREAMED_BYTES = 1 << 25


@dataclass
class Verdict:
    """What a passing simulation measured. Latency and interval are the worst seen."""

    simulator: str
    pulses: dict[str, int] = field(default_factory=dict)
    latency_cycles: int = 0
    interval_cycles: int = 0
    agreement: Agreement | None = None
    operations: dict[str, tuple[int, int]] = field(default_factory=dict)

    def __str__(self) -> str:
        sets = ", ".join(f"{count:,} {name}" for name, count in self.pulses.items())
        rows = [(name, *counts) for name, counts in self.operations.items()]
        lines = [
            f"Under {self.simulator}, every result bit equals the design's: {sets}",
            "Passed: back-to-back packets, random stalls, blocked output, reset in mid-packet, wrong lengths",
            f"Held out: {self.agreement or 'this folder has no float model to compare with'}",
            f"Measured: latency {self.latency_cycles} cycles, interval {self.interval_cycles} cycles",
            tabulate(rows, ["Operations a pulse", "Adds", "Multiplies"], intfmt=","),
        ]
        return "\n".join(lines)


def simulate(
    folder: str | os.PathLike[str], *, simulator: str = "verilator", pulses: np.ndarray | None = None
) -> Verdict:
    """Check a built folder's Verilog against its design, also on `pulses`. Raises CheckError on any fault."""
    if simulator not in SIMULATORS:
        raise InputError(f"simulator must be one of {list(SIMULATORS)}, not {simulator!r}")
    folder = Path(folder)
    core, design, evidence = Manifest.read(folder), load(folder), Evidence.read(folder)
    verdict, bench_sets = Verdict(simulator), {}
    with TemporaryDirectory(prefix="pulse2rtl-") as work:
        backend = SIMULATORS[simulator](folder, core, Path(work))
        for name, each in _sets(design, evidence, pulses):
            _stream(backend, design, name, each, verdict)
            count = min(len(each), max(BENCH_CYCLES_A_SET // core.interval_cycles, 4))
            bench_sets[name] = _events(design, core, each[np.linspace(0, len(each) - 1, count).astype(int)])
        script = Script(core=core, patience=backend.patience, sets=bench_sets)
        Path(work, SCRIPT_FILE).write_text(script.model_dump_json(), "utf-8")
        backend.run_bench("pulse2rtl.sim.bench")
        multiplies = float(Path(work, MULTIPLIES_FILE).read_text())
    for what, measured, stated in (
        ("latency", verdict.latency_cycles, core.latency_cycles),
        ("interval", verdict.interval_cycles, core.interval_cycles),
        ("count of multiplies", multiplies, core.multiplies_per_pulse),
    ):
        if measured != stated:
            raise CheckError(f"the measured {what} is {measured:g}, but core.json states {stated}")
    verdict.operations["this core (multiplies counted)"] = (core.adds_per_pulse, round(multiplies))
    if evidence:
        # The core's bits were shown above to be the design's on exactly these pulses.
        verdict.agreement = Agreement.between(evidence.float_classes, design.evaluate(evidence.pulses)["class"])
        verdict.agreement.require_within_budget()
        verdict.operations |= evidence.operations
    return verdict


def _sets(
    design: Design, evidence: Evidence | None, given: np.ndarray | None
) -> Iterator[tuple[str, np.ndarray]]:
    if given is not None and len(given):
        yield "given", design.window.checked(given)
    if evidence:
        yield "held out", evidence.pulses
    yield from stimuli(design)


def _events(design: Design, core: Manifest, pulses: np.ndarray) -> list[Event]:
    results = integers(to_words(design.evaluate(pulses), core))
    return [
        Event(beats=[f"{beat:x}" for beat in integers(packet)], result=f"{result:x}")
        for packet, result in zip(to_beats(pulses, core), results, strict=True)
    ]


def _stream(backend: Backend, design: Design, name: str, pulses: np.ndarray, verdict: Verdict) -> None:
    core = backend.core
    step = max(STREAMED_BYTES // (core.samples * core.lane_bits // 8 + core.result_bits), 2)
    for start in range(0, len(pulses), step):
        block = pulses[start : start + step]
        streamed, expected = backend.stream(to_beats(block, core)), to_words(design.evaluate(block), core)
        if len(streamed.words) != len(block):
            raise CheckError(f"{name}: {len(block)} packets gave {len(streamed.words)} results")
        wrong = np.flatnonzero((streamed.words != expected).any(axis=1))
        if len(wrong):
            got, wanted = integers(np.array([streamed.words[wrong[0]], expected[wrong[0]]]))
            raise CheckError(
                f"{name}: {len(wrong)} of {len(block)} results differ from the design's. "
                f"In pulse {start + wrong[0]}, {describe_mismatch(got, wanted, core)}"
            )
        verdict.latency_cycles = max(verdict.latency_cycles, int((streamed.left - streamed.ended).max()))
        verdict.interval_cycles = int(np.diff(streamed.ended).max(initial=verdict.interval_cycles))
    verdict.pulses[name] = len(pulses)
