"""The saved form of a design: one versioned JSON file."""

import os
from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError

from pulse2rtl.design.design import Design
from pulse2rtl.errors import InputError
from pulse2rtl.folder import finish_writing

DESIGN_FILE = "design.json"
FORMAT_VERSION = 1


class _Header(BaseModel):
    format_version: int


class _Saved(_Header):
    model_config = ConfigDict(extra="forbid", strict=True)
    design: Design


def dump(design: Design) -> bytes:
    return _Saved(format_version=FORMAT_VERSION, design=design).model_dump_json().encode() + b"\n"


def load(folder: str | os.PathLike[str]) -> Design:
    """Open the design in a built folder."""
    path = Path(folder, DESIGN_FILE)
    try:
        finish_writing(path.parent)
        text = path.read_bytes()
        version = _Header.model_validate_json(text).format_version
        if version != FORMAT_VERSION:
            raise InputError(f"{path} has format {version}, not {FORMAT_VERSION}; upgrade pulse2rtl")
        return _Saved.model_validate_json(text).design
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; name a folder made by `pulse2rtl build`") from None
    except ValidationError as error:
        raise InputError(f"{path} is damaged ({error.errors()[0]['msg']}); build it again") from None
