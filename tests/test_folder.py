"""No lost work: a build that fails or is killed at any point leaves one whole build."""

import subprocess
import sys
from itertools import count

import pytest
from tools import contents

from pulse2rtl.errors import InputError
from pulse2rtl.folder import finish_writing, write_folder

OLD = {"core.json": b"old", "rtl/a.v": b"old a", "rtl/gone.v": b"old gone"}
NEW = {"core.json": b"new", "rtl/a.v": b"new a", "rtl/b.v": b"new b" * 1000}
WRITER = f"""
import os, resource, signal, sys
from pathlib import Path
from pulse2rtl.folder import write_folder
steps = int(sys.argv[2])
def die_in_time(event, arguments):
    global steps
    if event in ("open", "os.rename", "os.remove", "os.mkdir", "os.rmdir") and (steps := steps - 1) == 0:
        os.kill(os.getpid(), signal.SIGKILL)
if steps:
    sys.addaudithook(die_in_time)
else:
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
write_folder(Path(sys.argv[1]), {NEW})
"""


def visible(folder):
    return {
        path.as_posix(): data for path, data in contents(folder).items() if not path.parts[0].startswith(".")
    }


def write_new(folder, steps):
    return subprocess.run([sys.executable, "-c", WRITER, folder, str(steps)], capture_output=True, text=True)


def test_a_writer_killed_at_any_step_leaves_the_old_build_or_the_new(tmp_path):
    outcomes = []
    for steps in count(1):
        write_folder(tmp_path, OLD)
        assert len(list(tmp_path.glob(".*"))) == 1
        if write_new(tmp_path, steps).returncode == 0:
            break
        finish_writing(tmp_path)
        outcomes.append([OLD, NEW].index(visible(tmp_path)))
    assert outcomes == sorted(outcomes)
    assert set(outcomes) == {0, 1}


def test_a_full_disk_leaves_the_old_build(tmp_path):
    write_folder(tmp_path, OLD)
    before = contents(tmp_path)
    assert "cannot write to" in write_new(tmp_path, 0).stderr
    assert contents(tmp_path) == before


def test_only_files_of_an_earlier_build_are_removed_or_replaced(tmp_path):
    write_folder(tmp_path, OLD)
    (tmp_path / "rtl" / "mine.v").write_bytes(b"mine")
    write_folder(tmp_path, {"sim.json": b"passed"}, keep=True)
    write_folder(tmp_path, NEW)
    assert visible(tmp_path) == NEW | {"rtl/mine.v": b"mine"}
    with pytest.raises(InputError, match=r"mine\.v was not written by pulse2rtl"):
        write_folder(tmp_path, {"rtl/mine.v": b"theirs"})
    assert visible(tmp_path) == NEW | {"rtl/mine.v": b"mine"}
