"""Writing a built folder without losing an earlier build or anybody's own files."""

from pathlib import Path
from tempfile import TemporaryDirectory

from pulse2rtl.errors import InputError

# Lists what the last build wrote, which is all that the next may replace or remove.
LEDGER_FILE = ".pulse2rtl-files"


def write_folder(folder: Path, files: dict[str, bytes], *, keep: bool = False) -> None:
    """Replace the build in `folder` with `files`. Nothing changes until all of them are on disk.

    With `keep`, they are added to that build instead, and the next one removes them.
    """
    try:
        folder.mkdir(parents=True, exist_ok=True)
        earlier = _earlier_files(folder)
        for name in files.keys() - earlier:
            if (folder / name).exists():
                raise InputError(
                    f"{folder / name} was not written by pulse2rtl; move it or pick another folder"
                )
        with TemporaryDirectory(prefix=".pulse2rtl-", dir=folder) as staging:
            staged = {name: Path(staging, str(index)) for index, name in enumerate(files)}
            for name, path in staged.items():
                path.write_bytes(files[name])
                (folder / name).parent.mkdir(exist_ok=True)
            _record(folder, earlier | files.keys(), Path(staging))
            for name, path in staged.items():
                path.replace(folder / name)
            if not keep:
                for name in earlier - files.keys():
                    (folder / name).unlink(missing_ok=True)
                _record(folder, set(files), Path(staging))
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}") from None


def _earlier_files(folder: Path) -> set[str]:
    ledger = folder / LEDGER_FILE
    names = ledger.read_text("utf-8").splitlines() if ledger.exists() else []
    return {name for name in names if folder.resolve() in (folder / name).resolve().parents}


def _record(folder: Path, names: set[str], staging: Path) -> None:
    ledger = staging / LEDGER_FILE
    ledger.write_text("".join(f"{name}\n" for name in sorted(names)), "utf-8")
    ledger.replace(folder / LEDGER_FILE)
