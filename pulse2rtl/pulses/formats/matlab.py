"""MATLAB .mat files.

SciPy's parser of the versions before 7.3 can crash the interpreter on a damaged file. So a child process
runs it, as this module's main program, and hands the arrays over in a temporary .npz.
"""

import os
import subprocess
import sys
from collections.abc import Iterator, Mapping
from math import prod
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZipFile

import numpy as np

from pulse2rtl.errors import InputError
from pulse2rtl.pulses.events import Pulses
from pulse2rtl.pulses.formats import numpy_files
from pulse2rtl.pulses.formats.records import first_bytes
from pulse2rtl.pulses.options import ReadOptions

_HDF5_BASED = b"MATLAB 7.3"
_BEST_DEFLATE_RATIO = 1032


def chunks(path: Path, options: ReadOptions) -> Iterator[Pulses | str]:
    if first_bytes(path, len(_HDF5_BASED)) == _HDF5_BASED:
        from pulse2rtl.pulses.formats import hdf5

        yield from hdf5.chunks(path, options, from_matlab=True)
        return
    with TemporaryDirectory() as folder:
        converted = Path(folder, "arrays.npz")
        command = [sys.executable, "-P", "-m", __name__, str(path), str(converted)]
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
        child = subprocess.run(
            command, env=environment, capture_output=True, text=True, errors="replace", check=False
        )
        if child.returncode:
            cause = (
                child.stderr.strip().rpartition("\n")[2][:200] if child.returncode == 1 else "it is damaged"
            )
            raise InputError(f"cannot be read as a MATLAB file ({cause}); copy or save it again")
        yield from numpy_files.chunks(converted, options)


def _convert(source: Path, target: Path) -> None:
    from scipy.io import loadmat, whosmat

    for name, shape, kind in whosmat(source):
        if kind != "sparse" and prod(shape) > _BEST_DEFLATE_RATIO * source.stat().st_size:
            sys.exit(f"{name!r} claims the shape {shape}")
    with ZipFile(target, "w") as archive:
        for name, array in _arrays(loadmat(source, simplify_cells=True)):
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def _arrays(variables: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, np.ndarray]]:
    """Every array, with the fields of a struct named struct/field, and cells as text."""
    for name, value in variables.items():
        if isinstance(value, dict):
            yield from _arrays(value, f"{prefix}{name}/")
        elif isinstance(value, np.ndarray) and not name.startswith("__"):
            cells = value.dtype.hasobject
            if not cells or all(np.isscalar(cell) for cell in value.flat):
                yield prefix + name, value.astype(str) if cells else np.ascontiguousarray(value)


if __name__ == "__main__":
    _convert(*map(Path, sys.argv[1:]))
