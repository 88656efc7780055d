"""NumPy's .npy and .npz. Nothing is ever unpickled."""

from collections.abc import Iterator
from contextlib import ExitStack
from functools import cache
from io import BytesIO
from math import prod
from pathlib import Path
from typing import IO
from zipfile import ZipFile

import numpy as np
from numpy.lib import format as npy

from pulse2rtl.errors import InputError
from pulse2rtl.pulses.events import Pulses
from pulse2rtl.pulses.formats.arrays import Stored, array_chunks
from pulse2rtl.pulses.formats.records import first_bytes, parsed_as
from pulse2rtl.pulses.options import ReadOptions

_LONGEST_HEADER = 2**16


def chunks(path: Path, options: ReadOptions) -> Iterator[Pulses | str]:
    with parsed_as("a NumPy file"), ExitStack() as opened:
        if first_bytes(path, len(npy.MAGIC_PREFIX)) == npy.MAGIC_PREFIX:
            arrays = {"the array": _mapped(path)}
        else:
            archive = opened.enter_context(ZipFile(path))
            arrays = {
                name: _packed(name, opened.enter_context(archive.open(member)), member.file_size)
                for member in archive.infolist()
                if (name := member.filename.removesuffix(".npy")) != member.filename
            }
        yield from array_chunks(arrays, options)


def _header(file: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype]:
    first_version = npy.read_magic(file) == (1, 0)
    return npy.read_array_header_1_0(file) if first_version else npy.read_array_header_2_0(file)


def _require_loadable(name: str, shape: tuple[int, ...], kind: np.dtype, stored_bytes: int) -> None:
    if kind.hasobject:
        raise InputError(
            f"{name} holds pickled Python objects, which are unsafe to load; save it with .astype(str) "
            "or .astype(int)"
        )
    if prod(shape) * kind.itemsize != stored_bytes or not kind.itemsize:
        raise InputError(f"{name} has {stored_bytes:,} bytes, which is not {shape} of {kind}; save it again")


def _mapped(path: Path) -> Stored:
    # From the file itself, NumPy would allocate whatever length a damaged header claims.
    with BytesIO(first_bytes(path, _LONGEST_HEADER)) as file:
        shape, _, kind = _header(file)
        _require_loadable("the array", shape, kind, path.stat().st_size - file.tell())
    # Mapping anew for each slice lets go of the pages of the last.
    return Stored(shape, lambda rows: np.array(np.load(path, mmap_mode="r", allow_pickle=False)[rows]))


def _packed(name: str, file: IO[bytes], size: int) -> Stored:
    shape, by_column, kind = _header(file)
    start = file.tell()

    def values(first: int, count: int) -> np.ndarray:
        file.seek(start + first * kind.itemsize)
        return np.frombuffer(file.read(count * kind.itemsize), kind)

    @cache
    def whole() -> np.ndarray:
        return values(0, prod(shape)).reshape(shape, order="F")

    def load(rows: slice) -> np.ndarray:
        _require_loadable(repr(name), shape, kind, size - start)
        if by_column:
            return whole()[rows]
        first, stop, _ = rows.indices(shape[0])
        width = prod(shape[1:])
        return values(first * width, (stop - first) * width).reshape(stop - first, *shape[1:])

    return Stored(shape, load)
