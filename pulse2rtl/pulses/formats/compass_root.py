"""CAEN CoMPASS ROOT trees."""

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


def chunks(path: Path, options: ReadOptions) -> Iterator[Pulses]:
    # Given a name, uproot would take a colon in it for a URL or an object's path.
    with path.open("rb") as file, parsed_as("a ROOT file"), uproot.open(file, array_cache=None) as directory:
        tree = _tree(directory, options)
        wanted = [*_FIELDS, *([] if options.charges else ["Samples"])]
        branches = [name for name in wanted if name in tree]
        if not branches:
            raise InputError(f"tree {tree.name!r} has none of CoMPASS's branches ({', '.join(wanted)})")
        for name in branches:
            _require_sound_baskets(tree[name])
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


def _tree(directory: Any, options: ReadOptions) -> Any:
    trees = list(dict.fromkeys(directory.keys(filter_classname="TTree", cycle=False)))
    picked = [name for name in trees if options.dataset in (None, name)]
    if not trees:
        raise InputError(
            "there is no tree of events; CoMPASS keeps them in its Data files, not with its spectra"
        )
    if len(picked) != 1:
        raise InputError(f"set `dataset` to one of the trees: {', '.join(trees)}")
    return directory[picked[0]]


def _require_sound_baskets(branch: Any) -> None:
    """uproot allocates whatever size a basket claims."""
    for basket in range(branch.num_baskets - len(branch.embedded_baskets)):
        claimed = branch.basket_key(basket).data_uncompressed_bytes
        if claimed > branch.member("fTotBytes"):
            raise InputError(
                f"basket {basket} of {branch.name} claims {claimed:,} bytes; the file is damaged"
            )
