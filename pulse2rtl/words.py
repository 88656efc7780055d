"""Pulses as input beats and results as output words, laid out as core.json says."""

from collections.abc import Mapping

import numpy as np

from pulse2rtl.manifest import Manifest


def to_beats(pulses: np.ndarray, core: Manifest) -> np.ndarray:
    """Bytes, as pulses x beats x bytes a beat. Every bit that the core must ignore is random."""
    lane = np.dtype(f"<u{core.lane_bits // 8}")
    shape = (len(pulses), core.beats * core.samples_per_clock)
    lanes = np.empty(shape, lane)
    lanes[:, : core.samples] = pulses.astype(np.int64, copy=False) if pulses.dtype.kind == "f" else pulses
    if core.sample_bits < core.lane_bits or shape[1] > core.samples:
        used = np.zeros(shape[1], lane)
        used[: core.samples] = (1 << core.sample_bits) - 1
        noise = np.random.default_rng(0).integers(0, np.iinfo(lane).max, shape, lane, endpoint=True)
        lanes = lanes & used | noise & ~used
    return lanes.view(np.uint8).reshape(len(pulses), core.beats, -1)


def stream_beats(stream: np.ndarray, core: Manifest) -> np.ndarray:
    """The same for an unbroken stream of whole beats, as beats x bytes a beat."""
    lanes = core.samples_per_clock
    return to_beats(stream.reshape(-1, lanes), core.model_copy(update={"samples": lanes}))[:, 0]


def to_words(fields: Mapping[str, np.ndarray], core: Manifest) -> np.ndarray:
    """Bytes, as results x bytes a result. Fields that are not given, and spare bits, are zero."""
    count = len(next(iter(fields.values())))
    bits = np.zeros((count, core.result_bits), np.uint8)
    for name, values in fields.items():
        place = core.fields[name]
        signed = values if values.dtype == object else values.astype(np.int64)
        for bit in range(place.bits):
            bits[:, place.lsb + bit] = signed >> (bit if values.dtype == object else min(bit, 63)) & 1
    return np.packbits(bits, axis=1, bitorder="little")


def integers(words: np.ndarray) -> list[int]:
    return [int.from_bytes(word.tobytes(), "little") for word in words]


def field_of(word: int, name: str, core: Manifest) -> int:
    place = core.fields[name]
    value = word >> place.lsb & (1 << place.bits) - 1
    return value - (value >> place.bits - 1 << place.bits) if place.signed else value


def describe_mismatch(got: int, expected: int, core: Manifest) -> str:
    differences = [
        f"{name} is {field_of(got, name, core)}, not {field_of(expected, name, core)}"
        for name in core.fields
        if field_of(got, name, core) != field_of(expected, name, core)
    ]
    return "; ".join(differences) or f"spare bits are set in {got:#x}"
