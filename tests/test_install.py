"""The package, installed outside the checkout, has all that `build` and `sim` need."""

import os
import subprocess
import sys

import pytest
from tools import ROOT


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_builds_and_simulates_clyc(tmp_path, real_data, source):
    requirement = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        run(sys.executable, "-m", "build", "--outdir", tmp_path, ROOT)
        (requirement,) = tmp_path.glob("*.whl")
    site = tmp_path / "site"
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--target", site, requirement)
    outside = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}
    assert str(site) in run(sys.executable, "-c", "import pulse2rtl; print(pulse2rtl.__file__)", **outside)
    job = (
        f"name = 'clyc'\n[data]\nfiles = ['{real_data}/clyc-edges/pulses.csv']\n"
        "label = 'class'\nadc_bits = 10"
    )
    (tmp_path / "job.toml").write_text(job)
    run(site / "bin" / "pulse2rtl", "build", "job.toml", "-o", "core", **outside)
    assert "every result bit equals" in run(site / "bin" / "pulse2rtl", "sim", "core", **outside)
