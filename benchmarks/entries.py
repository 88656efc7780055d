"""One row of the hardware comparison for each design, ours or a peer's."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache, partial

import numpy as np

from benchmarks.cores import KNN, LINEAR, Target, core_of
from benchmarks.peers import Circuit, Emulator
from benchmarks.run import CF252, Run, Unavailable, require_peer
from benchmarks.synthesis import Mapped, mapped
from benchmarks.timing import best_seconds, watchdog
from pulse2rtl.design import Design
from pulse2rtl.errors import CheckError
from pulse2rtl.pulses import read
from pulse2rtl.pulses.silicon import silicon_pulses

OURS = "pulse2rtl"
TEST_PULSES = 50_000
TREE_DEPTHS = (3, 6)


@dataclass(frozen=True)
class Entry:
    """`software_rate` is in pulses a second. A design that is not `whole` stops short of a class."""

    name: str
    mapped: Mapped = field(default_factory=Mapped)
    latency: int | None = None
    interval: int | None = None
    multiplies: int | None = None
    accuracy: float | None = None
    software_rate: float | None = None
    whole: bool = True

    @property
    def area(self) -> int | None:
        return self.mapped.area

    @property
    def mhz(self) -> float | None:
        return self.mapped.mhz

    @property
    def pulse_rate(self) -> float | None:
        return self.mhz * 1e6 / self.interval if self.mhz and self.interval else None


@dataclass(frozen=True, eq=False)
class _Workload:
    """Pulses that no model was fitted to, and the class index that counts as right for each."""

    pulses: np.ndarray
    classes: np.ndarray

    def judged(self, name: str, emulator: Emulator, design: Design) -> tuple[Entry, float]:
        """The peer's entry, and our rate in software as timed by turns with it."""
        values = emulator.prepared(self.pulses)
        ours, theirs = best_seconds(lambda: design.predict(self.pulses), lambda: emulator.scores(values))
        accuracy = float(np.mean((emulator(self.pulses) >= 0) == self.classes))
        return Entry(name, accuracy=accuracy, software_rate=len(values) / theirs), len(values) / ours


def _workload(run: Run, target: Target) -> _Workload:
    if target.kernel:
        fresh = silicon_pulses("argon", count=TEST_PULSES, seed=1)
        return _Workload(fresh.samples, np.searchsorted(core_of(run, target).design.classes, fresh.labels))
    exact = core_of(run, KNN)
    return _Workload(exact.evidence.pulses, exact.design.evaluate(exact.evidence.pulses)["class"])


def entries(run: Run, target: Target) -> list[Entry]:
    """Ours, then the peers'."""
    core, workload = core_of(run, target), _workload(run, target)
    design, manifest = core.design, core.manifest
    rates = [len(workload.pulses) / best_seconds(partial(design.predict, workload.pulses))[0]]
    peers = []
    for name, emulated, circuits in _peers(run, target):
        try:
            require_peer(name.partition(",")[0])
            with watchdog(run.timeout):
                entry, rate = workload.judged(name, emulated(), design)
        except Unavailable as cause:
            peers.append(Entry(name, Mapped(note=f"not run, as {cause}")))
            continue
        rates.append(rate)
        peers += [_in_hardware(entry, circuit) for circuit in circuits()]
    accuracy = float(np.mean(design.evaluate(workload.pulses)["class"] == workload.classes))
    timing = manifest.latency_cycles, manifest.interval_cycles, manifest.multiplies_per_pulse
    return [Entry(OURS, mapped(run, core.verilog), *timing, accuracy, max(rates)), *peers]


def _in_hardware(emulated: Entry, circuit: Entry) -> Entry:
    name = emulated.name + circuit.name
    if not circuit.whole:
        return replace(circuit, name=name)
    return replace(circuit, name=name, accuracy=emulated.accuracy, software_rate=emulated.software_rate)


