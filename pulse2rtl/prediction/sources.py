"""Which files can be read on their own."""

from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any

from pulse2rtl.errors import InputError
from pulse2rtl.pulses import ReadOptions
from pulse2rtl.pulses.formats.compass import header_word
from pulse2rtl.pulses.formats.detection import detect
from pulse2rtl.pulses.formats.records import first_bytes
from pulse2rtl.pulses.reading import Paths
from pulse2rtl.validation import validated


def as_paths(files: Paths) -> list[Path]:
    paths = [Path(files)] if isinstance(files, str | PathLike) else [Path(file) for file in files]
    if not paths:
        raise InputError("no file was given")
    return paths


def split_runs(paths: list[Path], options: dict[str, Any]) -> list[list[Path]]:
    """Each file is a run, except that an empty one, or CoMPASS's without a header, continues the last."""
    checked, runs = validated(ReadOptions, options), [[paths[0]]]
    for path in paths[1:]:
        if _continues(runs[-1][0], path, checked):
            runs[-1].append(path)
        else:
            runs.append([path])
    return runs


def _continues(opener: Path, path: Path, options: ReadOptions) -> bool:
    # A file that cannot be read gets its message from the reader.
    with suppress(InputError, OSError, UnicodeDecodeError):
        if not path.stat().st_size or not opener.stat().st_size:
            return True
        name = detect(opener, options) if opener.suffix == path.suffix else None
        if name == "compass":
            return not header_word(first_bytes(path, 2))
        return name == "compass-csv" and first_bytes(path, 5) != first_bytes(opener, 5)
    return False
