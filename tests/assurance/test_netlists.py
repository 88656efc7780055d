"""A core's synthesised netlist, simulated cell by cell, gives the design's bits."""

import numpy as np
import pytest
from assurance.cores import KINDS, generate
from assurance.netlists import synthesise_in_place
from tools import LONG

import pulse2rtl
from pulse2rtl.manifest import Manifest
from pulse2rtl.sim import stimuli
from pulse2rtl.sim.channel import Player
from pulse2rtl.sim.comparison import compare
from pulse2rtl.sim.icarus import Icarus
from pulse2rtl.sim.streams import hard_stream

# Synthesis for xc7 is slow, so the quick run leaves out the kinds that bring it no new cell.
XC7_KINDS = [*KINDS, "large_table"] if LONG else ["polynomial", "boundary", "front_end", "large_table"]
CASES = [(kind, "ecp5") for kind in (*KINDS, "large_table")] + [(kind, "xc7") for kind in XC7_KINDS]
CYCLES = 1_000
# The cells that must be in a netlist, so that they are known to be simulated.
CELLS = {
    ("polynomial", "xc7"): {"DSP48E1", "SRL16E", "RAM32M"},
    ("polynomial", "ecp5"): {"MULT18X18D", "TRELLIS_DPR16X4"},
    ("large_table", "xc7"): {"RAMB18E1"},
    ("large_table", "ecp5"): {"DP16KD"},
}


def check_cells(folder, work):
    core, design = Manifest.read(folder), pulse2rtl.load(folder)

    def start(wrapper, manifest):
        return Icarus(core.sources(folder) | wrapper, manifest, work)

    if design.front_end:
        stream = hard_stream(design, CYCLES * core.samples_per_clock // 2, None)
        player = Player(start, core, design, len(stream))
        beats, expected = player.prepared(stream)
        assert len(expected) > 5
        player.play_unhindered("the stream", beats, expected)
    else:
        pulses = np.concatenate([pulses for _, pulses in stimuli.stimuli(design)])
        pulses = np.random.default_rng(0).permutation(pulses)[: max(CYCLES // core.interval_cycles, 4)]
        timing = compare(start({}, core), "the netlist", pulses, design.evaluate)
        assert timing == (core.latency_cycles, core.interval_cycles)


@pytest.mark.parametrize(("kind", "target"), CASES)
def test_the_netlist_equals_the_design(kind, target, tmp_path):
    generate(kind, tmp_path / "core")
    cells = synthesise_in_place(tmp_path / "core", target)
    assert cells >= CELLS.get((kind, target), set())
    check_cells(tmp_path / "core", tmp_path / "work")
