"""Searches for much smaller designs that cost a stated, checked amount of accuracy."""

from pulse2rtl.trainer.shrink.boundaries import BOUNDARY_BUDGET, boundary_designs
from pulse2rtl.trainer.shrink.budget import ErrorBudget
from pulse2rtl.trainer.shrink.search import Candidate, smaller_svms

__all__ = ["BOUNDARY_BUDGET", "Candidate", "ErrorBudget", "boundary_designs", "smaller_svms"]
