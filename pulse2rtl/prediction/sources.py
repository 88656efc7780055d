"""Which files can be read on their own."""

from contextlib import suppress
from pathlib import Path

from pulse2rtl.errors import InputError
from pulse2rtl.pulses import Pulses, ReadOptions
from pulse2rtl.pulses.formats import file_chunks
from pulse2rtl.pulses.formats.compass import header_word
from pulse2rtl.pulses.formats.detection import detect
from pulse2rtl.pulses.formats.records import first_bytes
from pulse2rtl.pulses.selection import Selection


def split_runs(paths: list[Path], options: ReadOptions) -> list[list[Path]]:
    """Each file is a run, except that an empty one, or CoMPASS's without a header, continues the last."""
    runs = [[paths[0]]]
    for path in paths[1:]:
        if _continues(runs[-1][0], path, options):
            runs[-1].append(path)
        else:
            runs.append([path])
    return runs


def holds_events(run: list[Path], options: ReadOptions) -> bool:
    """Whether any is of the chosen board and channel. A digitiser often writes a file for each channel."""
    selection = Selection(options, one_channel=False)
    items = (item for path in run for item in file_chunks(path, options, opener=run[0]))
    return any(isinstance(item, Pulses) and len(selection.keep(item)) for item in items)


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
