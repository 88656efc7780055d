"""Random designs of every kind, with the awkward cases over-represented."""

from dataclasses import replace
from itertools import combinations

from pulse2rtl.codegen import Hardware, plan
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
from pulse2rtl.design.design import UNITY_GAIN

KINDS = ("linear", "polynomial", "indexed", "scanning", "boundary")


def number(rng, bits):
    """Signed, and often zero, a power of two or an extreme."""
    top = 1 << bits - 1
    power = rng.choice([1, -1]) * (1 << rng.randrange(max(bits - 1, 1)))
    return rng.choice([0, power, -top, top - 1, *(rng.randrange(-top, top) for _ in range(4))])


def projection(rng, rows, *, most_bits=None):
    if rng.random() < 0.2:
        window = Window(rng.randint(rows, rows + 3), rng.randint(4, 16), rng.random() < 0.5)
        picks = [rng.randrange(window.samples) for _ in range(rows)]
        weights = [tuple(int(n == pick) for n in range(window.samples)) for pick in picks]
        return Projection(window, tuple(Row(each, 0, rng.choice([0, 0, 2])) for each in weights))
    window = Window(rng.choice([1, 2, 3, 5, 8, 13, 16, 17, 33, 47]), rng.randint(4, 16), rng.random() < 0.5)
    weight_bits, run = rng.choice([2, 3, 5, 8, 9, 16, 18, 42, 52]), rng.choice([1, 1, 1, 2, 4, 8, 32])
    made = []
    for _ in range(rows):
        weights = [number(rng, weight_bits) for _ in range(window.samples)]
        weights = tuple(weights[n - n % run] for n in range(window.samples))
        sum_bits = Row(weights).sum_range(window).signed_bits
        bits = rng.choice([None, rng.randint(2, 14)])
        if most_bits and (bits is None and sum_bits >= most_bits):
            bits = rng.randint(2, most_bits)
        shift = rng.choice([0, max(sum_bits - (bits or 8) - rng.randint(0, 2), 0)])
        made.append(Row(weights, number(rng, max(sum_bits - 1, 2)), shift, bits))
    return Projection(window, tuple(made))


def labels(count):
    return tuple(f"class {n}" for n in range(count))


def linear(rng):
    classes, rule = rng.choice([2, 2, 3, 4]), rng.choice(["pairwise", "highest"])
    scores = classes if rule == "highest" else len(list(combinations(range(classes), 2)))
    return projection(rng, scores), Polynomial(tuple(range(scores)), rule=rule), labels(classes)


def polynomial(rng):
    stage, classes, sums = projection(rng, rng.randint(1, 4)), rng.choice([2, 2, 3]), []
    inputs = len(stage.rows)
    for value in range(inputs, inputs + rng.randint(1, 6)):
        terms = [
            Term(rng.randrange(inputs), operand=rng.randrange(value))
            if rng.random() < 0.5
            else Term(rng.randrange(inputs), number(rng, rng.choice([3, 12, 30])))
            for _ in range(rng.randint(1, 4))
        ]
        terms += [Term(rng.randrange(inputs), operand=value - 1)] if value > inputs else []
        sums.append(Sum(number(rng, rng.choice([4, 20])), tuple(terms), rng.choice([0, 3, 11])))
    last = inputs + len(sums) - 1
    scores = (last,) if classes == 2 else (rng.randint(0, last), rng.randint(0, last), last)
    return stage, Polynomial(scores, tuple(sums)), labels(classes)


def _points(rng, stage, count):
    """Clustered on a coarse grid, so that there are duplicates and ties."""
    grids = [[rng.randint(each.low, each.high) for _ in range(rng.choice([3, 40]))] for each in stage.ranges]
    return [tuple(rng.choice(grid) for grid in grids) for _ in range(count)]


