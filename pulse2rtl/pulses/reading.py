"""Reading any pulse file."""

from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any

from pulse2rtl.errors import InputError
from pulse2rtl.pulses.events import Pulses, concatenate
from pulse2rtl.pulses.options import ReadOptions

_MODULES = {".npy": "numpy_files", ".npz": "numpy_files", ".ade": "abcd"}


def read(path: str | PathLike[str], **options: Any) -> Pulses:
    """The events of a file. `options` are the fields of `ReadOptions`; `labels` is None if it has none."""
    path = Path(path)
    module = import_module(f"pulse2rtl.pulses.{_MODULES.get(path.suffix.lower(), 'table')}")
    try:
        parts = list(module.chunks(path, ReadOptions(**options)))
        if not parts:
            raise InputError("holds no events")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; check the path") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return concatenate(parts)
