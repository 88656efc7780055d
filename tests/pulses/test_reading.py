import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from pulses.writers import compass_2, compass_events, waveforms

from pulse2rtl.errors import InputError
from pulse2rtl.pulses import Pulses, channels, concatenate, read, read_chunks

SAMPLES = waveforms(60)
TWO_CHANNELS = compass_2(compass_events(SAMPLES, channels=(0, 4)))


def test_channels_are_noted_refused_or_picked(saved):
    path = saved("run.BIN", TWO_CHANNELS)
    assert channels(path, channel=4) == [0, 4]
    together = read(path)
    assert together.channels.tolist() == [0, 4] * 30
    assert together.notes == ("the events are from channels 0, 4; set `channel` to pick one",)
    with pytest.raises(InputError, match=r"run\.BIN: the events are from channels 0, 4; set `channel`"):
        read(path, one_channel=True)
    picked = read(path, channel=4, one_channel=True)
    assert_array_equal(picked.samples, SAMPLES[1::2])
    assert picked.notes == ()


def test_channels_in_separate_files_are_not_mixed_either(saved):
    paths = [saved(f"ch{n}.BIN", compass_2(compass_events(SAMPLES, channels=(n,)))) for n in (0, 1)]
    with pytest.raises(InputError, match="channels 0, 1"):
        read(paths, one_channel=True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"channel": 1}, "no event is from channel 1; set `channel` to one of 0, 4"),
        ({"chanel": 1}, "unknown key chanel; did you mean channel"),
        ({"record_length": 2**20 + 1}, "record_length = 1048577: expected less than"),
        ({"label": "class"}, "this format holds no labels"),
        ({"max_events": 0}, "`max_events` must be at least 1"),
    ],
)
def test_bad_options(saved, options, message):
    with pytest.raises(InputError, match=message):
        read(saved("run.BIN", TWO_CHANNELS), **options)


def test_unreadable_files(saved, tmp_path):
    for path, message in [
        (tmp_path / "absent.csv", "absent.csv: No such file or directory; check the path"),
        (tmp_path, "Is a directory"),
        (saved("empty.csv", ""), "empty.csv: there are no events; the file is empty"),
        (saved("book.xlsx", b"PK\x03\x04"), "save it as CSV"),
        (saved("unknown.dat", bytes(range(256))), "set `format`"),
        ([], "no file was given"),
    ]:
        with pytest.raises(InputError, match=message):
            read(path)


def test_an_empty_last_file_of_a_run_is_noted(saved):
    pulses = read([saved("run.BIN", TWO_CHANNELS), saved("run_1.BIN", "")], channel=0)
    assert len(pulses) == 30
    assert pulses.notes == ("run_1.BIN: the file is empty",)


@pytest.mark.usefixtures("small_chunks")
def test_chunks_join_to_the_whole_and_give_each_note_once(saved):
    chunks = list(read_chunks(saved("run.BIN", TWO_CHANNELS[:-1])))
    assert len(chunks) > 2
    assert_array_equal(np.vstack([chunk.samples for chunk in chunks]), SAMPLES[:-1])
    assert [len(chunk.notes) for chunk in chunks] == [0] * (len(chunks) - 1) + [2]


@pytest.mark.usefixtures("small_chunks")
def test_sampling_is_even_and_not_fooled_by_alternating_classes(tmp_path):
    path = tmp_path / "a.npz"
    np.savez(path, samples=np.arange(2000).repeat(4).reshape(-1, 4), labels=np.arange(2000) % 2)
    pulses = read(path, max_events=200)
    assert_array_equal(pulses.samples[:, 0] // 10, np.arange(200))
    assert_array_equal(pulses.labels, pulses.samples[:, 0] % 2)
    assert 70 < pulses.labels.sum() < 130
    assert pulses.notes == ("sampled 200 of 2,000 events, evenly from start to end",)
    assert read(path, max_events=2000).notes == ()


@pytest.mark.parametrize("name", ["run.BIN", "run.npy", "run.npz", "run.csv"])
def test_memory_does_not_grow_with_the_file(tmp_path, monkeypatch, name):
    for constant in ("compass._BLOCK_BYTES", "arrays.CHUNK_BYTES", "text.CHUNK_BYTES"):
        monkeypatch.setattr(f"pulse2rtl.pulses.formats.{constant}", 2**17)
    path = tmp_path / name

    def peak_bytes(repeats):
        samples = np.tile(SAMPLES, (repeats, 1))
        if name == "run.BIN":
            path.write_bytes(TWO_CHANNELS[:2] + TWO_CHANNELS[2:] * repeats)
        elif name == "run.csv":
            pd.DataFrame(samples).add_prefix("s").to_csv(path, index=False)
        else:
            (np.save if name == "run.npy" else np.savez)(path, samples)
        tracemalloc.start()
        try:
            assert len(read(path, max_events=50)) == 50
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    small = peak_bytes(80)
    assert peak_bytes(400) < 1.5 * small


def test_take_and_concatenate_keep_events_together():
    pulses = Pulses(SAMPLES[:3], np.array(["a", "b", "c"]), notes=("once",), flags=np.array([1, 2, 3]))
    joined = concatenate([pulses.take(np.array([2])), pulses.take(slice(2))])
    assert_array_equal(joined.samples, SAMPLES[[2, 0, 1]])
    assert (joined.labels.tolist(), joined.flags.tolist()) == (["c", "a", "b"], [3, 1, 2])
    assert joined.notes == ("once",)
    assert concatenate([pulses, Pulses(SAMPLES)]).flags is None
    with pytest.raises(InputError, match="40 samples and charges alone"):
        concatenate([pulses, Pulses(SAMPLES[:, :2], charges=True)])


def test_libraries_are_loaded_only_for_their_format(saved):
    script = "import sys, pulse2rtl.pulses as p; p.read(sys.argv[1]); print(*sys.modules)"
    command = [sys.executable, "-c", script, saved("run.BIN", TWO_CHANNELS)]
    loaded = set(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split())
    assert "numpy" in loaded
    assert not loaded & {"pandas", "h5py", "uproot", "scipy", "sklearn"}
