from math import ceil

import pytest

from pulse2rtl.codegen.schedule import UNIT_LATENCY, schedule
from pulse2rtl.trainer.large_svm import kernel_terms
from pulse2rtl.trainer.rounding import rounded_polynomial

CUBIC, _ = rounded_polynomial([dict.fromkeys(kernel_terms(6, 3), 0.5)], 6, variable_bits=12, operand_bits=14)


@pytest.mark.parametrize("interval", [1, 7, 13, 25, 30, 50, 200])
def test_every_multiply_runs_once_after_its_operands_on_the_fewest_units(interval):
    found = schedule(CUBIC, inputs=6, interval=interval)
    assert len(found.units) == ceil(83 / interval)
    assert all(len(unit.slots) <= interval for unit in found.units)
    slots = [
        (cycle, slot) for unit in found.units for cycle, slot in enumerate(unit.slots, unit.start) if slot
    ]
    wanted = {(value, term) for value, node in enumerate(CUBIC.sums, 6) for term in node.terms}
    assert len(slots) == len(wanted)
    assert {(slot.value, slot.term) for _, slot in slots} == wanted
    done = dict.fromkeys(range(6), 0) | {
        slot.yields: cycle + UNIT_LATENCY for cycle, slot in slots if slot.yields
    }
    assert all(done[read] <= cycle for cycle, slot in slots for read in (*slot.term.reads, slot.resumes or 0))


def test_a_latency_limit_buys_more_units():
    relaxed, hurried = (schedule(CUBIC, inputs=6, interval=200, max_cycles=limit) for limit in (None, 40))
    assert hurried.cycles <= 40 < relaxed.cycles
    assert len(relaxed.units) < len(hurried.units) <= 4
