"""Checking a front end: an ADC stream through the Verilog against the same stream through the design."""

from math import ceil

import numpy as np

from pulse2rtl.codegen.verilog import render
from pulse2rtl.design import Design
from pulse2rtl.design.front_end import TIMESTAMP_BITS
from pulse2rtl.errors import CheckError
from pulse2rtl.manifest import Manifest
from pulse2rtl.sim.backend import Start
from pulse2rtl.sim.streams import creeping_stream, edge_stream, one_pulse
from pulse2rtl.words import describe_mismatch, field_of, integers, stream_beats, to_words

PROBE_MODULE = "pulse2rtl__stream"
VALID, READY, RESET, REPORT = 1, 2, 4, 8
PIPELINE_BEATS = 100
# Halfway through a stream of a million samples or fewer, the timestamp wraps.
WRAP_WITHIN = 1_000_000
# A reset is tried in each of this many cycles after a window's first sample came in, and after its last.
RESET_CYCLES = 32


class Player:
    """Plays streams into a channel, with a control word for each cycle."""

    def __init__(self, start: Start, core: Manifest, design: Design, longest: int) -> None:
        assert design.front_end
        self.core, self.design, self.front = core, design, design.front_end
        self.first_timestamp = (1 << TIMESTAMP_BITS) - min(longest, WRAP_WITHIN) // 2
        self.spacing = max(self.front.hold_off // core.samples_per_clock, 1)
        self.drain = np.full(PIPELINE_BEATS + 2 * core.latency_cycles + 4 * core.interval_cycles, READY)
        self.control_byte = 4 * ceil(core.samples_per_clock * core.lane_bits / 32)
        text = render(
            "stream_probe.v",
            name=PROBE_MODULE,
            core=core,
            control_lsb=8 * self.control_byte,
            first_timestamp=self.first_timestamp,
        )
        changes = {"top": PROBE_MODULE, "result_bits": core.result_bits + 64, "ports": []}
        self.backend = start({f"{PROBE_MODULE}.v": text.encode()}, core.model_copy(update=changes))

    def prepared(self, stream: np.ndarray) -> tuple[np.ndarray, list[int]]:
        """A stream's beats, and the design's results."""
        front, window, lanes = self.front, self.design.window, self.core.samples_per_clock
        # A flat tail at the bottom of the range triggers nothing, and carries the last events through.
        tail = window.samples + front.pre_trigger + front.reach + PIPELINE_BEATS * lanes
        floor = front.as_samples(np.array(0), window)
        padding = (0, tail + -(len(stream) + tail) % lanes)
        stream = np.pad(stream.astype(np.int64), padding, constant_values=floor)
        results = self.design.evaluate_stream(stream, first_timestamp=self.first_timestamp)
        beats = stream_beats(stream, self.core)
        return beats, integers(to_words(results, self.core))

    def play(
        self, what: str, beats: np.ndarray, control: np.ndarray, expected: list[int], runs: int = 1
    ) -> int:
        """Requires `expected` in each of the runs between resets. Returns how many were dropped."""
        bits, group = self.core.result_bits, self.spacing  # The loop expects at most one result a group.
        spare = group + -(len(control) + len(self.drain)) % group
        control = np.concatenate([control, self.drain, np.full(spare - 1, READY), [REPORT]])
        script = np.zeros((len(control), self.control_byte + 4), np.uint8)
        script[: len(beats), : beats.shape[1]], script[:, self.control_byte] = beats, control
        *results, counters = integers(self.backend.stream(script.reshape(-1, group, script.shape[1])).words)
        triggers, dropped = counters >> bits & 0xFFFFFFFF, counters >> bits + 32
        _require_events(
            what, [word & (1 << bits) - 1 for word in results], expected * runs, self.core, dropped
        )
        if triggers != len(expected) or triggers * runs != len(results) + dropped:
            raise CheckError(
                f"{what}: {triggers} triggers, {len(results)} results and {dropped} dropped were counted, "
                f"and the design has {len(expected) * runs} events"
            )
        return dropped

    def play_unhindered(self, what: str, beats: np.ndarray, expected: list[int]) -> None:
        if self.play(what, beats, np.full(len(beats), VALID | READY), expected):
            raise CheckError(f"{what}: events were dropped although the output was always ready")


def check_stream(start: Start, core: Manifest, design: Design, stream: np.ndarray, edges: np.ndarray) -> str:
    """Play both streams with the output ready, the first with gaps and stalls too. Returns what was seen."""
    player = Player(start, core, design, len(stream))
    beats, expected = player.prepared(stream)
    player.play_unhindered("the stream", beats, expected)
    order, control = _disturbed(len(beats), player.spacing)
    dropped = player.play("the stream with stalls", beats[order], control, expected)
    player.play_unhindered("pulses on the trigger's edges", *player.prepared(edges))
    raised = edge_stream(design, len(edges) // 16, core.samples_per_clock, high=True)
    player.play_unhindered("pulses on a high baseline", *player.prepared(raised))
    player.play_unhindered("a creeping baseline", *player.prepared(creeping_stream(design)))
    _check_resets(player)
    return (
        f"The front end equals the design's on {len(beats) * core.samples_per_clock:,} samples with "
        f"{len(expected):,} events; with gaps and a blocked output, {dropped:,} of them were dropped whole "
        "and counted"
    )


def _check_resets(player: Player) -> None:
    """Cut an event short by a reset at each point of its way, and require that the next is untouched."""
    stream = one_pulse(player.design)
    beats, expected = player.prepared(stream)
    last = len(stream) // player.core.samples_per_clock
    moments = np.unique(np.add.outer([last - player.core.beats, last], np.arange(RESET_CYCLES)))
    whole = np.concatenate([np.full(len(beats), VALID | READY), np.full(player.core.latency_cycles, READY)])
    most = max(player.backend.cycles_a_set // 5 // (last + len(whole)), 1)
    moments = moments[:: ceil(len(moments) / most)]
    control = [[RESET, *[VALID] * moment, RESET, *whole] for moment in moments]
    # The false start leaves out a beat, so that a tag that outlives the reset has another timestamp.
    order = [[*range(moment + 1), 0, *range(len(whole))] for moment in moments]
    played = beats[np.concatenate(order).clip(max=len(beats) - 1)]
    player.play("after a reset in mid-event", played, np.concatenate(control), expected, len(moments))


def _disturbed(beats: int, spacing: int) -> tuple[np.ndarray, np.ndarray]:
    """Which beat goes in each cycle, and the controls: a false start, a reset, then the stream with gaps."""
    rng = np.random.default_rng(1)
    false_start = rng.integers(beats // 20 + 1) + np.arange(min(beats // 2, 5 * spacing + 200))
    order = np.repeat(np.arange(beats), 1 + (rng.random(beats) < 0.1) * rng.integers(1, 4, beats))
    valid = np.diff(order, append=beats).astype(bool)
    blocked = np.arange(len(order)) % min(200 * spacing, len(order)) < min(120 * spacing, 0.7 * len(order))
    ready = ~blocked & (rng.random(len(order)) < 0.7)
    control = np.concatenate(
        [np.full(len(false_start), VALID), [RESET | VALID], VALID * valid | READY * ready]
    )
    return np.concatenate([false_start, [0], order]), control


def _require_events(what: str, results: list[int], expected: list[int], core: Manifest, dropped: int) -> None:
    """The results must be the expected ones, in order, less any that were dropped."""
    remaining = iter(expected)
    for index, result in enumerate(results):
        time = field_of(result, "timestamp", core)
        match = next(
            (word for word in remaining if not dropped or field_of(word, "timestamp", core) == time), None
        )
        if match is None:
            raise CheckError(f"{what}: result {index}, at timestamp {time}, is no event of the design's")
        if match != result:
            raise CheckError(f"{what}: in event {index}, {describe_mismatch(result, match, core)}")
