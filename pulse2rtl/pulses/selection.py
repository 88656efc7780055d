"""Picking a board and a channel, and checking that what is picked belongs together."""

from collections.abc import Iterable

import numpy as np

from pulse2rtl.errors import InputError
from pulse2rtl.pulses.events import Pulses
from pulse2rtl.pulses.options import ReadOptions


class Selection:
    """Follows the chunks of one run."""

    def __init__(self, options: ReadOptions, *, one_channel: bool) -> None:
        self._options = options
        self._one_channel = one_channel
        self._wanted = {"board": options.board, "channel": options.channel}
        self._seen: dict[str, set[int]] = {option: set() for option in self._wanted}
        self._kept: dict[str, set[int]] = {option: set() for option in self._wanted}
        self._first: Pulses | None = None
        self._spellings: dict[str, str] = {}

    def keep(self, chunk: Pulses) -> Pulses:
        for option, wanted in self._wanted.items():
            numbers = getattr(chunk, f"{option}s")
            self._seen[option] |= _distinct(numbers)
            if wanted is not None:
                if numbers is None:
                    raise InputError(f"`{option}` is {wanted}, but the file names no {option}s; remove it")
                chunk = chunk.take(numbers == wanted)
        for option, kept in self._kept.items():
            kept |= _distinct(getattr(chunk, f"{option}s"))
        if self._one_channel and (mixed := self._mixed()):
            raise InputError(f"{mixed[0]}, because a core is trained on one detector")
        return chunk

    def require_alike(self, chunk: Pulses) -> None:
        """Refuse a change of record length or of labelling, and classes that differ only in letter case."""
        first = self._first = chunk.take(np.arange(1)) if self._first is None else self._first
        if chunk.describe_event() != first.describe_event():
            causes = [*self._mixed(), "the file may be damaged, or hold runs with different settings"]
            raise InputError(
                f"events of {chunk.describe_event()} follow events of {first.describe_event()}; {causes[0]}"
            )
        if (chunk.labels is None) != (first.labels is None):
            raise InputError("only some of the files have labels; read them apart, or set `labelled = false`")
        if chunk.labels is not None and chunk.labels.dtype.kind == "U":
            for label in np.unique(chunk.labels).tolist():
                earlier = self._spellings.setdefault(label.casefold(), label)
                if earlier != label:
                    raise InputError(
                        f"labels {earlier!r} and {label!r} differ only in case; use one spelling"
                    )

    def kept_channels(self) -> list[int]:
        return sorted(self._kept["channel"])

    def notes(self) -> list[str]:
        notes = self._mixed()
        asked = self._options.record_length
        if self._first is not None and asked not in (None, self._first.samples.shape[1]):
            notes.append(
                f"`record_length` is {asked}, but the file's events have {self._first.describe_event()}"
            )
        return notes

    def why_empty(self, notes: list[str]) -> str:
        for option, wanted in self._wanted.items():
            if (seen := self._seen[option]) and wanted not in {None, *seen}:
                return f"no event is from {option} {wanted}; set `{option}` to one of {_listed(seen)}"
        return f"there are no events; {'; '.join(notes) or 'check that the run was saved'}"

    def _mixed(self) -> list[str]:
        return [
            f"the events are from {option}s {_listed(kept)}; set `{option}` to pick one"
            for option, kept in self._kept.items()
            if len(kept) > 1
        ]


def _distinct(numbers: np.ndarray | None) -> set[int]:
    if numbers is None or not len(numbers):
        return set()
    return set((numbers[:1] if (numbers == numbers[0]).all() else np.unique(numbers)).tolist())


def _listed(numbers: Iterable[int], most: int = 32) -> str:
    ordered = sorted(numbers)
    return ", ".join(map(str, ordered[:most])) + (", ..." if len(ordered) > most else "")
