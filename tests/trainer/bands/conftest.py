import numpy as np
import pytest

from pulse2rtl.pulses.scintillator import scintillator_pulses


@pytest.fixture(scope="session")
def synthetic():
    """Makes unclipped synthetic pulses and their true classes."""

    def make(count, seed, **detector):
        pulses = scintillator_pulses(count=count, seed=seed, **detector)
        unclipped = pulses.samples.min(axis=1) > 0
        return pulses.samples[unclipped], (pulses.labels[unclipped] == "neutron").astype(int)

    return make


@pytest.fixture(scope="session")
def drawn():
    """Draws charges and classes from known Gaussian bands, with Q_total log-uniform over `totals`.

    The bands lie at 0.2 and 0.4, rise by `bend` toward the top, and narrow as 1 / sqrt(Q_total).
    """

    def draw(gammas, neutrons, *, seed=0, totals=(100, 30_000), bend=0.0, width_at_1000=0.05):
        rng = np.random.default_rng(seed)
        classes = rng.permutation(np.repeat([0, 1], [gammas, neutrons]))
        total = np.exp(rng.uniform(*np.log(totals), len(classes)))
        centre = 0.2 + 0.2 * classes + bend * total / 30_000
        ratio = rng.normal(centre, width_at_1000 * np.sqrt(1000 / total))
        return np.column_stack([ratio * total, total]), classes

    return draw
