"""The PCA + SVM recipe, on the data's own labels or on those that its two bands give."""

from contextlib import suppress
from dataclasses import asdict, dataclass

import numpy as np
from tabulate import tabulate

from pulse2rtl.errors import InputError
from pulse2rtl.evidence import NO_CLASS, Evidence
from pulse2rtl.progress import progress
from pulse2rtl.pulses.isotopes import isotope
from pulse2rtl.recipes.dataset import Dataset
from pulse2rtl.recipes.gating import Gated, describe_baseline, gate, label_bands
from pulse2rtl.recipes.outcome import Context, Outcome
from pulse2rtl.recipes.shrinking import shrunk_svm
from pulse2rtl.trainer.assessment import LEAST_PULSES_A_CLASS, Trial, trial
from pulse2rtl.trainer.bands import CLASSES, UNLABELLED, Charges, shows_two_bands, usable_events
from pulse2rtl.trainer.blocks import some_of
from pulse2rtl.trainer.operations import paper_network, paper_svm, plain_svm
from pulse2rtl.trainer.pca_svm import PcaSvm, require_classes
from pulse2rtl.trainer.quantiser import quantise

INSPECTED_PULSES = 20_000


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

    design = quantise(first.model, samples[first.train], bits=window.bits, signed=window.signed)
    classes = first.model.classes_
    operations = {
        "scikit-learn's model, step by step": plain_svm(first.model),
        "the paper's formulas": paper_svm(window.samples, first.model.components_, options.kernel),
        "the paper's neural network": paper_network(window.samples),
    }
    truth = np.where(np.isin(labelled.labels, classes), np.searchsorted(classes, labelled.labels), NO_CLASS)
    evidence = Evidence(
        samples[first.held_out],
        np.searchsorted(classes, first.answers),
        truth[first.held_out],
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
    if strangers := np.setdiff1d(labels[dataset.tested], labels[~dataset.tested]).tolist():
        raise InputError(f"test_files have the class {strangers[0]!r}, which the training files lack")
    if isinstance(dataset.data.files, dict) and not dataset.data.trust_labels:
        for label in np.unique(labels):
            _refuse_two_bands(dataset, str(label), dataset.samples[labels == label])
    return _Labelled(labels, dataset.splits(labels, context.job.model.repeats))


def _refuse_two_bands(dataset: Dataset, label: str, pulses: np.ndarray) -> None:
    pulses, data, two_bands = pulses[some_of(len(pulses), INSPECTED_PULSES)], dataset.data, False
    with suppress(InputError):  # No gate separates anything.
        charges = Charges(polarity=data.polarity, baseline_samples=data.baseline_samples).fit_transform(
            pulses
        )
        two_bands = shows_two_bands(charges[usable_events(charges)[0]])
    if two_bands:
        raise InputError(
            f"the files labelled {label!r} show two bands, as a neutron source also gives gammas. "
            'Label them "mixed" to have the bands told apart, or set [data] trust_labels = true'
        )


def _model_labelled(dataset: Dataset, context: Context) -> _Labelled:
    options = context.job.model
    if options.leakage or options.repeats > 1:
        raise InputError(
            "[model] leakage and repeats need true labels; model-labelled pulses leave out the overlap"
        )
    if len(dataset.samples) < 2 * LEAST_PULSES_A_CLASS:
        raise InputError(f"{len(dataset.samples)} pulses are too few to train on")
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
        f"{metrics.components} components explain {sum(metrics.explained_variance):.2%} of the variance; "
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
        ]
        for label, counts, precision in zip(classes, metrics.confusion, metrics.precision, strict=True)
    ]
    say(
        tabulate(
            rows, ["true class", *(f"as {label}" for label in classes), "precision"], disable_numparse=[0]
        )
    )
