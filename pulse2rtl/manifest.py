"""core.json: what a program or a person needs to know to connect a generated core."""

from math import ceil
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, NonNegativeInt, PositiveInt, StringConstraints, ValidationError

from pulse2rtl.errors import InputError
from pulse2rtl.folder import finish_writing

MANIFEST_FILE = "core.json"
IMAGE_FILE = "model.load"

# Names reach tools' command lines and scripts.
Identifier = Annotated[str, StringConstraints(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]


class Field(BaseModel, frozen=True):
    """`scale` is what one count is worth, where the field is a fixed-point number."""

    lsb: NonNegativeInt
    bits: PositiveInt
    signed: bool
    scale: float | None = None


class Port(BaseModel, frozen=True):
    name: Identifier
    direction: Literal["input", "output"]
    bits: PositiveInt


class Register(BaseModel, frozen=True):
    """A setting, whose `access` is "both", starts at `reset` and takes values from `least` to `most`."""

    name: Identifier
    offset: NonNegativeInt
    access: Literal["read", "write", "both"]
    meaning: str
    reset: int | None = None
    least: int | None = None
    most: int | None = None


class Manifest(BaseModel, frozen=True):
    top: Identifier
    files: list[Annotated[str, StringConstraints(pattern=r"^rtl/[A-Za-z0-9_]+\.v$")]]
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
    # Fewer than the worst case above only in a KNN that is indexed, or has room for a larger table.
    least_multiplies_per_pulse: int
    hardware: dict[str, Any]
    ports: list[Port]
    registers: list[Register] | None = None
    format_number: int | None = None
    # Set when the top module has a front end: the packet core within it, whose timing the figures above are.
    classifier: "Manifest | None" = None

    @classmethod
    def read(cls, folder: Path) -> Self:
        path = folder / MANIFEST_FILE
        try:
            finish_writing(folder)
            manifest = cls.model_validate_json(path.read_bytes())
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}; name a folder made by `pulse2rtl build`") from None
        except ValidationError as error:
            raise InputError(f"{path} is damaged ({error.errors()[0]['msg']}); build it again") from None
        for file in manifest.files:
            if not (folder / file).is_file():
                raise InputError(f"{folder / file} is listed in {MANIFEST_FILE} but missing; build it again")
        return manifest

    def sources(self, folder: Path) -> dict[str, bytes]:
        """The Verilog as it is on disk now, by file name."""
        return {Path(file).name: (folder / file).read_bytes() for file in self.files}

    @property
    def other_inputs(self) -> list[Port]:
        """Inputs beyond the clock, the reset and the two streams. All may be tied to zero."""
        usual = ("aclk", "aresetn", "s_axis_", "m_axis_")
        return [port for port in self.ports if port.direction == "input" and not port.name.startswith(usual)]

    @property
    def loadable(self) -> bool:
        return any(register.name == "commit" for register in self.registers or ())

    @property
    def used_bits(self) -> int:
        return sum(field.bits for field in self.fields.values())

    @property
    def spare_bits(self) -> int:
        return self.result_bits - self.used_bits

    @property
    def beats(self) -> int:
        return ceil(self.samples / self.samples_per_clock)

    def describe_rate(self) -> str:
        dead = self.interval_cycles - self.beats
        return f"dead time of {dead} cycles a pulse" if dead > 0 else "no dead time"
