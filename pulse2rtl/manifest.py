"""core.json: what a program or a person needs to know to connect a generated core."""

from math import ceil
from pathlib import Path
from typing import Self

from pydantic import BaseModel, PositiveInt, ValidationError

from pulse2rtl.errors import InputError

MANIFEST_FILE = "core.json"


class Field(BaseModel, frozen=True):
    lsb: int
    bits: int
    signed: bool


class Manifest(BaseModel, frozen=True):
    top: str
    files: list[str]
    samples: PositiveInt
    samples_per_clock: PositiveInt
    lane_bits: PositiveInt
    sample_bits: PositiveInt
    samples_signed: bool
    result_bits: PositiveInt
    classes: list[str | bool | int | float]
    fields: dict[str, Field]
    latency_cycles: PositiveInt
    interval_cycles: PositiveInt
    multipliers: int
    adds_per_pulse: int
    multiplies_per_pulse: int

    @classmethod
    def read(cls, folder: Path) -> Self:
        path = folder / MANIFEST_FILE
        try:
            manifest = cls.model_validate_json(path.read_bytes())
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}; name a folder made by `pulse2rtl build`") from None
        except ValidationError as error:
            raise InputError(f"{path} is damaged ({error.errors()[0]['msg']}); build it again") from None
        for file in manifest.files:
            if not (folder / file).is_file():
                raise InputError(f"{folder / file} is listed in {MANIFEST_FILE} but missing; build it again")
        return manifest

    @property
    def beats(self) -> int:
        return ceil(self.samples / self.samples_per_clock)

    def describe_rate(self) -> str:
        dead = self.interval_cycles - self.beats
        return f"dead time of {dead} cycles a pulse" if dead > 0 else "no dead time"
