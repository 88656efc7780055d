"""The design's own answers on the held-out pulses, and how much they can be trusted."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pulse2rtl.blocks import some_of
from pulse2rtl.design import Design, Neighbours
from pulse2rtl.evidence import NO_CLASS, Evidence
from pulse2rtl.traits import Traits, baselines, takes_charges

GAIN_PERCENTS = (-10, -5, -2, 0, 2, 5, 10)
SHIFTS = tuple(range(-4, 5))
# Each change of gain or trigger evaluates the design again, so it gets a share of the pulses.
STRESSED_PULSES, STRESSED_SAMPLES, STRESSED_MULTIPLIES = 4000, 1_000_000, 300_000_000
LEAST_STRESSED = 100
SURVEYED_SAMPLES = 4_000_000
ABOUT_AS_WELL = 0.025
MOST_BINS = 64


@dataclass(frozen=True, eq=False)
class HeldOut:
    design: Design
    evidence: Evidence

    @cached_property
    def results(self) -> dict[str, np.ndarray]:
        return self.design.evaluate(self.evidence.pulses)

    @cached_property
    def resolved(self) -> np.ndarray:
        return ~self.results.get("unresolved", np.zeros(len(self.evidence.pulses))).astype(bool)

    @cached_property
    def labelled(self) -> bool:
        return bool((self.evidence.true_classes[self.resolved] != NO_CLASS).any())

    @cached_property
    def classes(self) -> np.ndarray:
        """What the core is judged against: the labels, or without any, its own answers."""
        return self.evidence.true_classes if self.labelled else self.results["class"]

    @cached_property
    def judged(self) -> np.ndarray:
        """Positions of the resolved pulses that have a class."""
        return np.flatnonzero(self.resolved & (self.classes != NO_CLASS))

    def some_judged(self, most: int) -> np.ndarray:
        return self.judged[some_of(len(self.judged), most)]

    @cached_property
    def surveyed(self) -> np.ndarray:
        return self.some_judged(SURVEYED_SAMPLES // self.design.window.samples)

    @cached_property
    def confusion(self) -> np.ndarray:
        counts = np.zeros((len(self.design.classes),) * 2, int)
        np.add.at(counts, (self.classes[self.judged], self.results["class"][self.judged]), 1)
        return counts

    @property
    def accuracy(self) -> float:
        return float(self.confusion.trace() / len(self.judged))

    @cached_property
    def charges(self) -> tuple[np.ndarray, np.ndarray]:
        """Q_tail / Q_total, which is NaN without a positive total, and Q_total in ADC counts x samples."""
        tail, total = (self.results[name].astype(float) for name in ("q_tail", "q_total"))
        return tail / np.where(total > 0, total, np.nan), total * self.design.scales["q_total"]

    @cached_property
    def stressed(self) -> np.ndarray:
        most = min(STRESSED_PULSES, STRESSED_SAMPLES // self.design.window.samples)
        if isinstance(self.design.decision, Neighbours) and len(self.design.decision.features) > 2:
            most = min(most, STRESSED_MULTIPLIES // self.design.operations.multiplies)
        return self.some_judged(max(most, LEAST_STRESSED))

    def accuracy_by_gain(self) -> dict[int, float]:
        """The pulse is scaled about its baseline, then rounded and clipped as the ADC would."""
        pulses, limits = self.evidence.pulses[self.stressed], self.design.window.range
        level = 0.0 if takes_charges(self.design) else baselines(pulses)[:, None]
        signal = pulses - level
        return {
            percent: self._stressed_accuracy(
                np.rint(pulses + signal * (percent / 100)).clip(limits.low, limits.high).astype(np.int64)
            )
            for percent in GAIN_PERCENTS
        }

    def accuracy_by_shift(self) -> dict[int, float]:
        """A positive shift makes the pulse come later. The first or last sample fills the gap."""
        pulses, places = self.evidence.pulses[self.stressed], np.arange(self.design.window.samples)
        return {
            shift: self._stressed_accuracy(pulses.take(places - shift, axis=1, mode="clip"))
            for shift in SHIFTS
        }

    def _stressed_accuracy(self, pulses: np.ndarray) -> float:
        return float(np.mean(self.design.evaluate(pulses)["class"] == self.classes[self.stressed]))

    @cached_property
    def shortcuts(self) -> dict[str, float]:
        """The accuracy of each quantity that says nothing of a pulse's shape, on its own."""
        if not self.labelled or len(self.judged) < 2:
            return {}
        pulses, classes = self.evidence.pulses[self.surveyed], self.classes[self.surveyed]
        if takes_charges(self.design):
            return {"Q_total": _accuracy_alone(pulses[:, 1], classes)}
        traits = Traits.of(pulses)
        # Training's figure comes from more pulses, and is the one that `build` prints.
        height = self.evidence.metrics.get("height_only_accuracy") or _accuracy_alone(traits.heights, classes)
        return {"Pulse height": height, "Baseline": _accuracy_alone(traits.baselines, classes)}

    def telling_shortcuts(self) -> dict[str, float]:
        """Those that do about as well as the core, and not merely because one class outnumbers the rest."""
        if not self.shortcuts:
            return {}
        guess = self.confusion.sum(axis=1).max() / len(self.judged)
        enough = max(self.accuracy - ABOUT_AS_WELL, (guess + self.accuracy) / 2)
        return {name: accuracy for name, accuracy in self.shortcuts.items() if accuracy >= enough}


def _accuracy_alone(values: np.ndarray, classes: np.ndarray) -> float:
    """Leave-one-out accuracy of naming the commonest class among pulses of about the same value."""
    count = min(round(np.sqrt(len(values))), MOST_BINS)
    bins = np.searchsorted(np.quantile(values, np.arange(1, count) / count), values)
    own = np.eye(classes.max() + 1, dtype=int)[classes]
    votes = np.zeros((count, own.shape[1]), int)
    np.add.at(votes, bins, own)
    return float(np.mean((votes[bins] - own).argmax(axis=1) == classes))
