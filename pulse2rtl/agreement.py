"""How many of the float model's decisions a design changes, and whether that is within the budget."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import bdtrc, bdtri

from pulse2rtl.errors import CheckError

BUDGET = 0.001
SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class Agreement:
    changed: int
    total: int
    budget: float = BUDGET

    @classmethod
    def between(cls, float_answers: np.ndarray, design_answers: np.ndarray, budget: float = BUDGET) -> Self:
        return cls(int(np.count_nonzero(float_answers != design_answers)), len(float_answers), budget)

    @property
    def upper_bound(self) -> float:
        """One-sided 95 % Clopper-Pearson bound on the share of decisions that change."""
        return 1.0 if self.changed == self.total else float(bdtri(self.changed, self.total, SIGNIFICANCE))

    def require_within_budget(self) -> None:
        """Fail if a design that just met the budget would change this many less than one time in twenty."""
        if self.changed and bdtrc(self.changed - 1, self.total, self.budget) < SIGNIFICANCE:
            raise CheckError(f"{self}: significantly over the budget")

    def __str__(self) -> str:
        return (
            f"{self.changed}/{self.total} of the float model's decisions changed "
            f"(95 % bound {100 * self.upper_bound:.3g} %, budget {100 * self.budget:g} %)"
        )
