"""A random model that fills a reloadable core, since a trained one leaves its highest bits unused."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from random import Random

from pulse2rtl.codegen.envelope import require_fit
from pulse2rtl.design import Design, Neighbours, Polynomial, Range, Row, Sum, Window
from pulse2rtl.errors import InputError

# Bits that a polynomial may have to leave unused, where the ranges of its format are lopsided.
MOST_SLACK = 4
COARSE_BITS = 4


def widest_model(format_: Design, *, coarse: bool = False) -> Design:
    """With `coarse`, its shifts are the longest that leave anything, in place of the shortest."""
    for slack in range(MOST_SLACK):
        with suppress(InputError):
            require_fit(model := _model(format_, slack, coarse), format_)
            return model
    return format_


def _model(format_: Design, slack: int, coarse: bool) -> Design:
    rng, projection, decision, charges = Random(0), format_.projection, format_.decision, format_.charges
    if not projection.picks:
        rows = tuple(_row(row, format_.window, rng, coarse) for row in projection.rows)
        projection = replace(projection, rows=rows)
    if isinstance(decision, Polynomial):
        decision = _polynomial(decision, format_.projection.ranges, projection.ranges, rng, slack, coarse)
    elif isinstance(decision, Neighbours):
        decision = _table(decision, rng)
    if charges:
        totals = projection.ranges[charges.total]
        charges = replace(charges, resolved=Range(totals.low // 2, totals.high // 2))
    return replace(format_, projection=projection, decision=decision, charges=charges)


def _nearly(value: int, rng: Random) -> int:
    """Up to an eighth nearer to zero."""
    return value - rng.randint(*sorted((0, value // 8)))


def _row(room: Row, window: Window, rng: Random, coarse: bool) -> Row:
    weights = tuple(_nearly(weight, rng) for weight in room.weights)
    sums, widest = Row(weights).sum_range(window), room.sum_range(window)
    # One bit too many, so that the extremes saturate.
    shift = max(widest.signed_bits - (COARSE_BITS if coarse else room.bits + 1), 0) if room.bits else 0
    return Row(weights, rng.choice([widest.low - sums.low, widest.high - sums.high]), shift, room.bits)


def _polynomial(
    room: Polynomial,
    its_inputs: Sequence[Range],
    inputs: Sequence[Range],
    rng: Random,
    slack: int,
    coarse: bool,
) -> Polynomial:
    widest, values, sums = room.value_ranges(its_inputs), list(inputs), []
    for node in room.sums:
        terms = tuple(
            replace(term, coefficient=_nearly(term.coefficient, rng) >> slack) for term in node.terms
        )
        whole = Sum(_nearly(node.bias, rng) >> slack + 1, terms)
        kept_bits = COARSE_BITS if coarse else widest[len(values)].signed_bits - slack
        sums.append(replace(whole, shift=max(whole.output_range(values).signed_bits - kept_bits, 0)))
        values.append(sums[-1].output_range(values))
    return replace(room, sums=tuple(sums))


def _table(room: Neighbours, rng: Random) -> Neighbours:
    def anywhere(column: tuple[int, ...], low: int | None = None) -> tuple[int, ...]:
        limits = Range.spanning(column)
        return tuple(rng.randint(low or limits.low, limits.high) for _ in column)

    targets = tuple(map(anywhere, room.targets))
    if room.ratio:
        targets = targets[0], anywhere(room.targets[1], max(targets[0]) // 2 + 1)
    labels = tuple(entry % room.class_count for entry in range(len(room.labels)))
    return replace(room, features=tuple(map(anywhere, room.features)), targets=targets, labels=labels)