def _circuit(run: Run, name: str, make: Callable[[], Circuit], *, slow: bool, whole: bool = True) -> Entry:
    try:
        with watchdog(run.timeout):
            circuit = make()
    except Unavailable as cause:
        return Entry(name, Mapped(note=f"no hardware, as {cause}"), whole=whole)
    result = mapped(run, circuit.verilog, slow_to_route=slow)
    return Entry(name, result, circuit.latency, circuit.interval, circuit.multiplies, whole=whole)


def _peers(
    run: Run, target: Target
) -> Iterator[tuple[str, Callable[[], Emulator], Callable[[], list[Entry]]]]:
    """Each peer's name, and what makes its emulator and its circuits."""
    if not target.kernel:
        for depth in TREE_DEPTHS:
            name = f"conifer, trees of depth {depth}"
            yield name, lambda d=depth: _trees(run, d)[0], lambda d=depth: [_tree_circuit(run, d)]
        return
    design, pulses = core_of(run, target).design, _workload(run, target).pulses

    def exact(peer: str) -> Emulator:
        emulator = svm_emulator(run, peer, design)
        if not np.array_equal(emulator(pulses), design.evaluate(pulses)["score"]):
            raise CheckError(f"{peer}'s emulator does not give the design's scores")
        return emulator

    yield "alkaid", partial(exact, "alkaid"), partial(_alkaid_circuits, run, target, pulses)
    if target == LINEAR:
        no_hardware = Entry("", Mapped(note="software only, as its hardware needs a vendor's HLS tool"))
        yield "hls4ml", partial(exact, "hls4ml"), lambda: [no_hardware]


def svm_emulator(run: Run, peer: str, design: Design) -> Emulator:
    require_peer(peer)
    if peer == "hls4ml":
        from benchmarks.peers import hls4ml_dense

        return hls4ml_dense.emulator(run, design)
    from benchmarks.peers import alkaid_unrolled

    return alkaid_unrolled.emulator(design)


def _alkaid_circuits(run: Run, target: Target, pulses: np.ndarray) -> list[Entry]:
    from benchmarks.peers.alkaid_streaming import streaming
    from benchmarks.peers.alkaid_unrolled import unrolled

    design, cubic = core_of(run, target).design, target.kernel == "cubic"
    serial, name = partial(streaming, run, design, pulses), ", one sample a clock"
    full_cubic = cubic and not target.shrink
    circuits = [
        _circuit(run, ", unrolled", partial(unrolled, run, design, pulses), slow=cubic or not target.shrink),
        _circuit(run, name, serial, slow=full_cubic),
        _circuit(run, f"{name}, shift and add", partial(serial, dsp=False), slow=full_cubic),
    ]
    if full_cubic:
        alone = partial(serial, decide=False)
        circuits.append(_circuit(run, f"{name}, projection alone", alone, slow=False, whole=False))
    return circuits


@cache
def _trees(run: Run, depth: int) -> tuple[Emulator, Callable[[], Circuit]]:
    from benchmarks.peers import conifer_trees

    exact, events = core_of(run, KNN), read(run.real(CF252)).samples
    held_out = exact.evidence.pulses
    train = without(events, held_out)
    trees = conifer_trees.fitted(train, exact.design.evaluate(train)["class"], depth)
    emulator = conifer_trees.emulator(run, trees, held_out)
    return emulator, partial(conifer_trees.circuit, run, trees, held_out, emulator(held_out))


@cache
def _tree_circuit(run: Run, depth: int) -> Entry:
    return _circuit(run, "", _trees(run, depth)[1], slow=depth > TREE_DEPTHS[0])


def without(events: np.ndarray, held_out: np.ndarray) -> np.ndarray:
    """Removes one copy of an event for each time that it is held out."""
    kinds, kind_of = np.unique(np.concatenate([events, held_out]), axis=0, return_inverse=True)
    signs = np.repeat([1, -1], [len(events), len(held_out)])
    return np.repeat(kinds, np.bincount(kind_of, signs).astype(int), axis=0)
