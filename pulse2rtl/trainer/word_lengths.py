"""The shortest words that keep the float model's decisions.

Counting changed decisions cannot resolve a rate of 0.1 % in a few thousand pulses, so the rate is estimated
from the score's error: an error e flips a share e * f of the decisions, f being the density of scores at
the threshold.
"""

from collections.abc import Callable
from functools import cache
from itertools import combinations

import numpy as np
from scipy.stats import median_abs_deviation

from pulse2rtl.design import Design, Polynomial
from pulse2rtl.errors import CheckError

AIM = 0.0003
# Per standard deviation of a class: what two Gaussians that overlap by 5 % have at the threshold. An easy
# sample shows no density there at all, yet the next run's pulses may.
LEAST_DENSITY = 0.1
DSP_OPERAND_BITS = 18
MAX_BITS = 48

WordLengths = tuple[int, ...]


class ChangeEstimator:
    """Estimates the share of decisions that change, from each pulse's signed distance to a threshold."""

    def __init__(self, margins: np.ndarray) -> None:
        self.margins = margins
        by_distance = np.argsort(np.abs(margins))
        nearest = by_distance[: max(int(2 * np.sqrt(len(margins))), 1)]
        reach = np.abs(margins[nearest]).max()
        sides = [side for side in (margins[margins < 0], margins[margins >= 0]) if len(side) > 1]
        # A cubic's scores have long tails, which would inflate a standard deviation.
        spread = min((median_abs_deviation(side, scale="normal") for side in sides), default=0.0) or reach
        self.density = (
            max(len(nearest) / (2 * reach * len(margins)), LEAST_DENSITY / spread) if reach else 0.0
        )
        self.groups = (nearest, by_distance[: max(len(margins) // 2, 1)])

    def __call__(self, rounded_margins: np.ndarray) -> float:
        errors = np.abs(rounded_margins - self.margins)
        return float(self.density * max(errors[group].mean() for group in self.groups))


def shortest_design(
    rounded: Callable[[WordLengths], tuple[Design, np.ndarray]],
    least: WordLengths,
    float_scores: np.ndarray,
    pulses: np.ndarray,
) -> Design:
    """`rounded` gives, for some word lengths, a design and each score's units per float unit."""
    decision = rounded(least)[0].decision
    assert isinstance(decision, Polynomial)

    def margins(scores: np.ndarray) -> list[np.ndarray]:
        return [b - a for a, b in combinations(scores, 2)] if decision.rule == "highest" else list(scores)

    estimators = [ChangeEstimator(margin) for margin in margins(float_scores)]

    def changed_share(words: WordLengths) -> float:
        design, units = rounded(words)
        results = design.evaluate(pulses)
        floors = np.array([results[name] for name in decision.score_names], float)
        each = zip(estimators, margins((floors + 0.5) / units[:, None]), strict=True)
        return sum(estimate(margin) for estimate, margin in each)

    return rounded(shortest_words(changed_share, least))[0]


def shortest_words(changed_share: Callable[[WordLengths], float], least: WordLengths) -> WordLengths:
    """Lengthen whichever word helps most until the aim is met, then give back the bits not needed."""
    changed_share = cache(changed_share)

    def adjusted(words: WordLengths, index: int, step: int) -> WordLengths:
        return (*words[:index], words[index] + step, *words[index + 1 :])

    def gain(words: WordLengths, index: int) -> float:
        # A word wider than a DSP's input doubles the multiplier, so it has to earn more.
        cost = 4 if words[index] == DSP_OPERAND_BITS else 1
        return (changed_share(words) - changed_share(adjusted(words, index, 1))) / cost

    words = least
    while changed_share(words) > AIM:
        growable = [index for index, bits in enumerate(words) if bits < MAX_BITS]
        if not growable:
            raise CheckError(
                f"even {MAX_BITS}-bit words do not reproduce this model; is it well conditioned?"
            )
        words = adjusted(words, max(growable, key=lambda index: gain(words, index)), 1)
    for index in range(len(words)):
        while words[index] > least[index] and changed_share(adjusted(words, index, -1)) <= AIM:
            words = adjusted(words, index, -1)
    return words
