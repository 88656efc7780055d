"""Placing a polynomial's multiplies on pipelined multiply-accumulate units.

Cycle 0 is the first in which the projection's outputs are valid. Each unit works on a pulse for one unbroken
stretch no longer than the interval between pulses, so pulses that arrive at least that far apart never
compete for a unit, however their schedules overlap.
"""

from dataclasses import dataclass, field
from math import ceil

from pulse2rtl.design import Polynomial, Term

# A unit's step counter and two program registers come before its first multiply.
FIRST_CYCLE = 3
# Operand registers, product, accumulator, and the register that keeps the result.
UNIT_LATENCY = 4


@dataclass(frozen=True)
class Slot:
    """One multiply, for the sum with value number `value`.

    A run of slots adds up a sum or a part of one. The slot that `opens` a run starts from the sum's bias, or
    from the partial sum number `resumes`. The slot that ends a run names the value that it `yields`; partial
    sums are numbered after the polynomial's own values.
    """

    value: int
    term: Term
    opens: bool
    resumes: int | None
    yields: int | None


@dataclass(frozen=True)
class Unit:
    start: int
    slots: tuple[Slot | None, ...]

    @property
    def multiplies(self) -> int:
        return sum(slot is not None for slot in self.slots)


@dataclass(frozen=True)
class Schedule:
    """`ready` gives the first cycle in which each value can be read; `cycles` is that of the last score."""

    units: tuple[Unit, ...]
    ready: dict[int, int]
    cycles: int


@dataclass
class _Work:
    """What is left to place, lowest level of the graph first."""

    terms: dict[int, list[Term]]
    ready: dict[int, int]
    partials: dict[int, int] = field(default_factory=dict)

    def copy(self) -> "_Work":
        return _Work(dict(self.terms), dict(self.ready), dict(self.partials))

    def runnable(self, value: int, cycle: int, room: int) -> list[Term]:
        """The sum's next terms, if up to `room` of them can run from `cycle` without a pause."""
        if value in self.partials and self.ready[self.partials[value]] > cycle:
            return []
        never = cycle + room

        def ready_at(term: Term) -> int:
            return max(self.ready.get(read, never) for read in term.reads)

        run = sorted(self.terms[value], key=ready_at)[:room]
        return run if all(ready_at(term) <= cycle + step for step, term in enumerate(run)) else []

    def fill(self, start: int, length: int, partial: int) -> Unit:
        """Take as much work as one unit can do in `length` cycles from `start`."""
        slots: list[Slot | None] = []
        while len(slots) < length and self.terms:
            cycle, room = start + len(slots), length - len(slots)
            runs = ((value, self.runnable(value, cycle, room)) for value in self.terms)
            value, run = next((found for found in runs if found[1]), (0, []))
            if not run:
                slots.append(None)
                continue
            resumes = self.partials.pop(value, None)
            left = list(self.terms[value])
            for term in run:
                left.remove(term)
            if left:
                self.terms[value], self.partials[value] = left, partial
            else:
                del self.terms[value]
            result = partial if left else value
            self.ready[result] = cycle + len(run) - 1 + UNIT_LATENCY
            slots += [
                Slot(
                    value,
                    term,
                    step == 0,
                    None if step else resumes,
                    result if step == len(run) - 1 else None,
                )
                for step, term in enumerate(run)
            ]
        busy = [step for step, slot in enumerate(slots) if slot]
        return Unit(start + busy[0], tuple(slots[busy[0] : busy[-1] + 1])) if busy else Unit(start, ())


def _place(polynomial: Polynomial, inputs: int, stretch: int) -> Schedule:
    """Fill one unit after another, each starting as early as it can without taking less work."""
    levels = [0] * inputs
    for node in polynomial.sums:
        levels.append(1 + max(levels[read] for term in node.terms for read in term.reads))
    terms = {value: list(node.terms) for value, node in enumerate(polynomial.sums, inputs)}
    order = sorted(terms, key=lambda value: (levels[value], -len(terms[value])))
    work = _Work({value: terms[value] for value in order}, dict.fromkeys(range(inputs), 0))
    units: list[Unit] = []
    while work.terms:
        most = min(stretch, sum(map(len, work.terms.values())))
        best: tuple[Unit, _Work] | None = None
        for start in range(FIRST_CYCLE, max(FIRST_CYCLE, *work.ready.values()) + 1):
            trial = work.copy()
            unit = trial.fill(start, stretch, partial=len(levels) + len(units))
            if best is None or unit.multiplies > best[0].multiplies:
                best = unit, trial
            if unit.multiplies == most:
                break
        assert best is not None
        units.append(best[0])
        work = best[1]
    return Schedule(tuple(units), work.ready, max(work.ready[score] for score in polynomial.scores))


def schedule(
    polynomial: Polynomial, *, inputs: int, interval: int, max_cycles: int | None = None
) -> Schedule:
    """The fewest units that take a pulse every `interval` cycles and finish within `max_cycles`.

    If none finishes in time, this is the quickest schedule found.
    """

    def cost(candidate: Schedule) -> tuple[int, int, int]:
        late = 0 if max_cycles is None else max(candidate.cycles - max_cycles, 0)
        return late, len(candidate.units), candidate.cycles

    best = _place(polynomial, inputs, interval)
    # Shorter stretches spread the work over more units, which then run side by side.
    for stretch in range(min(interval - 1, polynomial.multiplies), 0, -1):
        if cost(best)[:2] <= (0, ceil(polynomial.multiplies / stretch) - 1):
            break
        best = min(best, _place(polynomial, inputs, stretch), key=cost)
    return best
