"""CAEN CoMPASS binary files, versions 1 and 2."""

import struct
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pulse2rtl.errors import InputError
from pulse2rtl.pulses.events import Pulses
from pulse2rtl.pulses.formats.records import cut_off_note, first_bytes, require_intact, rows_by_length
from pulse2rtl.pulses.limits import CHUNK_BYTES, MOST_SAMPLES
from pulse2rtl.pulses.options import ReadOptions
from pulse2rtl.pulses.values import gate_charges

_SIGNATURE = 0xCAE
_ADDRESS = [("board", "<u2"), ("channel", "<u2"), ("timestamp", "<u8")]
_ENERGY, _SHORT, _COUNT = ("energy", "<u2"), ("short", "<u2"), ("count", "<u4")
_VERSION_1 = {
    "v1": [*_ADDRESS, _ENERGY, _SHORT, ("flags", "<u4"), _COUNT],
    "v1-flags16": [*_ADDRESS, _ENERGY, _SHORT, ("flags", "<u2"), _COUNT],
    "v1-flags16-pha": [*_ADDRESS, _ENERGY, ("flags", "<u2"), _COUNT],
}
# Without its header, a version 2 file can be recognised if it has the energy field.
_HEADERLESS_LAYOUTS: tuple[str | int, ...] = (*_VERSION_1, *range(0xCAE1, 0xCAF0, 2))
_MOST_BOARDS_OR_CHANNELS = 256
# Any record within the limit fits in a block. One that a block cuts is read again with the next.
_BLOCK_BYTES = CHUNK_BYTES + 2 * MOST_SAMPLES
_SURVEYED_BYTES = 2**18
_read_count = struct.Struct("<I").unpack_from


def chunks(path: Path, options: ReadOptions, opener: Path) -> Iterator[Pulses | str]:
    own = header_word(first_bytes(path, 2))
    layout = own or header_word(first_bytes(opener, 2)) or options.compass_layout or _only_layout(opener)
    record = _record(layout)
    first = 0
    known_counts: set[int] = set()
    with path.open("rb") as file:
        file.seek(2 if own else 0)
        while len(block := file.read(_BLOCK_BYTES)):
            offsets, end = _chain(block, record)
            if not len(offsets):
                _require_cut_off(block, record, first, known_counts)
                yield cut_off_note(f"{len(block):,} bytes")
                return
            file.seek(end - len(block), 1)
            headers = _gather(block, offsets, record.itemsize).view(record)[:, 0]
            require_intact(_plausible(headers), first, "has an impossible board, channel or length")
            fields = {name: headers[name].copy() for name in record.names or ()}
            groups = list(rows_by_length(fields["count"])) if "count" in fields else []
            known_counts |= {count for count, _ in groups}
            if options.charges or not groups:
                yield events(fields, None)
            else:
                for count, rows in groups:
                    starts = offsets[rows] + record.itemsize
                    samples = _gather(block, starts, 2 * count).view("<u2") if count else None
                    yield events({name: values[rows] for name, values in fields.items()}, samples)
            first += len(offsets)


def events(fields: Mapping[str, np.ndarray], samples: np.ndarray | None) -> Pulses:
    """Events from the fields that every CoMPASS format has some of, named as in the binary record."""
    charges = gate_charges(fields["short"], fields["energy"]) if {"short", "energy"} <= set(fields) else None
    values = charges if samples is None else samples
    if values is None:  # Refused later, unless these events are from a channel that is not wanted.
        values = np.empty((len(next(iter(fields.values()))), 0), np.int32)
    return Pulses(
        values,
        charges=samples is None,
        boards=fields.get("board"),
        channels=fields.get("channel"),
        timestamps=fields.get("timestamp"),
        flags=fields.get("flags"),
        gate_charges=None if samples is None else charges,
    )


def header_word(head: bytes) -> int | None:
    word = int.from_bytes(head[:2], "little")
    return word if word >> 4 == _SIGNATURE else None


def fitting_layouts(path: Path) -> list[str | int]:
    """The layouts under which record follows record from the start of a file that has no header."""
    block = first_bytes(path, _SURVEYED_BYTES)
    fitting = []
    for layout in _HEADERLESS_LAYOUTS:
        record = _record(layout)
        offsets, end = _chain(block, record)
        if len(offsets) and _plausible(_gather(block, offsets, record.itemsize).view(record)).all():
            longest = np.diff(offsets, append=end).max()
            if len(block) - end < longest and (len(offsets) > 1 or end == len(block)):
                fitting.append(layout)
    return fitting


def _only_layout(path: Path) -> str | int:
    fitting = fitting_layouts(path)
    if len(fitting) != 1:
        names = " and ".join(f'"{name}"' if isinstance(name, str) else f"0x{name:X}" for name in fitting)
        raise InputError(
            f"there is no CoMPASS header, and the records fit {names or 'no known layout'}. List the run's "
            "first file before this one, or set `compass_layout`; for bare samples, give `record_length`"
        )
    return fitting[0]


def _record(layout: str | int) -> np.dtype:
    """The fields before the samples."""
    if isinstance(layout, str):
        return np.dtype(_VERSION_1[layout])
    optional = [
        field for bit, field in enumerate([_ENERGY, ("calibrated", "<f8"), _SHORT]) if layout >> bit & 1
    ]
    waveform = [("probe", "u1"), _COUNT] if layout & 8 else []
    return np.dtype([*_ADDRESS, *optional, ("flags", "<u4"), *waveform])


def _is_counted(record: np.dtype) -> bool:
    """Whether the record ends with a count of the samples that follow."""
    return "count" in (record.names or ())


def _count_at(block: bytes, offset: int, record: np.dtype) -> int:
    return _read_count(block, offset + record.itemsize - 4)[0] if _is_counted(record) else 0


def _chain(block: bytes, record: np.dtype) -> tuple[np.ndarray, int]:
    """Where each whole record starts, and where the last one ends."""
    header = record.itemsize
    if len(block) < header:
        return np.arange(0), 0
    count = _count_at(block, 0, record)
    size = header + 2 * count
    whole = len(block) // size
    if (
        not whole
        or not _is_counted(record)
        or (np.ndarray(whole, "<u4", block, header - 4, (size,)) == count).all()
    ):
        offsets = np.arange(whole) * size
        # A shorter record may still fit after these.
        if not whole or len(block) - whole * size < header or _count_at(block, whole * size, record) == count:
            return offsets, whole * size
    starts, end = [], 0
    while end + header <= len(block):
        following = end + header + 2 * _read_count(block, end + header - 4)[0]
        if following > len(block):
            break
        starts.append(end)
        end = following
    return np.array(starts), end


def _gather(block: bytes, offsets: np.ndarray, size: int) -> np.ndarray:
    """`size` bytes from each offset, copied into aligned rows."""
    return sliding_window_view(np.frombuffer(block, np.uint8), size)[offsets]


def _plausible(headers: np.ndarray) -> np.ndarray:
    plausible = np.maximum(headers["board"], headers["channel"]) < _MOST_BOARDS_OR_CHANNELS
    return plausible & (headers["count"] <= MOST_SAMPLES) if _is_counted(headers.dtype) else plausible


def _require_cut_off(rest: bytes, record: np.dtype, number: int, known_counts: set[int]) -> None:
    """A record that runs past the end of the file was cut off only if its length is a familiar one."""
    if len(rest) >= record.itemsize:
        count = _count_at(rest, 0, record)
        familiar = count in known_counts if known_counts else count <= MOST_SAMPLES
        require_intact(np.array([familiar]), number, f"claims {count:,} samples")
