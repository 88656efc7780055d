"""A design evaluated slowly in Python integers, from the documented rules alone."""

from collections import Counter
from itertools import combinations


def evaluate(design, pulse):
    """Every field of the result for one pulse."""
    pulse = [int(sample) for sample in pulse]
    z, saturated = [], False
    for row in design.projection.rows:
        value = (sum(w * x for w, x in zip(row.weights, pulse, strict=True)) + row.offset) // 2**row.shift
        if row.bits is not None:
            limited = max(-(2 ** (row.bits - 1)), min(2 ** (row.bits - 1) - 1, value))
            saturated, value = saturated or limited != value, limited
        if design.gain != 2**14:
            value, limits = (value * design.gain + 2**13) // 2**14, row.output_range(design.window)
            limited = max(limits.low, min(limits.high, value))
            saturated, value = saturated or limited != value, limited
        z.append(value)
    decide = {"polynomial": _polynomial, "neighbours": _neighbours, "boundary": _boundary}[
        design.decision.kind
    ]
    result = decide(design.decision, z, len(design.classes)) | {"saturated": saturated}
    if charges := design.charges:
        inside = charges.resolved.low <= z[charges.total] <= charges.resolved.high
        unresolved = saturated or not inside or charges.clip_level in pulse
        result |= {"unresolved": unresolved, "q_tail": z[charges.tail], "q_total": z[charges.total]}
    return result


def _lowest_winner(strengths):
    return strengths.index(max(strengths))


def _polynomial(decision, z, classes):
    values = list(z)
    for node in decision.sums:
        total = node.bias
        for term in node.terms:
            total += values[term.variable] * (
                term.coefficient if term.operand is None else values[term.operand]
            )
        values.append(total // 2**node.shift)
    scores = [values[score] for score in decision.scores]
    if decision.rule == "highest":
        return {"class": _lowest_winner(scores)} | {f"score_{n}": score for n, score in enumerate(scores)}
    pairs = list(combinations(range(classes), 2))
    votes = Counter(j if score >= 0 else i for (i, j), score in zip(pairs, scores, strict=True))
    names = ["score"] if classes == 2 else [f"score_{i}_{j}" for i, j in pairs]
    return {"class": _lowest_winner([votes[n] for n in range(classes)])} | dict(
        zip(names, scores, strict=True)
    )


def _neighbours(table, z, classes):
    def distance(entry):
        return sum((query - column[entry]) ** 2 for query, column in zip(z, table.features, strict=False))

    nearest = sorted(range(len(table.features[0])), key=distance)[: table.k]
    result = {f"e{n}": sum(column[entry] for entry in nearest) for n, column in enumerate(table.targets, 1)}
    if table.ratio:
        result["ratio"] = result["e1"] * 2**15 // result["e2"]
    if classes:
        votes = Counter(table.labels[entry] for entry in nearest)
        result["class"] = _lowest_winner([votes[n] for n in range(classes)])
    return result


def _boundary(boundary, z, classes):
    total, step = max(z[1], 0), 0
    while total >= 2 ** (boundary.step_bits + 1):
        total, step = total // 2, step + 2**boundary.step_bits
    return {"class": int(z[0] >= boundary.thresholds[step + total])}
