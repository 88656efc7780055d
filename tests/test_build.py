"""`pulse2rtl build` on files as users have them."""

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits
from tools import cli, contents, figure

import pulse2rtl
from pulse2rtl.cli import main
from pulse2rtl.errors import CheckError, InputError
from pulse2rtl.manifest import Manifest
from pulse2rtl.pulses.scintillator import scintillator_pulses
from pulse2rtl.pulses.silicon import Beam, silicon_pulses
from pulse2rtl.recipes import RECIPES

JOB = """name = "ions"
[data]
files = ["pulses.csv"]
label = "isotope"
adc_bits = 8
[model]
kernel = "linear"
components = 3
"""


def table(pulses):
    header = ",".join([*(f"s{n}" for n in range(pulses.samples.shape[1])), "isotope"])
    rows = (
        ",".join([*map(str, row), label]) for row, label in zip(pulses.samples, pulses.labels, strict=True)
    )
    return "\n".join([header, *rows]) + "\n"


@pytest.fixture
def lab(tmp_path):
    folder = tmp_path / "mesures d'été"
    folder.mkdir()
    (folder / "pulses.csv").write_text(table(silicon_pulses("carbon", count=200)))
    (folder / "job.toml").write_text(JOB)
    return folder


def run(lab):
    return main(["build", str(lab / "job.toml"), "-o", str(lab / "my core")])


@pytest.mark.parametrize(
    ("file", "old", "new", "cause"),
    [
        ("job.toml", "pulses.csv", "missing.csv", "missing.csv: No such file"),
        ("pulses.csv", "13C", "12C", "only one class, '12C'"),
        ("pulses.csv", "\n24,", "\nNaN,", "pulses.csv"),
        ("job.toml", "adc_bits = 8", "adc_bits = 7", "outside 0 to 127"),
        ("job.toml", "adc_bits = 8", "", "adc_bits is missing"),
        ("job.toml", "kernel", "kernal", "unknown key [model] kernal; did you mean [model] kernel?"),
        ("job.toml", "components = 3", "samples_per_clock = 4", "did you mean [hardware] samples_per_clock?"),
        ("job.toml", "components = 3", "[hardware]\nsamples_per_clock = 3", "expected 1, 2, 4, 8 or 16"),
        ("job.toml", "components = 3", "[hardware]\nmax_latency_cycles = 2", "cannot be met"),
        ("job.toml", "components = 3", "components = 300", "1 to"),
        ("job.toml", "components = 3", "prune = 4", 'prune has no meaning for kind = "pca-svm"'),
        ("job.toml", "components = 3", "gates = [1, 2, 3]", "these pulses have them"),
        ("job.toml", "components = 3", "shrink_points = 1", "need shrink = true"),
        ("job.toml", "components = 3", "[hardware]\nlanes = 2", "lanes is for kind"),
        (
            "job.toml",
            "adc_bits = 8",
            "adc_bits = 8\ntest_files = ['pulses.csv']",
            "in both files and test_files",
        ),
        ("job.toml", "components = 3", "labeller = 'bands'", "the label '12C' is neither particle"),
        ("job.toml", '"linear"', '"rbf"', "expected 'linear' or 'cubic'"),
        ("job.toml", '"ions"', '"36Ar"', "not a Verilog identifier"),
        ("job.toml", '"ions"', '"module"', "reserved word"),
        ("job.toml", '"ions"', "\N{LEFT DOUBLE QUOTATION MARK}ions", "straight"),
        ("job.toml", 'name = "ions"', "", "name is missing"),
    ],
)
def test_bad_input_exits_2_with_its_cause_and_leaves_the_earlier_build(lab, capsys, file, old, new, cause):
    assert run(lab) == 0
    earlier = contents(lab / "my core")
    (lab / file).write_text((lab / file).read_text().replace(old, new), "utf-8")
    assert run(lab) == 2
    assert cause in capsys.readouterr().err
    assert contents(lab / "my core") == earlier


