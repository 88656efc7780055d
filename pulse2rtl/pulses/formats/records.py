"""What the binary readers share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from pulse2rtl.errors import InputError
from pulse2rtl.pulses.limits import CHUNK_BYTES


def first_bytes(path: Path, count: int) -> bytes:
    with path.open("rb") as file:
        return file.read(count)


def equal_records(path: Path, record: np.dtype, start: int = 0) -> Iterator[tuple[int, np.ndarray]]:
    """Arrays of whole records, each with the number of its first record."""
    count, first = max(CHUNK_BYTES // record.itemsize, 1), 0
    with path.open("rb") as file:
        file.seek(start)
        while len(block := file.read(count * record.itemsize)) >= record.itemsize:
            yield first, np.frombuffer(block, record, len(block) // record.itemsize)
            first += count


def cut_off(path: Path, record: np.dtype, start: int = 0) -> Iterator[str]:
    """A note if a file of equal records ends inside one."""
    if left := (path.stat().st_size - start) % record.itemsize:
        yield cut_off_note(f"{left:,} of {record.itemsize:,} bytes")


def cut_off_note(place: str) -> str:
    return f"left out the last record, which is cut off at {place}"


def require_intact(intact: np.ndarray, first: int, fault: str) -> None:
    if not intact.all():
        raise InputError(f"record {first + int(intact.argmin())} {fault}; the file is damaged from there on")


def rows_by_length(lengths: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Each record length, in order of appearance, with its rows. Channels of one file can differ in it."""
    for first in np.sort(np.unique(lengths, return_index=True)[1]):
        yield int(lengths[first]), np.flatnonzero(lengths == lengths[first])


@contextmanager
def parsed_as(kind: str) -> Iterator[None]:
    """Report a library's failure as bad input. On damaged files they raise exceptions of every type."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise InputError(f"cannot be read as {kind} ({cause}); copy or save it again") from error
