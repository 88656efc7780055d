"""The hardware of a polynomial decision: programs for its scheduled units, then the vote."""

from dataclasses import dataclass
from functools import partial

from pulse2rtl.codegen.decision import DecisionHardware
from pulse2rtl.codegen.holding import Holder, Load
from pulse2rtl.codegen.multipliers import dsp_area, dsp_module
from pulse2rtl.codegen.schedule import FIRST_CYCLE, UNIT_LATENCY, Schedule, Unit, schedule
from pulse2rtl.codegen.stores import Loading, Store
from pulse2rtl.codegen.verilog import Signal, Table, index_bits, literal
from pulse2rtl.design import Design, Polynomial, Range, Sum

# With three or more classes: count votes, compare the classes, encode the winner.
VOTE_STAGES = {"pairwise": 3, "highest": 2}
# For the area estimate: a unit's accumulator and counter, and a term's program word and multiplexer inputs.
UNIT_LUTS = 60
LUTS_A_TERM = 5
BANK = Signal("z_bank", 1, signed=False)


@dataclass(frozen=True)
class _Input:
    """A unit's operand register, and the signals that it is loaded from; None is the program's constant."""

    register: Signal
    sources: list[Signal | None]
    constant: Signal | None

    @property
    def select(self) -> Signal | None:
        if len(self.sources) == 1:
            return None
        return Signal(f"{self.register.name}_select", index_bits(len(self.sources)), signed=False)

    @property
    def choices(self) -> list[Signal]:
        return [choice for source in self.sources if (choice := source or self.constant)]


@dataclass(frozen=True)
class _UnitHardware:
    name: str
    start: int
    step: Signal
    program: Table
    fields: list[Signal]
    variable: _Input
    operand: _Input
    base: _Input
    accumulator: Signal
    results: list[Load]
    bank: Signal | None

    @property
    def starts_stepping(self) -> int:
        return self.start - FIRST_CYCLE

    @property
    def stops_stepping(self) -> int:
        """The program's first entry is the idle one."""
        return self.starts_stepping + len(self.program.entries) - 1

    @property
    def product(self) -> Signal:
        return Signal(f"{self.name}_product", self.accumulator.bits)


