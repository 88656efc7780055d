"""The two recipes that need no labels: charge comparison, and GMM + KNN."""

from contextlib import suppress
from typing import Any

import numpy as np
from sklearn.decomposition import PCA
from tabulate import tabulate

from pulse2rtl.blocks import some_of
from pulse2rtl.design import Design
from pulse2rtl.design.neighbours import MAX_ENTRIES, scan_operations
from pulse2rtl.errors import InputError
from pulse2rtl.evidence import NO_CLASS, Evidence
from pulse2rtl.recipes.dataset import Dataset
from pulse2rtl.recipes.gating import Gated, describe_resolved, gate, label_bands
from pulse2rtl.recipes.judging import Answers, judge, peak_fits, range_edges
from pulse2rtl.recipes.labels import compare_with_truth, particles
from pulse2rtl.recipes.outcome import Context, Outcome
from pulse2rtl.recipes.shrinking import shrunk_knn
from pulse2rtl.trainer.bands import CLASSES, UNLABELLED, ChargeComparison
from pulse2rtl.trainer.bands.foothold import FEWEST_EVENTS
from pulse2rtl.trainer.bands.usable import ratio_and_total
from pulse2rtl.trainer.baseline import Baseline, fold_baseline
from pulse2rtl.trainer.folding import Affine
from pulse2rtl.trainer.knn import TableKnn
from pulse2rtl.trainer.tables import FloatTable, comparison_design, integer_features

PAPER_SAMPLES = 64
PAPER_PRUNING = 4
PCA_PULSES = 20_000


def charge_comparison(dataset: Dataset, context: Context) -> Outcome:
    gated, held_out = _gated(dataset, context)
    truth = particles(dataset)[gated.train]
    model = ChargeComparison(leakage=context.job.model.leakage)
    # Only a leakage uses true labels, and then only the gammas.
    model.fit(gated.charges[gated.train], (truth != 0).astype(int) if (truth == 0).any() else None)
    context.say(f"Neutron if Q_tail >= {model.threshold_:.4f} x Q_total; FOM {model.peaks_.fom:.2f}")
    context.say(describe_resolved(dataset, gated, model.resolved_))
    if context.job.model.shrink:
        context.say("Shrink: charge comparison is one threshold already, and stays as it is")
    design = gated.flagging(comparison_design(gated.features, model.threshold_, CLASSES), model.resolved_)
    methods = {"CCM": _comparison_answers(model, gated.charges[held_out])}
    return _outcome(design, dataset, gated, held_out, model.resolved_, methods, context, {})


def gmm_knn(dataset: Dataset, context: Context) -> Outcome:
    options = context.job.model
    gated, held_out = _gated(dataset, context)
    labeller, labels = label_bands(dataset, gated, context)
    table = gated.train[labels[gated.train] != UNLABELLED]
    if len(table) > MAX_ENTRIES:
        raise InputError(
            f"{len(table):,} events got a label, and a table holds at most {MAX_ENTRIES:,}; "
            "lower [data] max_events, or count"
        )
    affine = _features(dataset, gated, table, context)
    values = gated.charges if affine is None else affine(dataset.samples)
    probability = labeller.predict_proba(gated.charges[table]).max(axis=1)

    full = TableKnn(k=options.k, n_jobs=context.n_jobs).fit(values[table], labels[table], probability)
    knn = (
        full
        if options.prune == 1
        else TableKnn(k=full.k_, prune=options.prune).fit(values[table], labels[table], probability)
    )
    classes = knn.predict(values[held_out])
    context.say(f"K = {knn.k_}, with a table of {len(knn.entries_):,} entries of {values.shape[1]} features")
    if knn is not full:
        changed = np.mean(classes != full.predict(values[held_out]))
        context.say(f"Pruning from {len(table):,} entries changes {changed:.2%} of the held-out decisions")

    features = gated.features
    if affine is not None:
        peak = float(np.abs(values[table]).max())
        features = integer_features(affine, dataset.window, dataset.samples[table], peak=peak)
    # Whatever the neighbours are found by, the regression averages their charges.
    charges = gated.charges[table][knn.entry_positions_]
    float_table = FloatTable(
        knn.entries_, knn.k_, CLASSES, knn.entry_classes_, charges if options.regress else None
    )
    design = gated.flagging(float_table.design(features, target_unit=gated.features.unit), labeller.resolved_)

    nearest = knn.nearest(values[held_out])
    regressed = ratio_and_total(charges[nearest].mean(axis=1))[0]
    methods = {"KNN": Answers(knn.decision_function(values[held_out]), classes)}
    with suppress(InputError):  # Bands that bend too far for one threshold are what the KNN is for.
        comparison = ChargeComparison().fit(gated.charges[gated.train])
        methods["CCM"] = _comparison_answers(comparison, gated.charges[held_out])
    cut = np.mean([np.median(ratio_and_total(charges[knn.entry_classes_ == each])[0]) for each in (0, 1)])
    methods["regression"] = Answers(regressed, (regressed >= cut).astype(int), is_ratio=True)

    share = options.prune if options.prune > 1 else PAPER_PRUNING
    operations = {
        "scan of the full table": scan_operations(len(table), values.shape[1]),
        f"scan of the table pruned to 1/{share}": scan_operations(len(table[::share]), values.shape[1]),
    }
    outcome = _outcome(design, dataset, gated, held_out, labeller.resolved_, methods, context, operations)
    return (
        shrunk_knn(outcome, dataset.samples[np.setdiff1d(np.arange(len(labels)), held_out)], context)
        if options.shrink
        else outcome
    )


