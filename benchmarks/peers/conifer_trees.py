"""Boosted trees on the two charges in conifer, taught the exact KNN's decisions. No peer offers a KNN."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from importlib.util import find_spec
from pathlib import Path
from unittest import mock

import conifer
import numpy as np
from conifer.model import ModelBase
from sklearn.ensemble import GradientBoostingClassifier

from benchmarks.cores import new_folder
from benchmarks.peers import Circuit, Emulator
from benchmarks.peers.checking import CHECKED_PULSES, Port, checked_latency
from benchmarks.run import Run, Unavailable, require_peer
from benchmarks.synthesis import Verilog
from benchmarks.timing import run_command
from pulse2rtl.agreement import Agreement

TREES = 20
# conifer has one format for charges and scores. Scaled by UNIT, every 16-bit charge is exact in this one.
BITS, INTEGER_BITS = 18, 6
UNIT = 2.0 ** (INTEGER_BITS - BITS)
LEARNING_RATES = (0.3, 0.6, 1.0)
VHDL = ("Constants", "Split", "Types", "Tree", "AddReduce", "Arrays0", "BDT", "BDTTop")


def fitted(charges: np.ndarray, classes: np.ndarray, depth: int) -> GradientBoostingClassifier:
    """With the learning rate that fits best while the scores stay within the format."""
    values = charges * UNIT
    models = [
        GradientBoostingClassifier(n_estimators=TREES, max_depth=depth, learning_rate=rate, random_state=0)
        for rate in LEARNING_RATES
    ]

    def merit(model: GradientBoostingClassifier) -> float:
        scores = model.fit(values, classes).decision_function(values)
        return float(np.mean(((scores >= 0) == classes) & (np.abs(scores) < 2 ** (INTEGER_BITS - 1))))

    return max(models, key=merit)


@contextmanager
def _converted(run: Run, trees: GradientBoostingClassifier, backend: str) -> Iterator[ModelBase]:
    require_peer("hls4ml")
    headers = Path(find_spec("hls4ml").origin).parent / "templates" / "vivado" / "ap_types"
    # conifer compiles in the current folder, with the python3 on PATH, against headers that it does not ship.
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    folder = new_folder(run)
    with chdir(folder), mock.patch.dict(os.environ, XILINX_AP_INCLUDE=str(headers), PATH=path):
        config = conifer.backends.get_backend(backend).auto_config()
        config |= {"OutputDir": str(folder), "Precision": f"ap_fixed<{BITS},{INTEGER_BITS}>"}
        yield conifer.converters.convert_from_sklearn(trees, config)


def emulator(run: Run, trees: GradientBoostingClassifier, charges: np.ndarray) -> Emulator:
    """The HLS back end's, which needs only g++. It must agree with the float trees on `charges`."""
    with _converted(run, trees, "xilinxhls") as model:
        model.compile()
    result = Emulator(lambda charges: charges * UNIT, model.decision_function)
    Agreement.between(trees.predict(charges * UNIT), result(charges) >= 0).require_within_budget()
    return result


def circuit(run: Run, trees: GradientBoostingClassifier, charges: np.ndarray, scores: np.ndarray) -> Circuit:
    if not shutil.which("ghdl"):
        raise Unavailable("GHDL is not installed, and conifer writes only VHDL or HLS")
    with _converted(run, trees, "vhdl") as model:
        conifer.backends.vhdl.set_simulator("ghdl")
        model.write()
    folder = Path(model.config.output_dir)
    sources = [f"firmware/{name}.vhd" for name in VHDL]
    command = ["ghdl", "--synth", "--std=08", "--out=verilog", *sources, "-e", "BDTTop"]
    text = run_command(command, timeout=run.timeout, cwd=folder).output
    # The adder tree is padded with signals that keep their initial zero, which GHDL writes as undriven.
    (folder / "trees.v").write_text(text.replace("'bZ", "'b0"))
    verilog = Verilog("BDTTop", [folder / "trees.v"])
    # VHDL puts an array's first value in the highest bits.
    pulses, counts = charges[:CHECKED_PULSES, ::-1], scores[:CHECKED_PULSES] / UNIT
    latency = checked_latency(run, verilog, (Port("X", 2, BITS), Port("y", 1, BITS)), pulses, counts)
    return Circuit(verilog, latency, interval=1, multiplies=0)
