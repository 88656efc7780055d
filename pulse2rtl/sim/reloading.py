"""What the register bench loads into a reloadable core: another model, and the writes that bring it in."""

from dataclasses import replace
from pathlib import Path

from pulse2rtl.codegen import Core
from pulse2rtl.codegen.registers import OFFSETS, load_image
from pulse2rtl.design import Design, Neighbours, Polynomial, Range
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
    other = other or _variation(design)
    try:
        own = _parsed((folder / IMAGE_FILE).read_bytes())
    except (OSError, ValueError):
        raise InputError(f"{folder / IMAGE_FILE} is missing or damaged; build it again") from None
    return [(other, _parsed(load_image(planned.loading(other), planned.format_number))), (design, own)]


def _parsed(image: bytes) -> Writes:
    return [(int(offset, 16), int(value, 16)) for offset, value in map(bytes.split, image.splitlines())]


def _variation(design: Design) -> Design:
    """A model of the same shape, and no wider, that differs in every memory."""
    projection, decision, charges = design.projection, design.decision, design.charges
    if not projection.picks:
        rows = [replace(row, weights=row.weights[::-1]) for row in projection.rows]
        rows = [replace(row, shift=row.shift + 1, offset=row.offset ^ 1) if row.bits else row for row in rows]
        projection = replace(projection, rows=tuple(rows))
    if isinstance(decision, Polynomial):
        sums = [
            replace(
                node,
                bias=node.bias // 2,
                terms=tuple(replace(t, coefficient=t.coefficient // 2) for t in node.terms),
                shift=node.shift + 1,
            )
            for node in decision.sums
        ]
        decision = replace(decision, sums=tuple(sums))
    elif isinstance(decision, Neighbours):
        decision = replace(decision, features=tuple(column[::-1] for column in decision.features))
    if charges:
        charges = replace(charges, resolved=Range(charges.resolved.low // 2, charges.resolved.high // 2))
    return replace(design, projection=projection, decision=decision, charges=charges)
