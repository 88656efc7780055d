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
SINGLE = {"files": NEW}, NEW
CHANNELS = (
    {"files": {}, "subfolders": {"ch0": NEW, "ch1": NEW}},
    {f"{channel}/{name}": content for channel in ("ch0", "ch1") for name, content in NEW.items()},
)
WRITER = """
import ast, os, resource, signal, sys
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
write_folder(Path(sys.argv[1]), **ast.literal_eval(sys.argv[3]))
"""


def visible(folder):
    return {path.as_posix(): data for path, data in contents(folder).items() if "/." not in f"/{path}"}


def write_new(folder, steps, build):
    command = [sys.executable, "-c", WRITER, folder, str(steps), repr(build)]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize(("build", "new", "opened"), [(*SINGLE, "."), (*CHANNELS, "ch1")])
def test_a_writer_killed_at_any_step_leaves_the_old_build_or_the_new(tmp_path, build, new, opened):
    outcomes = []
    for steps in count(1):
        write_folder(tmp_path, OLD)
        assert len(list(tmp_path.glob(".*"))) == 1
        if write_new(tmp_path, steps, build).returncode == 0:
            break
        finish_writing(tmp_path / opened)
        outcomes.append([OLD, new].index(visible(tmp_path)))
    assert outcomes == sorted(outcomes)
    assert set(outcomes) == {0, 1}


@pytest.mark.parametrize("build", [SINGLE[0], CHANNELS[0]])
def test_a_full_disk_leaves_the_old_build(tmp_path, build):
    write_folder(tmp_path, OLD)
    before = contents(tmp_path)
    assert "cannot write to" in write_new(tmp_path, 0, build).stderr
    assert contents(tmp_path) == before


def test_channels_are_replaced_all_together_or_not_at_all(tmp_path):
    write_folder(tmp_path, {}, subfolders=dict.fromkeys(("ch0", "ch1", "ch2", "ch3"), OLD))
    write_folder(tmp_path / "ch2", {"sim.json": b"passed"}, keep=True)
    for name in ("ch1/rtl/b.v", "ch3/notes.txt"):
        (tmp_path / name).write_bytes(b"mine")
    before = contents(tmp_path)
    with pytest.raises(InputError, match=r"b\.v was not written by pulse2rtl"):
        write_folder(tmp_path, **CHANNELS[0])
    assert contents(tmp_path) == before
    (tmp_path / "ch1/rtl/b.v").unlink()
    write_folder(tmp_path, **CHANNELS[0])
    assert visible(tmp_path) == CHANNELS[1] | {"ch3/notes.txt": b"mine"}
    assert not (tmp_path / "ch2").exists()


def test_only_files_of_an_earlier_build_are_removed_or_replaced(tmp_path):
    write_folder(tmp_path, OLD)
    (tmp_path / "rtl" / "mine.v").write_bytes(b"mine")
    write_folder(tmp_path, {"sim.json": b"passed"}, keep=True)
    write_folder(tmp_path, NEW)
    assert visible(tmp_path) == NEW | {"rtl/mine.v": b"mine"}
    with pytest.raises(InputError, match=r"mine\.v was not written by pulse2rtl"):
        write_folder(tmp_path, {"rtl/mine.v": b"theirs"})
    assert visible(tmp_path) == NEW | {"rtl/mine.v": b"mine"}
