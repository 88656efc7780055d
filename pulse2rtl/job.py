"""The job file: what to read, which model to fit, and what hardware to make of it."""

import os
import tomllib
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveInt,
    field_validator,
    model_validator,
)

from pulse2rtl.codegen import Hardware
from pulse2rtl.codegen.names import require_core_name
from pulse2rtl.errors import InputError
from pulse2rtl.pulses import ReadOptions
from pulse2rtl.trainer.triggering import Triggering
from pulse2rtl.validation import validated

MAX_EVENTS = 10_000_000
Files = str | list[str] | dict[str, str | list[str]]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Time = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Share = Annotated[float, Field(gt=0, lt=1)]

_GATES = {"gates", "gates_ns"}
_LABELLER = {"labeller", "confidence", *_GATES}
KEYS_OF_KIND = {
    "pca-svm": {"kernel", "components", "repeats", "leakage", "shrink_share", "shrink_points", *_LABELLER},
    "gmm-knn": {"k", "prune", "regress", "features", "shrink_share", *_LABELLER},
    "ccm": {"leakage", *_GATES},
}


class Data(ReadOptions):
    """docs/job-file.md explains each key."""

    files: Files = Field(default_factory=list)
    test_files: Files = Field(default_factory=list)
    synthetic: Literal["carbon", "argon", "krypton", "scintillator"] | None = None
    count: Annotated[int, Field(ge=1, le=MAX_EVENTS)] | None = None
    seed: NonNegativeInt = 0
    channel: NonNegativeInt | Literal["each"] | None = None  # type: ignore[assignment]
    max_events: Annotated[int, Field(ge=1, le=MAX_EVENTS)] | None = None
    signed: bool | None = None
    polarity: Literal[1, -1, "auto"] = "auto"
    baseline_samples: NonNegativeInt | Literal["auto"] = "auto"
    sample_ns: Positive | None = None
    charge_per_kevee: Positive | None = None
    trust_labels: bool = False
    charge_range: tuple[float, float] | None = None
    time_range: tuple[float, float] | None = None
    drop_flags: NonNegativeInt = 0

    @field_validator("polarity", mode="before")
    @classmethod
    def _in_words(cls, polarity: object) -> object:
        return {"positive": 1, "negative": -1}.get(str(polarity).lower(), polarity)

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if bool(self.files) == bool(self.synthetic):
            raise ValueError("[data] needs either files or synthetic")
        if self.files and (unused := {"count", "seed"} & self.model_fields_set):
            raise ValueError(f"[data] {unused.pop()} is for synthetic pulses; max_events limits a file")
        return self

    def read_options(self) -> dict[str, object]:
        return self.model_dump(include=set(ReadOptions.model_fields), exclude_unset=True)


class Model(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    kind: Literal["pca-svm", "gmm-knn", "ccm"] = "pca-svm"
    kernel: Literal["linear", "cubic"] = "cubic"
    components: PositiveInt | Literal["auto", "paper"] = "auto"
    repeats: PositiveInt = 1
    gates: tuple[NonNegativeInt, NonNegativeInt, NonNegativeInt] | None = None
    gates_ns: tuple[Time, Time, Time] | None = None
    labeller: Literal["bands", "paper"] | None = None
    confidence: Share = 0.99
    leakage: Share | None = None
    k: PositiveInt | Literal["auto"] = "auto"
    prune: PositiveInt = 1
    regress: bool = False
    features: Literal["charges", "samples"] | PositiveInt = "charges"
    shrink: bool = False
    shrink_share: Positive | None = None
    shrink_points: Positive | None = None

    @model_validator(mode="after")
    def _keys_of_its_kind(self) -> Self:
        if unused := sorted(self.model_fields_set - KEYS_OF_KIND[self.kind] - {"kind", "shrink"}):
            raise ValueError(f'[model] {unused[0]} has no meaning for kind = "{self.kind}"; remove it')
        if not self.shrink and (self.shrink_share or self.shrink_points):
            raise ValueError("[model] shrink_share and shrink_points need shrink = true")
        if self.gates and self.gates_ns:
            raise ValueError("[model] takes gates or gates_ns, not both")
        if self.shrink and self.leakage and self.kind == "pca-svm":
            raise ValueError("[model] shrink moves the threshold that leakage sets; choose one of them")
        if self.shrink and (self.regress or self.features != "charges"):
            raise ValueError("[model] shrink replaces a KNN that classifies two charges, and no other")
        return self


class Job(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str
    data: Data
    model: Model = Model()
    front_end: Triggering | None = None
    hardware: Hardware = Hardware()

    @model_validator(mode="after")
    def _tables_agree(self) -> Self:
        if self.model.kind != "gmm-knn" and (unused := {"search", "lanes"} & self.hardware.model_fields_set):
            raise ValueError(f'[hardware] {min(unused)} is for kind = "gmm-knn"; remove it')
        if self.model.repeats > 1 and (self.data.test_files or self.front_end):
            raise ValueError("[model] repeats needs fresh splits, which test_files and a front end rule out")
        if self.hardware.reload and self.model.shrink and self.model.kind == "pca-svm":
            raise ValueError("[hardware] reload sizes the core for any model, which undoes [model] shrink")
        return self


def load_job(path: str | os.PathLike[str]) -> Job:
    """Read and check a job file. Its `files` stay relative to it."""
    try:
        job = validated(Job, tomllib.loads(Path(path).read_text("utf-8-sig")))
        require_core_name(job.name)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; name a job file") from None
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: byte {error.start} is not UTF-8; save the job file as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f'{path} is not valid TOML: {error}. Text needs straight "quotes", a path forward slashes, '
            "and a number a decimal point"
        ) from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return job
