"""A design in alkaid as alkaid is meant to be used: a whole pulse every clock.

It gets the design's own integers, so both tools have the same word lengths and must give the same scores.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np
from alkaid.codegen import RTLModel
from alkaid.stateful import FSM
from alkaid.trace import FVariable, FVArray, FVArrayInput, trace
from alkaid.trace.ops import quantize
from alkaid.types import CombLogic

from benchmarks.cores import new_folder
from benchmarks.peers import Circuit, Emulator
from benchmarks.peers.checking import CHECKED_PULSES, Port, checked_latency
from benchmarks.run import Run
from benchmarks.synthesis import Verilog
from pulse2rtl.design import Design, Polynomial, Row

SOLVER_OPTIONS = {"hard_dc": 2}
LATENCY_CUTOFF = 2
MULTIPLY_OPCODE = 7


def shifted(value: FVariable, shift: int) -> FVariable:
    value = value * 2.0**-shift
    signed, integer_bits, _ = value.kif
    return value.quantize(signed, integer_bits, 0)


def row_output(row: Row, total: FVariable) -> FVariable:
    output = shifted(total, row.shift)
    return output if row.bits is None else output.quantize(True, row.bits - 1, 0, overflow_mode="SAT")


def score(design: Design, totals: Sequence[FVariable]) -> FVariable:
    """From the projection's sums to the score of a two-class design."""
    polynomial = design.decision
    assert isinstance(polynomial, Polynomial)
    values = [row_output(row, total) for row, total in zip(design.projection.rows, totals, strict=True)]
    for node in polynomial.sums:
        addends = [values[t.variable] * values[t.operand] for t in node.terms if t.operand is not None]
        if scaled := [term for term in node.terms if term.operand is None]:
            # As a matrix product, so that alkaid's solver shares adders among the constants.
            variables = _array([values[term.variable] for term in scaled])
            addends += list(variables @ np.array([[term.coefficient] for term in scaled], float))
        values.append(shifted(np.sum(_array(addends)) + node.bias, node.shift))
    return values[polynomial.scores[0]]


def _array(values: Sequence[FVariable]) -> FVArray:
    return FVArray(np.array(values), SOLVER_OPTIONS)


@cache
def traced(design: Design) -> CombLogic:
    window, rows = design.window, design.projection.rows
    inputs = FVArrayInput((window.samples,), solver_options=SOLVER_OPTIONS)
    samples = quantize(inputs, window.signed, window.bits - window.signed, 0)
    totals = samples @ np.array([row.weights for row in rows], float).T + [row.offset for row in rows]
    return trace(inputs, score(design, list(totals)))


def emulator(design: Design) -> Emulator:
    logic = traced(design)
    return Emulator(lambda pulses: pulses.astype(float), lambda values: logic.predict(values, n_threads=1))


def multiplies_in(logic: CombLogic) -> int:
    return sum(operation.opcode == MULTIPLY_OPCODE for operation in logic.ops)


def unrolled(run: Run, design: Design, pulses: np.ndarray) -> Circuit:
    logic = traced(design)
    return written(run, logic, pulses, design.evaluate(pulses)["score"], multiplies_in(logic))


def written(
    run: Run, logic: CombLogic | FSM, pulses: np.ndarray, expected: np.ndarray, multiplies: int
) -> Circuit:
    folder = new_folder(run)
    model = RTLModel(logic, folder, prj_name="peer", flavor="verilog", latency_cutoff=LATENCY_CUTOFF)
    model.write()
    verilog = Verilog("peer_wrapper", sorted((folder / "src").rglob("*.v")))
    (inputs,), (outputs,) = model.fsm.inp_signals, model.fsm.out_signals
    # The wrapper pads all the values of a port to one format.
    in_format, out_format = (np.max(port.precisions, axis=0).tolist() for port in (inputs, outputs))
    ports = Port(inputs.name, inputs.size, sum(in_format)), Port(outputs.name, outputs.size, sum(out_format))
    counts = expected[:CHECKED_PULSES] * 2.0 ** out_format[2]
    latency = checked_latency(run, verilog, ports, pulses[:CHECKED_PULSES], counts)
    return Circuit(verilog, latency, pulses.shape[1] // inputs.size, multiplies)
