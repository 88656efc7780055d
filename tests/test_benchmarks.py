"""The benchmarks' own logic. Nothing here needs a peer."""

import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

CHECKOUT = Path(__file__).parents[1]
sys.path.insert(0, str(CHECKOUT))

from benchmarks.entries import Entry, without  # noqa: E402
from benchmarks.hardware import to_best_peer  # noqa: E402
from benchmarks.peers.checking import Port, delay_of  # noqa: E402
from benchmarks.rivals import rise_time  # noqa: E402
from benchmarks.run import Run, Unavailable  # noqa: E402
from benchmarks.software import writers  # noqa: E402
from benchmarks.synthesis import Mapped  # noqa: E402
from benchmarks.tables import at_least, at_most, markdown  # noqa: E402
from benchmarks.timing import best_seconds, run_command  # noqa: E402
from pulse2rtl.errors import CheckError  # noqa: E402
from pulse2rtl.pulses import read  # noqa: E402
from pulse2rtl.pulses.scintillator import scintillator_pulses  # noqa: E402


def test_a_table_has_every_column_and_marks_gaps():
    table = markdown("Title", [{"a": 1234.5, "b": 0.12345}, {"a": None, "c": "x"}], ["Note."])
    assert table.splitlines() == [
        *("### Title", "", "| a | b | c |", "| --- | --- | --- |"),
        *("| 1,234 | 0.123 | - |", "| - | - | x |", "", "Note."),
    ]


def test_a_figure_is_judged_before_it_is_rounded():
    assert at_most(400, 400) == "400 (at most 400: met)"
    assert "missed" in at_most(401, 400)
    assert "missed" in at_least(159.9, 160)
    assert "not measured" in at_least(None, 160)


def test_each_ratio_takes_the_best_whole_peer_and_shows_where_it_wins():
    ours = Entry("ours", Mapped(area=100, mhz=200), latency=8, interval=200, multiplies=50)
    peers = [
        Entry("small", Mapped(area=400, mhz=100), latency=4, interval=200),
        Entry("quick", Mapped(area=5000, mhz=160), latency=9, interval=1, multiplies=0),
        Entry("part", Mapped(area=10), whole=False),
        Entry("absent"),
    ]
    assert to_best_peer(ours, peers) == {
        "Area": "0.25",
        "MHz": "1.25",
        "Latency": "**2**",
        "Pulses a second": "**0.00625**",
        "Accuracy": None,
        "Multiplies": "**50 to 0**",
        "Software speed": None,
    }
    assert to_best_peer(ours, [*peers, Entry("slow", Mapped(area=9000))])["MHz"] == "1.25 (routed)"


def test_a_peers_latency_is_found_and_a_wrong_score_refused():
    assert Port("x", 2, 4).digits([-1, 2]) == "00101111"
    assert delay_of(["a", "b"], list("....a..b.."), beats=3) == 2
    with pytest.raises(CheckError):
        delay_of(["a", "b"], list("....a..c.."), beats=3)


def test_held_out_events_are_removed_once_each():
    events = np.array([[1, 2], [3, 4], [1, 2], [5, 6]])
    assert without(events, events[[0, 3]]).tolist() == [[1, 2], [3, 4]]


def test_rise_time_of_a_ramp_ignores_noise_before_it():
    assert rise_time(np.array([[0, 3, 0, 2, 4, 6, 8, 10, 5, 0]], float))[0, 0] == pytest.approx(4)


def test_tasks_take_turns_and_waiting_is_not_counted():
    order = []
    seconds = best_seconds(lambda: order.append(0), lambda: order.append(time.sleep(0.05)), rounds=2)
    assert order == [0, None, 0, None]
    assert seconds[1] < 0.04


def test_a_commands_peak_memory_is_its_own():
    usage = run_command([sys.executable, "-c", "print(len(b'x' * 60_000_000))"], timeout=60)
    assert usage.output.strip() == "60000000"
    assert 60 < usage.peak_mb < 90


@pytest.mark.parametrize(
    ("script", "timeout", "cause"),
    [("import time; time.sleep(60)", 0.2, "did not finish in 0.2 s"), ("exit('why')", 60, "failed: why")],
)
def test_a_command_without_a_result_is_reported(script, timeout, cause):
    with pytest.raises(Unavailable, match=cause):
        run_command([sys.executable, "-c", script], timeout=timeout)


@pytest.mark.parametrize("layout", ["COMPASS", "WAVEDUMP", "WAVEDUMP_ASCII", "NPY", "TABLE"])
def test_written_files_read_back(tmp_path, layout):
    samples = scintillator_pulses(count=20).samples
    path, events = getattr(writers, layout).write(tmp_path, samples, megabytes=0.06)
    assert events > len(samples)
    assert np.array_equal(read(path).samples, np.resize(samples, (events, samples.shape[1])))


def test_absent_real_data_is_named(tmp_path):
    with pytest.raises(Unavailable, match=r"events\.ade is absent"):
        Run(tmp_path, data=tmp_path).real("events.ade")


def test_an_unknown_section_is_refused():
    done = subprocess.run([sys.executable, "-m", "benchmarks", "nope"], cwd=CHECKOUT, capture_output=True)
    assert done.returncode == 2
    assert b"there is no section 'nope'" in done.stderr
