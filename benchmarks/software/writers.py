"""Large synthetic files, made by repeating a block of events."""

import io
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

# Energy and short-gate energy in each record, with a waveform or without.
COMPASS_WAVEFORMS, COMPASS_CHARGES = 0xCAED, 0xCAE5


@dataclass(frozen=True)
class Layout:
    """`header` takes the shape of the whole file's samples, and `block` one block of them."""

    suffix: str
    header: Callable[[tuple[int, int]], bytes]
    block: Callable[[np.ndarray], bytes]

    def write(self, folder: Path, samples: np.ndarray, megabytes: float) -> tuple[Path, int]:
        """The file, and the events in it."""
        block, path = self.block(samples), folder / f"run{self.suffix}"
        repeats = max(round(megabytes * 1e6 / len(block)), 1)
        with path.open("wb") as file:
            file.write(self.header((repeats * len(samples), samples.shape[1])))
            file.writelines([block] * repeats)
        return path, repeats * len(samples)


def _compass(word: int) -> Layout:
    def block(samples: np.ndarray) -> bytes:
        count, length = samples.shape
        fields = [
            ("board", "<u2"),
            ("channel", "<u2"),
            ("time", "<u8"),
            ("gates", "<u2", 2),
            ("flags", "<u4"),
        ]
        waveform = [("code", "u1"), ("length", "<u4"), ("samples", "<u2", length)]
        records = np.zeros(count, fields + waveform * (word == COMPASS_WAVEFORMS))
        records["channel"], records["time"] = np.arange(count) % 2, np.arange(count) * 10**6
        records["gates"] = 1000, 800
        if word == COMPASS_WAVEFORMS:
            records["code"], records["length"], records["samples"] = 1, length, samples
        return records.tobytes()

    return Layout(".BIN", lambda shape: word.to_bytes(2, "little"), block)


def _wavedump_block(samples: np.ndarray) -> bytes:
    records = np.zeros(len(samples), [("header", "<u4", 6), ("samples", "<u2", samples.shape[1])])
    records["header"][:, 0], records["header"][:, 4] = records.itemsize, np.arange(len(samples))
    records["samples"] = samples
    return records.tobytes()


def _wavedump_ascii_block(samples: np.ndarray) -> bytes:
    return "".join(
        f"Record Length: {len(row)}\nBoardID: 31\nChannel: 0\nEvent Number: {number}\nPattern: 0x0000\n"
        f"Trigger Time Stamp: {number}\nDC offset (DAC): 0x3333\n" + "".join(f"{value}\n" for value in row)
        for number, row in enumerate(samples.tolist())
    ).encode()


def _npy_header(shape: tuple[int, int]) -> bytes:
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<i2", "fortran_order": False, "shape": shape})
    return header.getvalue()


def _lines(rows: list[list]) -> bytes:
    return "".join(",".join(map(str, row)) + "\n" for row in rows).encode()


COMPASS = _compass(COMPASS_WAVEFORMS)
COMPASS_LIST = _compass(COMPASS_CHARGES)
WAVEDUMP = Layout(".dat", lambda shape: b"", _wavedump_block)
WAVEDUMP_ASCII = Layout(".txt", lambda shape: b"", _wavedump_ascii_block)
NPY = Layout(".npy", _npy_header, lambda samples: samples.astype("<i2").tobytes())
TABLE = Layout(
    ".csv",
    lambda shape: _lines([[f"s{n}" for n in range(shape[1])]]),
    lambda samples: _lines(samples.tolist()),
)
