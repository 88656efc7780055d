"""The page: one file that needs no other, and the same bytes from the same folder."""

from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from pulse2rtl.design import Design, load
from pulse2rtl.errors import InputError
from pulse2rtl.evidence import Evidence
from pulse2rtl.folder import write_folder
from pulse2rtl.manifest import Manifest
from pulse2rtl.pulses.isotopes import isotope
from pulse2rtl.report.checks import CHECKS_FILE, Checks, Simulation, Synthesised
from pulse2rtl.report.drawing import COLOURS
from pulse2rtl.report.formats import describe, signals
from pulse2rtl.report.held_out import HeldOut
from pulse2rtl.report.plots import plots

REPORT_FILE = "report.html"

_TEMPLATES = Environment(
    loader=PackageLoader("pulse2rtl.report", "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {
    "grouped": "{:,}".format,
    "percent": lambda share: f"{100 * share:.2f} %",
    "figure": lambda value: "-" if value is None else f"{value:.4g}" if isinstance(value, float) else value,
    "isotope": isotope,
}


def report_files(
    core: Manifest, design: Design, evidence: Evidence | None, checks: Checks | None = None
) -> dict[str, bytes]:
    checks = checks or Checks()
    held_out = HeldOut(design, evidence) if evidence and design.classes else None
    text = _TEMPLATES.get_template("report.html.j2").render(
        core=core,
        description=describe(design),
        front_end=design.front_end,
        signals=list(signals(design)),
        colours=COLOURS,
        held_out=held_out,
        metrics=evidence.metrics if evidence else {},
        operations=evidence.operations if evidence else {},
        agreement=held_out and held_out.evidence.agreement(design),
        plots=plots(held_out) if held_out else {},
        simulation=checks.simulation,
        targets=dict(sorted(checks.targets.items())),
    )
    return {REPORT_FILE: text.encode()}


def record_simulation(folder: Path, simulation: Simulation) -> None:
    """Put this simulation on the folder's page, in place of any earlier one."""
    try:
        core, design, evidence = Manifest.read(folder), load(folder), Evidence.read(folder)
    except InputError:
        # A damaged folder has no figures to show, but its page must not go on saying that it passed.
        if (folder / REPORT_FILE).exists():
            text = _TEMPLATES.get_template("damaged.html.j2").render(simulation=simulation)
            write_folder(folder, {REPORT_FILE: text.encode(), CHECKS_FILE: b"{}\n"}, keep=True)
        return
    checks = Checks.read(folder)
    checks.simulation = simulation
    _write(folder, core, design, evidence, checks)


def record_synthesis(folder: Path, target: str, result: Synthesised) -> None:
    """Add a target's figures to the folder's page. A run without routing keeps the earlier clock rate."""
    core, design, evidence = Manifest.read(folder), load(folder), Evidence.read(folder)
    checks = Checks.read(folder)
    earlier = checks.targets.get(target, result)
    checks.targets[target] = result.model_copy(update={"mhz": result.mhz or earlier.mhz})
    _write(folder, core, design, evidence, checks)


def _write(folder: Path, core: Manifest, design: Design, evidence: Evidence | None, checks: Checks) -> None:
    saved = {CHECKS_FILE: checks.model_dump_json(indent=2).encode() + b"\n"}
    write_folder(folder, saved | report_files(core, design, evidence, checks), keep=True)
