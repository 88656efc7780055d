from pathlib import Path

import awkward as ak
import numpy as np
import pytest
import uproot
from numpy.testing import assert_array_equal
from pulses.writers import (
    column,
    compass_1,
    compass_2,
    compass_csv,
    compass_events,
    tail_and_total,
    waveforms,
)

from pulse2rtl.errors import InputError
from pulse2rtl.pulses import channels, read

SAMPLES = waveforms(60)
EVENTS = compass_events(SAMPLES)


def assert_events(pulses, events, *, charges=False):
    assert pulses.charges == charges
    assert pulses.samples.tolist() == (tail_and_total(events) if charges else column(events, "samples"))
    assert pulses.timestamps.tolist() == column(events, "time")
    assert pulses.flags.tolist() == column(events, "flags")


def two_lengths():
    events = compass_events(SAMPLES, channels=(2, 5, 5))
    return [event | {"samples": event["samples"][:7]} if event["channel"] == 2 else event for event in events]


def root_file(path, events, trees=("Data_R",), *, waves=True):
    types = {
        "Channel": "u2",
        "Timestamp": "u8",
        "Board": "u2",
        "Energy": "u2",
        "EnergyShort": "u2",
        "Flags": "u4",
    }
    names = ["channel", "time", "board", "energy", "short", "flags"]
    branches = {
        branch: np.array(column(events, name), types[branch])
        for branch, name in zip(types, names, strict=True)
    }
    if waves:
        branches["Samples"] = ak.values_astype(ak.Array(column(events, "samples")), "int16")
        types["Samples"] = "var * int16"
    with uproot.recreate(path) as file:
        for tree in trees:
            file.mktree(tree, types).extend(branches)
    return path


@pytest.mark.usefixtures("small_chunks")
@pytest.mark.parametrize("word", [0xCAE5, 0xCAE7, 0xCAE8, 0xCAE9, 0xCAEA, 0xCAEB, 0xCAED, 0xCAEF], ids=hex)
def test_version_2_follows_its_header_bits(saved, word):
    pulses = read(saved("run.BIN", compass_2(EVENTS, word)))
    assert_events(pulses, EVENTS, charges=not word & 8)
    assert (pulses.gate_charges is not None) == (word in (0xCAED, 0xCAEF))


@pytest.mark.parametrize(("flags", "short"), [("I", True), ("H", True), ("H", False)])
def test_version_1_layouts_are_found_by_chaining(saved, flags, short):
    assert_events(read(saved("run.bin", compass_1(EVENTS, flags, short=short))), EVENTS)


def test_version_1_without_waveforms_gives_charges(saved):
    events = [event | {"samples": []} for event in EVENTS]
    assert_events(read(saved("run.bin", compass_1(events))), events, charges=True)


@pytest.mark.parametrize("write", [compass_2, compass_csv])
def test_charges_come_beside_waveforms_or_alone(saved, write):
    path = saved("run.dat", write(EVENTS))
    assert read(path).gate_charges.tolist() == tail_and_total(EVENTS)
    assert_events(read(path, charges=True), EVENTS, charges=True)


def test_one_gate_alone_is_refused(saved):
    with pytest.raises(InputError, match="save waveforms or both gates"):
        read(saved("run.BIN", compass_2(EVENTS, 0xCAE1)))
    with pytest.raises(InputError, match="remove `charges`"):
        read(saved("run.BIN", compass_2(EVENTS, 0xCAE9)), charges=True)


@pytest.mark.parametrize("word", [0xCAE5, 0xCAED], ids=hex)
def test_later_files_of_a_run_may_lack_the_header(saved, word):
    parts = [
        saved("run.BIN", compass_2(EVENTS[:20], word)),
        saved("run_1.BIN", compass_2(EVENTS[20:40], word, header=False)),
        saved("run_2.BIN", compass_2(EVENTS[40:], word)),
    ]
    assert_events(read(parts), EVENTS, charges=not word & 8)
    assert_events(read(parts[1]), EVENTS[20:40], charges=not word & 8)


def test_a_headerless_file_that_fits_two_layouts_asks(saved):
    events = [event | {"flags": 0} for event in EVENTS]
    path = saved("run_1.BIN", compass_2(events, 0xCAE5, header=False))
    with pytest.raises(InputError, match=r'"v1-flags16-pha" and 0xCAE5.*`compass_layout`'):
        read(path)
    assert_events(read(path, compass_layout=0xCAE5), events, charges=True)


