import csv
import io
import random
import sys
import tracemalloc
from dataclasses import replace

import numpy as np
import oracle
import pytest
from designs import random_design
from joblib import parallel_config
from pulses.writers import compass_2, compass_csv, compass_events, waveforms

from pulse2rtl import InputError, generate, load, predict
from pulse2rtl.build import build
from pulse2rtl.cli import READER_FLAGS, main
from pulse2rtl.design import ChargeOutputs, Design, FrontEnd, Polynomial, Projection, Range, Row, Window, dump
from pulse2rtl.pulses import Pulses, ReadOptions
from pulse2rtl.pulses.reservoir import Reservoir
from pulse2rtl.pulses.scintillator import scintillator_pulses
from pulse2rtl.pulses.silicon import silicon_pulses

# Class 1 if sample 15 lies 500 or more below the first.
CUT = Design(
    Projection(Window(40, 12), (Row((1, *[0] * 14, -1, *[0] * 24), -500),)),
    Polynomial((0,)),
    ("36Ar", "Ar-40"),
)


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    generate(CUT, "core", name="cut")
    with parallel_config("threading"):
        yield tmp_path


@pytest.fixture(scope="module")
def argon(tmp_path_factory):
    home = tmp_path_factory.mktemp("argon")
    data, model = 'synthetic = "argon"\ncount = 2000', 'kernel = "linear"\ncomponents = 3'
    (home / "job.toml").write_text(f'name = "argon"\n[data]\n{data}\n[model]\n{model}')
    build(home / "job.toml", home / "core", say=lambda line: None)
    return home / "core"


def rows(here, name="out.csv"):
    with (here / name).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def scores(samples):
    return [str(pulse[0] - pulse[15] - 500) for pulse in samples]


def test_a_row_an_event_with_what_the_file_knows(here, capsys):
    events = compass_events(waveforms(30), channels=(3,))
    (here / "run.BIN").write_bytes(compass_2(events)[:-5])
    assert main(["predict", "core", "run.BIN", "-o", "out.csv"]) == 0
    expected = []
    for event in events[:-1]:
        score = event["samples"][0] - event["samples"][15] - 500
        row = {"class": "Ar-40", "Z": 18, "N": 22} if score >= 0 else {"class": "36Ar", "Z": 18, "N": 18}
        row |= {"score": score, "saturated": 0, "timestamp": event["time"], "board": 0, "channel": 3}
        row |= {"flags": event["flags"], "file_q_tail": event["energy"] - event["short"]}
        expected.append({key: str(value) for key, value in (row | {"file_q_total": event["energy"]}).items()})
    assert rows(here) == expected
    light = sum(row["class"] == "36Ar" for row in expected)
    said = capsys.readouterr()
    assert said.out == f"Wrote out.csv, 29 events: 36Ar {light}, Ar-40 {29 - light}\n"
    assert 0 < light < 29
    assert "cut off" in said.err


@pytest.mark.parametrize("kind", ["linear", "polynomial", "indexed", "scanning", "boundary"])
@pytest.mark.parametrize("seed", range(6))
def test_every_field_is_exact_for_any_design(here, kind, seed):
    rng = random.Random(seed)
    # No file format holds events of one sample.
    design = next(each for _ in range(99) if (each := random_design(rng, kind)[0]).window.samples > 1)
    (here / "core" / "design.json").write_bytes(dump(design))
    limits = design.window.range
    pulses = np.random.default_rng(seed).integers(limits.low, limits.high + 1, (20, design.window.samples))
    np.savetxt(
        "run.csv", pulses, "%d", ",", header=",".join(f"s{n}" for n in range(len(pulses.T))), comments=""
    )
    predict("core", "run.csv", "out.csv")
    for row, pulse in zip(rows(here), pulses, strict=True):
        expected = oracle.evaluate(design, pulse)
        if design.classes:
            assert row["class"].removeprefix("'") == str(design.classes[expected.pop("class")])
        assert {name: int(row[name]) for name in expected} == expected
        for name, scale in design.scales.items():
            assert float(row.get(f"{name}_scaled", row[name])) == pytest.approx(expected[name] * scale)


def test_a_core_for_charges_takes_them_from_a_file_with_waveforms(here):
    picks = Projection(Window(2, 17, signed=True), (Row((1, 0)), Row((0, 1))))
    flagged = ChargeOutputs(0, 1, Range(705, 9999))
    generate(Design(picks, Polynomial((0,)), ("gamma", "neutron"), flagged), "core", name="charges")
    events = compass_events(waveforms(12))
    (here / "run.BIN").write_bytes(compass_2(events))
    assert predict("core", "run.BIN", "out.csv").unresolved == 5
    assert [int(row["q_tail"]) for row in rows(here)] == [each["energy"] - each["short"] for each in events]


