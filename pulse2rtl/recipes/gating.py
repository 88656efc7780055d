"""A dataset's charges, and the labels that its two bands give: where neutron/gamma recipes start."""

from dataclasses import dataclass, replace
from math import ceil, floor
from typing import Literal

import numpy as np

from pulse2rtl.design import ChargeOutputs, Design, Polynomial, Projection, Range
from pulse2rtl.errors import InputError
from pulse2rtl.recipes.dataset import Dataset
from pulse2rtl.recipes.labels import particles
from pulse2rtl.recipes.outcome import Context
from pulse2rtl.trainer.bands import (
    GAMMA,
    PAPER_EDGES_KEVEE,
    UNLABELLED,
    BandLabeller,
    Charges,
    Labeller,
    MixtureLabeller,
    usable_events,
    within,
)
from pulse2rtl.trainer.baseline import Baseline
from pulse2rtl.trainer.folding import Affine
from pulse2rtl.trainer.tables import Features, integer_features

# What a digitiser writes for a charge that is beyond its range.
CLIPPED_CHARGES = (32767, 65535)
# Training covers a little more than its brightest event, unless that is far above the fifth brightest.
MARGIN, STRAY, STRAY_RANK = 1.05, 1.5, 5


@dataclass(frozen=True, eq=False)
class Gated:
    """`charges`, `clipped` and `usable` cover every event; `train` lists the usable training events."""

    charges: np.ndarray
    clipped: np.ndarray
    usable: np.ndarray
    train: np.ndarray
    features: Features
    gates: Charges | None
    clip_level: int | None
    brightest: float

    def vouched(self, resolved: tuple[float, float]) -> tuple[float, float]:
        """Bands bend, so nothing is known of events much brighter than training saw."""
        return resolved[0], min(resolved[1], self.brightest)

    def unresolved(self, resolved: tuple[float, float]) -> np.ndarray:
        return self.clipped | ~within(self.charges[:, 1], self.vouched(resolved))

    def flagging(self, design: Design, resolved: tuple[float, float]) -> Design:
        """The design with the charges and the unresolved flag in its results."""
        rows, unit = design.projection.rows, self.features.unit
        if design.projection != self.features.projection:
            decision = design.decision
            if isinstance(decision, Polynomial):
                decision = decision.with_more_inputs(len(rows), 2)
            rows += self.features.projection.rows
            design = replace(design, projection=Projection(design.window, rows), decision=decision)
        top = min(self.vouched(resolved)[1] * unit, design.projection.ranges[-1].high)
        limits = Range(ceil(resolved[0] * unit), floor(top))
        return replace(
            design, charges=ChargeOutputs(len(rows) - 2, len(rows) - 1, limits, self.clip_level, 1 / unit)
        )


def gate(dataset: Dataset, train: np.ndarray, context: Context) -> Gated:
    samples, window = dataset.samples, dataset.window
    gates, clip_level, clipped_charge = None, None, np.inf
    if dataset.pulses.charges:
        charges, weights = samples.astype(np.int64), np.eye(2)
        clipped_charge = top if (top := int(charges[:, 1].max())) in CLIPPED_CHARGES else np.inf
        clipped = charges[:, 1] >= clipped_charge
    else:
        baseline = Baseline(polarity=dataset.data.polarity, baseline_samples=dataset.data.baseline_samples)
        polarity, count = baseline.fit(samples[train]).polarity_, baseline.baseline_samples_
        clip_level = window.range.high if polarity > 0 else window.range.low
        clipped = (samples == clip_level).any(axis=1)
        gates = Charges(gates=_gates(dataset, context), polarity=polarity, baseline_samples=count)
        charges, weights = gates.fit(samples[train[~clipped[train]]]).transform(samples), gates.weights_
        start, tail, end = gates.gates_
        context.say(describe_baseline(baseline))
        context.say(f"Gates: Q_total from sample {start}, Q_tail from {tail}, both up to {end}")
    usable, counts = usable_events(charges, clipped=clipped)
    context.say("Kept out of training: " + ", ".join(f"{count:,} {cause}" for cause, count in counts.items()))
    train = train[usable[train]]
    if not len(train):
        raise InputError("no event has usable charges; check the polarity, the gates and adc_bits")
    totals = np.sort(charges[train, 1])
    brightest = float(min(MARGIN * totals[-1], STRAY * totals[-STRAY_RANK:][0], clipped_charge - 1))
    train = train[charges[train, 1] <= brightest]
    peak = min(brightest, totals[-1]) if dataset.pulses.charges else brightest
    features = integer_features(Affine(weights, np.zeros(2)), window, samples[train[:1]], peak=float(peak))
    return Gated(charges, clipped, usable, train, features, gates, clip_level, brightest)


def describe_baseline(baseline: Baseline) -> str:
    polarity = "positive" if baseline.polarity_ == 1 else "negative"
    return f"Polarity {polarity}; the baseline is the mean of the first {baseline.baseline_samples_} samples"


def _gates(dataset: Dataset, context: Context) -> tuple[int, int, int] | Literal["auto"]:
    model, period = context.job.model, dataset.data.sample_ns
    if model.gates_ns is None:
        return model.gates or "auto"
    if period is None:
        raise InputError("[model] gates_ns needs [data] sample_ns, the time between samples")
    start, tail, end = (round(edge / period) for edge in model.gates_ns)
    return start, tail, end


def label_bands(dataset: Dataset, gated: Gated, context: Context) -> tuple[Labeller, np.ndarray]:
    """The fitted labeller, and its label for every event. A pure gamma run beside mixed ones anchors it."""
    model, scale = context.job.model, dataset.data.charge_per_kevee
    labeller: Labeller = BandLabeller(confidence=model.confidence)
    if model.labeller == "paper":
        edges = [edge * scale for edge in PAPER_EDGES_KEVEE] if scale else None
        labeller = MixtureLabeller(edges=edges, confidence=model.confidence)
    anchors = (particles(dataset) == GAMMA) & dataset.mixed.any()
    pure, mixed = gated.train[anchors[gated.train]], gated.train[~anchors[gated.train]]
    labeller.fit(gated.charges[mixed], gammas=gated.charges[pure] if len(pure) else None)
    labels = np.full(len(gated.charges), UNLABELLED)
    labels[gated.usable] = labeller.label(gated.charges[gated.usable])
    labels[anchors & (labels != GAMMA)] = UNLABELLED
    gammas, neutrons = (np.count_nonzero(labels[gated.train] == label) for label in (0, 1))
    anchor = f", anchored on {len(pure):,} pure gammas" if len(pure) else ""
    context.say(f"Model-labelled {gammas:,} gammas and {neutrons:,} neutrons of {len(gated.train):,}{anchor}")
    context.say(describe_resolved(dataset, gated, labeller.resolved_))
    return labeller, labels


def describe_resolved(dataset: Dataset, gated: Gated, resolved: tuple[float, float]) -> str:
    scale = dataset.data.charge_per_kevee
    low, high = (edge / (scale or 1) for edge in gated.vouched(resolved))
    edges = (
        f"below {low:,.1f} and above {high:,.1f} keVee"
        if scale
        else f"below a Q_total of {low:,.0f} and above {high:,.0f}"
    )
    unresolved = gated.unresolved(resolved)
    return (
        f"The bands have merged, or training had no events, {edges}; "
        f"unresolved there or clipped: {unresolved.sum():,} events ({unresolved.mean():.1%})"
    )
