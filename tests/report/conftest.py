from functools import cache

import numpy as np
import pytest

from pulse2rtl.build import build
from pulse2rtl.pulses.scintillator import scintillator_pulses
from pulse2rtl.pulses.silicon import Beam, silicon_pulses

ARGON = 'synthetic = "argon"\ncount = 600'
SCINTILLATOR = 'synthetic = "scintillator"\ncount = 4000'
GATES = "gates = [50, 60, 230]"
JOBS = {
    "linear": (ARGON, 'kernel = "linear"\ncomponents = 4'),
    "cubic": (ARGON, 'kernel = "cubic"'),
    "three": ('files = "three.npz"\nadc_bits = 8', "components = 3"),
    "ccm": (SCINTILLATOR, f'kind = "ccm"\n{GATES}'),
    "regression": (SCINTILLATOR, f'kind = "gmm-knn"\nregress = true\n{GATES}'),
    "components": (SCINTILLATOR, f'kind = "gmm-knn"\nfeatures = 3\nprune = 4\n{GATES}'),
    "labelled": (f"{SCINTILLATOR}\nlabelled = false", f'kernel = "linear"\ncomponents = 3\n{GATES}'),
    "triggered": (SCINTILLATOR, 'kind = "ccm"\n[front_end]'),
    "charges": ('files = "charges.npz"', 'kind = "gmm-knn"'),
    "boundary": ('files = "charges.npz"', 'kind = "gmm-knn"\nshrink = true\nshrink_share = 0.05'),
}
ODD_NAMES = {"36Ar": "<script>alert(1)</script>", "38Ar": "=1+1 $x^$ {{ 7 * 7 }}", "40Ar": 'a]; exit "&amp;'}


@pytest.fixture(scope="session")
def odd_names():
    return list(ODD_NAMES.values())


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """The folder of a kind of design, built once from synthetic pulses. Copy it before changing it."""
    home = tmp_path_factory.mktemp("built")
    ions = silicon_pulses(Beam(energies_mev=dict.fromkeys(ODD_NAMES, 313)), count=300)
    np.savez(home / "three.npz", samples=ions.samples, labels=[ODD_NAMES[label] for label in ions.labels])
    samples = scintillator_pulses(count=6000).samples
    light = samples[:, :39].mean(axis=1, keepdims=True) - samples
    tail, total = (np.rint(light[:, start:230].sum(axis=1) / 2).astype(int) for start in (60, 50))
    # The brightest events as a digitiser writes them.
    tail[total > 25_000], total[total > 25_000] = 65_535, 65_535
    np.savez(home / "charges.npz", q_tail=tail, q_total=total)

    @cache
    def folder(kind):
        data, model = JOBS[kind]
        (home / "job.toml").write_text(f'name = "core"\n[data]\n{data}\n[model]\n{model}\n')
        build(home / "job.toml", home / kind, say=lambda line: None)
        return home / kind

    return folder
