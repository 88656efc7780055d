"""Training on 80 % of the pulses and judging on the rest."""

from dataclasses import dataclass

import numpy as np
from sklearn.base import clone
from sklearn.metrics import confusion_matrix, precision_score
from sklearn.model_selection import StratifiedShuffleSplit
from sklearn.tree import DecisionTreeClassifier

from pulse2rtl.blocks import in_blocks
from pulse2rtl.trainer.merit import label_merit, score_merit
from pulse2rtl.trainer.pca_svm import PcaSvm, require_classes

HELD_OUT_SHARE = 0.2
# Two held-out pulses of a class, and one in each cross-validation fold with some to spare.
LEAST_PULSES_A_CLASS = 10


@dataclass(frozen=True)
class Metrics:
    """All on held-out pulses, except the explained variance and the cross-validation."""

    components: int
    explained_variance: list[float]
    cv_accuracy: dict[int, float]
    accuracy: float
    height_only_accuracy: float
    precision: list[float]
    confusion: list[list[int]]
    label_merit: float
    score_merit: float


@dataclass(frozen=True, eq=False)
class Trial:
    """One split: the fitted model, the indices of each part, and the model's answers on the held-out part."""

    model: PcaSvm
    train: np.ndarray
    held_out: np.ndarray
    answers: np.ndarray
    metrics: Metrics


def splits(strata: np.ndarray, *, repeats: int = 1) -> list[tuple[np.ndarray, np.ndarray]]:
    """Positions of the training and the held-out pulses. The first split does not depend on `repeats`."""
    return list(
        StratifiedShuffleSplit(repeats, test_size=HELD_OUT_SHARE, random_state=0).split(strata, strata)
    )


def assess(model: PcaSvm, pulses: np.ndarray, labels: np.ndarray, *, repeats: int = 1) -> list[Trial]:
    """Fit a copy of `model` on each of `repeats` random splits."""
    require_classes(labels, LEAST_PULSES_A_CLASS)
    return [trial(model, pulses, labels, *split) for split in splits(labels, repeats=repeats)]


def trial(
    model: PcaSvm, pulses: np.ndarray, labels: np.ndarray, train: np.ndarray, held_out: np.ndarray
) -> Trial:
    model = clone(model)
    pipeline = model.fit(pulses[train], labels[train]).pipeline_
    truth, answers = labels[held_out], model.predict(pulses[held_out])
    heights = in_blocks(
        lambda block: pipeline["baseline"].transform(block).max(axis=1, keepdims=True), pulses
    )
    height_cuts = DecisionTreeClassifier(max_leaf_nodes=len(model.classes_), random_state=0)
    height_cuts.fit(heights[train], labels[train])
    metrics = Metrics(
        components=model.components_,
        explained_variance=pipeline["pca"].explained_variance_ratio_.tolist(),
        cv_accuracy={count: float(folds.mean()) for count, folds in model.cv_accuracy_.items()},
        accuracy=float(np.mean(answers == truth)),
        height_only_accuracy=float(height_cuts.score(heights[held_out], truth)),
        precision=precision_score(truth, answers, average=None, zero_division=0).tolist(),
        confusion=confusion_matrix(truth, answers).tolist(),
        label_merit=label_merit(truth, answers),
        score_merit=score_merit(truth, in_blocks(pipeline.decision_function, pulses[held_out])),
    )
    return Trial(model, train, held_out, answers, metrics)
