"""What the register bench loads into a reloadable core: other models, and the writes that bring them in."""

from dataclasses import replace
from pathlib import Path

from pulse2rtl.codegen import Core
from pulse2rtl.codegen.registers import OFFSETS, load_image
from pulse2rtl.design import Design
from pulse2rtl.errors import InputError
from pulse2rtl.manifest import IMAGE_FILE, Manifest
from pulse2rtl.sim.widest import widest_model

Writes = list[tuple[int, int]]
# An image of up to this many writes takes a second or two to load.
QUICK_IMAGE = 5000


def changes(folder: Path, core: Manifest, planned: Core, other: Design | None) -> list[tuple[Design, Writes]]:
    """Each design in turn with its register writes, ending with the folder's own."""
    if not core.registers:
        return []
    design = planned.model
    if not core.loadable:
        gains = (design.gain * 7 // 8 + 1, min(design.gain * 5 // 4, 0xFFFF), design.gain)
        return [(replace(design, gain=gain), [(OFFSETS["gain"], gain)]) for gain in gains]
    try:
        own = _parsed((folder / IMAGE_FILE).read_bytes())
    except (OSError, ValueError):
        raise InputError(f"{folder / IMAGE_FILE} is missing or damaged; build it again") from None
    models = [other or widest_model(planned.format)]
    if planned.projection.scaled and len(own) <= QUICK_IMAGE:
        models.append(widest_model(planned.format, coarse=True))
    images = (load_image(planned.loading(model), planned.format_number) for model in models)
    return [*zip(models, map(_parsed, images), strict=True), (design, own)]


def _parsed(image: bytes) -> Writes:
    return [(int(offset, 16), int(value, 16)) for offset, value in map(bytes.split, image.splitlines())]
