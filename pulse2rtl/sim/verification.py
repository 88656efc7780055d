"""The checks behind `pulse2rtl sim`."""

import os
from collections.abc import Callable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from pulse2rtl.design import Design, Neighbours, load
from pulse2rtl.errors import CheckError, InputError
from pulse2rtl.evidence import Evidence
from pulse2rtl.manifest import Manifest
from pulse2rtl.sim.backend import Backend
from pulse2rtl.sim.cells import cell_queries, probe
from pulse2rtl.sim.icarus import Icarus
from pulse2rtl.sim.script import MULTIPLIES_FILE, SCRIPT_FILE, Event, Script
from pulse2rtl.sim.stimuli import stimuli
from pulse2rtl.sim.verdict import Verdict
from pulse2rtl.sim.verilator import Verilator
from pulse2rtl.sim.words import describe_mismatch, integers, to_beats, to_words

SIMULATORS: dict[str, type[Backend]] = {"verilator": Verilator, "icarus": Icarus}
# cocotb is a hundred times slower than the loop, so it takes this much of each set, evenly spread.
BENCH_CYCLES_A_SET = 4000
LEAST_PULSES_A_SET = 3
STREAMED_BYTES = 1 << 25


def simulate(
    folder: str | os.PathLike[str], *, simulator: str = "verilator", pulses: np.ndarray | None = None
) -> Verdict:
    """Check a built folder's Verilog against its design, also on `pulses`. Raises CheckError on any fault."""
    if simulator not in SIMULATORS:
        raise InputError(f"simulator must be one of {list(SIMULATORS)}, not {simulator!r}")
    folder = Path(folder)
    core, design, evidence = Manifest.read(folder), load(folder), Evidence.read(folder)
    sources = core.sources(folder)
    verdict, bench_sets = Verdict(simulator), {}
    with TemporaryDirectory(prefix="pulse2rtl-") as work:
        backend = SIMULATORS[simulator](sources, core, Path(work, "core"))
        for name, each in _sets(design, evidence, pulses, backend):
            latency, interval = _compare(backend, name, each, design.evaluate)
            verdict.pulses[name] = len(each)
            verdict.latency_cycles = max(verdict.latency_cycles, latency)
            verdict.interval_cycles = max(verdict.interval_cycles, interval)
            bench_sets[name] = _events(
                design, core, _spread(each, BENCH_CYCLES_A_SET // core.interval_cycles)
            )
        queries = cell_queries(folder, design)
        if queries is not None and isinstance(design.decision, Neighbours):
            manifest, wrapper = probe(core, design)
            probed = SIMULATORS[simulator](sources | wrapper, manifest, Path(work, "probe"))
            _compare(probed, "index cells", queries, design.decision.scan)
            verdict.notes.append(
                f"The index equals a brute-force scan at {len(queries):,} points in all its cells"
            )
        script = Script(core=core, patience=backend.patience, sets=bench_sets)
        (backend.work / SCRIPT_FILE).write_text(script.model_dump_json(), "utf-8")
        backend.run_bench("pulse2rtl.sim.bench")
        multiplies = float((backend.work / MULTIPLIES_FILE).read_text())
    _check_stated_figures(core, verdict, multiplies)
    if evidence:
        # The core's bits were shown above to be the design's.
        verdict.agreement = evidence.agreement(design)
        verdict.agreement.require_within_budget()
        verdict.operations |= evidence.operations
    return verdict


def _check_stated_figures(core: Manifest, verdict: Verdict, multiplies: float) -> None:
    least, most = core.least_multiplies_per_pulse, core.multiplies_per_pulse
    for what, measured, stated in (
        ("latency", verdict.latency_cycles, core.latency_cycles),
        ("interval", verdict.interval_cycles, core.interval_cycles),
        ("count of multiplies", multiplies, min(max(multiplies, least), most)),
    ):
        if measured != stated:
            raise CheckError(f"the measured {what} is {measured:g}, but core.json states {stated}")
    counted = (
        "multiplies counted"
        if least == most
        else f"worst case; counted {multiplies:.1f} multiplies on average"
    )
    verdict.operations[f"this core ({counted})"] = (core.adds_per_pulse, most)


def _sets(
    design: Design, evidence: Evidence | None, given: np.ndarray | None, backend: Backend
) -> Iterator[tuple[str, np.ndarray]]:
    if given is not None and len(given):
        yield "given", design.window.checked(given)
    # A scanning KNN takes thousands of cycles a pulse, so it gets an even share of each set.
    cycles = backend.core.interval_cycles - backend.core.beats
    most = backend.cycles_a_set // cycles if cycles else None
    for name, pulses in chain([("held out", evidence.pulses)] if evidence else [], stimuli(design)):
        yield name, pulses if most is None else _spread(pulses, most)


def _spread(pulses: np.ndarray, most: int) -> np.ndarray:
    count = min(len(pulses), max(most, LEAST_PULSES_A_SET))
    return pulses[np.linspace(0, len(pulses) - 1, count).round().astype(int)]


def _events(design: Design, core: Manifest, pulses: np.ndarray) -> list[Event]:
    results = integers(to_words(design.evaluate(pulses), core))
    return [
        Event(beats=[f"{beat:x}" for beat in integers(packet)], result=f"{result:x}")
        for packet, result in zip(to_beats(pulses, core), results, strict=True)
    ]


def _compare(
    backend: Backend, name: str, pulses: np.ndarray, oracle: Callable[[np.ndarray], Mapping[str, np.ndarray]]
) -> tuple[int, int]:
    """Stream the pulses and require the oracle's bits. Returns the longest latency and interval."""
    core, latency, interval = backend.core, 0, 0
    step = max(STREAMED_BYTES // (core.samples * core.lane_bits // 8 + core.result_bits), 2)
    for start in range(0, len(pulses), step):
        block = pulses[start : start + step]
        streamed, expected = backend.stream(to_beats(block, core)), to_words(oracle(block), core)
        if len(streamed.words) != len(block):
            raise CheckError(f"{name}: {len(block)} packets gave {len(streamed.words)} results")
        wrong = np.flatnonzero((streamed.words != expected).any(axis=1))
        if len(wrong):
            got, wanted = integers(np.array([streamed.words[wrong[0]], expected[wrong[0]]]))
            raise CheckError(
                f"{name}: {len(wrong)} of {len(block)} results differ from the design's. "
                f"In pulse {start + wrong[0]}, {describe_mismatch(got, wanted, core)}"
            )
        latency = int((streamed.left - streamed.ended).max(initial=latency))
        interval = int(np.diff(streamed.ended).max(initial=interval))
    return latency, interval
