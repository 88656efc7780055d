"""HDF5, which includes LEGEND's LH5 and MATLAB's version 7.3."""

from collections.abc import Iterator
from math import prod
from pathlib import Path

import h5py
import numpy as np

from pulse2rtl.errors import InputError
from pulse2rtl.pulses.events import Pulses
from pulse2rtl.pulses.formats.arrays import Stored, array_chunks
from pulse2rtl.pulses.formats.records import parsed_as
from pulse2rtl.pulses.options import ReadOptions


def chunks(path: Path, options: ReadOptions, *, from_matlab: bool = False) -> Iterator[Pulses | str]:
    with parsed_as("an HDF5 file"), h5py.File(path, "r", locking=False) as file:
        names: list[str] = []
        file.visit(names.append)
        # MATLAB keeps the contents of cells and objects in groups named #refs# and #subsystem#.
        nodes = {name: file[name] for name in names if not name.startswith("#")}
        arrays = {
            name: _stored(node, from_matlab)
            for name, node in nodes.items()
            if isinstance(node, h5py.Dataset) and node.shape
        }
        if any(name.endswith("/encoded_data") for name in names) and all(
            len(array.shape) != 2 for array in arrays.values()
        ):
            raise InputError("the waveforms are packed with a LEGEND codec; write the file again without it")
        yield from array_chunks(arrays, options)


def _stored(dataset: h5py.Dataset, from_matlab: bool) -> Stored:
    written = None

    def load(rows: slice) -> np.ndarray:
        nonlocal written
        written = written or _is_written(dataset)
        if not written:
            raise InputError(
                f"{dataset.name!r} is larger than the data written to it; resize it to its events"
            )
        if from_matlab:
            if (
                dataset.attrs.get("MATLAB_class") in (b"char", b"cell")
                or "MATLAB_object_decode" in dataset.attrs
            ):
                raise InputError(
                    f"{dataset.name!r} is MATLAB text or an object; save numbers, or save with -v7"
                )
            return dataset[..., rows].T  # MATLAB stores by column.
        if h5py.check_string_dtype(dataset.dtype):
            return dataset.asstr("utf-8")[rows]
        return dataset[rows]

    return Stored(dataset.shape[::-1] if from_matlab else dataset.shape, load)


def _is_written(dataset: h5py.Dataset) -> bool:
    """HDF5 reads what was never written as zeros, however large the shape claims to be."""
    if dataset.is_virtual:
        return True
    if dataset.chunks is None:
        return 0 < dataset.id.get_storage_size() <= dataset.file.id.get_filesize()
    needed = prod(-(-size // chunk) for size, chunk in zip(dataset.shape, dataset.chunks, strict=True))
    return dataset.id.get_num_chunks() >= needed
