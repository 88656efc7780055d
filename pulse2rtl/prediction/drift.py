"""Whether new pulses are like those that a core was trained on."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pulse2rtl.blocks import some_of
from pulse2rtl.design import Design
from pulse2rtl.evidence import Evidence
from pulse2rtl.traits import Traits, takes_charges

COMPARED_EVENTS, COMPARED_SAMPLES = 10_000, 2_500_000
# The Kolmogorov-Smirnov statistic that like runs pass once in 100,000, and the least distance that matters.
SIGNIFICANT, LEAST_DISTANCE = 2.47, 0.04
# Smaller shifts are real in any long run, and harmless. Baseline and spectrum are shares of the usual height.
BASELINE_SHARE, SPECTRUM_SHARE, ONSET_SAMPLES = 0.01, 0.02, 0.9
QUANTILES = (0.1, 0.25, 0.5, 0.75, 0.9)


@dataclass(frozen=True, eq=False)
class Reference:
    """The held-out pulses' values of each quantity."""

    design: Design
    values: dict[str, np.ndarray]

    @classmethod
    def of(cls, design: Design, evidence: Evidence) -> Self:
        most = min(COMPARED_EVENTS, COMPARED_SAMPLES // design.window.samples)
        pulses = evidence.pulses[some_of(len(evidence.pulses), most)]
        return cls(design, _quantities(design, pulses))

    def warnings(self, pulses: np.ndarray) -> list[str]:
        size = abs(float(np.median(self.values["spectrum"])))
        judged = {
            "baseline": (max(BASELINE_SHARE * size, 1), "ADC counts", "check the DC offset and the channel"),
            "onset": (ONSET_SAMPLES, "samples", "check the pre-trigger and the trigger threshold"),
            "spectrum": (
                SPECTRUM_SHARE * size,
                "in Q_total" if takes_charges(self.design) else "ADC counts in height",
                "check the gain and the polarity, unless the source or the mix of classes has changed",
            ),
        }
        found = []
        for name, values in _quantities(self.design, pulses).items():
            tolerance, unit, remedy = judged[name]
            if _differ(values, self.values[name], tolerance):
                found.append(
                    f"the {name} differs from training: quartiles {_quartiles(values)} {unit}, "
                    f"where training had {_quartiles(self.values[name])}; {remedy}"
                )
        return found


def _quantities(design: Design, pulses: np.ndarray) -> dict[str, np.ndarray]:
    if takes_charges(design):
        return {"spectrum": pulses[:, 1].astype(float)}
    traits = Traits.of(pulses)
    return {"baseline": traits.baselines, "onset": traits.onsets, "spectrum": traits.heights}


def _differ(new: np.ndarray, old: np.ndarray, tolerance: float) -> bool:
    # By hand, because importing scipy.stats takes longer than predicting a hundred megabytes.
    both = np.concatenate([new, old])
    below_new, below_old = (np.searchsorted(np.sort(each), both, "right") / len(each) for each in (new, old))
    enough = max(SIGNIFICANT * np.sqrt(1 / len(new) + 1 / len(old)), LEAST_DISTANCE)
    shift = np.abs(np.quantile(new, QUANTILES) - np.quantile(old, QUANTILES)).max()
    return bool(np.abs(below_new - below_old).max() > enough and shift > tolerance)


def _quartiles(values: np.ndarray) -> str:
    return " / ".join(f"{value:,.0f}" for value in np.quantile(values, (0.25, 0.5, 0.75)))
