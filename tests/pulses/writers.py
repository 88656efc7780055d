"""Synthetic digitiser files, packed field by field and so apart from the readers' NumPy records."""

import struct

import numpy as np


def waveforms(count=12, length=40, *, baseline=3000, height=900, noise=3, seed=0):
    """Negative-going pulses of varied height, as integers."""
    rng = np.random.default_rng(seed)
    age = np.maximum(np.arange(length) - length // 4, 0)
    shape = np.exp(-age / (length / 6)) - np.exp(-age / (length / 20))
    pulses = baseline - rng.uniform(0.5, 2, (count, 1)) * height * shape
    return np.rint(rng.normal(pulses, noise)).astype(np.int64)


def compass_events(samples, channels=(0,), boards=(0,)):
    return [
        {
            "board": boards[number % len(boards)],
            "channel": channels[number % len(channels)],
            "time": 2**53 + 1 + 12_345_678 * number,
            "energy": 700 + number,
            "short": 710 - 3 * (number % 200),
            "flags": 0x4000 | (number & 1) << 7,
            "samples": [int(sample) for sample in row],
        }
        for number, row in enumerate(samples)
    ]


def compass_2(events, word=0xCAED, *, header=True):
    packed = [struct.pack("<H", word)] if header else []
    for event in events:
        packed.append(struct.pack("<HHQ", event["board"], event["channel"], event["time"]))
        for bit, code, value in ((1, "<H", event["energy"]), (2, "<d", 661.7), (4, "<H", event["short"])):
            if word & bit:
                packed.append(struct.pack(code, value))
        packed.append(struct.pack("<I", event["flags"]))
        if word & 8:
            count = len(event["samples"])
            packed.append(struct.pack(f"<BI{count}H", 1, count, *event["samples"]))
    return b"".join(packed)


def compass_1(events, flags="I", *, short=True):
    names = ["board", "channel", "time", "energy", *(["short"] if short else []), "flags"]
    return b"".join(
        struct.pack(
            f"<HHQH{'H' * short}{flags}I{len(event['samples'])}H",
            *(event[name] for name in names),
            len(event["samples"]),
            *event["samples"],
        )
        for event in events
    )


def compass_csv(events, heading="BOARD;CHANNEL;TIMETAG;ENERGY;ENERGYSHORT;FLAGS;PROBE_CODE;SAMPLES"):
    lines = [heading]
    for event in events:
        cells = {
            "BOARD": event["board"],
            "CHANNEL": event["channel"],
            "TIMETAG": event["time"],
            "ENERGY": event["energy"],
            "CALIB_ENERGY": 661.7,
            "ENERGYSHORT": event["short"],
            "FLAGS": hex(event["flags"]),
            "PROBE_CODE": 1,
            "SAMPLES": ";".join(map(str, event["samples"])),
        }
        lines.append(";".join(str(cells[name]) for name in heading.split(";")))
    return "\n".join(lines) + "\n"


def wavedump(samples, code="H", *, header=True, extra_words=(), channel=3):
    packed = []
    for number, row in enumerate(samples):
        payload = struct.pack(f"<{len(extra_words)}I{len(row)}{code}", *extra_words, *row)
        words = struct.pack("<6I", 24 + len(payload), 31, 0, channel, number, 1000 * number)
        packed.append(words * header + payload)
    return b"".join(packed)


def wavedump_ascii(samples, *, header=True, channel="3", extra_lines=()):
    lines = []
    for number, row in enumerate(samples):
        if header:
            lines += [f"Record Length: {len(row)}", "BoardID: 31", f"Channel: {channel}"]
            lines += [f"Event Number: {number}", "Pattern: 0x0000", f"Trigger Time Stamp: {1000 * number}"]
            lines += ["DC offset (DAC): 0x3333", *extra_lines]
        lines += map(str, row)
    return "\n".join(lines) + "\n"


def wavedump_2(samples, channels=1):
    packed = []
    for number, record in enumerate(samples.reshape(-1, channels * samples.shape[1])):
        packed.append(struct.pack("<IQIQ", number, 1000 * number, samples.shape[1], 8))
        packed.append(struct.pack("<i", channels) * (channels > 1))
        packed.append(struct.pack(f"<{len(record)}f", *record))
    return b"".join(packed)


def drs4(samples, boards):
    """`boards` maps serial numbers to channels. Event n is taken n ms after noon on 29 February 2024."""
    packed = [b"DRS2TIME"]
    for serial, channels in boards.items():
        packed.append(b"B#" + struct.pack("<H", serial))
        packed += [b"C%03d" % channel + struct.pack("<f", 0.2) * 1024 for channel in channels]
    rows = iter(samples)
    for number in range(len(samples) // sum(map(len, boards.values()))):
        packed.append(b"EHDR" + struct.pack("<I7Hh", number, 2024, 2, 29, 12, 0, 0, number, 0))
        for serial, channels in boards.items():
            packed.append(b"B#" + struct.pack("<H", serial) + b"T#" + struct.pack("<H", 17))
            packed += [b"C%03d" % channel + struct.pack("<I1024H", 5, *next(rows)) for channel in channels]
    return b"".join(packed)


def abcd(events):
    return b"".join(
        struct.pack("<QHHHBB", event["time"], event["short"], event["energy"], 8000, event["channel"], 0)
        for event in events
    )


def column(events, name):
    return [event[name] for event in events]


def tail_and_total(events):
    return [[event["energy"] - event["short"], event["energy"]] for event in events]