def test_a_front_end_cuts_longer_records(here):
    trigger = FrontEnd(-1, 100, 8, 64, delay=2, pile_up_rise=500, pile_up_from=20, max_freeze=256)
    (here / "core" / "design.json").write_bytes(dump(replace(CUT, front_end=trigger)))
    records = np.full((4, 120), 3000)
    # The second record has no pulse, and the last one's comes too late for a window.
    for record, start, height in ((0, 20, 700), (2, 55, 300), (3, 100, 700)):
        records[record, start : start + 9] -= height
    np.save("run.npy", records)
    assert "2 of 4 records" in predict("core", "run.npy", "out.csv").warnings[0]
    assert [(row["class"], row["score"], row["triggered"]) for row in rows(here)] == [
        ("Ar-40", "200", "1"),
        ("", "", "0"),
        ("36Ar", "-200", "1"),
        ("", "", "0"),
    ]
    records[0, 40:45] -= 500
    records[2, 56] = 0
    np.save("run.npy", records[::2])
    predict("core", "run.npy", "out.csv")
    assert [(row["pile_up"], row["clipped"]) for row in rows(here)] == [("1", "0"), ("0", "1")]
    np.save("run.npy", records[1:2])
    assert predict("core", "run.npy", "out.csv").classes == {"36Ar": 0, "Ar-40": 0}


@pytest.mark.parametrize(
    ("label", "cell"),
    [("=1+1", "'=1+1"), ("@SUM(A1)", "'@SUM(A1)"), ("-1+A1", "'-1+A1"), (-1, "-1")]
    + [(text, text) for text in ("<script>", "a]; exit", 'a,"b"\nc', "\N{GREEK SMALL LETTER GAMMA}")],
)
def test_names_stay_text(here, label, cell):
    generate(replace(CUT, classes=(label, 1)), "core", name="cut")
    np.save("=1+1.npy", np.zeros((2, 40), int))
    predict("core", ["=1+1.npy"] * 2, "out.csv")
    assert [(row["class"], row["run"]) for row in rows(here)] == [(cell, "'=1+1.npy")] * 4


def test_channels_are_never_mixed_silently(here, capsys):
    samples = waveforms(12)
    (here / "both.BIN").write_bytes(compass_2(compass_events(samples, channels=(0, 5))))
    for channel in (0, 5):
        (here / f"{channel}.BIN").write_bytes(compass_2(compass_events(samples, channels=(channel,))))
    for files in (["both.BIN"], ["0.BIN", "5.BIN"]):
        assert main(["predict", "core", *files, "-o", "out.csv"]) == 2
        assert "--all-channels" in capsys.readouterr().err
    assert main(["predict", "core", "both.BIN", "-o", "out.csv", "--channel", "5"]) == 0
    assert [row["score"] for row in rows(here)] == scores(samples[1::2])
    assert main(["predict", "core", "both.BIN", "-o", "out.csv", "--all-channels"]) == 0
    assert [row["channel"] for row in rows(here)] == ["0", "5"] * 6


def test_files_of_other_channels_are_left_out_with_a_note(here):
    samples = waveforms(12)
    for channel, part in enumerate((samples[:0], samples[:5], samples[5:])):
        (here / f"{channel}.BIN").write_bytes(compass_2(compass_events(part, channels=(channel,))))
    assert len(predict("core", ["0.BIN", "1.BIN", "2.BIN"], "out.csv", channel=2).notes) == 2
    assert [row["score"] for row in rows(here)] == scores(samples[5:])
    with pytest.raises(InputError, match="none of the files"):
        predict("core", ["1.BIN", "2.BIN"], "out.csv", channel=9)


@pytest.mark.parametrize("suffix", ["BIN", "CSV"])
def test_later_files_of_a_run_need_no_header(here, suffix):
    samples, names = waveforms(30), [f"{name}.{suffix}" for name in ("a", "a_1", "a_2", "b")]
    for name, part in zip(names, np.split(samples, [10, 20, 20]), strict=True):
        events, header = compass_events(part), "_" not in name
        if suffix == "BIN":
            (here / name).write_bytes(compass_2(events, header=header))
        else:
            lines = compass_csv(events).splitlines(keepends=True)
            (here / name).write_text("".join(lines[0 if header else 1 :]))
    predict("core", names, "out.csv")
    assert [row["score"] for row in rows(here)] == scores(samples)
    assert [row["run"] for row in rows(here)] == [names[0]] * 20 + [names[3]] * 10


