"""The format of a reloadable core: a design of the same shape with the widest values that it is to hold.

Every width follows from that design's ranges, just as a fixed core's follow from its own values.
"""

from dataclasses import replace
from math import ceil

from pulse2rtl.design import Design, Neighbours, Polynomial, Projection, Range, Row, Sum
from pulse2rtl.design.design import UNITY_GAIN
from pulse2rtl.errors import InputError

# The first three fill an AMD DSP48's inputs.
WEIGHT_BITS = 18
VARIABLE_BITS = 18
OPERAND_BITS = 25
SCORE_BITS = 36
FEATURE_BITS = 17
TARGET_BITS = 21
TABLE_ROOM = 1.5


def envelope(design: Design) -> Design:
    """Wider than the usual widths only where `design` itself needs more."""
    decision = design.decision
    projection = _projection(design.projection, for_table=isinstance(decision, Neighbours))
    if isinstance(decision, Polynomial):
        decision = _polynomial(decision, design.projection.ranges, projection.ranges)
    elif isinstance(decision, Neighbours):
        decision = _table(decision, projection.ranges)
    return replace(design, projection=projection, decision=decision)


def _projection(projection: Projection, *, for_table: bool) -> Projection:
    # A table's features must stay narrow, whatever weights are loaded.
    scaled = for_table or any(row.shift or row.bits for row in projection.rows)
    least_bits = FEATURE_BITS if for_table else VARIABLE_BITS
    bits = max(least_bits, *(limits.signed_bits for limits in projection.ranges)) if scaled else None
    if projection.picks:
        return replace(projection, rows=tuple(Row(row.weights, bits=bits) for row in projection.rows))
    own = Range.spanning(weight for row in projection.rows for weight in row.weights)
    limits = Range.of_bits(max(WEIGHT_BITS, own.signed_bits + 2))
    weights = tuple(limits.high if sample % 2 else limits.low for sample in range(projection.window.samples))
    return replace(projection, rows=(Row(weights, bits=bits),) * len(projection.rows))


def _polynomial(polynomial: Polynomial, own: tuple[Range, ...], inputs: tuple[Range, ...]) -> Polynomial:
    own_values, values, sums = polynomial.value_ranges(own), list(inputs), []
    for number, node in enumerate(polynomial.sums, len(inputs)):
        lowest = Range.of_bits(
            max(OPERAND_BITS, *(abs(t.coefficient).bit_length() + 1 for t in node.terms))
        ).low
        # Distinct coefficients tell the terms apart once they are scheduled.
        terms = tuple(replace(term, coefficient=lowest + index) for index, term in enumerate(node.terms))
        bias = -max(abs(node.bias), *(term.range(values).magnitude for term in terms))
        while not _holds(Sum(bias, terms), values, node, own_values):
            bias = 2 * bias - 1
        wanted = max(
            SCORE_BITS if number in polynomial.scores else OPERAND_BITS, own_values[number].signed_bits
        )
        shift = max(Sum(bias, terms).output_range(values).signed_bits - wanted, 0)
        sums.append(Sum(bias, terms, shift))
        values.append(sums[-1].output_range(values))
    return replace(polynomial, sums=tuple(sums))


def _holds(room: Sum, room_values: list[Range], node: Sum, values: list[Range]) -> bool:
    """Larger operands do not ensure this, since the terms of a lopsided range can cancel the bias."""
    return all(
        limits(room, room_values).signed_bits >= limits(node, values).signed_bits
        for limits in (Sum.output_range, Sum.accumulator_range)
    )


def _table(table: Neighbours, inputs: tuple[Range, ...]) -> Neighbours:
    entries = ceil(TABLE_ROOM * table.entries) + 1

    def spanning(limits: Range) -> tuple[int, ...]:
        return (limits.low, *[limits.high] * (entries - 1))

    features = tuple(spanning(inputs[n] | Range.spanning(column)) for n, column in enumerate(table.features))
    limits = Range.of_bits(TARGET_BITS)
    lows = (0, 1) if table.ratio else [limits.low] * len(table.targets)
    targets = tuple(
        spanning(Range(low, limits.high) | Range.spanning(column))
        for low, column in zip(lows, table.targets, strict=True)
    )
    labels = spanning(Range(0, table.class_count - 1)) if table.labels else ()
    return replace(table, features=features, targets=targets, labels=labels)


