"""Whatever is done to a file, reading it gives events or an InputError, in little memory."""

import tracemalloc

import h5py
import numpy as np
import pytest
import uproot
from hypothesis import given, settings
from hypothesis import strategies as st
from pulses import writers
from scipy.io import savemat
from tools import LONG

from pulse2rtl.errors import InputError
from pulse2rtl.pulses import read

SAMPLES = writers.waveforms(6, 16).astype(np.int16)
ARRAYS = {"samples": SAMPLES, "labels": np.arange(6) % 2}
EVENTS = writers.compass_events(SAMPLES, channels=(0, 1))
CONTENTS = {
    "compass2.bin": writers.compass_2(EVENTS),
    "list.bin": writers.compass_2(EVENTS, 0xCAE5),
    "compass1.bin": writers.compass_1(EVENTS),
    "wave0.dat": writers.wavedump(SAMPLES),
    "wave_0.dat": writers.wavedump(SAMPLES, "f"),
    "wavedump2.bin": writers.wavedump_2(SAMPLES, 2),
    "drs4.dat": writers.drs4(writers.waveforms(2, 1024), {7: [1]}),
    "run.ade": writers.abcd(EVENTS),
    "compass.csv": writers.compass_csv(EVENTS).encode(),
    "wave0.txt": writers.wavedump_ascii(SAMPLES).encode(),
    "table.csv": b"s0,s1,s2,s3,time,label\n" + b"5,6,9,7,0.5,a\n5,5,8,6,1.5,b\n" * 3,
}
BY_LIBRARY = ["a.npy", "a.npz", "a.h5", "a.mat", "a.root"]
MOST_BYTES = 100e6
EXAMPLES = 1500 if LONG else 60

PLACES = st.integers(0, 64) | st.integers(0, 2**16)
INSERTS = st.binary(max_size=8) | st.sampled_from(
    [b"\xff" * 4, b"\xff\xff\xff\x7f", b"\0" * 8, b"\n", b'"', b";", b","]
)
EDITS = st.lists(
    st.tuples(PLACES, st.sampled_from(["overwrite", "insert", "delete", "cut"]), INSERTS),
    min_size=1,
    max_size=4,
)


def write_intact(path):
    if path.name in CONTENTS:
        path.write_bytes(CONTENTS[path.name])
    elif path.suffix == ".npy":
        np.save(path, SAMPLES)
    elif path.suffix == ".npz":
        np.savez(path, **ARRAYS)
    elif path.suffix == ".mat":
        savemat(path, ARRAYS)
    elif path.suffix == ".h5":
        with h5py.File(path, "w") as file:
            file.update(ARRAYS)
    else:
        with uproot.recreate(path) as file:
            file.mktree("Data_R", {"Samples": ("i2", (16,))}).extend({"Samples": SAMPLES})


def damaged(content, edits):
    content = bytearray(content)
    for place, kind, insert in edits:
        start = place % (len(content) + 1)
        replaced = {"overwrite": len(insert), "insert": 0, "delete": 1 + len(insert), "cut": len(content)}[
            kind
        ]
        content[start : start + replaced] = insert if kind in ("overwrite", "insert") else b""
    return content


def require_events_or_a_clear_error(path):
    tracemalloc.start()
    try:
        pulses = read(path)
    except InputError as error:
        assert str(error).startswith(f"{path}: ")
        assert len(str(error)) < 1000
    else:
        assert pulses.samples.size and pulses.samples.dtype.kind in "iu"
    finally:
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < MOST_BYTES


@pytest.mark.parametrize("name", [*CONTENTS, *BY_LIBRARY])
def test_damage_gives_events_or_a_clear_error(tmp_path, name):
    path = tmp_path / name
    write_intact(path)
    intact = path.read_bytes()
    assert len(read(path)) > 1

    # Each read of a .mat file starts a process.
    @settings(
        max_examples=EXAMPLES // 15 if name == "a.mat" else EXAMPLES,
        derandomize=True,
        database=None,
        deadline=None,
    )
    @given(EDITS)
    def check(edits):
        path.write_bytes(damaged(intact, edits))
        require_events_or_a_clear_error(path)

    check()


def test_a_matlab_file_that_crashes_scipy_is_refused(tmp_path):
    path = tmp_path / "a.mat"
    write_intact(path)
    content = bytearray(path.read_bytes())
    content[content.index(SAMPLES.tobytes(order="F")) - 8] = 0  # The tag that gives the samples' type.
    path.write_bytes(content)
    with pytest.raises(InputError, match="cannot be read as a MATLAB file"):
        read(path)


@pytest.mark.parametrize(
    ("name", "edit"),
    [("compass.csv", (0, "overwrite", b'"')), *(("a.root", (n, "delete", b",")) for n in (1668, 1788))],
)
def test_damage_that_the_long_run_found(tmp_path, name, edit):
    path = tmp_path / name
    write_intact(path)
    path.write_bytes(damaged(path.read_bytes(), [edit]))
    require_events_or_a_clear_error(path)


def test_a_root_basket_that_claims_gigabytes_is_refused(tmp_path):
    path = tmp_path / "a.root"
    write_intact(path)
    with uproot.open(path) as file:
        key = file["Data_R/Samples"].member("fBasketSeek")[0]
    content = bytearray(path.read_bytes())
    content[key + 6] = 0x7F  # The top byte of the key's fObjlen.
    path.write_bytes(content)
    with pytest.raises(InputError, match="basket 0 of Samples claims 2,130,"):
        read(path)
