"""Turns a file of detector pulses into a verified FPGA classifier."""

from importlib import import_module
from typing import Any

# Imported on first use, so that the command line starts without loading scikit-learn.
_HOMES = {
    "Baseline": "pulse2rtl.trainer.baseline",
    "CheckError": "pulse2rtl.errors",
    "Design": "pulse2rtl.design",
    "InputError": "pulse2rtl.errors",
    "PcaSvm": "pulse2rtl.trainer.pca_svm",
    "TableKnn": "pulse2rtl.trainer.knn",
    "generate": "pulse2rtl.codegen",
    "inspect": "pulse2rtl.inspection",
    "load": "pulse2rtl.design",
    "predict": "pulse2rtl.prediction",
    "quantise": "pulse2rtl.trainer.quantiser",
    "read": "pulse2rtl.pulses",
    "simulate": "pulse2rtl.sim",
    "synthesise": "pulse2rtl.synth",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
