"""The checks behind `pulse2rtl sim`."""

import os
from collections.abc import Iterator, Mapping
from itertools import chain, count
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from pulse2rtl.codegen import Hardware, plan
from pulse2rtl.codegen.indexed import IndexedHardware
from pulse2rtl.design import Design, load
from pulse2rtl.errors import CheckError, InputError
from pulse2rtl.evidence import Evidence
from pulse2rtl.manifest import Manifest
from pulse2rtl.progress import progress
from pulse2rtl.sim.backend import Backend, Start
from pulse2rtl.sim.cells import cell_queries, probe
from pulse2rtl.sim.channel import check_stream
from pulse2rtl.sim.comparison import compare
from pulse2rtl.sim.icarus import Icarus
from pulse2rtl.sim.reloading import changes
from pulse2rtl.sim.script import MULTIPLIES_FILE, SCRIPT_FILE, Change, Event, Script
from pulse2rtl.sim.stimuli import stimuli
from pulse2rtl.sim.streams import edge_stream, hard_stream
from pulse2rtl.sim.tables import check_tables
from pulse2rtl.sim.verdict import Verdict
from pulse2rtl.sim.verilator import Verilator
from pulse2rtl.validation import validated
from pulse2rtl.words import integers, to_beats, to_words

SIMULATORS: dict[str, type[Backend]] = {"verilator": Verilator, "icarus": Icarus}
# cocotb is a hundred times slower than the loop, so it takes this much of each set, evenly spread.
BENCH_CYCLES_A_SET = 4000
LEAST_PULSES_A_SET = 3
# A stream has room for this many windows under Verilator, and for a tenth of them under Icarus.
STREAM_WINDOWS = {"verilator": 3000, "icarus": 300}


def simulate(
    folder: str | os.PathLike[str],
    *,
    simulator: str = "verilator",
    pulses: np.ndarray | None = None,
    stream: np.ndarray | None = None,
    reload: Design | None = None,
) -> Verdict:
    """Check a built folder's Verilog against its design. Raises CheckError on any fault.

    `pulses` are more windows to check, `stream` is an ADC stream for a front end, and `reload` a model to
    load into a reloadable core.
    """
    if simulator not in SIMULATORS:
        raise InputError(f"simulator must be one of {list(SIMULATORS)}, not {simulator!r}")
    folder = Path(folder)
    top, design, evidence = Manifest.read(folder), load(folder), Evidence.read(folder)
    if stream is not None and not design.front_end:
        raise InputError(f"the core in {folder} has no front end to take a stream")
    if reload is not None and not top.loadable:
        raise InputError(f"the core in {folder} cannot be reloaded")
    _require_same_meanings(top, design)
    core, sources, verdict, numbers = top.classifier or top, top.sources(folder), Verdict(simulator), count()
    planned = plan(design, validated(Hardware, core.hardware))
    with TemporaryDirectory(prefix="pulse2rtl-") as work:

        def start(wrapper: Mapping[str, bytes], manifest: Manifest) -> Backend:
            return SIMULATORS[simulator]({**sources, **wrapper}, manifest, Path(work, str(next(numbers))))

        backend = start({}, core)
        samples = _check_sets(backend, design, _sets(design, evidence, pulses, backend), verdict)
        if isinstance(planned.decision, IndexedHardware):
            verdict.notes.append(_check_cells(start, core, design, planned.decision))
        if design.front_end:
            length = STREAM_WINDOWS[simulator] * max(design.front_end.hold_off, design.window.samples)
            length = min(length, backend.cycles_a_set * core.samples_per_clock)
            stream = (
                hard_stream(design, length, evidence.pulses if evidence else None)
                if stream is None
                else stream
            )
            edges = edge_stream(design, 2 * length, core.samples_per_clock)
            verdict.notes.append(check_stream(start, top, design, stream, edges))
        _run_benches(backend, design, samples, changes(folder, core, planned, reload), verdict)
    verdict.notes.append(check_tables(sources, planned, top.top))
    if evidence:
        # The core's bits were shown above to be the design's.
        verdict.agreement = evidence.agreement(design)
        verdict.agreement.require_within_budget()
        verdict.operations |= evidence.operations
    return verdict


def _require_same_meanings(core: Manifest, design: Design) -> None:
    scales = {
        name: field.scale for name, field in core.fields.items() if field.scale and name in design.fields
    }
    for what, stated, own in (
        ("classes", core.classes, [*design.classes]),
        ("scales", scales, design.scales),
    ):
        if stated != own:
            raise CheckError(f"the design's {what} are {own}, but core.json states {stated}")


