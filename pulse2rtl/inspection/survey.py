"""What one channel of a file holds."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from pulse2rtl.design import Range
from pulse2rtl.errors import InputError
from pulse2rtl.progress import progress
from pulse2rtl.pulses import Pulses, read_chunks
from pulse2rtl.pulses.reservoir import Reservoir
from pulse2rtl.recipes.gating import CLIPPED_CHARGES
from pulse2rtl.trainer.bands import Charges, shows_two_bands
from pulse2rtl.trainer.bands.foothold import FEWEST_EVENTS
from pulse2rtl.trainer.baseline import find_baseline

SURVEYED_EVENTS, SURVEYED_SAMPLES = 100_000, 10_000_000
COMMON_ADC_BITS = (8, 10, 12, 14, 16, 18, 20, 24, 32)
# So many samples at the highest level of all are an amplifier's limit, not a peak.
FLAT_TOP_SAMPLES = 4
LISTED_CLASSES = 12


@dataclass(frozen=True, eq=False)
class Survey:
    """`events`, `span` and `classes` cover the whole channel; the rest comes from `sample`."""

    channel: int | None
    events: int
    span: Range
    classes: dict[Any, int]
    sample: Pulses
    given_bits: int | None

    @classmethod
    def of(cls, paths: list[Path], channel: int | None, options: dict[str, Any]) -> Self:
        reservoir, events, extremes = Reservoir(SURVEYED_EVENTS, SURVEYED_SAMPLES), 0, []
        classes: Counter[Any] = Counter()
        chunks = read_chunks(paths, one_channel=True, **options | {"channel": channel})
        for chunk in progress(chunks, "Chunks"):
            reservoir.add(chunk)
            events += len(chunk)
            extremes += [int(chunk.samples.min()), int(chunk.samples.max())]
            classes.update([] if chunk.labels is None else chunk.labels.tolist())
        by_name = dict(sorted(classes.items(), key=lambda item: str(item[0])))
        return cls(
            channel, events, Range.spanning(extremes), by_name, reservoir.sample(), options.get("adc_bits")
        )

    @property
    def adc_bits(self) -> int:
        """As given, or else the narrowest common ADC that holds the samples."""
        return self.given_bits or next((b for b in COMMON_ADC_BITS if b >= self.span.bits), self.span.bits)

    @cached_property
    def _baseline(self) -> tuple[int, int]:
        return find_baseline(self.sample.samples)

    @property
    def polarity(self) -> int:
        return self._baseline[0]

    @property
    def baseline_samples(self) -> int:
        return self._baseline[1]

    @cached_property
    def clipped(self) -> np.ndarray:
        samples = self.sample.samples
        if self.sample.charges:
            return (samples[:, 1] == self.span.high) & (self.span.high in CLIPPED_CHARGES)
        adc = Range.of_bits(self.adc_bits, signed=self.span.low < 0)
        top = self.span.high if self.polarity > 0 else self.span.low
        return (samples == top).sum(axis=1) >= (1 if top in (adc.low, adc.high) else FLAT_TOP_SAMPLES)

    @cached_property
    def charges(self) -> np.ndarray | None:
        """Q_tail and Q_total of the sample, or None if the records hold no pulse to set gates on."""
        if self.sample.charges:
            return self.sample.samples
        with suppress(InputError):
            gates = Charges(polarity=self.polarity, baseline_samples=self.baseline_samples)
            return gates.fit(self.sample.samples[~self.clipped]).transform(self.sample.samples)
        return None

    @cached_property
    def two_bands(self) -> bool:
        return self.charges is not None and shows_two_bands(self.charges[~self.clipped])

    def facts(self) -> dict[str, str]:
        facts = {"Events": f"{self.events:,}"}
        if self.sample.charges:
            facts["Length"] = (
                f"no waveforms: Q_tail and Q_total, from {self.span.low:,} to {self.span.high:,}"
            )
        else:
            facts |= self._waveform_facts()
        among = "" if len(self.sample) == self.events else f" of {len(self.sample):,} sampled"
        facts["Clipped"] = f"{self.clipped.sum():,} events{among} ({self.clipped.mean():.2%})"
        if self.two_bands:
            facts["Two bands"] = "yes, in Q_tail / Q_total"
        else:
            facts["Two bands"] = "no" if self.events >= FEWEST_EVENTS else "too few events to tell"
        listed = [f"{label} ({count:,})" for label, count in list(self.classes.items())[:LISTED_CLASSES]]
        more = f" and {len(self.classes) - len(listed):,} more" if len(self.classes) > len(listed) else ""
        return facts | {"Labels": ", ".join(listed) + more or "none"}

    def _waveform_facts(self) -> dict[str, str]:
        quiet = self.sample.samples[:, : self.baseline_samples]
        low, level, high = np.quantile(quiet.mean(axis=1), (0.05, 0.5, 0.95))
        noise = f", noise {np.median(quiet.std(axis=1, ddof=1)):.1f} rms" if quiet.shape[1] > 1 else ""
        guess = "" if self.given_bits else "probably "
        return {
            "Length": f"{self.sample.samples.shape[1]:,} samples",
            "Bits": (
                f"{guess}{self.adc_bits}, {'signed' if self.span.low < 0 else 'unsigned'}; "
                f"the samples span {self.span.low:,} to {self.span.high:,}, which takes {self.span.bits}"
            ),
            "Polarity": "positive" if self.polarity > 0 else "negative",
            "Baseline": (
                f"{level:,.1f} over the first {self.baseline_samples} samples{noise}; "
                f"nine events in ten lie from {low:,.1f} to {high:,.1f}"
            ),
        }
