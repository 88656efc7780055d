"""The six cores that have targets, built as a user would build them."""

import json
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import mkdtemp

import numpy as np

import pulse2rtl
from benchmarks.run import CF252, EXAMPLES, Run
from benchmarks.synthesis import Mapped, Verilog
from benchmarks.tables import Cells, at_least, at_most
from pulse2rtl.build import build
from pulse2rtl.design import Design
from pulse2rtl.evidence import Evidence
from pulse2rtl.manifest import Manifest
from pulse2rtl.pulses import Pulses

Job = dict[str, dict[str, object]]
# The second paper's record of 248 samples, at 4 samples a clock.
KNN_INTERVAL = 62


@dataclass(frozen=True)
class Target:
    """`kernel` is None for a KNN."""

    name: str
    kernel: str | None
    shrink: bool
    area: int
    latency: int
    mhz: int
    multiplies: int | None = None


LINEAR = Target("Linear", "linear", False, area=400, latency=8, mhz=160)
LINEAR_SHRUNK = Target("Linear, shrunk", "linear", True, area=175, latency=16, mhz=160)
CUBIC = Target("Cubic", "cubic", False, area=2600, latency=128, mhz=160)
# A quarter of the first paper's 1,230 multiplies.
CUBIC_SHRUNK = Target("Cubic, shrunk", "cubic", True, area=950, latency=32, mhz=160, multiplies=1230 // 4)
KNN = Target("KNN, exact", None, False, area=4000, latency=100, mhz=150)
KNN_SHRUNK = Target("KNN, shrunk", None, True, area=600, latency=8, mhz=150)
TARGETS = (LINEAR, LINEAR_SHRUNK, CUBIC, CUBIC_SHRUNK, KNN, KNN_SHRUNK)


@dataclass(frozen=True, eq=False)
class Core:
    folder: Path
    design: Design
    manifest: Manifest
    evidence: Evidence

    @property
    def verilog(self) -> Verilog:
        return verilog_of(self.folder, self.manifest)


def verilog_of(folder: Path, manifest: Manifest) -> Verilog:
    return Verilog(manifest.top, [folder / file for file in manifest.files])


def argon_job(target: Target) -> Job:
    example = tomllib.loads((EXAMPLES / ("argon_shrunk.toml" if target.shrink else "argon.toml")).read_text())
    return {"data": example["data"], "model": example["model"] | {"kernel": target.kernel}}


def knn_job(target: Target, charges: Path) -> Job:
    return {
        "data": {"files": str(charges)},
        "model": {"kind": "gmm-knn", "shrink": target.shrink},
        "hardware": {"max_interval_cycles": KNN_INTERVAL},
    }


def new_folder(run: Run) -> Path:
    return Path(mkdtemp(dir=run.work))


def saved(run: Run, pulses: Pulses) -> Path:
    path = new_folder(run) / "pulses.npz"
    if pulses.charges:
        np.savez(path, q_tail=pulses.samples[:, 0], q_total=pulses.samples[:, 1])
    else:
        np.savez(path, samples=pulses.samples, labels=pulses.labels)
    return path


def job_file(run: Run, job: Mapping[str, Mapping[str, object]]) -> Path:
    lines = ['name = "bench"']
    for table, keys in job.items():
        lines += [f"[{table}]", *(f"{key} = {json.dumps(value)}" for key, value in keys.items())]
    path = new_folder(run) / "job.toml"
    path.write_text("\n".join(lines))
    return path


def built(run: Run, job: Job) -> Core:
    path = job_file(run, job)
    folder = path.with_name("core")
    manifest = build(path, folder, say=lambda line: None)[folder]
    evidence = Evidence.read(folder)
    assert evidence
    return Core(folder, pulse2rtl.load(folder), manifest, evidence)


@cache
def core_of(run: Run, target: Target) -> Core:
    """On the argon example or the Cf-252 file."""
    return built(run, argon_job(target) if target.kernel else knn_job(target, run.real(CF252)))


def against_target(target: Target, core: Core, result: Mapped) -> Cells:
    manifest = core.manifest
    cells = {
        "Core": target.name,
        "Area": at_most(result.area, target.area),
        "Latency": at_most(manifest.latency_cycles, target.latency),
        "MHz": at_least(result.mhz, target.mhz),
        "Interval": at_most(manifest.interval_cycles, manifest.beats if target.kernel else KNN_INTERVAL),
    }
    if target.multiplies:
        cells["Multiplies"] = at_most(manifest.multiplies_per_pulse, target.multiplies)
    return cells