def indexed(rng):
    stage, k = projection(rng, 2, most_bits=17), rng.choice([1, 3, 5, 7])
    points = _points(rng, stage, rng.choice([k + 1, 30, 150]))
    classes = [int(x > y if rng.random() < 0.8 else rng.random() < 0.5) for x, y in points]
    classes[:2] = 0, 1
    classes, points = zip(*sorted(zip(classes, points, strict=True)), strict=True)
    return stage, Neighbours(tuple(zip(*points, strict=True)), k, classes), labels(2)


def scanning(rng):
    stage, k = projection(rng, rng.choice([1, 2, 3, 5]), most_bits=17), rng.choice([1, 2, 3, 5])
    count, classes = rng.choice([k + 3, 19, 70]), rng.choice([0, 2, 3, 4])
    features = tuple(zip(*_points(rng, stage, count), strict=True))
    totals = tuple(rng.randint(1, 500) for _ in range(count))
    ratio = (tuple(rng.randrange(2 * total) for total in totals), totals)
    signed = (tuple(number(rng, 9) for _ in range(count)),)
    targets = rng.choice([ratio, signed, features[:2], *([()] * 3 if classes else [])])
    entries = (*range(classes), *(rng.randrange(classes) for _ in range(count - classes))) if classes else ()
    table = Neighbours(features, k, entries, targets, (1 / k,) * len(targets), targets is ratio)
    return stage, table, labels(classes)


def boundary(rng):
    stage, step_bits = projection(rng, 2, most_bits=17), rng.randint(1, 5)
    tails = stage.ranges[0]
    thresholds = (
        rng.randint(tails.low, tails.high + 1) for _ in range(step_count(stage.ranges[1], step_bits))
    )
    return stage, Boundary(step_bits, tuple(thresholds)), labels(2)


def front_end(rng, window, least_hold_off):
    span, pre_trigger, delay = (
        (1 << window.bits) - 1,
        rng.randrange(window.samples),
        rng.choice([1, 2, 5, 19]),
    )
    fraction_shift = rng.choice([None, 1, 2, 3])
    return FrontEnd(
        polarity=rng.choice([1, -1]),
        threshold=rng.randint(1, span // 6),
        pre_trigger=pre_trigger,
        hold_off=max(least_hold_off, 32) + rng.choice([0, 0, 1, 21]),
        delay=delay,
        pile_up_rise=rng.randint(1, span // 4),
        pile_up_from=delay + rng.randint(0, window.samples),
        max_freeze=rng.choice([16, 100, 1000]),
        baseline_shift=rng.randint(1, 6),
        fraction_shift=fraction_shift,
        reach=rng.randint(1, pre_trigger + 1) if fraction_shift else 1,
    )


def random_design(rng, kind):
    """A design and options for `generate`."""
    stage, decision, classes = globals()[kind](rng)
    charges = None
    if rng.random() < 0.4:
        total, limits = rng.randrange(len(stage.rows)), stage.window.range
        resolved = Range.spanning(
            rng.randint(stage.ranges[total].low, stage.ranges[total].high) for _ in "ab"
        )
        charges = ChargeOutputs(0, total, resolved, rng.choice([None, limits.low, limits.high]))
    options = {
        "samples_per_clock": rng.choice([1, 2, 4, 8, 16]),
        "multipliers": rng.choice(["auto", "dsp", "logic"]),
        "search": "scan" if kind == "scanning" else "auto",
        "lanes": rng.choice([1, 2, 3, 8]),
    }
    options["reload"] = rng.random() < 0.3
    design = Design(
        stage, decision, classes, charges, gain=rng.choice([UNITY_GAIN] * 5 + [rng.randint(1, 65535)])
    )
    if options["reload"] and kind not in ("indexed", "boundary"):
        design = replace(design, gain=UNITY_GAIN)
    if rng.random() < 0.3:
        least = plan(design, Hardware(**options)).least_hold_off
        design = replace(design, front_end=front_end(rng, stage.window, least))
    return design, options
