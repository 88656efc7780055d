import subprocess
import sys
import tomllib

import numpy as np
import pytest
from matplotlib.image import imread
from pulses.writers import compass_2, compass_events, waveforms
from report.pages import Page

from pulse2rtl import inspect
from pulse2rtl.cli import main
from pulse2rtl.job import load_job
from pulse2rtl.pulses.scintillator import scintillator_pulses


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def facts(*arguments, **options):
    return inspect(*arguments, say=lambda line: None, **options)[0].facts()


@pytest.mark.parametrize(
    ("file", "said", "warns"),
    [
        ("clyc-edges/pulses.csv", ["1,798", "161 samples", "probably 10, unsigned", "negative"], True),
        ("clyc-long/pulses.csv", ["2,048 samples", "negative", "fci_ref_100msps"], True),
        ("cf252-charges/events.ade", ["91,952", "857 events", "Two bands  yes"], False),
    ],
)
def test_the_first_job_builds_as_it_stands(real_data, here, capsys, file, said, warns):
    assert main(["inspect", str(real_data / file), "-o", "jobs/first.toml"]) == 0
    out = capsys.readouterr().out
    assert [words for words in said if words not in out] == []
    assert main(["build", "jobs/first.toml", "-o", "core"]) == 0
    assert main(["predict", "core", str(real_data / file), "-o", "out.csv"]) == 0
    assert "Warning" not in capsys.readouterr().err
    assert any("Pulse height" in each for each in Page(here / "core" / "report.html").warnings) == warns


@pytest.mark.parametrize(
    ("file", "events", "length"),
    [
        ("wavedump/sipm_wave0.dat", 293, 406),
        ("wavedump/hpge_wave0.dat", 8, 10_000),
        ("compass/two_channels.BIN", 102, 1000),
        ("compass/five_pulses.CSV", 5, 1500),
        ("drs4/one_channel.dat", 1000, 1024),
        ("lh5/hpge_raw.lh5", 100, 5592),
    ],
)
def test_a_file_with_nothing_to_learn_is_described_and_says_so(real_data, here, file, events, length):
    lines = []
    surveys = inspect(real_data / file, "first.toml", say=lines.append)
    assert sum(survey.events for survey in surveys) == events
    assert {survey.facts()["Length"] for survey in surveys} == {f"{length:,} samples"}
    assert "not ready to build" in lines[-2]
    assert load_job("first.toml").data.files == [str(real_data / file)]
    assert imread("first.png").std() > 0


@pytest.mark.parametrize("sign", [-1, 1])
def test_it_finds_what_the_pulses_were_made_with(sign):
    pulses = waveforms(300, 80, baseline=1000, height=1500).clip(0)
    np.save("run.npy", pulses if sign < 0 else 1023 - pulses)
    found = facts("run.npy")
    assert (found["Events"], found["Length"]) == ("300", "80 samples")
    assert found["Bits"].startswith("probably 10, unsigned")
    assert found["Polarity"] == ("negative" if sign < 0 else "positive")
    assert float(found["Baseline"].split()[0].replace(",", "")) == pytest.approx(
        1000 if sign < 0 else 23, abs=0.5
    )
    assert (clipped := (pulses == 0).any(axis=1).sum()) > 10
    assert found["Clipped"].startswith(f"{clipped} events")


def test_a_flat_top_short_of_the_rail_is_clipping():
    pulses = waveforms(200, 200).clip(2400)
    np.save("run.npy", pulses)
    assert facts("run.npy")["Clipped"].startswith(f"{((pulses == 2400).sum(axis=1) >= 4).sum()} events")


def test_two_bands_are_told_from_one_and_give_a_job_without_labels():
    pulses = scintillator_pulses(count=4000)
    np.save("mixed.npy", pulses.samples)
    np.save("gammas.npy", pulses.samples[pulses.labels == "gamma"])
    assert facts("gammas.npy")["Two bands"] == "no"
    assert facts("mixed.npy")["Two bands"].startswith("yes")
    assert load_job("mixed.toml").model.kind == "gmm-knn"
    assert main(["build", "mixed.toml"]) == 0


