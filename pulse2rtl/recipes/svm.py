"""The PCA + SVM recipe, on the data's own labels or on those that its two bands give."""

from dataclasses import asdict, dataclass

import numpy as np
from tabulate import tabulate

from pulse2rtl.blocks import some_of
from pulse2rtl.errors import CheckError, InputError
from pulse2rtl.evidence import NO_CLASS, Evidence
from pulse2rtl.progress import progress
from pulse2rtl.pulses.isotopes import isotope
from pulse2rtl.recipes.dataset import Dataset
from pulse2rtl.recipes.gating import Gated, describe_baseline, gate, label_bands
from pulse2rtl.recipes.labels import compare_with_truth, particle, particles
from pulse2rtl.recipes.outcome import Context, Outcome
from pulse2rtl.recipes.shrinking import shrunk_svm
from pulse2rtl.trainer.assessment import LEAST_PULSES_A_CLASS, Trial, trial
from pulse2rtl.trainer.bands import CLASSES, GAMMA, UNLABELLED
from pulse2rtl.trainer.operations import paper_network, paper_svm, plain_svm
from pulse2rtl.trainer.pca_svm import PcaSvm, require_classes
from pulse2rtl.trainer.quantiser import quantise

CHECKED_PULSES = 50_000


@dataclass(frozen=True, eq=False)
class _Labelled:
    """`gated` and `resolved` are set where the labels came from the bands."""

    labels: np.ndarray
    splits: list[tuple[np.ndarray, np.ndarray]]
    gated: Gated | None = None
    resolved: tuple[float, float] = (0, 0)


def pca_svm(dataset: Dataset, context: Context) -> Outcome:
    options, data, samples, window = context.job.model, dataset.data, dataset.samples, dataset.window
    if dataset.pulses.charges:
        raise InputError('kind = "pca-svm" needs waveforms; for charges alone use "gmm-knn" or "ccm"')
    unlabelled = dataset.pulses.labels is None or dataset.mixed.any() or options.labeller
    labelled = _model_labelled(dataset, context) if unlabelled else _own_labels(dataset, context)
    model = PcaSvm(
        kernel=options.kernel,
        components=options.components,
        score_fewer=True,
        leakage=options.leakage,
        leaking=_leaking(labelled.labels),
        polarity=data.polarity,
        baseline_samples=data.baseline_samples,
        n_jobs=context.n_jobs,
    )
    trials = [
        trial(model, samples, labelled.labels, *split) for split in progress(labelled.splits, "Training")
    ]
    first = trials[0]
    if not unlabelled:
        context.say(describe_baseline(first.model.pipeline_["baseline"]))
    _describe(trials, context, "the model's own labels" if unlabelled else "the data's labels")
    _require_skill(first, samples[first.train])
    if options.leakage:
        leaked = first.answers[labelled.labels[first.held_out] == model.leaking] != model.leaking
        context.say(f"Held-out leakage of {model.leaking!r}: {leaked.mean():.2%} of {len(leaked):,}")

    design = quantise(first.model, samples[first.train], bits=window.bits, signed=window.signed)
    classes = first.model.classes_
    operations = {
        "scikit-learn's model, step by step": plain_svm(first.model),
        "the paper's formulas": paper_svm(window.samples, first.model.components_, options.kernel),
        "the paper's neural network": paper_network(window.samples),
    }
    truth = np.where(np.isin(labelled.labels, classes), np.searchsorted(classes, labelled.labels), NO_CLASS)
    held_out, float_classes = first.held_out, np.searchsorted(classes, first.answers)
    if labelled.gated:
        # Events without a confident label are the ones that rounding is most likely to change.
        held_out = dataset.splits(np.zeros(len(samples)))[0][1]
        float_classes = np.searchsorted(classes, first.model.predict(samples[held_out]))
        float_classes[labelled.gated.unresolved(labelled.resolved)[held_out]] = NO_CLASS
        compare_with_truth(float_classes, particles(dataset)[held_out], context)
    evidence = Evidence(
        samples[held_out],
        float_classes,
        truth[held_out],
        operations=dict(operations),
        metrics=asdict(first.metrics) | {"model_labelled": bool(unlabelled)},
    )
    outcome = Outcome(design, evidence)
    if options.shrink:
        outcome = shrunk_svm(outcome, samples[first.train], truth[first.train], context)
    if labelled.gated:
        return Outcome(labelled.gated.flagging(outcome.design, labelled.resolved), outcome.evidence)
    return outcome


