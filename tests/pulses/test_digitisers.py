"""WaveDump, DRS4 and ABCD."""

import struct
from datetime import UTC, datetime

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from pulses import writers
from pulses.writers import waveforms

from pulse2rtl.errors import InputError
from pulse2rtl.pulses import channels, read

SAMPLES = waveforms(40, 136)
BOARDS = {
    "8 bits": ("B", waveforms(40, 136, baseline=200, height=150, noise=1)),
    "10 bits near zero": ("H", 20 - waveforms(40, 136, baseline=10, height=500, noise=0.6)),
    "12 bits": ("H", SAMPLES),
    "12 bits with equal bytes": ("H", waveforms(40, 136, baseline=0x0C0C, height=10)),
    "14 bits": ("H", waveforms(40, 136, baseline=15_000, height=12_000, noise=20)),
    "16 bits that look like floats": ("H", waveforms(40, 136, baseline=0x4540)),
    "floats": ("f", SAMPLES),
}

pytestmark = pytest.mark.usefixtures("small_chunks")


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("board", BOARDS)
def test_wavedump_sample_type_is_found_from_the_values(saved, board, header):
    code, samples = BOARDS[board]
    path = saved("wave0.dat", writers.wavedump(samples, code, header=header))
    pulses = read(path, **({} if header else {"record_length": 136}))
    assert_array_equal(pulses.samples, samples)
    assert pulses.notes == ()
    if header:
        assert set(pulses.channels) == {3}
        assert pulses.timestamps.tolist() == list(range(0, 40_000, 1000))


@pytest.mark.parametrize(
    "samples", [np.full((4, 40), 257), np.random.default_rng(0).integers(2**16, size=(4, 40))]
)
def test_wavedump_asks_for_a_sample_type_in_doubt(saved, samples):
    path = saved("wave0.dat", writers.wavedump(samples))
    with pytest.raises(InputError, match="give `sample_type`"):
        read(path)
    assert_array_equal(read(path, sample_type="uint16").samples, samples)


@pytest.mark.parametrize("board", BOARDS)
def test_wavedump_without_headers_asks_for_the_length(saved, board):
    code, samples = BOARDS[board]
    with pytest.raises(InputError, match="`record_length`"):
        read(saved("wave0.dat", writers.wavedump(samples, code, header=False)))


def test_wavedump_trusts_its_header_over_the_option(saved):
    pulses = read(saved("wave0.dat", writers.wavedump(SAMPLES)), record_length=130)
    assert_array_equal(pulses.samples, SAMPLES)
    assert pulses.notes == ("`record_length` is 130, but the file's events have 136 samples",)


@pytest.mark.parametrize("extra_words", [(), (0x7FFF, 512)])
def test_x742_fractions_are_rounded_under_either_header(saved, extra_words):
    pulses = read(saved("wave_0.dat", writers.wavedump(SAMPLES + 0.25, "f", extra_words=extra_words)))
    assert_array_equal(pulses.samples, SAMPLES)
    assert pulses.notes == ("rounded the samples to whole ADC counts",)


def test_a_patched_wavedump_counter_is_not_taken_for_channels(saved):
    records = (struct.pack("<6I136H", 296, 31, 5, number, 0, 0, *row) for number, row in enumerate(SAMPLES))
    assert channels(saved("wave5.dat", b"".join(records))) == [5]


def test_wavedump_names_the_first_damaged_record(saved):
    content = writers.wavedump(SAMPLES)
    with pytest.raises(InputError, match="record 20 differs in size"):
        read(saved("wave0.dat", content[: 20 * 296] + content[20 * 296 + 2 :]))


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("extra_lines", [(), ("Start Index Cell: 17", "Date: 2024-02-29 12:00:00")])
def test_wavedump_ascii_with_headers(saved, ending, extra_lines):
    text = writers.wavedump_ascii(SAMPLES, extra_lines=extra_lines)
    pulses = read(saved("wave3.txt", text.replace("\n", ending)))
    assert_array_equal(pulses.samples, SAMPLES)
    assert set(pulses.channels) == {3}
    assert pulses.timestamps.tolist() == list(range(0, 40_000, 1000))


def test_wavedump_ascii_of_an_x742_trigger_has_decimals_and_no_channel(saved):
    pulses = read(saved("TR_0_0.txt", writers.wavedump_ascii(SAMPLES - 0.25, channel="TR_0_0")))
    assert_array_equal(pulses.samples, SAMPLES)
    assert pulses.channels is None


def test_wavedump_ascii_cut_anywhere_keeps_the_whole_events(saved):
    samples = SAMPLES[:3, :4]
    text, two = writers.wavedump_ascii(samples), writers.wavedump_ascii(samples[:2])
    for end in range(len(two) + 1, len(text) - 1):
        pulses = read(saved("wave0.txt", text[:end]))
        assert_array_equal(pulses.samples, samples[:2])
        assert pulses.notes == ("left out the last record, which is cut off at event 2",)


def test_wavedump_ascii_without_headers(saved):
    path = saved("wave0.txt", writers.wavedump_ascii(SAMPLES, header=False) + "3000\n")
    with pytest.raises(InputError, match="give `record_length`"):
        read(path)
    pulses = read(path, record_length=136)
    assert_array_equal(pulses.samples, SAMPLES)
    assert pulses.notes == ("left out the last record, which is cut off at 1 of 136 samples",)


def test_wavedump_ascii_names_an_event_that_lost_a_line(saved):
    lines = writers.wavedump_ascii(SAMPLES).splitlines(keepends=True)
    del lines[2 * 143 + 50]
    with pytest.raises(InputError, match="event 2 has 135 samples, not 136"):
        read(saved("wave0.txt", "".join(lines)))


@pytest.mark.parametrize("count", [1, 4])
def test_wavedump_2_has_its_channels_in_one_record(saved, count):
    path = saved("run.bin", writers.wavedump_2(SAMPLES, count))
    assert channels(path) == list(range(count))
    assert_array_equal(read(path, channel=count - 1).samples, SAMPLES[count - 1 :: count])


def test_drs4_with_two_boards(saved):
    samples = waveforms(12, 1024, baseline=33_000)
    path = saved("run.dat", writers.drs4(samples, {2711: [1, 3], 2712: [1]})[:-9])
    pulses = read(path, board=2711, channel=3)
    assert_array_equal(pulses.samples, samples[1:9:3])
    noon = int(datetime(2024, 2, 29, 12, tzinfo=UTC).timestamp()) * 1000
    assert pulses.timestamps.tolist() == [noon, noon + 1, noon + 2]
    assert "cut off" in pulses.notes[0]
    with pytest.raises(InputError, match="boards 2711, 2712; set `board`"):
        read(path, channel=1, one_channel=True)


def test_abcd_gives_signed_charges(saved):
    events = writers.compass_events(np.zeros((300, 0)), channels=(0, 7))
    pulses = read(saved("run.ade", writers.abcd(events) + b"\0" * 5), channel=0)
    assert pulses.charges
    assert pulses.samples.tolist() == writers.tail_and_total(events[::2])
    assert pulses.samples[0, 0] == -10
    assert pulses.timestamps.tolist() == writers.column(events[::2], "time")
    assert pulses.notes == ("left out the last record, which is cut off at 5 of 16 bytes",)
