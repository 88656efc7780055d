"""Figures as Markdown."""

from collections.abc import Iterable, Mapping, Sequence

ABSENT = "-"
Cells = Mapping[str, object]


def markdown(title: str, rows: Sequence[Cells], notes: Iterable[str] = ()) -> str:
    """The columns are the rows' keys, in order of first appearance."""
    columns = list(dict.fromkeys(name for row in rows for name in row))
    lines = [columns, ["---"] * len(columns), *([cell(row.get(name)) for name in columns] for row in rows)]
    table = "\n".join(f"| {' | '.join(line)} |" for line in lines) if rows else ""
    return "\n\n".join(filter(None, [f"### {title}", table, *notes]))


def cell(value: object) -> str:
    """Three significant digits, but never fewer than a whole number has."""
    if value is None:
        return ABSENT
    if isinstance(value, int | float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return str(value)


def percent(share: float | None, digits: int = 2) -> str | None:
    return None if share is None else f"{100 * share:.{digits}f}"


def millions(rate: float | None) -> float | None:
    return None if rate is None else rate / 1e6


def at_most(value: float | None, limit: float) -> str:
    return _marked(value, f"at most {cell(limit)}", value is not None and value <= limit)


def at_least(value: float | None, limit: float) -> str:
    return _marked(value, f"at least {cell(limit)}", value is not None and value >= limit)


def _marked(value: float | None, target: str, met: bool) -> str:
    verdict = "not measured" if value is None else "met" if met else "**missed**"
    return f"{cell(value)} ({target}: {verdict})"
