"""What the cocotb bench is to send and expect, and what it measures. It runs in the simulator's process."""

from pydantic import BaseModel

from pulse2rtl.manifest import Manifest

SCRIPT_FILE = "script.json"
MULTIPLIES_FILE = "multiplies.txt"


class Event(BaseModel):
    """A packet's beats and its result, in hexadecimal."""

    beats: list[str]
    result: str


class Change(BaseModel):
    """Register writes as (offset, value), and events with their results once those are done.

    The pulses of `events` are the same in every change; those of `trials` are aimed at this change's model.
    """

    writes: list[tuple[int, int]]
    events: list[Event]
    trials: list[Event]


class Script(BaseModel):
    core: Manifest
    patience: int
    cycles_for_resets: int
    sets: dict[str, list[Event]]
    changes: list[Change]
