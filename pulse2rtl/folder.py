"""Writing a built folder without losing an earlier build or anybody's own files.

New files are first written whole into a staging folder. Only then does a journal appear there, and whoever
opens the folder next finishes the moves that it lists, should the writer have been killed.
"""

import json
import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp

from pulse2rtl.errors import InputError

# Lists what the last build wrote, which is all that the next may replace or remove.
LEDGER_FILE = ".pulse2rtl-files"
STAGING_PREFIX = ".pulse2rtl-staging-"
JOURNAL_FILE = "journal.json"

Files = dict[str, bytes]


def write_folder(
    folder: Path, files: Files, *, subfolders: Mapping[str, Files] = {}, keep: bool = False
) -> None:
    """Replace the build in `folder` with `files`. Nothing changes until all of them are on disk.

    Each of `subfolders` is a build of its own within this one.
    With `keep`, the files are added to the earlier build instead, and the next one removes them.
    """
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for place in (folder, *(folder / name for name in subfolders)):
            finish_writing(place)
        for abandoned in folder.glob(f"{STAGING_PREFIX}*"):
            shutil.rmtree(abandoned)
        ledgers = [f"{name}/{LEDGER_FILE}" for name in subfolders]
        earlier = {name for ledger in (LEDGER_FILE, *ledgers) for name in _written(folder, ledger)}
        files = _with_ledger(files, [*ledgers, *(_listed(folder, LEDGER_FILE) if keep else [])])
        for subfolder, own in subfolders.items():
            files |= {f"{subfolder}/{name}": content for name, content in _with_ledger(own, []).items()}
        for name in files:
            path = folder / name
            if path.is_dir() or (name not in earlier and path.exists()) or not _inside(folder, [name]):
                raise InputError(f"{path} was not written by pulse2rtl; move it or pick another folder")
        _stage(folder, files, removed=[] if keep else sorted(earlier - files.keys()))
        finish_writing(folder)
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}") from None


def finish_writing(folder: Path) -> None:
    """Carry out any journal in the folder, or in the one that it is part of."""
    journals = f"{STAGING_PREFIX}*/{JOURNAL_FILE}"
    # The folder above may be a shared one, such as /tmp.
    above = [each for each in folder.resolve().parent.glob(journals) if each.stat().st_uid == os.getuid()]
    for journal in (*above, *folder.glob(journals)):
        _carry_out(journal)


def _carry_out(journal: Path) -> None:
    """Each step may be repeated."""
    folder, (moved, removed) = journal.parents[1], json.loads(journal.read_bytes())
    for name in _inside(folder, removed):
        (folder / name).unlink(missing_ok=True)
    for index, name in enumerate(moved):
        if (staged := journal.with_name(str(index))).exists() and _inside(folder, [name]):
            staged.replace(folder / name)
    for name in _inside(folder, removed):
        with suppress(OSError):  # Only empty folders go.
            os.removedirs((folder / name).parent)
    shutil.rmtree(journal.parent)


def _with_ledger(files: Files, others: list[str]) -> Files:
    return files | {LEDGER_FILE: "".join(f"{name}\n" for name in sorted({*files, *others})).encode()}


def _listed(folder: Path, ledger: str) -> list[str]:
    lines = (folder / ledger).read_text("utf-8").splitlines() if (folder / ledger).exists() else []
    return _inside(folder, [Path(ledger).parent.joinpath(line).as_posix() for line in lines])


def _written(folder: Path, ledger: str) -> list[str]:
    """A ledger, what it lists, and what the ledgers among those list."""
    names = _listed(folder, ledger)
    inner = [name for each in names if Path(each).name == LEDGER_FILE for name in _listed(folder, each)]
    return [ledger, *names, *inner]


def _stage(folder: Path, files: Files, removed: list[str]) -> None:
    staging = Path(mkdtemp(prefix=STAGING_PREFIX, dir=folder))
    try:
        for index, (name, content) in enumerate(files.items()):
            (staging / str(index)).write_bytes(content)
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (staging / "unfinished").write_text(json.dumps([list(files), removed]))
    except BaseException:
        shutil.rmtree(staging)
        raise
    (staging / "unfinished").replace(staging / JOURNAL_FILE)


def _inside(folder: Path, names: list[str]) -> list[str]:
    return [name for name in names if folder.resolve() in (folder / name).resolve().parents]