class PolynomialHardware(DecisionHardware):
    def __init__(
        self, design: Design, polynomial: Polynomial, *, interval: int, max_cycles: int | None, loadable: bool
    ) -> None:
        super().__init__(design)
        self.polynomial = polynomial
        self.interval, self.loadable = interval, loadable
        binary = self.polynomial.class_count == 2 and self.polynomial.rule == "pairwise"
        self.vote_stages = 0 if binary else VOTE_STAGES[self.polynomial.rule]
        limit = None if max_cycles is None else max_cycles - self.vote_stages
        self.schedule: Schedule = schedule(
            self.polynomial, inputs=len(self.inputs), interval=interval, max_cycles=limit
        )
        self.ranges = self.polynomial.value_ranges(design.projection.ranges)
        self.signals = dict(enumerate(self.inputs))
        for slot in (slot for unit in self.schedule.units for slot in unit.slots if slot):
            if slot.yields == slot.value:
                self.signals[slot.value] = Signal(f"sum{slot.value}", self.ranges[slot.value].signed_bits)
            elif slot.yields is not None:
                bits = self._sum(slot.value).accumulator_range(self.ranges).signed_bits
                self.signals[slot.yields] = Signal(f"sum{slot.value}_part{slot.yields}", bits)
        self.latency = self.schedule.cycles + self.vote_stages
        self.multipliers = len(self.schedule.units)

    @property
    def area(self) -> int:
        bits = max(limits.signed_bits for limits in self.ranges)
        return (
            self.multipliers * (dsp_area(bits, bits) + UNIT_LUTS) + LUTS_A_TERM * self.polynomial.multiplies
        )

    def _sum(self, value: int) -> Sum:
        return self.polynomial.sums[value - len(self.inputs)]

    def _read(self, holder: Holder, value: int, cycle: int) -> Signal:
        return holder.read(self.signals[value], ready=self.schedule.ready[value], cycle=cycle)

    def _units(self, holder: Holder) -> list[_UnitHardware]:
        return [self._unit(f"unit{index}", unit, holder) for index, unit in enumerate(self.schedule.units)]

    @property
    def order_of_work(self) -> object:
        return [
            [slot and (slot.value, slot.term.reads) for slot in unit.slots] for unit in self.schedule.units
        ]

    def stores(self, model: Design) -> list[Store]:
        assert isinstance(model.decision, Polynomial)
        stores = []
        for unit, hardware in zip(self.schedule.units, self._units(Holder(self.interval)), strict=True):
            fields = [hardware.operand.constant, hardware.base.constant]
            fields.append(hardware.accumulator.shifter(f"{hardware.name}_shift"))
            rows = []
            for slot in (None, *unit.slots):
                values = [0, 0, 0]
                if slot:
                    node = model.decision.sums[slot.value - len(self.inputs)]
                    term = node.terms[self._sum(slot.value).terms.index(slot.term)]
                    shift = hardware.accumulator.limited_shift(node.shift) if slot.yields == slot.value else 0
                    values = [term.coefficient, node.bias, shift]
                rows.append([value for value, field in zip(values, fields, strict=True) if field])
            stores.append(Store.of(f"{hardware.name}_constants", [field for field in fields if field], rows))
        return stores

    def modules(self, name: str, loading: Loading | None) -> dict[str, str]:
        holder = Holder(self.interval)
        units, read = self._units(holder), partial(self._read, holder)
        scores = dict(zip(self.polynomial.score_names, self.polynomial.scores, strict=True))
        voting_scores = [read(value, self.schedule.cycles) for value in scores.values()]
        text = self.render(
            "polynomial.v",
            name,
            loading,
            polynomial=self.polynomial,
            units=units,
            vote_stages=self.vote_stages,
            vote_bits=index_bits(self.polynomial.class_count),
            voting_scores=voting_scores,
            score_bits=max(score.bits for score in voting_scores),
            final_scores={field: read(value, self.latency) for field, value in scores.items()},
            copies=holder.copies.values(),
        )
        return {"decision": text} | (dsp_module(name) if units else {})

    def _unit(self, name: str, unit: Unit, holder: Holder) -> _UnitHardware:
        read = partial(self._read, holder)
        timed = [(cycle, slot) for cycle, slot in enumerate(unit.slots, unit.start) if slot]
        # For each slot, what each of the three inputs takes: a signal or a constant.
        variables: dict[int, Signal | int] = {cycle: read(slot.term.variable, cycle) for cycle, slot in timed}
        operands = {
            cycle: slot.term.coefficient if slot.term.operand is None else read(slot.term.operand, cycle)
            for cycle, slot in timed
        }
        bases = {
            cycle: self._sum(slot.value).bias if slot.resumes is None else read(slot.resumes, cycle)
            for cycle, slot in timed
            if slot.opens
        }
        inputs = [
            (_input(f"{name}_{role}", list(takes.values())), takes)
            for role, takes in (("variable", variables), ("operand", operands), ("base", bases))
        ]
        # Column by column: the value of each program field in each cycle, 0 where it does not matter.
        columns = {
            Signal(f"{name}_multiplies", 1, signed=False): dict.fromkeys(variables, 1),
            Signal(f"{name}_opens", 1, signed=False): dict.fromkeys(bases, 1),
        }
        for port, takes in inputs:
            if port.select:
                columns[port.select] = {cycle: port.sources.index(_source(x)) for cycle, x in takes.items()}
            if port.constant and not self.loadable:
                columns[port.constant] = {cycle: x for cycle, x in takes.items() if isinstance(x, int)}
        comments = {
            cycle: f"sum{slot.value} {'= base +' if slot.opens else '+='} "
            f"{_label(variables[cycle])} * {_label(operands[cycle])}"
            for cycle, slot in timed
        }
        entries = [
            (
                "{" + ", ".join(literal(x.get(cycle, 0), f.bits, f.signed) for f, x in columns.items()) + "}",
                comments.get(cycle, "idle"),
            )
            for cycle in range(unit.start - 1, unit.start + len(unit.slots))
        ]
        widths = [self._sum(slot.value).accumulator_range(self.ranges).signed_bits for _, slot in timed]
        accumulator = Signal(f"{name}_accumulator", max(*widths, *(port.register.bits for port, _ in inputs)))
        results = []
        for cycle, slot in timed:
            if slot.yields is not None:
                target = self.signals[slot.yields]
                shift = self._sum(slot.value).shift if slot.yields == slot.value else 0
                source = accumulator.resized(target.bits, shift=shift)
                if self.loadable:
                    source = accumulator.renamed(f"{name}_shifted").resized(target.bits)
                results.append(Load(cycle + UNIT_LATENCY - 1, target, source))
        return _UnitHardware(
            name,
            unit.start,
            Signal(f"{name}_step", index_bits(len(entries)), signed=False),
            Table(f"{name}_program", sum(field.bits for field in columns), entries),
            list(columns),
            inputs[0][0],
            inputs[1][0],
            inputs[2][0],
            accumulator,
            results,
            holder.read(BANK, ready=0, cycle=unit.start - FIRST_CYCLE) if self.loadable else None,
        )


def _source(taken: Signal | int) -> Signal | None:
    return taken if isinstance(taken, Signal) else None


def _label(taken: Signal | int) -> str:
    return taken.name if isinstance(taken, Signal) else "constant"


def _input(name: str, takes: list[Signal | int]) -> _Input:
    constants = [taken for taken in takes if isinstance(taken, int)]
    constant = Signal(f"{name}_constant", Range.spanning(constants).signed_bits) if constants else None
    sources = list(dict.fromkeys(map(_source, takes)))
    bits = max(signal.bits for signal in (*sources, constant) if signal)
    return _Input(Signal(name, bits), sources, constant)
