"""What a dataset's own labels say about neutrons and gammas, and whether they can be believed."""

from contextlib import suppress

import numpy as np

from pulse2rtl.blocks import some_of
from pulse2rtl.errors import InputError
from pulse2rtl.evidence import NO_CLASS
from pulse2rtl.recipes.dataset import MIXED, Dataset
from pulse2rtl.recipes.outcome import Context
from pulse2rtl.trainer.bands import GAMMA, NEUTRON, Charges, shows_two_bands, usable_events

INSPECTED_PULSES = 20_000
PARTICLES = {
    **dict.fromkeys(("gamma", "gammas", "g", "\N{GREEK SMALL LETTER GAMMA}", "photon", "0"), GAMMA),
    **dict.fromkeys(("neutron", "neutrons", "n", "1"), NEUTRON),
    MIXED: NO_CLASS,
}


def particle(label: object) -> int | None:
    return PARTICLES.get(str(label).lower())


def particles(dataset: Dataset) -> np.ndarray:
    """Each event's true class, or NO_CLASS where it is unknown."""
    if dataset.pulses.labels is None:
        return np.full(len(dataset.pulses), NO_CLASS)
    names, inverse = np.unique(dataset.pulses.labels, return_inverse=True)
    for name in names.tolist():
        if particle(name) is None:
            raise InputError(
                f"the label {name!r} is neither particle: telling the bands apart takes the labels "
                f"{', '.join(PARTICLES)}, in any letter case, or none ([data] labelled = false)"
            )
    return np.array([particle(name) for name in names])[inverse]


def compare_with_truth(classes: np.ndarray, truth: np.ndarray, context: Context) -> np.ndarray:
    """Say how resolved held-out events agree with the truth. Returns it, unless it holds only one class."""
    known = (truth != NO_CLASS) & (classes != NO_CLASS)
    present, wrong = np.unique(truth[known]), classes[known] != truth[known]
    if len(present) == 2:
        context.say(
            f"Agrees with the data's labels on {1 - wrong.mean():.2%} of {len(wrong):,} resolved events"
        )
        return truth
    if len(present):
        name, other = ("gammas", "neutrons") if present[0] == GAMMA else ("neutrons", "gammas")
        context.say(f"{wrong.mean():.2%} of {len(wrong):,} resolved known {name} are called {other}")
    return np.full(len(truth), NO_CLASS)


def refuse_mixed_files(dataset: Dataset) -> None:
    """A file that was given one label must not show two bands."""
    data, labels = dataset.data, dataset.pulses.labels
    if not isinstance(data.files, dict) or data.trust_labels or labels is None:
        return
    for label in sorted(set(labels.tolist()) - {MIXED}):
        rows = np.flatnonzero(labels == label)
        events, two_bands = dataset.samples[rows[some_of(len(rows), INSPECTED_PULSES)]], False
        with suppress(InputError):  # No gate separates anything.
            gates = Charges(polarity=data.polarity, baseline_samples=data.baseline_samples)
            charges = events if dataset.pulses.charges else gates.fit_transform(events)
            two_bands = shows_two_bands(charges[usable_events(charges)[0]])
        if two_bands:
            raise InputError(
                f"the files labelled {label!r} show two bands, as a neutron source also gives gammas. "
                f'Label them "{MIXED}" to have the bands told apart, or set [data] trust_labels = true'
            )
