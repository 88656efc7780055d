"""What the register bench loads into a reloadable core: another model, and the writes that bring it in."""

from dataclasses import replace
from pathlib import Path

from pulse2rtl.codegen import Core
from pulse2rtl.codegen.registers import OFFSETS, load_image
from pulse2rtl.design import Design, Neighbours, Polynomial, Projection, Range, Row, Sum, Window
from pulse2rtl.errors import InputError
from pulse2rtl.manifest import IMAGE_FILE, Manifest

Writes = list[tuple[int, int]]


def changes(folder: Path, core: Manifest, planned: Core, other: Design | None) -> list[tuple[Design, Writes]]:
    """Each design in turn with its register writes, ending with the folder's own."""
    if not core.registers:
        return []
    design = planned.model
    if not core.loadable:
        gains = (design.gain * 7 // 8 + 1, min(design.gain * 5 // 4, 0xFFFF), design.gain)
        return [(replace(design, gain=gain), [(OFFSETS["gain"], gain)]) for gain in gains]
    other = other or _variation(planned)
    try:
        own = _parsed((folder / IMAGE_FILE).read_bytes())
    except (OSError, ValueError):
        raise InputError(f"{folder / IMAGE_FILE} is missing or damaged; build it again") from None
    return [(other, _parsed(load_image(planned.loading(other), planned.format_number))), (design, own)]


def _parsed(image: bytes) -> Writes:
    return [(int(offset, 16), int(value, 16)) for offset, value in map(bytes.split, image.splitlines())]


def _varied_row(row: Row, window: Window, *, scaled: bool) -> Row:
    sums, bits = row.sum_range(window), row.output_range(window).signed_bits
    step = (sums.high - sums.low) // 8 + 1
    row = replace(
        row, weights=row.weights[::-1], offset=row.offset + (step if sums.high < -sums.low else -step)
    )
    if not scaled:
        return row
    return replace(row, shift=row.shift + 1, bits=max(bits - 1, 2))


def _varied_polynomial(polynomial: Polynomial, projection: Projection, format_: Design) -> Polynomial:
    assert isinstance(format_.decision, Polynomial)
    room, values, sums = format_.decision.value_ranges(format_.projection.ranges), list(projection.ranges), []
    for node in polynomial.sums:
        terms = tuple(replace(term, coefficient=term.coefficient // 2) for term in node.terms)
        halved = Sum(node.bias // 2, terms)
        excess = halved.output_range(values).signed_bits - room[len(values)].signed_bits
        sums.append(replace(halved, shift=max(node.shift + 1, excess)))
        values.append(sums[-1].output_range(values))
    return replace(polynomial, sums=tuple(sums))


def _variation(core: Core) -> Design:
    """A model that fits the core, and differs from its own in every memory."""
    design = core.model
    projection, decision, charges = design.projection, design.decision, design.charges
    if not projection.picks:
        rows = (_varied_row(row, design.window, scaled=core.projection.scaled) for row in projection.rows)
        projection = replace(projection, rows=tuple(rows))
    if isinstance(decision, Polynomial):
        decision = _varied_polynomial(decision, projection, core.format)
    elif isinstance(decision, Neighbours):
        decision = replace(decision, features=tuple(column[::-1] for column in decision.features))
    if charges:
        charges = replace(charges, resolved=Range(charges.resolved.low // 2, charges.resolved.high // 2))
    return replace(design, projection=projection, decision=decision, charges=charges)
