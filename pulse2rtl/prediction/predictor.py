"""One run, chunk by chunk, from its events to rows of CSV."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from pulse2rtl.design import Design
from pulse2rtl.errors import InputError
from pulse2rtl.prediction.drift import COMPARED_EVENTS, COMPARED_SAMPLES, Reference
from pulse2rtl.prediction.rows import answer_table, write_rows
from pulse2rtl.prediction.sources import holds_events
from pulse2rtl.progress import progress
from pulse2rtl.pulses import Pulses, ReadOptions, read_chunks
from pulse2rtl.pulses.reservoir import Reservoir


@dataclass
class Part:
    """What one run gave. `sources` holds its board and its channel, where it names them."""

    name: str
    counts: np.ndarray
    events: int = 0
    unresolved: int = 0
    untriggered: int = 0
    columns: list[str] = field(default_factory=list)
    sources: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def count(self, chunk: Pulses, windows: np.ndarray, results: dict[str, np.ndarray]) -> None:
        self.events += len(chunk)
        self.untriggered += len(chunk) - len(windows)
        self.unresolved += int(np.count_nonzero(results.get("unresolved", 0)))
        self.notes += chunk.notes
        if "class" in results:
            self.counts += np.bincount(results["class"], minlength=len(self.counts))
        for source, numbers in (("board", chunk.boards), ("channel", chunk.channels)):
            if numbers is not None:
                self.sources[source] = int(numbers[0])


@dataclass(frozen=True)
class Predictor:
    """With `several` runs, each row names its own."""

    design: Design
    reference: Reference | None
    options: ReadOptions
    all_channels: bool
    several: bool

    def run(self, paths: list[Path], target: Path) -> Part:
        part = Part(", ".join(map(str, paths)), np.zeros(len(self.design.classes), int))
        if self.several and self._nothing_in(paths):
            part.notes.append("left out, since it holds no event to predict")
            return part
        reservoir, run = Reservoir(COMPARED_EVENTS, COMPARED_SAMPLES), paths[0].name if self.several else None
        options = self.options.model_dump(exclude_unset=True)
        chunks = read_chunks(paths, one_channel=not self.all_channels, **options)
        with target.open("wb") as file:
            for chunk in chunks if self.several else progress(chunks, "Chunks"):
                windows, triggered = self._windows(chunk, part)
                results = self.design.evaluate(windows)
                if self.design.front_end:
                    results |= self.design.front_end.window_flags(windows, self.design.window)
                table = answer_table(self.design, results, triggered, chunk, run)
                require_same_columns(part.columns or table.column_names, table.column_names, part.name)
                write_rows(table, file, header=not part.columns)
                part.columns = table.column_names
                part.count(chunk, windows, results)
                reservoir.add(Pulses(windows))
        if part.untriggered:
            part.warnings.append(
                f"{part.untriggered:,} of {part.events:,} records hold no whole window after a trigger, "
                "and have no class"
            )
        if self.reference and part.untriggered < part.events:
            part.warnings += self.reference.warnings(reservoir.sample().samples)
        return part

    def _nothing_in(self, paths: list[Path]) -> bool:
        with suppress(InputError):  # Reading it will give the whole message.
            return not holds_events(paths, self.options)
        return False

    def _windows(self, chunk: Pulses, part: Part) -> tuple[np.ndarray, np.ndarray | None]:
        """What the classifier is given and, if a front end cuts longer records, which of them trigger."""
        window, front_end, length = self.design.window, self.design.front_end, chunk.samples.shape[1]
        if length < window.samples or (length > window.samples and front_end is None):
            raise InputError(
                f"{part.name}: the events have {chunk.describe_event()}, but the core takes {window}; "
                "record with the settings of training, or build a core for these"
            )
        limits = window.range
        if chunk.samples.min() < limits.low or chunk.samples.max() > limits.high:
            event, sample = np.argwhere((chunk.samples < limits.low) | (chunk.samples > limits.high))[0]
            raise InputError(
                f"{part.name}: event {part.events + event}, sample {sample} (counting from 0) is "
                f"{chunk.samples[event, sample]}, but the core takes {window}; build one with this ADC's bits"
            )
        return (
            front_end.cut(chunk.samples, window)
            if front_end and length > window.samples
            else (chunk.samples, None)
        )


def require_same_columns(earlier: list[str], columns: list[str], name: str) -> None:
    if odd := sorted(set(earlier) ^ set(columns)):
        raise InputError(f"{name}: only some of the files have {', '.join(odd)}; predict them apart")
