"""The manual's commands run, and its references are whole."""

import os
import re
import subprocess
import sys
import sysconfig

import pytest
from tools import ROOT

from pulse2rtl.codegen import Hardware
from pulse2rtl.job import Data, Model
from pulse2rtl.trainer.triggering import Triggering

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"^```(sh|python)\n(.*?)^```", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)


def run(*command, cwd):
    env = os.environ | {
        "PATH": f"{sysconfig.get_path('scripts')}{os.pathsep}{os.environ['PATH']}",
        "MAKEFLAGS": "",
    }
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize(
    ("page", "made"), [("docs/tutorial.md", "answers.csv"), ("docs/python.md", "build/ions/core.json")]
)
def test_every_block_of_a_page_runs(tmp_path, page, made):
    printed = ""
    for language, code in blocks(page):
        printed += run(*(["bash", "-ec"] if language == "sh" else [sys.executable, "-c"]), code, cwd=tmp_path)
    assert "every result bit equals" in printed
    assert (tmp_path / made).stat().st_size > 0


def test_the_readmes_commands(tmp_path):
    assert re.findall(r"^make (\w+)", blocks("README.md")[0][1], re.MULTILINE) == ["hdl", "sim", "test"]
    # This environment stands in for the one that make would install.
    venv = os.path.relpath(sys.prefix, ROOT)
    make = ["make", f"VENV={venv}", *(f"--old-file={venv}/{stamp}" for stamp in ("installed", "with-test"))]
    job = tmp_path / "it's a job.toml"
    job.write_text((ROOT / "examples" / "argon_linear.toml").read_text())
    options = [f"JOB={job}", f"OUT={tmp_path / 'a core'}"]
    assert "Wrote argon_linear" in run(*make, "hdl", *options, cwd=ROOT)
    assert "every result bit equals" in run(*make, "sim", *options, cwd=ROOT)
    assert "3 passed" in run(*make, "test", "ARGS=-n0 tests/trainer/test_operations.py", cwd=ROOT)


@pytest.mark.parametrize("table", [Data, Model, Hardware, Triggering])
def test_every_key_of_a_job_is_documented(table):
    text = "".join((ROOT / "docs" / page).read_text() for page in ("job-file.md", "data.md", "front-end.md"))
    assert [key for key in table.model_fields if f"`{key}`" not in text] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]
