"""Binary files of the PSI DRS4 evaluation board. The uneven widths of its time bins are not applied."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from pulse2rtl.errors import InputError
from pulse2rtl.pulses.events import Pulses
from pulse2rtl.pulses.formats.records import cut_off, equal_records, first_bytes, require_intact
from pulse2rtl.pulses.limits import MOST_SAMPLES
from pulse2rtl.pulses.options import ReadOptions

_CELLS = 1024
_OPENING = b"DRS2TIME"
_TAG_BYTES = 4
_WIDTHS_BYTES = 4 * _CELLS
_TRACE = np.dtype([("tag", "S4"), ("scaler", "<u4"), ("samples", "<u2", (_CELLS,))])


def chunks(path: Path, options: ReadOptions) -> Iterator[Pulses | str]:
    boards, start = _boards(path)
    fields: list[tuple] = [("tag", "S4"), ("number", "<u4"), ("date", "<u2", (7,)), ("range", "<i2")]
    for serial, tags in boards.items():
        fields += [(f"serial and trigger cell {serial}", "V8"), (str(serial), _TRACE, (len(tags),))]
    record = np.dtype(fields)
    serials = np.array([serial for serial, tags in boards.items() for _ in tags])
    all_tags = [tag for tags in boards.values() for tag in tags]
    for first, records in equal_records(path, record, start):
        traces = np.concatenate([records[str(serial)] for serial in boards], axis=1)
        intact = (records["tag"] == b"EHDR") & (traces["tag"] == all_tags).all(axis=1)
        require_intact(intact, first, "lacks the EHDR or channel tags")
        yield Pulses(
            np.ascontiguousarray(traces["samples"]).reshape(-1, _CELLS),
            boards=np.tile(serials, len(records)),
            channels=np.tile([int(tag[1:]) for tag in all_tags], len(records)),
            timestamps=np.repeat(_milliseconds(records["date"]), len(all_tags)),
        )
    yield from cut_off(path, record, start)


def _boards(path: Path) -> tuple[dict[int, list[bytes]], int]:
    """Each board's serial number with its channels' tags, and where the events start."""
    head = first_bytes(path, 4 * MOST_SAMPLES)
    boards: dict[int, list[bytes]] = {}
    tags: list[bytes] | None = None
    position = len(_OPENING) if head.startswith(_OPENING) else 0
    while position:
        tag = head[position : position + _TAG_BYTES]
        if tag.startswith(b"B#") and tags != []:
            tags = boards.setdefault(int.from_bytes(tag[2:], "little"), [])
            position += _TAG_BYTES
        elif tag.startswith(b"C") and tag[1:].isdigit() and tags is not None:
            tags.append(tag)
            position += _TAG_BYTES + _WIDTHS_BYTES
        elif tags and position <= len(head) and b"EHDR".startswith(tag):
            return boards, position
        else:
            break
    raise InputError(f"the DRS4 file header is damaged or cut off at byte {position:,}; copy the file again")


def _milliseconds(dates: np.ndarray) -> np.ndarray:
    """Since 1970, by the clock of the computer that took the run."""
    year, month, day, hour, minute, second, millisecond = dates.astype(np.int64).T
    months = (12 * (year - 1970) + month - 1).astype("datetime64[M]")
    days = months.astype("datetime64[D]").astype(np.int64) + day - 1
    return (((days * 24 + hour) * 60 + minute) * 60 + second) * 1000 + millisecond
