"""Which columns of a table are samples, which is the label, and which are neither."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from pulse2rtl.errors import InputError
from pulse2rtl.pulses.options import ReadOptions

LABEL_NAMES = ("label", "labels", "class", "classes", "classlabel", "target", "particle", "isotope", "y")
#: The usual names of each per-event array of `Pulses`.
EXTRA_NAMES = {
    "boards": ("board", "boards"),
    "channels": ("channel", "channels", "ch"),
    "timestamps": ("timestamp", "timestamps", "timetag", "time"),
    "flags": ("flags", "flag"),
}
CHARGE_NAMES = ("qtail", "qtotal")
_NEVER_A_LABEL = re.compile(r"unnamed\d*|index|idx|id|row|baseline|(event|time|energy|charge).*")
_NUMBERED = re.compile(r"(.*?)((?:(?<![a-z])-)?\d+(?:[.,]\d+)?(?:e[-+]?\d+)?)(\D*)")
_ASK_FOR_SAMPLES = "give the first and last column of samples as `sample_columns = [first, last]`"
_EDGE_COLUMNS = 16
_STEP_FACTOR = 8
_LEAST_ROWS = 5
_MOST_TEXT_COLUMNS = 4


@dataclass(frozen=True)
class Columns:
    """Positions in a row. `charges` is Q_tail and Q_total, or empty; `extras` has keys of `EXTRA_NAMES`."""

    samples: list[int]
    charges: list[int]
    label: int | None
    extras: dict[str, int]
    notes: tuple[str, ...]


def plain(name: str) -> str:
    """A name without its letter case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", name.casefold())


def column_title(names: Sequence[str] | None, column: int) -> str:
    return (
        f"column {names[column]!r}" if names and column < len(names) and names[column] else f"column {column}"
    )


def header_likeness(cells: Sequence[str]) -> tuple[int, int]:
    """Ranks a header above a title or a row of units: by familiar names, then by different words."""
    keys = {plain(cell) for cell in cells}
    return len(keys & {*LABEL_NAMES, *CHARGE_NAMES}), sum(not key.isdigit() for key in keys)


def assign_columns(names: Sequence[str] | None, rows: np.ndarray, options: ReadOptions) -> Columns:
    """Decide from the header, if any, and from the first rows, in which text is NaN."""
    width = rows.shape[1]
    keys = [plain(name) for name in names or [""] * width]
    label = _label(names, keys, rows, options)
    charges = [keys.index(name) for name in CHARGE_NAMES] if set(CHARGE_NAMES) <= set(keys) else []
    extras = {
        field: column
        for field, spellings in EXTRA_NAMES.items()
        for column, key in enumerate(keys)
        if key in spellings and column != label and not np.isnan(rows[:, column]).all()
    }
    taken = {label, *charges, *extras.values()}
    free = [column for column in range(width) if column not in taken]
    if options.sample_columns is not None:
        first, last = (_position(end, names, width, "sample_columns") for end in options.sample_columns)
        samples = [column for column in range(first, last + 1) if column != label]
    elif names is None:
        samples = _without_foreign_edges(free, rows, names)
    else:
        samples = _numbered_run(free, names, required=not charges)
        # Bare numbers are also what a program writes when it has no names, even over a label.
        if len(samples) == len(free) and all(keys[column].isdigit() for column in samples):
            samples = _without_foreign_edges(samples, rows, names)
    if not samples and not charges:
        raise InputError(f"no column holds samples; {_ASK_FOR_SAMPLES}")

    unused = sorted(set(free) - set(samples))
    unknown = [column for column in unused if _may_be_label(keys[column], rows[:, column])]
    if options.labelled and label is None and unknown:
        raise InputError(
            f"no column is named label or class; set `label` to the one that holds the classes "
            f"({_titles(names, unknown)}?), or set `labelled = false`"
        )
    if not options.labelled and label is not None:
        unused, label = sorted([*unused, label]), None
    notes = (f"left out, as not samples: {_titles(names, unused)}",) if unused else ()
    return Columns(samples, charges, label, extras, notes)


def _may_be_label(key: str, values: np.ndarray) -> bool:
    """A column without a name may be one if its values repeat, as an index's do not."""
    return not _NEVER_A_LABEL.fullmatch(key) if key else bool((np.diff(values) <= 0).any())


def _titles(names: Sequence[str] | None, columns: Iterable[int], most: int = 8) -> str:
    titles = [column_title(names, column) for column in columns]
    return ", ".join(titles[:most]) + (f" and {len(titles) - most} more" if len(titles) > most else "")


