"""A linear design as one dense layer in hls4ml. Software only: its hardware needs a vendor's HLS."""

import sys
from contextlib import redirect_stdout

import numpy as np
from hls4ml.model import ModelGraph
from hls4ml.utils.config import create_config

from benchmarks.cores import new_folder
from benchmarks.peers import Emulator
from benchmarks.run import Run
from pulse2rtl.design import Design, Range


def emulator(run: Run, design: Design) -> Emulator:
    (row,), window = design.projection.rows, design.window

    def whole(limits: Range) -> str:
        return f"ap_fixed<{limits.signed_bits},{limits.signed_bits}>"

    layers = [
        {"class_name": "InputLayer", "name": "samples", "input_shape": [window.samples]},
        {
            "class_name": "Dense",
            "name": "score",
            "n_in": window.samples,
            "n_out": 1,
            "weight_data": np.array(row.weights, float)[:, None],
            "bias_data": np.array([row.offset], float),
        },
    ]
    # At its default precision, hls4ml overflows on ADC codes and falls to chance.
    config = create_config(output_dir=str(new_folder(run)), backend="Vitis")
    config["HLSConfig"] = {
        "Model": {"Precision": whole(row.sum_range(window)), "ReuseFactor": 1},
        "LayerName": {
            "samples": {"Precision": {"result": whole(window.range)}},
            "score": {"Precision": {"weight": whole(Range.spanning(row.weights))}},
        },
    }
    with redirect_stdout(sys.stderr):
        model = ModelGraph.from_layer_list(config, layers)
        model.compile()
    return Emulator(lambda pulses: pulses.astype(np.float32), model.predict)
