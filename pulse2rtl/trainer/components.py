"""Rules that pick the number of principal components from cross-validation scores.

Scores are arrays of component counts (1, 2, ...) x folds.
"""

import numpy as np

from pulse2rtl.errors import InputError

PAPER_ACCURACY = 0.90
PAPER_MERIT = 0.75
PAPER_GAIN = 0.01


def within_one_standard_error(accuracy: np.ndarray) -> int:
    """The fewest components whose mean accuracy is within one standard error of the best."""
    means = accuracy.mean(axis=1)
    best = int(means.argmax())
    standard_error = accuracy[best].std(ddof=1) / np.sqrt(accuracy.shape[1])
    return int((means >= means[best] - standard_error).argmax()) + 1


def paper_rule(accuracy: np.ndarray, merit: np.ndarray) -> int:
    """The rule of Guerrero-Morejon et al., less its comparison with their neural network."""
    means = accuracy.mean(axis=1)
    gains = np.diff(means, append=means[-1])
    qualifies = (means > PAPER_ACCURACY) & (merit.mean(axis=1) > PAPER_MERIT) & (gains < PAPER_GAIN)
    if not qualifies.any():
        raise InputError(
            f"no component count has the paper's {PAPER_ACCURACY:.0%} accuracy and merit factor of "
            f'{PAPER_MERIT} (best: {means.max():.1%} and {merit.mean(axis=1).max():.2f}); use "auto"'
        )
    return int(qualifies.argmax()) + 1