def _sets(
    design: Design, evidence: Evidence | None, given: np.ndarray | None, backend: Backend
) -> Iterator[tuple[str, np.ndarray]]:
    if given is not None and len(given):
        yield "given", design.window.checked(given)
    # A scanning KNN takes thousands of cycles a pulse, so it gets an even share of each set.
    cycles = backend.core.interval_cycles - backend.core.beats
    for name, pulses in chain([("held out", evidence.pulses)] if evidence else [], stimuli(design)):
        yield name, _spread(pulses, backend.cycles_a_set // cycles) if cycles else pulses


def _spread(pulses: np.ndarray, most: int) -> np.ndarray:
    taken = min(len(pulses), max(most, LEAST_PULSES_A_SET))
    return pulses[np.linspace(0, len(pulses) - 1, taken).round().astype(int)]


def _check_sets(
    backend: Backend, design: Design, sets: Iterator[tuple[str, np.ndarray]], verdict: Verdict
) -> dict[str, np.ndarray]:
    """Stream each set whole. Returns a sample of each for the benches."""
    core, samples = backend.core, {}
    for name, pulses in progress(sets, "Simulating sets of pulses"):
        latency, interval = compare(backend, name, pulses, design.evaluate)
        verdict.pulses[name] = len(pulses)
        verdict.latency_cycles = max(verdict.latency_cycles, latency)
        verdict.interval_cycles = max(verdict.interval_cycles, interval)
        samples[name] = _spread(pulses, BENCH_CYCLES_A_SET // core.interval_cycles)
    _require_stated("latency", verdict.latency_cycles, core.latency_cycles)
    _require_stated("interval", verdict.interval_cycles, core.interval_cycles)
    return samples


def _check_cells(start: Start, core: Manifest, design: Design, indexed: IndexedHardware) -> str:
    queries = cell_queries(indexed.index.cells, design)
    compare(start(*probe(core, design)), "index cells", queries, indexed.table.scan)
    return f"The index equals a brute-force scan at {len(queries):,} points in all its cells"


def _run_benches(
    backend: Backend,
    design: Design,
    samples: dict[str, np.ndarray],
    reloads: list[tuple[Design, list[tuple[int, int]]]],
    verdict: Verdict,
) -> None:
    core, traffic = backend.core, _spread(samples["working range"], 20)
    script = Script(
        core=core,
        patience=backend.patience,
        cycles_for_resets=2 * BENCH_CYCLES_A_SET,
        sets={name: _events(design, core, pulses) for name, pulses in samples.items()},
        changes=[
            Change(
                writes=writes,
                events=_events(model, core, traffic),
                trials=[] if model == design else _trials(model, core),
            )
            for model, writes in reloads
        ],
    )
    (backend.work / SCRIPT_FILE).write_text(script.model_dump_json(), "utf-8")
    backend.run_bench(["pulse2rtl.sim.bench", *(["pulse2rtl.sim.register_bench"] if reloads else [])])
    if reloads:
        verdict.notes.append("Passed: the registers, and a change of model between two events during traffic")
    multiplies = float((backend.work / MULTIPLIES_FILE).read_text())
    least, most = core.least_multiplies_per_pulse, core.multiplies_per_pulse
    _require_stated("count of multiplies", multiplies, min(max(multiplies, least), most))
    counted = (
        "multiplies counted"
        if least == most
        else f"worst case; {multiplies:,.1f} multiplies counted on average"
    )
    verdict.operations[f"this core ({counted})"] = (core.adds_per_pulse, most)


def _require_stated(what: str, measured: float, stated: float) -> None:
    if measured != stated:
        raise CheckError(f"the measured {what} is {measured:g}, but core.json states {stated}")


def _trials(model: Design, core: Manifest) -> list[Event]:
    most = BENCH_CYCLES_A_SET // 8 // core.interval_cycles
    return [event for _, pulses in stimuli(model) for event in _events(model, core, _spread(pulses, most))]


def _events(design: Design, core: Manifest, pulses: np.ndarray) -> list[Event]:
    results = integers(to_words(design.evaluate(pulses), core))
    return [
        Event(beats=[f"{beat:x}" for beat in integers(packet)], result=f"{result:x}")
        for packet, result in zip(to_beats(pulses, core), results, strict=True)
    ]
