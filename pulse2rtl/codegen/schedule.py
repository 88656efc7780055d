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

    def take(self, cycle: int, room: int, partial: int) -> list[Slot | None]:
        """The slots of the first sum that can run from `cycle`, or one idle slot."""
        runs = ((value, self.runnable(value, cycle, room)) for value in self.terms)
        value, run = next((found for found in runs if found[1]), (0, []))
        if not run:
            return [None]
        resumes = self.partials.pop(value, None)
        left = list(self.terms[value])
        for term in run:
            left.remove(term)
        if left:
            self.terms[value], self.partials[value] = left, partial
        else:
            del self.terms[value]
        result, last = partial if left else value, len(run) - 1
        self.ready[result] = cycle + last + UNIT_LATENCY
        return [
            Slot(value, term, step == 0, None if step else resumes, result if step == last else None)
            for step, term in enumerate(run)
        ]

    def fill(self, start: int, length: int, partial: int) -> Unit:
        """Take as much work as one unit can do in `length` cycles from `start`."""
        slots: list[Slot | None] = []
        while len(slots) < length and self.terms:
            slots += self.take(start + len(slots), length - len(slots), partial)
        return _trimmed(start, slots)

    def finished(self, units: list[Unit], polynomial: Polynomial) -> Schedule:
        return Schedule(tuple(units), self.ready, max(self.ready[score] for score in polynomial.scores))


def _trimmed(start: int, slots: list[Slot | None]) -> Unit:
    busy = [step for step, slot in enumerate(slots) if slot]
    return Unit(start + busy[0], tuple(slots[busy[0] : busy[-1] + 1])) if busy else Unit(start, ())


def _all_work(polynomial: Polynomial, inputs: int) -> _Work:
    levels = [0] * inputs
    for node in polynomial.sums:
        levels.append(1 + max(levels[read] for term in node.terms for read in term.reads))
    terms = {value: list(node.terms) for value, node in enumerate(polynomial.sums, inputs)}
    order = sorted(terms, key=lambda value: (levels[value], -len(terms[value])))
    return _Work({value: terms[value] for value in order}, dict.fromkeys(range(inputs), 0))


def _side_by_side(polynomial: Polynomial, inputs: int, count: int) -> Schedule:
    """Give each sum, whole, to whichever of `count` units is free first. This favours latency."""
    work = _all_work(polynomial, inputs)
    programs: list[list[Slot | None]] = [[] for _ in range(count)]
    while work.terms:
        program = min(programs, key=len)
        program += work.take(FIRST_CYCLE + len(program), polynomial.multiplies, partial=0)
    return work.finished([_trimmed(FIRST_CYCLE, program) for program in programs if any(program)], polynomial)


def _in_turn(polynomial: Polynomial, inputs: int, stretch: int) -> Schedule:
    """Fill one unit after another, each starting as early as it can without taking less work."""
    work = _all_work(polynomial, inputs)
    units: list[Unit] = []
    while work.terms:
        most = min(stretch, sum(map(len, work.terms.values())))
        best: tuple[Unit, _Work] | None = None
        for start in range(FIRST_CYCLE, max(FIRST_CYCLE, *work.ready.values()) + 1):
            trial = work.copy()
            unit = trial.fill(start, stretch, partial=inputs + len(polynomial.sums) + len(units))
            if best is None or unit.multiplies > best[0].multiplies:
                best = unit, trial
            if unit.multiplies == most:
                break
        assert best is not None
        units.append(best[0])
        work = best[1]
    return work.finished(units, polynomial)


def schedule(
    polynomial: Polynomial, *, inputs: int, interval: int, max_cycles: int | None = None
) -> Schedule:
    """The fewest units that take a pulse every `interval` cycles and finish within `max_cycles`.

    If none finishes in time, this is the quickest schedule found.
    """

    def cost(candidate: Schedule) -> tuple[int, int, int]:
        late = 0 if max_cycles is None else max(candidate.cycles - max_cycles, 0)
        return late, len(candidate.units), candidate.cycles

    best = _in_turn(polynomial, inputs, interval)
    for count in range(ceil(polynomial.multiplies / interval), len(polynomial.sums) + 1):
        if not count or cost(best)[:2] < (0, count):
            break
        found = _side_by_side(polynomial, inputs, count)
        if all(len(unit.slots) <= interval for unit in found.units):
            best = min(best, found, key=cost)
    # Shorter stretches spread the work over more units, which then run side by side.
    for stretch in range(min(interval - 1, polynomial.multiplies), 0, -1):
        if cost(best)[:2] <= (0, ceil(polynomial.multiplies / stretch) - 1):
            break
        best = min(best, _in_turn(polynomial, inputs, stretch), key=cost)
    return best