def test_a_job_file_from_windows_gives_the_same_bytes(lab):
    run(lab)
    earlier = contents(lab / "my core")
    (lab / "job.toml").write_bytes(JOB.replace("\n", "\r\n").encode("utf-8-sig"))
    assert run(lab) == 0
    assert contents(lab / "my core") == earlier


def test_the_command_is_quiet_in_a_pipe_and_its_folder_passes_sim(lab):
    built = cli("build", "job.toml", "-o", "my core", cwd=lab)
    assert (built.returncode, built.stderr) == (0, "")
    assert "95 % bound" in built.stdout
    checked = cli("sim", lab / "my core")
    assert checked.returncode == 0, checked.stderr
    assert "the paper's neural network" in checked.stdout


def test_help_loads_no_heavy_library():
    loaded = cli("--help", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "argparse" in loaded
    assert "numpy" not in loaded


@pytest.mark.parametrize("kernel", ["linear", "cubic"])
def test_three_isotopes_with_awkward_names(tmp_path, build_job, kernel):
    pulses = silicon_pulses(
        Beam(energies_mev={"12C": 98, "13C": 97, "14C": 96}, samples=60, arrival_ns=12, jitter_ns=1),
        count=600,
    )
    names = np.array(["<script>", "=1+1\nmodule", "a]; exit */ `x"])
    labels = names[np.unique(pulses.labels, return_inverse=True)[1]]
    np.savez(tmp_path / "run.npz", samples=pulses.samples, labels=labels)
    folder, _ = build_job(
        f"name = 'three'\n[data]\nfiles = ['run.npz']\nadc_bits = 8\n[model]\nkernel = '{kernel}'"
    )
    assert Manifest.read(folder).classes == names.tolist()
    assert np.mean(pulse2rtl.load(folder).predict(pulses.samples) == labels) > 0.9
    assert pulse2rtl.simulate(folder, simulator="icarus").agreement.total == 120


@pytest.fixture
def runs(tmp_path):
    """Synthetic runs of a gamma source and of a neutron source, which also gives gammas."""
    made = {
        "cobalt": scintillator_pulses(count=3000, seed=1, gammas_per_neutron=np.inf),
        "californium": scintillator_pulses(count=5000, seed=2, gammas_per_neutron=0.4),
        "later": scintillator_pulses(count=1000, seed=3),
    }
    for name, pulses in made.items():
        np.save(tmp_path / f"{name}.npy", pulses.samples)
        np.savez(tmp_path / f"{name}.npz", samples=pulses.samples, labels=pulses.labels)
    return made


def scintillator_job(data, model=""):
    return f"name = 'psd'\n[data]\nadc_bits = 14\n{data}\n[model]\n{model}"


@pytest.mark.parametrize("model", ["components = 4", "kind = 'gmm-knn'"])
def test_a_mixed_run_is_labelled_by_its_bands_anchored_on_the_gamma_run(build_job, runs, model):
    folder, printed = build_job(
        scintillator_job("files = {gamma = 'cobalt.npy', Mixed = 'californium.npy'}", model)
    )
    assert "anchored on" in printed
    assert "known gammas are called neutrons" in printed
    assert "Agrees with" not in printed
    design, later = pulse2rtl.load(folder), runs["later"]
    resolved = ~design.evaluate(later.samples)["unresolved"]
    assert np.mean((design.predict(later.samples) == later.labels)[resolved]) > 0.97


@pytest.mark.parametrize("model", ["components = 4", "kind = 'ccm'"])
def test_a_run_with_one_label_and_two_bands_is_refused_unless_the_job_insists(build_job, runs, model):
    files = "files = {gamma = 'cobalt.npy', neutron = 'californium.npy'}\n"
    with pytest.raises(InputError, match="'neutron' show two bands"):
        build_job(scintillator_job(files, model))
    assert "Wrote psd" in build_job(scintillator_job(files + "trust_labels = true", model))[1]


@pytest.mark.parametrize("kind", ["gmm-knn", "ccm", "pca-svm"])
def test_gammas_alone_are_refused(build_job, runs, kind):
    with pytest.raises(InputError, match="no second population"):
        build_job(scintillator_job("files = ['cobalt.npy']", f"kind = '{kind}'"))


def test_test_files_are_the_held_out_pulses_and_cuts_apply_to_both(build_job, runs):
    data = "files = ['californium.npz']\ntest_files = ['later.npz']\ncharge_range = [4000, 1e9]"
    folder, printed = build_job(scintillator_job(data, "components = 3"))
    held_out, later = np.load(folder / "held_out.npz")["samples"], runs["later"].samples
    count = int(figure(r"first (\d+) samples", printed))
    charges = (later[:, :count].mean(axis=1, keepdims=True) - later).sum(axis=1)
    assert np.array_equal(held_out, later[charges >= 4000])


def test_cuts_on_time_and_flags(tmp_path, build_job):
    pulses = scintillator_pulses(count=4000, seed=4)
    light = 15_000 - pulses.samples.astype(int)
    fields = ["<u2", "<u2", "<u8", "<u2", "<u2", "<u4"]
    events = np.zeros(
        4000, list(zip(["board", "channel", "time", "long", "short", "flags"], fields, strict=True))
    )
    events["long"], events["short"] = (light[:, 50:end].sum(axis=1).clip(0) // 2 for end in (200, 60))
    events["time"], events["flags"] = np.arange(4000), np.where(np.arange(4000) % 10, 0x4000, 0xC000)
    (tmp_path / "run.BIN").write_bytes(b"\xe5\xca" + events.tobytes())
    _, printed = build_job(
        scintillator_job(
            "files = ['run.BIN']\ntime_range = [1000, 9999]\ndrop_flags = 0x8000", "kind = 'ccm'"
        )
    )
    assert "time_range removes 1,000 events" in printed
    assert "drop_flags removes 300 events" in printed


@pytest.mark.parametrize("model", ["kind = 'ccm'", "kernel = 'linear'\ncomponents = 4"])
def test_the_threshold_is_set_for_a_leakage(build_job, model):
    job = (
        f"name = 'psd'\n[data]\nsynthetic = 'scintillator'\ncount = 20_000\n[model]\n{model}\nleakage = 0.02"
    )
    design = pulse2rtl.load(build_job(job)[0])
    results = design.evaluate(scintillator_pulses(count=15_000, seed=5, gammas_per_neutron=np.inf).samples)
    counted = ~results["unresolved"] if design.charges else slice(None)
    assert 0.014 < results["class"][counted].mean() < 0.026


def test_gates_in_nanoseconds(build_job):
    job = (
        "name = 'psd'\n[data]\nsynthetic = 'scintillator'\ncount = 3000\n"
        "[model]\nkind = 'ccm'\ngates_ns = [96, 124, 220]"
    )
    folder, printed = build_job(job)
    assert "Q_total from sample 48, Q_tail from 62, both up to 110" in printed
    design, pulses = pulse2rtl.load(folder), scintillator_pulses(count=200, seed=6).samples
    light = pulses[:, : int(figure(r"first (\d+) samples", printed))].mean(axis=1, keepdims=True) - pulses
    for field, start in (("q_total", 48), ("q_tail", 62)):
        counts = light[:, start:110].sum(axis=1) / design.scales[field]
        assert np.array_equal(design.evaluate(pulses)[field], np.floor(counts + 1e-6).clip(max=65535))


@pytest.mark.parametrize("model", ["regress = true", "features = 3", "features = 'samples'\nprune = 4"])
def test_jobs_for_the_scanning_core(build_job, model):
    job = (
        f"name = 'psd'\n[data]\nsynthetic = 'scintillator'\ncount = 2000\n[model]\nkind = 'gmm-knn'\n{model}"
    )
    folder, printed = build_job(job + "\n[hardware]\nlanes = 2\nmultipliers = 'dsp'")
    assert figure(r"labels on ([\d.]+)%", printed) > 90
    assert ("ratio" in Manifest.read(folder).fields) == ("regress" in model)
    assert pulse2rtl.simulate(folder).agreement.total > 200


def saved_job(tmp_path, samples, labels, data="adc_bits = 8", model="kernel = 'linear'"):
    np.savez(tmp_path / "saved.npz", samples=samples, labels=labels)
    return f"name = 'saved'\n[data]\nfiles = ['saved.npz']\n{data}\n[model]\n{model}"


def test_a_model_that_has_learnt_nothing_fails_the_build(tmp_path, build_job):
    pulses = silicon_pulses("argon", count=1500)
    rare = np.flatnonzero(pulses.labels == "40Ar")[:10]
    same = pulses.samples[pulses.labels == "36Ar"]
    for labels in (np.where(np.arange(len(same)) < len(rare), "rare", "usual"), np.arange(len(same)) % 2):
        with pytest.raises(CheckError, match=r"never answers 'rare'|no better than guessing"):
            build_job(saved_job(tmp_path, same, labels, model="kernel = 'linear'\ncomponents = 3"))


def test_leakage_limits_the_gammas_however_the_labels_sort(tmp_path, build_job):
    pulses = scintillator_pulses(count=5000, seed=7)
    labels = np.where(pulses.labels == "gamma", "gamma", "Neutron")
    job = saved_job(tmp_path, pulses.samples, labels, "adc_bits = 14", "components = 3\nleakage = 0.02")
    gammas = scintillator_pulses(count=5000, seed=8, gammas_per_neutron=np.inf).samples
    assert 0.01 < np.mean(pulse2rtl.load(build_job(job)[0]).predict(gammas) == "Neutron") < 0.035


def test_records_that_start_at_their_peak_need_polarity_and_baseline(tmp_path, build_job):
    pulses = scintillator_pulses(count=500, seed=9)
    job = saved_job(tmp_path, pulses.samples[:, 53:], pulses.labels, "adc_bits = 14")
    with pytest.raises(InputError, match="polarity and baseline cannot be found"):
        build_job(job)
    given = job.replace("[model]", "polarity = 'negative'\nbaseline_samples = 0\n[model]")
    assert "Polarity negative" in build_job(given)[1]


def test_a_run_too_long_for_a_table_is_sampled_unless_the_job_insists(tmp_path, build_job, monkeypatch):
    for module in ("dataset", "neutron_gamma"):
        monkeypatch.setattr(f"pulse2rtl.recipes.{module}.MAX_ENTRIES", 2000)
    light = 15_000 - scintillator_pulses(count=6000, seed=4).samples.astype(int)
    np.savez(tmp_path / "run.npz", q_tail=light[:, 60:200].sum(axis=1), q_total=light[:, 50:200].sum(axis=1))
    job = scintillator_job("files = ['run.npz']", "kind = 'gmm-knn'")
    assert "sampled 2,000 of 6,000 events" in build_job(job)[1]
    with pytest.raises(InputError, match=r"at most 2,000; lower \[data\] max_events"):
        build_job(job.replace("[model]", "max_events = 6000\n[model]"))


def test_training_runs_on_one_thread_whatever_the_machine_has(lab, monkeypatch):
    seen, recipe = set(), RECIPES["pca-svm"]

    def watched(*arguments):
        seen.update(pool["num_threads"] for pool in threadpool_info())
        return recipe(*arguments)

    monkeypatch.setitem(RECIPES, "pca-svm", watched)
    with threadpool_limits(2):
        assert run(lab) == 0
    assert seen == {1}


def test_a_test_file_that_lacks_a_class_is_refused(build_job, runs):
    with pytest.raises(InputError, match="'neutron' must be among both"):
        build_job(scintillator_job("files = ['californium.npz']\ntest_files = ['cobalt.npz']"))


def test_test_files_change_nothing_in_the_design(build_job, runs, tmp_path):
    noisy = runs["later"].samples + np.random.default_rng(0).integers(0, 4, (1000, 248))
    np.savez(tmp_path / "noisy.npz", samples=noisy, labels=runs["later"].labels)
    jobs = (
        scintillator_job(f"files = ['californium.npz']\ntest_files = ['{name}.npz']", "kernel = 'linear'")
        for name in ("later", "noisy")
    )
    first, second = (
        pulse2rtl.load(build_job(job + "\n[front_end]\nwindow = 150\npre_trigger = 20")[0]) for job in jobs
    )
    assert first == second
