"""MATLAB .mat files. Versions before 7.3 are loaded whole."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import loadmat

from pulse2rtl.pulses.events import Pulses
from pulse2rtl.pulses.formats import hdf5
from pulse2rtl.pulses.formats.arrays import Stored, array_chunks
from pulse2rtl.pulses.formats.records import first_bytes, parsed_as
from pulse2rtl.pulses.options import ReadOptions

_HDF5_BASED = b"MATLAB 7.3"


def chunks(path: Path, options: ReadOptions) -> Iterator[Pulses | str]:
    if first_bytes(path, len(_HDF5_BASED)) == _HDF5_BASED:
        yield from hdf5.chunks(path, options, from_matlab=True)
        return
    with parsed_as("a MATLAB file"):
        yield from array_chunks(dict(_arrays(loadmat(path, simplify_cells=True))), options)


def _arrays(variables: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Stored]]:
    """Every array, with the fields of a struct named struct/field."""
    for name, value in variables.items():
        if isinstance(value, dict):
            yield from _arrays(value, f"{prefix}{name}/")
        elif isinstance(value, np.ndarray) and not name.startswith("__"):
            yield prefix + name, Stored.in_memory(value)
