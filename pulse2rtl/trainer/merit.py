"""Figures of merit of a classifier on labelled pulses."""

from itertools import combinations

import numpy as np

# Rounded as Guerrero-Morejon et al. have it, so that the figures compare with theirs.
FWHM_PER_SIGMA = 2.35


def merit_factor(first: np.ndarray, second: np.ndarray) -> float:
    """The distance between two samples' means over the sum of their Gaussian FWHMs."""
    distance = abs(float(first.mean() - second.mean()))
    widths = FWHM_PER_SIGMA * float(first.std() + second.std())
    return distance / widths if widths else np.inf if distance else 0.0


def label_merit(truth: np.ndarray, predicted: np.ndarray) -> float:
    """M as Guerrero-Morejon et al. report it: taken on predicted labels, so it restates accuracy.

    With more than two classes it is that of the worst pair.
    """
    return min(
        merit_factor(predicted[truth == first] != first, predicted[truth == second] == second)
        for first, second in combinations(np.unique(truth), 2)
    )


def score_merit(truth: np.ndarray, pair_scores: np.ndarray) -> float:
    """The merit factor of the continuous score, for the worst pair; one column of scores a pair."""
    pairs = combinations(np.unique(truth), 2)
    return min(
        merit_factor(scores[truth == first], scores[truth == second])
        for (first, second), scores in zip(pairs, pair_scores.reshape(len(truth), -1).T, strict=True)
    )