def require_fit(model: Design, format_: Design) -> None:
    """Say why `model` cannot be loaded into a core of this format, if it cannot."""
    for (what, needed), (_, has) in zip(shape_of(model), shape_of(format_), strict=False):
        if needed != has:
            raise InputError(
                f"the model does not fit the core, which has another {what}: {has}, not {needed}"
            )
    if model.gain != UNITY_GAIN:
        raise InputError("a model that can be reloaded takes no gain; correct a drift by loading a new model")
    picks = format_.projection.picks
    if picks and model.projection.picks != picks:
        raise InputError("the model does not fit the core, which takes its features straight from the packet")
    for (what, needed), (_, has) in zip(_sizes(model), _sizes(format_), strict=True):
        if needed > has and not (picks and what.startswith("weight")):
            raise InputError(
                f"the model does not fit the core: it needs {needed:,} {what}, and there are {has:,}"
            )
    if not format_.projection.rows[0].bits and any(row.shift or row.bits for row in model.projection.rows):
        raise InputError("the model does not fit the core, which cannot scale its dot products")
    if isinstance(model.decision, Neighbours) and isinstance(format_.decision, Neighbours):
        tables = (model.decision, format_.decision)
        for own, room in zip(*((*table.features, *table.targets) for table in tables), strict=True):
            if Range.spanning(own) | Range.spanning(room) != Range.spanning(room):
                raise InputError(
                    f"the model does not fit the core: its table goes beyond {min(room)} to {max(room)}"
                )


def shape_of(design: Design) -> list[tuple[str, object]]:
    """What a core is built around, and no load can change."""
    decision, charges = design.decision, design.charges
    shape: list[tuple[str, object]] = [
        ("window", str(design.window)),
        ("kind of decision", decision.kind),
        ("number of classes", len(design.classes)),
        ("number of dot products", len(design.projection.rows)),
        (
            "place of the charges and clip level",
            charges and (charges.tail, charges.total, charges.clip_level),
        ),
        ("front end", design.front_end),
    ]
    if isinstance(decision, Polynomial):
        graph = [[term.reads for term in node.terms] for node in decision.sums]
        shape += [
            ("number of terms", decision.multiplies),
            ("rule", (decision.rule, decision.scores)),
            ("graph", graph),
        ]
    if isinstance(decision, Neighbours):
        shape += [("K", decision.k), ("number of features", len(decision.features))]
        shape += [("number of targets, and ratio", (len(decision.targets), decision.ratio))]
    return shape


def _sizes(design: Design) -> list[tuple[str, int]]:
    projection, decision = design.projection, design.decision
    sizes = [("weight bits", Range.spanning(w for row in projection.rows for w in row.weights).signed_bits)]
    for row, limits in zip(projection.rows, projection.ranges, strict=True):
        sizes += [("bits in a dot product", row.sum_range(design.window).signed_bits)]
        sizes += [("bits in a feature", limits.signed_bits)]
    if isinstance(decision, Neighbours):
        return [*sizes, ("table entries", decision.entries)]
    if isinstance(decision, Polynomial):
        values = decision.value_ranges(projection.ranges)
        for node, limits in zip(decision.sums, values[len(projection.rows) :], strict=True):
            coefficients = Range.spanning(term.coefficient for term in node.terms)
            sizes += [("bits in a sum", limits.signed_bits), ("coefficient bits", coefficients.signed_bits)]
            sizes += [("bias bits", Range(node.bias, node.bias).signed_bits)]
            sizes += [("accumulator bits", node.accumulator_range(values).signed_bits)]
    return sizes