def _own_labels(dataset: Dataset, context: Context) -> _Labelled:
    labels = dataset.pulses.labels
    assert labels is not None
    require_classes(labels[~dataset.tested], LEAST_PULSES_A_CLASS)
    if unused := sorted({"gates", "gates_ns", "confidence"} & context.job.model.model_fields_set):
        raise InputError(f"[model] {unused[0]} is for finding labels, and these pulses have them; remove it")
    odd = np.setxor1d(labels[dataset.tested], labels[~dataset.tested]).tolist()
    if dataset.tested.any() and odd:
        raise InputError(
            f"the class {odd[0]!r} must be among both the training and the held-out pulses; "
            "to try the core on a run of one class, use `pulse2rtl predict`"
        )
    return _Labelled(labels, dataset.splits(labels, context.job.model.repeats))


def _leaking(labels: np.ndarray) -> object:
    """The class whose leakage is set: the gammas, or else the first."""
    classes = np.unique(labels).tolist()
    return next((label for label in classes if particle(label) == GAMMA), classes[0])


def _require_skill(result: Trial, pulses: np.ndarray) -> None:
    """An SVM that has learnt nothing still reaches the share of the largest class."""
    classes, metrics = result.model.classes_, result.metrics
    if unanswered := np.setdiff1d(
        classes, result.model.predict(pulses[some_of(len(pulses), CHECKED_PULSES)])
    ).tolist():
        raise CheckError(
            f"the SVM never answers {unanswered[0]!r}: that class is too rare, or too like another; "
            "balance the classes, or check the labels"
        )
    chance = 1 / len(classes)
    if metrics.cv_accuracy[metrics.components] <= chance + 2 * np.sqrt(chance * (1 - chance) / len(pulses)):
        raise CheckError("the SVM does no better than guessing; check the labels and the window")


def _model_labelled(dataset: Dataset, context: Context) -> _Labelled:
    options = context.job.model
    if options.leakage or options.repeats > 1:
        raise InputError(
            "[model] leakage and repeats need true labels; model-labelled pulses leave out the overlap"
        )
    if len(dataset.samples) < 2 * LEAST_PULSES_A_CLASS:
        raise InputError(f"{len(dataset.samples)} pulses are too few to train on")
    particles(dataset)  # Refuses other labels before the slow part.
    context.say("Labels come from the two bands of Q_tail / Q_total")
    train, held_out = dataset.splits(np.zeros(len(dataset.samples)))[0]
    try:
        gated = gate(dataset, train, context)
        labeller, labels = label_bands(dataset, gated, context)
    except InputError as error:
        hint = (
            ". If the file has labels, name their column with [data] label"
            if dataset.pulses.labels is None
            else ""
        )
        raise InputError(f"{error}{hint}") from None
    split = train[labels[train] != UNLABELLED], held_out[labels[held_out] != UNLABELLED]
    return _Labelled(np.array([*CLASSES, ""])[labels], [split], gated, labeller.resolved_)


def _describe(trials: list[Trial], context: Context, against: str) -> None:
    metrics, classes, say = trials[0].metrics, trials[0].model.classes_.tolist(), context.say
    cross_validated = metrics.cv_accuracy[metrics.components]
    say(
        f"Components: {metrics.components}, with {sum(metrics.explained_variance):.2%} of the variance; "
        f"5-fold accuracy of the {context.job.model.kernel} SVM {cross_validated:.2%}"
    )
    say(
        f"Held-out accuracy {metrics.accuracy:.2%} against {against}, on {len(trials[0].held_out):,} pulses; "
        f"pulse height alone {metrics.height_only_accuracy:.2%}"
    )
    if len(trials) > 1:
        accuracy, height = np.transpose(
            [(t.metrics.accuracy, t.metrics.height_only_accuracy) for t in trials]
        )
        say(
            f"Over {len(trials)} splits: accuracy {accuracy.mean():.2%} (standard deviation "
            f"{accuracy.std(ddof=1):.2%}); pulse height alone {height.mean():.2%}"
        )
    say(
        f"Merit factor {metrics.label_merit:.2f} on labels (the paper's), {metrics.score_merit:.2f} on scores"
    )
    rows = [
        [
            f"{label} (Z = {ion.z}, N = {ion.n})" if (ion := isotope(label)) else str(label),
            *counts,
            f"{precision:.2%}",
            f"{counts[classes.index(label)] / max(sum(counts), 1):.2%}",
        ]
        for label, counts, precision in zip(classes, metrics.confusion, metrics.precision, strict=True)
    ]
    say(
        tabulate(
            rows,
            ["true class", *(f"as {label}" for label in classes), "precision", "recall"],
            disable_numparse=[0],
        )
    )
