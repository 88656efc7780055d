"""Telling a file's format from its first bytes and its name."""

import re
from pathlib import Path

from pulse2rtl.errors import InputError
from pulse2rtl.pulses.formats import compass, wavedump, wavedump2
from pulse2rtl.pulses.formats.records import first_bytes
from pulse2rtl.pulses.options import Format, ReadOptions

_SIGNATURES: dict[bytes, Format] = {
    b"\x93NUMPY": "numpy",
    b"\x89HDF\r\n": "hdf5",
    b"MATLAB 5.0 MAT": "matlab",
    b"MATLAB 7.3 MAT": "matlab",
    b"root\0": "compass-root",
    b"DRS2": "drs4",
}
_SUFFIXES: dict[str, Format] = {
    ".ade": "abcd",
    ".npy": "numpy",
    ".npz": "numpy",
    ".h5": "hdf5",
    ".hdf5": "hdf5",
    ".lh5": "hdf5",
    ".mat": "matlab",
    ".root": "compass-root",
}
_PACKED = (b"PK\x03\x04", b"\x1f\x8b\x08", b"\xd0\xcf\x11\xe0")
_TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
_PRINTABLE = bytes(range(32, 127)) + b"\t\r\n"
_SURVEYED_BYTES = 2**14
_COMPASS_HEADING = re.compile(rb"TIMETAG\W+(CALIB_)?ENERGY.*FLAGS|TIMETAG\W+FLAGS", re.IGNORECASE)
_COMPASS_ROW = re.compile(rb"\d+;\d+;\d+;[\d.;]*0x[0-9a-fA-F]+")
_ONE_NUMBER_A_LINE = re.compile(rb"(\xef\xbb\xbf)?\s*([-+.\de]+[ \t]*[\r\n]\s*){3}")


def detect(path: Path, options: ReadOptions) -> Format:
    head, suffix = first_bytes(path, _SURVEYED_BYTES), path.suffix.lower()
    signed = next((name for signature, name in _SIGNATURES.items() if head.startswith(signature)), None)
    if name := options.format or signed or _SUFFIXES.get(suffix):
        return name
    if head.startswith(_PACKED):
        raise InputError("this is an archive or a spreadsheet; unpack it, or save it as CSV")
    printable = b"\0" not in head and 10 * len(head.translate(None, _PRINTABLE)) < len(head)
    if suffix in _TEXT_SUFFIXES or (printable and options.sample_type is None):
        return _text_format(head)
    return _binary_format(path, head, options)


def _text_format(head: bytes) -> Format:
    if _COMPASS_HEADING.search(head) or _COMPASS_ROW.match(head):
        return "compass-csv"
    if re.search(rb"Record Length:.*\s+BoardID:", head) or _ONE_NUMBER_A_LINE.match(head):
        return "wavedump-ascii"
    return "table"


def _binary_format(path: Path, head: bytes, options: ReadOptions) -> Format:
    if options.record_length or options.sample_type or options.header is False:
        return "wavedump"
    if compass.header_word(head) or options.compass_layout:
        return "compass"
    if path.suffix.lower() == ".bin":
        return "wavedump2" if wavedump2.recognises(path) and not compass.fitting_layouts(path) else "compass"
    if wavedump.has_headers(path):
        return "wavedump"
    if wavedump2.recognises(path):
        return "wavedump2"
    raise InputError(
        "the format of this binary file is unknown. If it holds bare samples, as WaveDump writes them "
        "without headers, give `record_length` and `sample_type`; otherwise set `format`"
    )
