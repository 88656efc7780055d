"""The work that joblib shares out, on a Dask cluster of two processes on this computer."""

import csv

import numpy as np
import pytest
from distributed import Client, get_task_stream
from joblib import parallel_config
from pulses.writers import compass_2, compass_events
from tools import contents

from pulse2rtl import InputError, load, predict
from pulse2rtl.build import build
from pulse2rtl.pulses.silicon import silicon_pulses

JOB = """name = "argon"
[data]
files = "run.npz"
adc_bits = 8
channel = "each"
[model]
kernel = "linear"
components = 3
"""


@pytest.fixture(scope="module")
def cluster():
    with Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as client:
        yield client


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home, pulses = tmp_path_factory.mktemp("cluster"), silicon_pulses("argon", count=600)
    np.savez(home / "run.npz", samples=pulses.samples, labels=pulses.labels, channel=np.arange(600) // 300)
    (home / "job.toml").write_text(JOB)
    with parallel_config("sequential"):
        build(home / "job.toml", home / "local", say=lambda line: None)
    return home


def test_one_core_a_channel_is_the_same_from_a_cluster(cluster, home):
    with parallel_config("dask"), get_task_stream(cluster) as tasks:
        build(home / "job.toml", home / "shared", say=lambda line: None)
    assert any("_channel" in str(task["key"]) for task in tasks.data)
    assert sorted(path.parent.name for path in home.glob("shared/*/report.html")) == ["ch0", "ch1"]
    assert contents(home / "shared") == contents(home / "local")


@pytest.mark.parametrize("backend", ["dask", "loky"])
def test_many_files_come_back_in_order(cluster, home, monkeypatch, backend):
    monkeypatch.chdir(home)
    samples, names = silicon_pulses("argon", count=500, seed=1).samples, [f"{n}.BIN" for n in "dbca"]
    for name, part in zip(names, np.split(samples, [400, 420, 490]), strict=True):
        (home / name).write_bytes(compass_2(compass_events(part)))
    with parallel_config(backend), get_task_stream(cluster) as tasks:
        predict("local/ch0", names, "out.csv")
    assert tasks.data or backend == "loky"
    with parallel_config(backend), pytest.raises(InputError, match=r"absent\.BIN"):
        predict("local/ch0", [*names, "absent.BIN"], "out.csv")
    with (home / "out.csv").open(newline="") as file:
        assert [row["class"] for row in csv.DictReader(file)] == load("local/ch0").predict(samples).tolist()
