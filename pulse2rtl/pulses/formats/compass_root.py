"""CAEN CoMPASS ROOT trees."""

import io
import os
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import uproot

from pulse2rtl.errors import InputError
from pulse2rtl.pulses.events import Pulses
from pulse2rtl.pulses.formats import compass
from pulse2rtl.pulses.formats.records import parsed_as, rows_by_length
from pulse2rtl.pulses.limits import CHUNK_BYTES
from pulse2rtl.pulses.options import ReadOptions
from pulse2rtl.pulses.values import adc_codes, counted_from

_FIELDS = {
    "Board": "board",
    "Channel": "channel",
    "Timestamp": "timestamp",
    "Energy": "energy",
    "EnergyShort": "short",
    "Flags": "flags",
}
# A key starts with its own size and version, then the unpacked size of its object.
_OBJECT_BYTES = struct.Struct(">6xi")
# The description of a tree or of classes is no larger than this, or than so many times the whole file.
_LARGEST_DESCRIPTION, _BEST_RATIO = 2**28, 1000


class _File(io.BufferedReader):
    """Python allocates all that a read asks for, however short the file is."""

    @property
    def size(self) -> int:
        return os.fstat(self.fileno()).st_size

    def read(self, size: int | None = -1, /) -> bytes:
        return super().read(size and min(size, self.size))


def chunks(path: Path, options: ReadOptions) -> Iterator[Pulses]:
    # Given a name, uproot would take a colon in it for a URL or an object's path.
    file = _File(io.FileIO(path))
    with file, parsed_as("a ROOT file"), uproot.open(file, array_cache=None) as directory:
        _require_sound_key(file, directory.file.fSeekInfo, "the list of classes")
        tree = _tree(file, directory, options)
        wanted = [*_FIELDS, *([] if options.charges else ["Samples"])]
        branches = [name for name in wanted if name in tree]
        if not branches:
            raise InputError(f"tree {tree.name!r} has none of CoMPASS's branches ({', '.join(wanted)})")
        for name in branches:
            stored = tree[name].num_baskets - len(tree[name].embedded_baskets)
            for basket, place in enumerate(tree[name].member("fBasketSeek")[:stored]):
                _require_sound_key(file, place, f"basket {basket} of {name}", tree[name].member("fTotBytes"))
        first = 0
        for arrays in tree.iterate(branches, step_size=f"{CHUNK_BYTES} B", library="np"):
            fields = {field: arrays[name] for name, field in _FIELDS.items() if name in arrays}
            if "Samples" not in arrays:
                yield compass.events(fields, None)
                continue
            waveforms = [np.asarray(waveform) for waveform in arrays["Samples"]]
            for length, rows in rows_by_length(np.array([len(waveform) for waveform in waveforms])):
                stacked = np.array([waveforms[row] for row in rows])
                samples = adc_codes(stacked, options, counted_from(first)) if length else None
                yield compass.events({name: values[rows] for name, values in fields.items()}, samples)
            first += len(waveforms)


def _tree(file: _File, directory: Any, options: ReadOptions) -> Any:
    trees = list(dict.fromkeys(directory.keys(filter_classname="TTree", cycle=False)))
    picked = [name for name in trees if options.dataset in (None, name)]
    if not trees:
        raise InputError(
            "there is no tree of events; CoMPASS keeps them in its Data files, not with its spectra"
        )
    if len(picked) != 1:
        raise InputError(f"set `dataset` to one of the trees: {', '.join(trees)}")
    _require_sound_key(file, directory.key(picked[0]).fSeekKey, f"the tree {picked[0]}")
    return directory[picked[0]]


def _require_sound_key(file: _File, place: int, what: str, most: int | None = None) -> None:
    """uproot allocates whatever size a key claims for its object."""
    (claimed,) = _OBJECT_BYTES.unpack(os.pread(file.fileno(), _OBJECT_BYTES.size, place))
    if claimed > (most or min(_LARGEST_DESCRIPTION, _BEST_RATIO * file.size)):
        raise InputError(f"{what} claims {claimed:,} bytes; the file is damaged")
