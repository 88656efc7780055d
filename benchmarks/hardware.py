"""Our six cores and the peers' on the same pulses and models, through the same Yosys and nextpnr."""

from collections.abc import Sequence
from functools import cache

from benchmarks.cores import (
    CUBIC,
    CUBIC_SHRUNK,
    LINEAR,
    LINEAR_SHRUNK,
    TARGETS,
    Target,
    against_target,
    core_of,
)
from benchmarks.entries import OURS, Entry, entries
from benchmarks.run import Run, Unavailable
from benchmarks.tables import Cells, cell, markdown, millions, percent

# Each column's attribute of an entry, and which end of it is best.
MEASURES = {
    "Area": ("area", min),
    "MHz": ("mhz", max),
    "Latency": ("latency", min),
    "Pulses a second": ("pulse_rate", max),
    "Accuracy": ("accuracy", max),
    "Multiplies": ("multiplies", min),
    "Software speed": ("software_rate", max),
}
CLOCKED = ("mhz", "pulse_rate")
UNSHRUNK = {LINEAR_SHRUNK: LINEAR, CUBIC_SHRUNK: CUBIC}


@cache
def _measured(run: Run) -> tuple[dict[Target, list[Entry]], list[str]]:
    measured, notes = {}, []
    for target in TARGETS:
        try:
            measured[target] = entries(run, target)
        except Unavailable as cause:
            notes.append(f"{target.name}: not measured, as {cause}.")
    return measured, notes


def targets(run: Run) -> str:
    measured, notes = _measured(run)
    rows = [
        against_target(target, core_of(run, target), ours.mapped) for target, (ours, *_) in measured.items()
    ]
    return markdown("Our cores against their targets", rows, notes)


def designs(run: Run) -> str:
    listed = [(target.name, entry) for target, group in _measured(run)[0].items() for entry in group]
    rows = [
        {
            "Model": model,
            "Design": entry.name,
            "Area": entry.area,
            "Parts": entry.mapped.parts,
            "MHz": entry.mhz,
            "Latency": entry.latency,
            "M pulses/s": millions(entry.pulse_rate),
            "Accuracy, %": percent(entry.accuracy),
            "Multiplies": entry.multiplies,
            "Software, M pulses/s": millions(entry.software_rate),
        }
        for model, entry in listed
    ]
    notes = [f"{model}, {entry.name}: {entry.mapped.note}." for model, entry in listed if entry.mapped.note]
    if run.route != "all":
        notes.append("Other missing clock rates were not asked for; `--route all` routes every design.")
    return markdown("Every design", rows, notes)


def ratios(run: Run) -> str:
    measured, rows = _measured(run)[0], []
    for target, (ours, *peers) in measured.items():
        rows.append({"Core": target.name, "Peers' model": "the same" if target.kernel else "trees"})
        rows[-1] |= to_best_peer(ours, peers)
        if target in UNSHRUNK:
            unshrunk = to_best_peer(ours, measured[UNSHRUNK[target]][1:])
            rows.append({"Core": target.name, "Peers' model": "unshrunk", **unshrunk})
    note = (
        "Each column takes whichever peer design is best in it. Bold is where a peer wins. "
        '"Routed" leaves out peer designs that have no clock rate.'
    )
    return markdown(f"{OURS} over the best peer", rows, [note])


def to_best_peer(ours: Entry, peers: Sequence[Entry]) -> Cells:
    cells, peers = {}, [peer for peer in peers if peer.whole]
    for column, (attribute, best_of) in MEASURES.items():
        own = getattr(ours, attribute)
        figures = [figure for peer in peers if (figure := getattr(peer, attribute)) is not None]
        if own is None or not figures:
            cells[column] = None
            continue
        best = best_of(figures)
        if column == "Accuracy":
            text = f"{own / best:.4f}"
        else:
            text = cell(own / best) if best else f"{cell(own)} to 0"
        partly_routed = attribute in CLOCKED and any(peer.area and not peer.mhz for peer in peers)
        cells[column] = (text if best_of(own, best) == own else f"**{text}**") + " (routed)" * partly_routed
    return cells


TABLES = (targets, designs, ratios)
