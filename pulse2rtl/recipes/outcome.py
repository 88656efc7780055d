"""What a recipe is given, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass

from pulse2rtl.design import Design
from pulse2rtl.evidence import Evidence
from pulse2rtl.job import Job


@dataclass(frozen=True)
class Context:
    """`area` estimates a design's core, and `say` takes a line for the user."""

    job: Job
    area: Callable[[Design], int]
    say: Callable[[str], None]
    n_jobs: int = -1


@dataclass(frozen=True)
class Outcome:
    design: Design
    evidence: Evidence
