"""One small core of each kind. Their numbers come from a seed; their shapes reach most of each template."""

import random
from dataclasses import replace

import pulse2rtl
from pulse2rtl.design import (
    Boundary,
    ChargeOutputs,
    Design,
    FrontEnd,
    Neighbours,
    Polynomial,
    Projection,
    Range,
    Row,
    Sum,
    Term,
    Window,
)
from pulse2rtl.design.boundary import step_count


def projection(rng, rows, *, samples=7, signed=False, bits=7):
    """Rows that are centred on zero, and saturate for the largest pulses."""
    window, made = Window(samples, 6, signed), []
    for _ in range(rows):
        weights = tuple(rng.randint(-15, 15) for _ in range(samples))
        sums = Row(weights).sum_range(window)
        offset = -(sums.low + sums.high) // 2
        made.append(Row(weights, offset, (sums + offset).signed_bits - bits - 1, bits))
    return Projection(window, tuple(made))


def linear(rng):
    design = Design(projection(rng, 3, signed=True), Polynomial((0, 1, 2)), ("a", "b", "c"))
    return design, {"samples_per_clock": 2, "multipliers": "logic"}


def polynomial(rng):
    def small():
        return rng.randint(-60, 60)

    sums = (
        Sum(small(), (Term(0, small()), Term(1, small())), 5),
        Sum(small(), (Term(1, small()), Term(0, operand=2)), 6),
        Sum(small(), (Term(0, small()), Term(1, operand=3), Term(1, 1)), 3),
    )
    return Design(projection(rng, 2, samples=5), Polynomial((4,), sums), ("a", "b")), {"multipliers": "dsp"}


def charge_comparison(rng):
    window = Window(16, 6, False)
    tail = Row((-2,) * 4 + (0,) * 4 + (1,) * 8, 1, 1)
    total = Row((-3,) * 4 + (1,) * 12, 1, 1)
    cut = Polynomial((2,), (Sum(rng.randint(-99, 99), (Term(0, 16), Term(1, -rng.randint(3, 13)))),))
    charges = ChargeOutputs(0, 1, Range(rng.randint(10, 50), rng.randint(150, 250)), window.range.high)
    design = Design(Projection(window, (tail, total)), cut, ("gamma", "neutron"), charges)
    return design, {"samples_per_clock": 2}


def _points(rng, count, features):
    return [tuple(rng.randint(-50, 50) for _ in range(features)) for _ in range(count)]


def indexed(rng):
    entries = sorted((int(x + rng.gauss(0, 15) > y), x, y) for x, y in _points(rng, 24, 2))
    labels, *features = zip(*entries, strict=True)
    design = Design(projection(rng, 2, samples=8), Neighbours(tuple(features), 3, labels), ("a", "b"))
    return design, {"search": "index", "max_interval_cycles": 8}


def scanning(rng, *, entries=11):
    features = tuple(zip(*_points(rng, entries, 2), strict=True))
    totals = tuple(rng.randint(1, 30) for _ in range(entries))
    targets = (tuple(rng.randrange(2 * total) for total in totals), totals)
    table = Neighbours(features, 3, tuple(n % 3 for n in range(entries)), targets, (1, 1), True)
    return Design(projection(rng, 2, samples=4), table, ("a", "b", "c")), {"search": "scan", "lanes": 2}


def boundary(rng):
    stage = projection(rng, 2)
    thresholds = tuple(rng.randint(-30, 30) for _ in range(step_count(stage.ranges[1], 2)))
    design = Design(stage, Boundary(2, thresholds), ("gamma", "neutron"), gain=rng.randint(15000, 19000))
    return design, {"samples_per_clock": 4}


def front_end(rng):
    front = FrontEnd(
        polarity=-1,
        threshold=7,
        pre_trigger=4,
        hold_off=34,
        delay=2,
        pile_up_rise=9,
        pile_up_from=9,
        max_freeze=100,
        baseline_shift=2,
        fraction_shift=1,
        reach=3,
    )
    design = Design(projection(rng, 1, samples=15), Polynomial((0,)), ("a", "b"))
    return replace(design, front_end=front), {"samples_per_clock": 4}


def reloadable(rng):
    design, options = polynomial(rng)
    return design, options | {"reload": True}


def large_table(rng):
    """Large enough for block RAM."""
    design, options = scanning(rng, entries=500)
    return design, options | {"lanes": 1}


KINDS = {
    kind.__name__: kind
    for kind in (linear, polynomial, charge_comparison, indexed, scanning, boundary, front_end, reloadable)
}


def generate(kind, folder):
    """Writes the core into `folder`, and returns its manifest."""
    design, options = (KINDS | {"large_table": large_table})[kind](random.Random(kind))
    return pulse2rtl.generate(design, folder, name="core", **options)
