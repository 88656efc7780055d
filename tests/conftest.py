from itertools import count
from pathlib import Path

import pytest

from pulse2rtl.build import build

REAL_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def real_data():
    """The folder of other people's measurements, which is not part of this repository."""
    if not REAL_DATA.is_dir():
        pytest.skip(f"the real data sets are not in {REAL_DATA}")
    return REAL_DATA.resolve()


@pytest.fixture
def build_job(tmp_path):
    """Builds a job file's text. Returns the folder and what was printed."""
    numbers = count()

    def build_job(text, **options):
        job, lines = tmp_path / f"job{next(numbers)}.toml", []
        job.write_text(text, "utf-8")
        build(job, job.with_suffix(""), say=lines.append, **options)
        return job.with_suffix(""), "\n".join(lines)

    return build_job