def test_a_long_file_is_sampled_and_both_commands_say_so(monkeypatch, capsys):
    monkeypatch.setattr("pulse2rtl.inspection.survey.SURVEYED_EVENTS", 200)
    monkeypatch.setattr("pulse2rtl.recipes.dataset.MOST_EVENTS", 200)
    labels = np.arange(1000) // 500
    np.savez("run.npz", samples=waveforms(1000) - np.outer(50 * labels, np.arange(40) > 20), labels=labels)
    assert main(["inspect", "run.npz"]) == main(["build", "run.toml"]) == 0
    out = capsys.readouterr().out
    assert "of 200 sampled" in out
    assert "0 (500), 1 (500)" in out
    assert "sampled 200 of 1,000 events, evenly" in out


def test_channels_are_surveyed_apart(here):
    events = [*compass_events(waveforms(20, 40), (2,)), *compass_events(waveforms(30, 60), (7,))]
    (here / "run.BIN").write_bytes(compass_2(events))
    surveys = inspect("run.BIN", say=lambda line: None)
    assert [(s.channel, s.events, s.facts()["Length"]) for s in surveys] == [
        (2, 20, "40 samples"),
        (7, 30, "60 samples"),
    ]
    assert load_job("run.toml").data.channel == 7


def test_labelled_channels_get_a_core_each():
    np.savez("run.npz", samples=waveforms(80), labels=np.arange(80) % 2, channel=np.arange(80) // 40)
    facts("run.npz")
    assert load_job("run.toml").data.channel == "each"


@pytest.mark.parametrize(
    "stem", ['a]; exit "<script>', "=1+1", "module", "~x", "\N{GREEK SMALL LETTER GAMMA}"]
)
def test_odd_names_stay_text_and_flags_reach_the_job(here, stem):
    labels = np.array(["$x^$", "_\N{CJK UNIFIED IDEOGRAPH-4E2D}"])[np.arange(60) % 2]
    np.savez(f"{stem}.npz", samples=waveforms(60), kinds=labels)
    assert main(["inspect", f"{stem}.npz", "--label", "kinds", "--adc-bits", "14", "-o", "job.toml"]) == 0
    data = tomllib.loads((here / "job.toml").read_text("utf-8"))["data"]
    assert [(here / file).samefile(f"{stem}.npz") for file in data["files"]] == [True]
    assert not data["files"][0].startswith("~")
    assert (data["label"], data["adc_bits"]) == ("kinds", 14)
    assert load_job("job.toml").name.isidentifier()


@pytest.mark.parametrize(
    "pulses", [np.zeros((1, 2), int), np.full((200, 30), 7), waveforms(1), -waveforms(3, 3)]
)
def test_records_without_much_of_a_pulse_are_described(pulses):
    np.save("run.npy", pulses)
    assert facts("run.npy")["Events"] == str(len(pulses))


def test_a_users_files_are_replaced_only_by_force(here, capsys):
    np.save("run.npy", waveforms())
    assert (
        main(["inspect", "run.npy", "-o", "run.toml"]) == main(["inspect", "run.npy", "-o", "run.toml"]) == 0
    )
    assert "Wrote no" not in capsys.readouterr().out
    for name in ("run.toml", "run.png"):
        (here / name).write_text("mine")
    assert main(["inspect", "run.npy"]) == 0
    assert capsys.readouterr().out.count("--force") == 2
    assert main(["inspect", "run.npy", "-o", "run.toml"]) == 2
    assert main(["inspect", "run.npy", "-o", "run.npy", "--force"]) == 2
    assert (here / "run.toml").read_text() == (here / "run.png").read_text() == "mine"
    assert main(["inspect", "run.npy", "--force"]) == 0
    assert load_job("run.toml").name == "run"


def test_a_missing_option_is_asked_for_by_its_flag(here, capsys):
    waveforms().astype("<u2").tofile("wave0.dat")
    assert main(["inspect", "wave0.dat", "--format", "wavedump"]) == 2
    assert "--record-length" in capsys.readouterr().err
    assert [path.name for path in here.iterdir()] == ["wave0.dat"]


def test_help_loads_no_library():
    program = "import sys, pulse2rtl.cli; print({'numpy', 'pydantic', 'matplotlib'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