def _position(wanted: str | int, names: Sequence[str] | None, width: int, option: str) -> int:
    if isinstance(wanted, int):
        if not -width <= wanted < width:
            raise InputError(f"`{option}` is {wanted}, but the columns are numbered 0 to {width - 1}")
        return wanted % width
    if names is None:
        raise InputError(f"there is no header to find {wanted!r} in; give `{option}` as a position from 0")
    matches = [column for column, name in enumerate(names) if name.casefold() == wanted.strip().casefold()]
    if len(matches) != 1:
        worded = sorted(range(width), key=lambda column: bool(_NUMBERED.fullmatch(names[column])))
        raise InputError(
            f"{len(matches) or 'no'} columns are named {wanted!r}; "
            f"set `{option}` to the name or position of one of: {_titles(names, worded)}"
        )
    return matches[0]


def _label(
    names: Sequence[str] | None, keys: list[str], rows: np.ndarray, options: ReadOptions
) -> int | None:
    if options.label is not None and (options.labelled or isinstance(options.label, int)):
        return _position(options.label, names, len(keys), "label")
    if names is None:
        found = np.flatnonzero(np.isnan(rows).all(axis=0)).tolist()
    else:
        found = [column for column, key in enumerate(keys) if key in LABEL_NAMES]
    if len(found) > 1 and options.labelled:
        raise InputError(f"the classes could be in any of {_titles(names, found)}; set `label` to one")
    return found[0] if found else None


def _numbered_run(free: list[int], names: Sequence[str], *, required: bool) -> list[int]:
    """The columns whose names differ only in a rising number, such as s0, s1, s2."""
    families: dict[tuple[str, str], dict[int, float]] = defaultdict(dict)
    for column in free:
        if match := _NUMBERED.fullmatch(names[column].casefold()):
            families[match[1], match[3]][column] = float(match[2].replace(",", "."))
    by_size: list[dict[int, float]] = [*sorted(families.values(), key=len, reverse=True), {}, {}]
    largest, second = by_size[:2]
    if len(largest) < 2:
        if required:
            raise InputError(f"no columns are numbered like samples (s0, s1, ...); {_ASK_FOR_SAMPLES}")
        return []
    run = list(largest)
    if len(second) > max(len(run) // 4, 1):
        starts = _titles(names, [run[0], min(second)])
        raise InputError(f"two runs of columns could be the samples, from {starts}; {_ASK_FOR_SAMPLES}")
    if len(set(largest.values())) < len(run):
        raise InputError(f"the header names a sample twice; correct it, or {_ASK_FOR_SAMPLES}")
    if inside := set(free) & set(range(run[0], run[-1])) - set(run):
        raise InputError(
            f"{_titles(names, sorted(inside))} is among the samples; move it, or {_ASK_FOR_SAMPLES}"
        )
    # A program that sorts its columns as text writes s1, s10, s2.
    return sorted(run, key=largest.__getitem__)


def _without_foreign_edges(free: list[int], rows: np.ndarray, names: Sequence[str] | None) -> list[int]:
    """Drop text and counters from both ends, and refuse an end that does not continue the waveform."""
    kept = [column for column in free if not np.isnan(rows[:, column]).all()]
    if len(free) - len(kept) > _MOST_TEXT_COLUMNS:
        return free  # These are samples in a form that is refused later, by line and value.
    rows = rows[np.isfinite(rows[:, kept]).all(axis=1)]
    for _ in ("left", "right"):
        while len(kept) > 3 and len(rows):
            edge = rows[:, kept[:_EDGE_COLUMNS]]
            rises = np.diff(edge[:, 0])
            counts = len(rows) >= _LEAST_ROWS and (rises == 1).all() and not (np.diff(edge[:, -1]) == 1).all()
            if not counts and not _stands_apart(edge):
                break
            if len(rows) < _LEAST_ROWS or not (rises > 0).all():
                raise InputError(
                    f"{column_title(names, kept[0])} does not look like a sample; "
                    f"if it holds the classes set `label = {kept[0]}`, and otherwise {_ASK_FOR_SAMPLES}"
                )
            del kept[0]
        kept.reverse()
    return kept


def _stands_apart(edge: np.ndarray) -> bool:
    """Whether the first column jumps away from its neighbours, or takes far fewer values than they do."""
    steps = np.abs(np.diff(edge, axis=1)).mean(axis=0)
    levels = np.unique(edge[:, 1:])
    resolution = np.diff(levels).min() if len(levels) > 1 else 1
    jumps = steps[0] > _STEP_FACTOR * (np.median(steps[1:]) + min(resolution, 1))
    own, neighbours = len(np.unique(edge[:, 0])), len(np.unique(edge[:, 1]))
    return bool(jumps or (own <= 10 and neighbours > 2 * own + 1))
