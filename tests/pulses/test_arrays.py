"""NumPy, HDF5, LH5 and MATLAB."""

import h5py
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from pulses.writers import waveforms
from scipy.io import savemat

from pulse2rtl.errors import InputError
from pulse2rtl.pulses import channels, read

SAMPLES = waveforms(30)
CLASSES = np.arange(30) % 2
NAMES = np.array(["gamma", "neutron"])[CLASSES]

pytestmark = pytest.mark.usefixtures("small_chunks")


def save_hdf5(path, arrays, **settings):
    with h5py.File(path, "w", **settings) as file:
        for name, array in arrays.items():
            file[name] = array.astype(object) if array.dtype.kind == "U" else array


def save_matlab_73(path, arrays):
    save_hdf5(path, {name: np.atleast_2d(array).T for name, array in arrays.items()}, userblock_size=512)
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file")


SAVERS = {
    "a.npz": lambda path, arrays: np.savez(path, **arrays),
    "packed.npz": lambda path, arrays: np.savez_compressed(path, **arrays),
    "by_column.npz": lambda path, arrays: np.savez(
        path, **{n: np.asfortranarray(a) for n, a in arrays.items()}
    ),
    "a.h5": save_hdf5,
    "a.mat": savemat,
    "v73.mat": save_matlab_73,
}


@pytest.fixture(params=SAVERS)
def stored(request, tmp_path):
    def store(**arrays):
        path = tmp_path / request.param
        SAVERS[request.param](path, arrays)
        return path

    return store


def test_samples_labels_and_companions(stored):
    times = np.arange(30) * 7
    pulses = read(stored(samples=SAMPLES * 1.0, labels=CLASSES * 1.0, timestamp=times, energy=times))
    assert_array_equal(pulses.samples, SAMPLES)
    assert pulses.samples.dtype == np.int16
    assert_array_equal(pulses.labels, CLASSES, strict=True)
    assert_array_equal(pulses.timestamps, times)


def test_unusual_names_are_asked_for(stored):
    path = stored(anode=SAMPLES, dynode=SAMPLES + 1, Kind=CLASSES)
    with pytest.raises(InputError, match=r"set `dataset`.*'anode' \(30, 40\)"):
        read(path)
    pulses = read(path, dataset="dynode", label="kind")
    assert_array_equal(pulses.samples, SAMPLES + 1)
    assert_array_equal(pulses.labels, CLASSES)


def test_charges_alone(stored):
    pulses = read(stored(q_tail=SAMPLES[:, 0] - 3000, Q_total=SAMPLES[:, 15]))
    assert pulses.charges
    assert_array_equal(pulses.samples, SAMPLES[:, [0, 15]] - [3000, 0])


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"samples": SAMPLES.T, "labels": CLASSES}, "transpose it to events x samples"),
        ({"samples": SAMPLES, "labels": CLASSES[1:]}, "there are 30 events, but the labels are"),
        ({"samples": SAMPLES, "labels": np.where(np.arange(30) == 20, np.nan, 1)}, "event 20 has no label"),
        ({"samples": np.where(np.arange(30)[:, None] == 21, np.nan, SAMPLES)}, "event 21, sample 0: NaN"),
        ({"samples": SAMPLES / 4096}, "give `adc_range_volts` and `adc_bits`"),
        ({"samples": SAMPLES.reshape(30, 2, 20)}, "two-dimensional array"),
    ],
)
def test_bad_arrays_are_refused(stored, arrays, message):
    with pytest.raises(InputError, match=message):
        read(stored(**arrays))


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("a.npz", NAMES),
        ("a.npz", NAMES.astype("S")),
        ("a.h5", NAMES),
        ("a.h5", NAMES.astype("S")),
        ("a.mat", NAMES),
        ("a.mat", NAMES.astype(object)),
    ],
)
def test_text_labels(tmp_path, name, labels):
    SAVERS[name](tmp_path / name, {"samples": SAMPLES, "labels": labels})
    assert read(tmp_path / name).labels.tolist() == NAMES.tolist()


@pytest.mark.parametrize("order", "CF")
def test_npy(tmp_path, order):
    np.save(tmp_path / "a.npy", SAMPLES.astype(">u2", order=order))
    assert_array_equal(read(tmp_path / "a.npy").samples, SAMPLES)


def test_a_label_column_in_a_bare_matrix_is_no_sample(tmp_path):
    np.save(tmp_path / "a.npy", np.column_stack([SAMPLES, CLASSES]))
    with pytest.raises(InputError, match=r"column 40 does not look like a sample.*`label = 40`"):
        read(tmp_path / "a.npy")
    pulses = read(tmp_path / "a.npy", label=-1)
    assert_array_equal(pulses.samples, SAMPLES)
    assert_array_equal(pulses.labels, CLASSES)


def test_pickles_are_never_loaded(tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "sprung").touch, ()

    objects = np.array([Trap()] * 30)
    np.savez(tmp_path / "a.npz", samples=SAMPLES, labels=objects)
    np.save(tmp_path / "a.npy", objects)
    for name in "a.npz", "a.npy":
        with pytest.raises(InputError, match="pickled Python objects"):
            read(tmp_path / name)
    assert len(read(tmp_path / "a.npz", labelled=False)) == 30
    assert not (tmp_path / "sprung").exists()


def test_a_matlab_struct(tmp_path):
    savemat(tmp_path / "a.mat", {"run": {"pulses": SAMPLES, "class": CLASSES, "rate": 5e8}})
    pulses = read(tmp_path / "a.mat")
    assert_array_equal(pulses.samples, SAMPLES)
    assert_array_equal(pulses.labels, CLASSES)


def test_lh5_with_a_group_for_each_channel(tmp_path):
    path = tmp_path / "a.lh5"
    arrays = {}
    for channel in 1084803, 1084804:
        arrays[f"ch{channel}/raw/timestamp"] = np.arange(30.0) + channel
        arrays[f"ch{channel}/raw/waveform_windowed/values"] = SAMPLES + channel % 10
        arrays[f"ch{channel}/raw/waveform_presummed/values"] = SAMPLES[:, ::4]
    save_hdf5(path, arrays)
    with pytest.raises(InputError, match="set `dataset`"):
        read(path)
    assert channels(path, dataset="waveform_windowed/values") == [1084803, 1084804]
    pulses = read(path, dataset="waveform_windowed/values", channel=1084804)
    assert_array_equal(pulses.samples, SAMPLES + 4)
    assert pulses.timestamps[0] == 1084804


def test_lh5_codecs_are_refused_by_name(tmp_path):
    save_hdf5(tmp_path / "a.lh5", {"ch1/raw/waveform/values/encoded_data/flattened_data": CLASSES})
    with pytest.raises(InputError, match="LEGEND codec"):
        read(tmp_path / "a.lh5")


def test_hdf5_rows_that_were_never_written_are_refused(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("whole", data=SAMPLES, chunks=(7, 40), compression="gzip")
        file.create_dataset("samples", (10**12, 40), "u2", chunks=(10, 40))[:30] = SAMPLES
    assert_array_equal(read(tmp_path / "a.h5", dataset="whole").samples, SAMPLES)
    with pytest.raises(InputError, match="larger than the data written"):
        read(tmp_path / "a.h5")