@pytest.mark.parametrize("columns", ["--sample-columns 1 -1", "--label 0"])
def test_reader_options_are_flags(here, columns):
    assert READER_FLAGS.keys() == ReadOptions.model_fields.keys() - {"labelled"}
    samples = waveforms(12)
    np.savetxt("volts.txt", np.column_stack([np.arange(12) % 2, samples / 2048 - 1]))
    flags = f"--adc-range-volts -1 1 --adc-bits 12 --no-header {columns}"
    assert main(["predict", "core", "volts.txt", "-o", "out.csv", *flags.split()]) == 0
    assert [row["score"] for row in rows(here)] == scores(samples)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("good.npy long.npy -o out.csv", "long.npy: the events have 41 samples, but the core takes 40"),
        ("good.npy loud.npy -o out.csv", r"loud.npy: event 7, sample 3 \(counting from 0\) is 5000"),
        ("good.npy timed.npz -o out.csv", "timed.npz: only some of the files have timestamp"),
        ("good.npy absent.npy -o out.csv", "absent.npy: No such file"),
        ("good.npy -o good.npy", "good.npy is one of the files to read"),
        ("good.npy -o link.csv", "link.csv is one of the files to read"),
        ("good.npy -o core", "core is not an ordinary file"),
        ("good.npy -o absent/out.csv", "cannot write absent/out.csv"),
    ],
)
def test_bad_input_changes_no_file(here, arguments, message):
    good, loud = waveforms(12), waveforms(12)
    loud[7, 3] = 5000
    for name, samples in {"good": good, "loud": loud, "long": waveforms(12, 41)}.items():
        np.save(name, samples)
    np.savez("timed.npz", samples=good, timestamp=np.arange(12))
    (here / "link.csv").symlink_to("good.npy")
    (here / "out.csv").write_text("earlier answers")
    before = {path: path.is_file() and path.read_bytes() for path in here.rglob("*")}
    *files, _, output = arguments.split()
    with pytest.raises(InputError, match=message):
        predict("core", files, output)
    assert {path: path.is_file() and path.read_bytes() for path in here.rglob("*")} == before


@pytest.mark.parametrize(
    ("change", "warned"),
    [
        (lambda pulses: pulses, []),
        (lambda pulses: pulses[:3], []),
        (lambda pulses: pulses - 10, ["baseline"]),
        (lambda pulses: np.roll(pulses, 3, axis=1), ["onset"]),
        (lambda pulses: np.rint(24 + 0.93 * (pulses - 24)), ["spectrum"]),
        (lambda pulses: 255 - pulses, ["baseline", "spectrum"]),
    ],
)
def test_it_warns_of_what_differs_from_training(argon, capsys, change, warned):
    np.save("run.npy", change(silicon_pulses("argon", count=1500, seed=5).samples.astype(int)))
    assert main(["predict", str(argon), "run.npy", "-o", "out.csv"]) == 0
    lines = capsys.readouterr().err.splitlines()
    assert [line.split(" differs")[0] for line in lines] == [f"Warning: run.npy: the {w}" for w in warned]


def test_a_model_labelled_core_does_not_warn_of_a_run_like_its_own(build_job):
    data = "synthetic = 'scintillator'\ncount = 4000\nlabelled = false"
    model = "kernel = 'linear'\ncomponents = 3\ngates = [50, 60, 230]"
    folder, _ = build_job(f"name = 'psd'\n[data]\n{data}\n[model]\n{model}")
    np.save("run.npy", scintillator_pulses(count=3000, seed=9).samples)
    prediction = predict(folder, "run.npy", "out.csv")
    assert prediction.unresolved > 300
    assert prediction.warnings == []


def test_memory_does_not_grow_with_the_file(here, argon):
    samples = silicon_pulses("argon", count=1000, seed=5).samples
    records, peaks = compass_2(compass_events(samples), header=False), []
    for copies in (100, 300):
        with (here / "run.BIN").open("wb") as file:
            file.writelines([compass_2([]), *[records] * copies])
        tracemalloc.start()
        prediction = predict(argon, "run.BIN", "out.csv")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    (here / "run.BIN").unlink()
    assert peaks[1] - peaks[0] < 0.15 * 200 * len(records)
    assert (prediction.events, prediction.warnings) == (300_000, [])
    with (here / "out.csv").open(newline="") as file:
        assert [row[0] for row in csv.reader(file)] == ["class", *load(argon).predict(samples).tolist() * 300]


def test_the_reservoir_samples_the_whole_run_in_order():
    reservoir = Reservoir(1000, 10**6)
    for chunk in np.split(np.arange(100_000)[:, None], 50):
        reservoir.add(Pulses(chunk))
    kept = reservoir.sample().samples[:, 0]
    assert len(kept) == 1000
    assert (np.diff(kept) > 0).all()
    assert np.histogram(kept, 4, (0, 100_000))[0] == pytest.approx([250] * 4, abs=50)


@pytest.mark.parametrize("terminal", [True, False])
@pytest.mark.parametrize(("files", "bar"), [(1, "Chunks"), (2, "Files")])
def test_progress_shows_on_a_terminal_only(monkeypatch, terminal, files, bar):
    stderr = io.StringIO()
    stderr.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", stderr)
    monkeypatch.setattr("pulse2rtl.progress.QUIET_SECONDS", 0)
    np.save("run.npy", waveforms())
    assert main(["predict", "core", *["run.npy"] * files, "-o", "out.csv"]) == 0
    assert bar in stderr.getvalue() if terminal else not stderr.getvalue()
