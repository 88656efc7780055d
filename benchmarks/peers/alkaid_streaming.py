"""A design in alkaid at one sample a clock, wired from its state machine parts.

alkaid does not make these by itself. They have no handshake, reset or length check: a counter runs freely.
"""

from collections.abc import Callable, Sequence

import numpy as np
from alkaid.stateful import FSM, Conn, Signal
from alkaid.trace import FVariable, FVArray, to_pipeline, trace
from alkaid.types import CombLogic

from benchmarks.peers import Circuit
from benchmarks.peers.alkaid_unrolled import LATENCY_CUTOFF, multiplies_in, score, written
from benchmarks.peers.checking import CHECKED_PULSES
from benchmarks.run import Run
from pulse2rtl.design import Design, Range

Step = Callable[..., Sequence[FVariable]]


def _format(limits: Range) -> tuple[bool, int, int]:
    return limits.low < 0, limits.bits - (limits.low < 0), 0


def _variables(ranges: Sequence[Range]) -> FVArray:
    low, high = np.array([(limits.low, limits.high) for limits in ranges], float).T
    return FVArray.from_lhs(low, high, np.ones(len(ranges)))


class _Machine:
    """Registers of whole numbers, each loaded in every cycle with a function of others."""

    def __init__(self) -> None:
        self.logic: dict[str, CombLogic] = {}
        self.wires: list[Conn] = []
        self.ranges: dict[str, Range] = {}

    def register(self, name: str, limits: Range) -> Signal:
        self.ranges[name] = limits
        return Signal(name, False, (_format(limits),), rst_to=(0,))

    def load(self, target: Signal, function: Step, *sources: Signal) -> Signal:
        inputs = _variables([self.ranges[source.name] for source in sources])
        logic = trace(inputs, function(*inputs).quantize(*target.precisions[0]), keep_dead_inputs=True)
        name = f"next_{target.name}"
        self.logic[name] = logic
        # alkaid finds a block's ports by these names.
        entry = Signal(f"INTERNAL_{name}_inp", False, tuple(q.kif for q in logic.inp_qint), reg=False)
        result = Signal(f"INTERNAL_{name}_outp", False, tuple(q.kif for q in logic.out_qint), reg=False)
        self.wires += [*(Conn(source, entry[n]) for n, source in enumerate(sources)), Conn(result, target)]
        return target

    def looked_up(self, name: str, column: np.ndarray, position: Signal) -> Signal:
        # NaN marks the addresses that never occur, which synthesis may then fill as suits it.
        unused = self.ranges[position.name].high + 1 - len(column)
        table = np.append(column, [np.nan] * unused)
        target = self.register(name, Range.spanning(column.tolist()) | 0)
        return self.load(target, lambda at: at.lookup(table), position)


def _product(
    machine: _Machine, name: str, weights: Sequence[int], position: Signal, sample: Signal, *, dsp: bool
) -> Signal:
    table, limits = np.array(weights), Range.spanning(weights) | 0
    product = machine.register(f"product_{name}", limits * machine.ranges[sample.name])
    if dsp:
        return machine.load(
            product, lambda x, w: x * w, sample, machine.looked_up(f"weight_{name}", table, position)
        )
    places = [place for place in range(limits.bits) if (table >> place & 1).any()]
    worths = [-(2**place) if limits.low < 0 and place == limits.bits - 1 else 2**place for place in places]

    def shift_and_add(x: FVariable, *bits: FVariable) -> FVariable:
        return np.sum(FVArray(np.array([bit.msb_mux(x, 0) for bit in bits])) * worths)

    bits = [machine.looked_up(f"weight_{name}_{place}", table >> place & 1, position) for place in places]
    return machine.load(product, shift_and_add, sample, *bits)


def _projection(machine: _Machine, design: Design, *, dsp: bool) -> list[Signal]:
    window = design.window
    only_at = np.eye(window.samples, dtype=int)
    port = Signal("samples", True, (_format(window.range),), reg=False, mode="r")
    sample = machine.register("sample", window.range)
    machine.wires.append(Conn(port, sample))
    position = machine.register("position", Range.of_bits((window.samples - 1).bit_length(), signed=False))
    last = machine.looked_up("last", only_at[-2], position)
    machine.load(position, lambda at, wraps: wraps.msb_mux(0, at + 1), position, last)
    # The accumulators restart as a pulse's first product arrives.
    restart = machine.looked_up("restart", only_at[1], position)
    totals = []
    for number, row in enumerate(design.projection.rows):
        product = _product(machine, str(number), row.weights, position, sample, dsp=dsp)
        total = machine.register(f"total_{number}", row.sum_range(window))

        def accumulate(
            total: FVariable, new: FVariable, first: FVariable, start: int = row.offset
        ) -> FVariable:
            return first.msb_mux(start, total) + new

        totals.append(machine.load(total, accumulate, total, product, restart))
    return totals


def _output(machine: _Machine, totals: list[Signal]) -> None:
    port = Signal("totals", True, tuple(total.precisions[0] for total in totals), reg=False, mode="w")
    machine.wires += [Conn(total, port[number]) for number, total in enumerate(totals)]


def streaming(
    run: Run, design: Design, pulses: np.ndarray, *, dsp: bool = True, decide: bool = True
) -> Circuit:
    """Without `dsp` the projection multiplies by shift and add; without `decide` it ends at the sums."""
    machine, rows = _Machine(), design.projection.rows
    totals = _projection(machine, design, dsp=dsp)
    multiplies = len(rows) * design.window.samples
    pulses = pulses[:CHECKED_PULSES]
    if decide and design.decision.multiplies:
        sums = _variables([machine.ranges[total.name] for total in totals])
        logic = trace(sums, score(design, list(sums)), keep_dead_inputs=True)
        pipeline = to_pipeline(logic, latency_cutoff=LATENCY_CUTOFF, reg_inp=False, verbose=False)
        machine.logic |= pipeline.logic
        for wire in pipeline.comb_conns + pipeline.reg_conns:
            entering = wire.src.name == pipeline.inp_signals[0].name
            machine.wires += [Conn(t, wire.dst[n]) for n, t in enumerate(totals)] if entering else [wire]
        multiplies, expected = multiplies + multiplies_in(logic), design.evaluate(pulses)["score"]
    else:
        _output(machine, totals)
        expected = pulses.astype(np.int64) @ np.transpose([row.weights for row in rows])
        expected += [row.offset for row in rows]
    return written(run, FSM(machine.logic, tuple(machine.wires)), pulses, expected, multiplies)
