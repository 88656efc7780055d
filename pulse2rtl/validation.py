"""Checking a user's options against a model, with messages that name the key and the remedy."""

from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from pulse2rtl.errors import InputError

Model = TypeVar("Model", bound=BaseModel)


def validated(model: type[Model], values: Mapping[str, Any]) -> Model:
    try:
        # NumPy's numbers are not among a Literal's choices.
        return model.model_validate(
            {key: value.item() if hasattr(value, "item") else value for key, value in values.items()}
        )
    except ValidationError as error:
        known = list(_keys(model))
        # A misspelt key also makes the right one missing, so the misspelling is the one to report.
        faults = sorted(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
    fault = faults[0]
    place = tuple(map(str, fault["loc"]))
    if fault["type"] == "extra_forbidden":
        raise InputError(f"unknown key {_written(place)}; {_suggestion(place, known)}")
    key = max((key for key in known if place[: len(key)] == key), key=len, default=())
    if fault["type"] == "missing":
        raise InputError(f"{_written(key)} is missing")
    if fault["type"] == "value_error":
        raise InputError(fault["msg"].removeprefix("Value error, "))
    # Each alternative of a union reports its own fault.
    wanted = [
        each["msg"].removeprefix("Input should be ") for each in faults if each["loc"][: len(key)] == key
    ]
    raise InputError(f"{_written(key)} = {fault['input']!r}: expected {', or '.join(dict.fromkeys(wanted))}")


def _keys(model: type[BaseModel]) -> Iterator[tuple[str, ...]]:
    for name, field in model.model_fields.items():
        yield (name,)
        for table in (field.annotation, *get_args(field.annotation)):
            if isinstance(table, type) and issubclass(table, BaseModel):
                yield from ((name, *key) for key in _keys(table))


def _written(key: tuple[str, ...]) -> str:
    return f"[{'.'.join(key[:-1])}] {key[-1]}" if len(key) > 1 else key[0]


def _suggestion(place: tuple[str, ...], known: list[tuple[str, ...]]) -> str:
    siblings = [key for key in known if key[:-1] == place[:-1]]
    by_name = {key[-1]: key for key in (*known, *siblings)}
    nearest = get_close_matches(place[-1].lower(), by_name, n=1)
    if nearest:
        return f"did you mean {_written(by_name[nearest[0]])}?"
    return f"the keys here are {', '.join(key[-1] for key in siblings)}"
