"""The two SVM cores of the synthetic argon example at 8 and 16 samples a clock."""

from collections.abc import Sequence

import pulse2rtl
from benchmarks.cores import CUBIC, LINEAR, core_of, new_folder, verilog_of
from benchmarks.run import Run
from benchmarks.synthesis import mapped
from benchmarks.tables import at_least, markdown

# With 16 samples a clock, this keeps up with a digitiser of 2 GS/s.
LEAST_MHZ = 125


def svm_cores(run: Run, title: str, lane_counts: Sequence[int], *, reload: bool = False) -> str:
    rows, notes = [], []
    for target in (LINEAR, CUBIC):
        for lanes in lane_counts:
            design, folder = core_of(run, target).design, new_folder(run)
            manifest = pulse2rtl.generate(
                design, folder, name="bench", samples_per_clock=lanes, reload=reload
            )
            result = mapped(run, verilog_of(folder, manifest))
            rows.append(
                {
                    "Core": target.name,
                    "Samples a clock": lanes,
                    "Area": result.area,
                    "Parts": result.parts,
                    "MHz": at_least(result.mhz, LEAST_MHZ),
                    "Latency": manifest.latency_cycles,
                    "Interval": f"{manifest.interval_cycles}, {manifest.describe_rate()}",
                }
            )
            notes += [f"{target.name}, {lanes} samples a clock: {result.note}."] if result.note else []
    return markdown(title, rows, notes)


def wide_cores(run: Run) -> str:
    return svm_cores(run, "Several samples a clock", (8, 16))


TABLES = (wide_cores,)