@pytest.mark.usefixtures("small_chunks")
@pytest.mark.parametrize("write", [compass_2, compass_csv, "root"])
def test_channels_may_differ_in_length(saved, tmp_path, write):
    events = two_lengths()
    path = root_file(tmp_path / "run.root", events) if write == "root" else saved("run.dat", write(events))
    assert channels(path) == [2, 5]
    for channel in 2, 5:
        assert_events(read(path, channel=channel), [event for event in events if event["channel"] == channel])
    assert_events(read(path, charges=True), events, charges=True)
    with pytest.raises(InputError, match=r"40 samples follow events of 7 samples.*set `channel`"):
        read(path)


@pytest.mark.parametrize("lost", [1, 80, 100])
def test_a_cut_off_record_is_noted_and_the_rest_kept(saved, lost):
    pulses = read(saved("run.BIN", compass_2(EVENTS)[:-lost]))
    assert_events(pulses, EVENTS[:-1])
    assert pulses.notes == (f"left out the last record, which is cut off at {105 - lost} bytes",)


@pytest.mark.parametrize("count", [50_000, 2**32 - 1])
def test_a_damaged_length_is_not_taken_for_a_cut_off(saved, count):
    content = bytearray(compass_2(EVENTS))
    content[2 + 3 * 105 + 21 : 2 + 3 * 105 + 25] = count.to_bytes(4, "little")
    with pytest.raises(InputError, match=f"run.BIN: record 3 claims {count:,} samples"):
        read(saved("run.BIN", content))


@pytest.mark.usefixtures("small_chunks")
@pytest.mark.parametrize(
    "heading",
    [
        "BOARD;CHANNEL;TIMETAG;ENERGY;CALIB_ENERGY;FLAGS;PROBE_CODE;SAMPLES",
        "BOARD;CHANNEL;TIMETAG;ENERGY;ENERGYSHORT;FLAGS;PROBE_CODE;SAMPLES",
        "TIMETAG;ENERGY;ENERGYSHORT;FLAGS;SAMPLES",
        "BOARD;CHANNEL;TIMETAG;ENERGY;ENERGYSHORT;FLAGS",
    ],
)
@pytest.mark.parametrize(("separator", "ending"), [(";", "\n"), (";", ";\r\n"), (",", "\r\n")])
def test_csv_columns_are_found_by_name(saved, heading, separator, ending):
    text = compass_csv(EVENTS, heading).replace("\n", ending).replace(";", separator)
    assert_events(read(saved("run.CSV", text)), EVENTS, charges="SAMPLES" not in heading)


def test_a_split_csv_run_has_its_header_once_and_may_be_cut_off(saved):
    lines = compass_csv(EVENTS).splitlines(keepends=True)
    parts = [saved("run.CSV", "".join(lines[:30])), saved("run_1.CSV", "".join(lines[30:])[:-50])]
    pulses = read(parts)
    assert_events(pulses, EVENTS[:-1])
    assert pulses.notes == ("run_1.CSV: left out the last record, which is cut off at line 31",)
    with pytest.raises(InputError, match="list the run's first file before it"):
        read(parts[1])


@pytest.mark.parametrize("tree", ["Data", "Data_R", "Data_F"])
@pytest.mark.parametrize("waves", [True, False])
def test_root_trees(tmp_path, tree, waves):
    path = root_file(tmp_path / "run.root", EVENTS, [tree], waves=waves).rename(tmp_path / "run 12:30.root")
    assert_events(read(path), EVENTS, charges=not waves)


def test_root_with_two_trees_asks(tmp_path):
    path = root_file(tmp_path / "run.root", EVENTS, ["Data_R", "Data_F"])
    with pytest.raises(InputError, match="set `dataset` to one of the trees: Data_R, Data_F"):
        read(path)
    assert_array_equal(read(path, dataset="Data_F").samples, SAMPLES)


def test_root_samples_as_tarrays_objects():
    """uproot cannot write a TArrayS, so ROOT itself wrote this synthetic file from the formulas below."""
    pulses = read(Path(__file__).with_name("tarrays.root"))
    event = np.arange(10)
    assert_array_equal(pulses.samples, 7 * event[:, None] + np.arange(20) ** 2)
    assert_array_equal(pulses.gate_charges, np.column_stack([event - event // 2, event]))
    assert_array_equal(pulses.channels, event % 2)
