"""Large files of synthetic 248-sample events, in the page cache. CPU time on one thread."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.cores import new_folder
from benchmarks.run import EXAMPLES, Run
from benchmarks.software import writers
from benchmarks.tables import markdown, millions
from benchmarks.timing import pulse2rtl_command, run_command
from pulse2rtl.errors import CheckError
from pulse2rtl.pulses.scintillator import scintillator_pulses

# A KNN settles equal queries together, so no chunk that `predict` takes may hold an event twice.
PREDICT_BLOCK_EVENTS = 150_000
READ_BLOCK_EVENTS = 5000
# Text is slow to read, so its files are this share of --file-mb.
TEXT_SHARE = 0.1
READERS = (
    ("CoMPASS BIN, both channels", writers.COMPASS, {}),
    ("CoMPASS BIN, one channel of two", writers.COMPASS, {"channel": 0}),
    ("CoMPASS BIN, charges only", writers.COMPASS_LIST, {}),
    ("WaveDump binary", writers.WAVEDUMP, {}),
    ("`.npy`", writers.NPY, {}),
    ("Text table", writers.TABLE, {}),
    ("WaveDump ASCII", writers.WAVEDUMP_ASCII, {}),
)
# In a process of its own, for the sake of its peak memory.
READING = """
import json, sys, time
from pulse2rtl.pulses import read_chunks
runs = []
for _ in range(3):
    start = time.process_time()
    events = sum(map(len, read_chunks(sys.argv[1], **json.loads(sys.argv[2]))))
    runs.append([time.process_time() - start, events])
print(min(runs))
"""


@contextmanager
def _file(run: Run, layout: writers.Layout, block_events: int) -> Iterator[tuple[Path, int]]:
    text = layout in (writers.TABLE, writers.WAVEDUMP_ASCII)
    samples = scintillator_pulses(count=block_events, seed=1).samples
    path, events = layout.write(new_folder(run), samples, run.file_mb * (TEXT_SHARE if text else 1))
    try:
        yield path, events
    finally:
        path.unlink()


def readers(run: Run) -> str:
    rows = []
    for name, layout, options in READERS:
        with _file(run, layout, READ_BLOCK_EVENTS) as (path, written):
            size = path.stat().st_size / 1e6
            usage = run_command(
                [sys.executable, "-c", READING, path, json.dumps(options)], timeout=run.timeout
            )
        seconds, events = json.loads(usage.output)
        if events != (written // 2 if "channel" in options else written):
            raise CheckError(f"{name}: read {events:,} of {written:,} events")
        rows.append({"File": name, "MB": size, "MB/s": size / seconds, "Peak MB": usage.peak_mb})
    return markdown("`read_chunks`", rows)


def predict_on_compass(run: Run) -> str:
    rows = []
    with _file(run, writers.COMPASS, PREDICT_BLOCK_EVENTS) as (path, events):
        size, answers = path.stat().st_size / 1e6, path.with_suffix(".csv")
        for job in ("scintillator.toml", "scintillator_ccm.toml"):
            folder = new_folder(run)
            pulse2rtl_command("build", EXAMPLES / job, "-o", folder, timeout=run.timeout)
            usage = pulse2rtl_command(
                "predict", folder, path, "--all-channels", "-o", answers, timeout=run.timeout
            )
            rows.append(
                {
                    "Core": f"`examples/{job}`",
                    "MB": size,
                    "Events": events,
                    "Seconds": usage.cpu_seconds,
                    "MB/s": size / usage.cpu_seconds,
                    "M events/s": millions(events / usage.cpu_seconds),
                    "Peak MB": usage.peak_mb,
                }
            )
    return markdown("`pulse2rtl predict`, from a CoMPASS file to CSV", rows)


TABLES = (readers, predict_on_compass)
