"""Whether a smaller model's error rate is within its budget, judged on the same pulses as the original's."""

from dataclasses import dataclass
from math import ceil

import numpy as np

ONE_SIDED_95 = 1.645
# Two equally good models disagree on about this share of the pulses that one of them gets wrong.
TYPICAL_DISCORD = 0.35


@dataclass(frozen=True)
class ErrorBudget:
    """The error rate may rise by a share `relative` of itself, or by `absolute` if that is more."""

    relative: float = 0.05
    absolute: float = 0.0

    def allowed_rise(self, error_rate: float) -> float:
        return max(self.relative * error_rate, self.absolute)

    def excess(
        self, wrong: np.ndarray, wrong_before: np.ndarray, *, standard_errors: float = ONE_SIDED_95
    ) -> float:
        """An upper bound on how far the error rate is over budget; the budget holds if this is 0 or less."""
        if self.absolute > self.relative * wrong_before.mean():
            paired = wrong - wrong_before.astype(float) - self.absolute
        else:
            paired = wrong - (1 + self.relative) * wrong_before
        # One imagined pulse against the smaller model, or a sample with no disagreement would prove anything.
        paired = np.append(paired, 1.0)
        return float(paired.mean() + standard_errors * paired.std(ddof=1) / np.sqrt(len(paired)))

    def pulses_needed(self, error_rate: float) -> int | None:
        """How many it takes to show that an equally good model is within budget; None if none will do."""
        rise = self.allowed_rise(error_rate)
        if not rise:
            return None
        return ceil(max(TYPICAL_DISCORD * error_rate * (ONE_SIDED_95 / rise) ** 2, (1 + ONE_SIDED_95) / rise))
