"""Querying every cell of an indexed KNN, against a scan that shares nothing with the index."""

from pathlib import Path

import numpy as np

from pulse2rtl.codegen.projection import output_signals
from pulse2rtl.codegen.verilog import render
from pulse2rtl.design import Design
from pulse2rtl.manifest import Field, Manifest

# Corners, the middle of each edge and the centre, in halves of a side; then random points.
LATTICE = np.array([(x, y) for x in range(3) for y in range(3)])
RANDOM_POINTS = 3
PROBE_MODULE = "pulse2rtl__probe"


def cell_queries(cells: np.ndarray, design: Design) -> np.ndarray:
    """Points in each of the cells that the projection's outputs can reach."""
    corners, sides = cells[:, None, :2], cells[:, 2, None, None]
    inside = np.random.default_rng(0).integers(0, sides, (len(cells), RANDOM_POINTS, 2))
    points = (corners + np.concatenate([LATTICE * (sides - 1) // 2, inside], axis=1)).reshape(-1, 2)
    ranges = design.projection.ranges[:2]
    return np.unique(points.clip([each.low for each in ranges], [each.high for each in ranges]), axis=0)


def probe(core: Manifest, design: Design) -> tuple[dict[str, bytes], Manifest]:
    """A top module that feeds the decision directly, since few points of the plane come from a real pulse."""
    manifest = core.model_copy(
        update={
            "top": PROBE_MODULE,
            "ports": [],
            "samples": 2,
            "samples_per_clock": 2,
            "lane_bits": 32,
            "sample_bits": 32,
            "result_bits": 32,
            "fields": {"class": Field(lsb=0, bits=1, signed=False)},
        }
    )
    decision = next(Path(file).stem for file in reversed(core.files) if file.endswith("_decision.v"))
    text = render(
        "probe.v", name=PROBE_MODULE, core=core, decision=decision, inputs=output_signals(design.projection)
    )
    return {f"{PROBE_MODULE}.v": text.encode()}, manifest
