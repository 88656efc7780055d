"""ABCD event files (.ade): two gate charges an event, and no waveforms."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from pulse2rtl.pulses.events import Pulses
from pulse2rtl.pulses.formats.records import cut_off, equal_records
from pulse2rtl.pulses.options import ReadOptions
from pulse2rtl.pulses.values import gate_charges

_EVENT = np.dtype(
    [
        ("time", "<u8"),
        ("short", "<u2"),
        ("long", "<u2"),
        ("baseline", "<u2"),
        ("channel", "u1"),
        ("group", "u1"),
    ]
)


def chunks(path: Path, options: ReadOptions) -> Iterator[Pulses | str]:
    for _, events in equal_records(path, _EVENT):
        yield Pulses(
            gate_charges(events["short"], events["long"]),
            charges=True,
            channels=events["channel"].copy(),
            timestamps=events["time"].copy(),
        )
    yield from cut_off(path, _EVENT)