def _gated(dataset: Dataset, context: Context) -> tuple[Gated, np.ndarray]:
    if len(dataset.samples) < FEWEST_EVENTS:
        raise InputError(
            f"finding two bands takes {FEWEST_EVENTS} events or more, not {len(dataset.samples)}"
        )
    # Not stratified, so that labels have no part in what is fitted.
    train, held_out = dataset.splits(np.zeros(len(dataset.samples)))[0]
    return gate(dataset, np.sort(train), context), np.sort(held_out)


def _features(dataset: Dataset, gated: Gated, table: np.ndarray, context: Context) -> Affine | None:
    """The map from samples to the KNN's features, or None for the two charges."""
    wanted, gates, length = context.job.model.features, gated.gates, dataset.window.samples
    if wanted == "charges":
        return None
    if gates is None:
        raise InputError(f"[model] features = {wanted!r} needs waveforms, and these files hold charges alone")
    if wanted == "samples":
        weights = np.eye(min(PAPER_SAMPLES, length - gates.gates_[0]), length, gates.gates_[0])
    elif wanted > min(length - 1, len(table)):
        raise InputError(f"[model] features = {wanted} is more components than these pulses have")
    else:
        pulses = dataset.samples[table[some_of(len(table), PCA_PULSES)]]
        baseline_free = Baseline(
            polarity=gates.polarity_, baseline_samples=gates.baseline_samples_
        ).fit_transform(pulses)
        weights = PCA(wanted, random_state=0).fit(baseline_free).components_
    return Affine(fold_baseline(weights, gates.polarity_, gates.baseline_samples_), np.zeros(len(weights)))


def _comparison_answers(model: ChargeComparison, charges: np.ndarray) -> Answers:
    return Answers(ratio_and_total(charges)[0], model.predict(charges), is_ratio=True)


def _outcome(
    design: Design,
    dataset: Dataset,
    gated: Gated,
    held_out: np.ndarray,
    resolved: tuple[float, float],
    methods: dict[str, Answers],
    context: Context,
    operations: dict[str, tuple[int, int]],
) -> Outcome:
    """The first of `methods` is the one that the design implements."""
    classes, truth = next(iter(methods.values())).classes, particles(dataset)[held_out]
    totals, unresolved = gated.charges[held_out, 1], gated.unresolved(resolved)[held_out]
    scale = dataset.data.charge_per_kevee
    edges, clipped = range_edges(totals, resolved[0], scale), gated.clipped[held_out]
    rows = judge(methods, totals, unresolved, truth, edges, scale, clipped)
    gammas, neutrons = (np.count_nonzero(classes[~unresolved] == label) for label in (0, 1))
    context.say(f"Held out: {gammas:,} gammas, {neutrons:,} neutrons, {unresolved.sum():,} unresolved")
    context.say(tabulate(rows, "keys", floatfmt=".4g", missingval="-", disable_numparse=[0]))
    ratios = np.where(clipped, np.nan, ratio_and_total(gated.charges[held_out])[0])
    metrics: dict[str, Any] = {"ranges": rows, "peak_fits": peak_fits(ratios, totals, edges, scale)}
    float_classes = np.where(unresolved, NO_CLASS, classes)
    truth = compare_with_truth(float_classes, truth, context)
    return Outcome(
        design,
        Evidence(dataset.samples[held_out], float_classes, truth, operations=operations, metrics=metrics),
    )
