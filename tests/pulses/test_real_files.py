import struct

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from pulse2rtl.pulses import channels, read

SHAPES = {
    "clyc-edges/pulses.csv": (1798, 161),
    "clyc-long/pulses.csv": (200, 2048),
    "cf252-charges/events.ade": (91_952, 2),
    "wavedump/sipm_wave0.dat": (293, 406),
    "wavedump/hpge_wave0.dat": (8, 10_000),
    "compass/two_channels.BIN": (102, 1000),
    "compass/five_pulses.CSV": (5, 1500),
    "drs4/one_channel.dat": (1000, 1024),
    "lh5/hpge_raw.lh5": (100, 5592),
}


@pytest.mark.parametrize("name", SHAPES)
def test_shape(real_data, name):
    samples = read(real_data / name).samples
    assert samples.shape == SHAPES[name]
    assert samples.dtype.kind in "iu"


def test_clyc_tables(real_data):
    edges = read(real_data / "clyc-edges/pulses.csv")
    expected = np.loadtxt(real_data / "clyc-edges/pulses.csv", delimiter=",", skiprows=1)
    assert_array_equal(np.column_stack([edges.samples, edges.labels]), expected)
    long = read(real_data / "clyc-long/pulses.csv")
    assert set(long.labels) == {"gamma", "neutron"}
    assert long.notes == ("left out, as not samples: column 'fci_ref_100msps'",)


def test_cf252_charges(real_data):
    tail, total = read(real_data / "cf252-charges/events.ade").samples.T
    assert ((total == 65_535).sum(), (total == 0).sum(), (tail < 0).sum()) == (857, 11, 3971)


@pytest.mark.parametrize(
    "name", ["wavedump/hpge_wave0.dat", "compass/two_channels.BIN", "drs4/one_channel.dat"]
)
def test_the_last_event_is_the_last_bytes(real_data, name):
    length = SHAPES[name][1]
    expected = struct.unpack(f"<{length}H", (real_data / name).read_bytes()[-2 * length :])
    assert_array_equal(read(real_data / name).samples[-1], expected)


def test_cut_off_record_and_channels(real_data):
    assert "812 of 836 bytes" in read(real_data / "wavedump/sipm_wave0.dat").notes[0]
    assert channels(real_data / "compass/two_channels.BIN") == [0, 1]
    assert set(read(real_data / "compass/five_pulses.CSV").flags) == {0x8000}
