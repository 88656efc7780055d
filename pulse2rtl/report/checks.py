"""What `sim` and `synth` found, kept in the built folder for the page."""

import hashlib
import re
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ValidationError

from pulse2rtl.design import DESIGN_FILE
from pulse2rtl.errors import InputError
from pulse2rtl.evidence import HELD_OUT_FILE, METRICS_FILE
from pulse2rtl.manifest import IMAGE_FILE, MANIFEST_FILE, Manifest

CHECKS_FILE = "checks.json"
MOST_LINES = 20
_FOLDERS = re.compile(r"(?<![\w.)/])/(?:[^\s/]+/)+")


def core_digest(folder: Path) -> str:
    """Of every file that a check of the core depends on; empty for a damaged folder."""
    try:
        files = [MANIFEST_FILE, DESIGN_FILE, *Manifest.read(folder).files]
        files += [file for file in (IMAGE_FILE, HELD_OUT_FILE, METRICS_FILE) if (folder / file).exists()]
        return hashlib.sha256(b"".join((folder / file).read_bytes() for file in files)).hexdigest()
    except (InputError, OSError):
        return ""


class Simulation(BaseModel):
    """A simulation is "unfinished" if a tool or the folder gave out before there was a verdict."""

    simulator: str
    state: Literal["passed", "failed", "unfinished"]
    text: str

    @classmethod
    def stopped(cls, simulator: str, message: str, folder: Path, *, failed: bool) -> Self:
        """A page gets passed around, so the message loses this computer's folders."""
        for name in (folder.resolve(), folder.absolute()):
            message = message.replace(f"{name}/", "").replace(str(name), "this folder")
        text = "\n".join(_FOLDERS.sub("", message).splitlines()[:MOST_LINES])
        return cls(simulator=simulator, state="failed" if failed else "unfinished", text=text)


class Synthesised(BaseModel):
    resources: dict[str, int]
    area: int | None
    mhz: float | None
    misfit: str | None = None


class Checks(BaseModel):
    """`digest` is that of the core that was checked."""

    digest: str = ""
    simulation: Simulation | None = None
    targets: dict[str, Synthesised] = {}

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Results for a core that has been edited since are dropped."""
        digest = core_digest(folder)
        try:
            saved = cls.model_validate_json((folder / CHECKS_FILE).read_bytes())
        except (FileNotFoundError, ValidationError):
            return cls(digest=digest)
        return saved if saved.digest == digest else cls(digest=digest)
