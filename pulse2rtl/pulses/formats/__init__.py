"""One module a format, loaded on use.

Each has `chunks(path, options)`, which yields `Pulses` of one record length and, as strings, notes for the
user. Its messages name the place; the file's name is added here.
"""

from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from pulse2rtl.errors import InputError
from pulse2rtl.pulses.events import Pulses
from pulse2rtl.pulses.formats.detection import detect
from pulse2rtl.pulses.options import ReadOptions

# CoMPASS may write its header in the first file of a run alone.
_HEADER_ONCE_A_RUN = ("compass", "compass-csv")
_MODULE_NAMES = {"numpy": "numpy_files"}


def file_chunks(path: Path, options: ReadOptions, *, opener: Path) -> Iterator[Pulses | str]:
    """The chunks and notes of one file of the run that `opener` begins."""
    try:
        if not path.stat().st_size:
            yield "the file is empty"
            return
        opener = opener if opener.suffix == path.suffix and opener.stat().st_size else path
        name = detect(opener, options)
        if name not in _HEADER_ONCE_A_RUN and opener != path:
            name, opener = detect(path, options), path
        module = import_module(f"{__name__}.{_MODULE_NAMES.get(name, name.replace('-', '_'))}")
        yield from module.chunks(path, options, *([opener] if name in _HEADER_ONCE_A_RUN else []))
    except InputError as error:
        raise InputError(f"{path}: {error}") from error.__cause__
    except UnicodeDecodeError:
        raise InputError(f"{path}: the text is not UTF-8; save it as UTF-8 (CSV UTF-8 in Excel)") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}; check the path") from None
