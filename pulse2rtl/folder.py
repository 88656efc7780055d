"""Writing a built folder without losing an earlier build or anybody's own files.

New files are first written whole into a staging folder. Only then does a journal appear there, and whoever
opens the folder next finishes the moves that it lists, should the writer have been killed.
"""

import json
import shutil
from pathlib import Path
from tempfile import mkdtemp

from pulse2rtl.errors import InputError

# Lists what the last build wrote, which is all that the next may replace or remove.
LEDGER_FILE = ".pulse2rtl-files"
STAGING_PREFIX = ".pulse2rtl-staging-"
JOURNAL_FILE = "journal.json"


def write_folder(folder: Path, files: dict[str, bytes], *, keep: bool = False) -> None:
    """Replace the build in `folder` with `files`. Nothing changes until all of them are on disk.

    With `keep`, they are added to that build instead, and the next one removes them.
    """
    try:
        folder.mkdir(parents=True, exist_ok=True)
        finish_writing(folder)
        for abandoned in folder.glob(f"{STAGING_PREFIX}*"):
            shutil.rmtree(abandoned)
        ledger = folder / LEDGER_FILE
        earlier = set(_inside(folder, ledger.read_text("utf-8").splitlines() if ledger.exists() else []))
        for name in files:
            path = folder / name
            if path.is_dir() or (name not in earlier and path.exists()) or not _inside(folder, [name]):
                raise InputError(f"{path} was not written by pulse2rtl; move it or pick another folder")
        listed = files.keys() | earlier if keep else files.keys()
        files = files | {LEDGER_FILE: "".join(f"{name}\n" for name in sorted(listed)).encode()}
        _stage(folder, files, removed=sorted(earlier - listed))
        finish_writing(folder)
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}") from None


def finish_writing(folder: Path) -> None:
    """Carry out any journal in the folder. Each step may be repeated."""
    for journal in folder.glob(f"{STAGING_PREFIX}*/{JOURNAL_FILE}"):
        moved, removed = json.loads(journal.read_bytes())
        for name in _inside(folder, removed):
            (folder / name).unlink(missing_ok=True)
        for index, name in enumerate(moved):
            if (staged := journal.with_name(str(index))).exists() and _inside(folder, [name]):
                staged.replace(folder / name)
        shutil.rmtree(journal.parent)


def _stage(folder: Path, files: dict[str, bytes], removed: list[str]) -> None:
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
