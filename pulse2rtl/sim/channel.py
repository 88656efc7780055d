"""Checking a front end: an ADC stream through the Verilog against the same stream through the design."""

from collections.abc import Callable, Mapping
from math import ceil

import numpy as np

from pulse2rtl.codegen.verilog import render
from pulse2rtl.codegen.words import describe_mismatch, field_of, integers, to_beats, to_words
from pulse2rtl.design import Design
from pulse2rtl.design.front_end import TIMESTAMP_BITS
from pulse2rtl.errors import CheckError
from pulse2rtl.manifest import Manifest
from pulse2rtl.sim.backend import Backend

PROBE_MODULE = "pulse2rtl__stream"
VALID, READY, RESET, REPORT = 1, 2, 4, 8
PIPELINE_BEATS = 100
# Halfway through a stream of a million samples or fewer, the timestamp wraps.
WRAP_WITHIN = 1_000_000


def hard_stream(design: Design, length: int, shapes: np.ndarray | None) -> np.ndarray:
    """Random pulses on a drifting, stepping baseline, with pile-up, clipping and a start in mid-pulse."""
    front, window, rng = design.front_end, design.window, np.random.default_rng(0)
    assert front
    span, spacing = (1 << window.bits) - 1, max(front.hold_off, window.samples)
    steps = np.cumsum(
        rng.normal(0, 2 * front.threshold, length) * (rng.random(length) < 0.3 / front.max_freeze)
    )
    drift = front.threshold * np.sin(np.arange(length) / (7.0 * spacing))
    upright = (
        span / 8 + (steps + drift).clip(-span / 8, span / 4) + rng.normal(0, front.threshold / 6, length)
    )
    ages = np.arange(window.samples)
    for start in (-front.pre_trigger - 2, *rng.integers(0, length, length // (2 * spacing)).tolist()):
        if shapes is not None and len(shapes) and rng.random() < 0.6:
            pulse = front.upright(shapes[rng.integers(len(shapes))], window)
            pulse = pulse - pulse[0]
        else:
            rise, fall = rng.uniform(0.5, 2 * front.delay), rng.uniform(1, window.samples / 2 + 1)
            height = front.threshold * (2 * span / front.threshold) ** rng.random()
            pulse = height * np.minimum(ages / rise, 1) * np.exp(-np.maximum(ages - rise, 0) / fall)
        part = upright[max(start, 0) : max(start + window.samples, 0)]
        part += pulse[max(-start, 0) :][: len(part)]
    upright = np.rint(upright).clip(0, span).astype(np.int64)
    return upright + window.range.low if front.polarity > 0 else window.range.high - upright


def check_stream(
    start: Callable[[Mapping[str, bytes], Manifest], Backend],
    core: Manifest,
    design: Design,
    stream: np.ndarray,
) -> str:
    """Play the stream with the output ready, then with gaps, stalls and a reset. Returns what was seen."""
    front, window, lanes = design.front_end, design.window, core.samples_per_clock
    assert front
    # A flat tail at the bottom of the range triggers nothing, and carries the last events through.
    tail = window.samples + front.pre_trigger + front.reach + PIPELINE_BEATS * lanes
    floor = window.range.low if front.polarity > 0 else window.range.high
    stream = np.pad(stream.astype(np.int64), (0, tail + -(len(stream) + tail) % lanes), constant_values=floor)
    first_timestamp = (1 << TIMESTAMP_BITS) - min(len(stream), WRAP_WITHIN) // 2
    expected = integers(to_words(design.evaluate_stream(stream, first_timestamp=first_timestamp), core))
    beats = to_beats(stream.reshape(-1, lanes), core.model_copy(update={"samples": lanes}))[:, 0]

    control_byte = 4 * ceil(beats.shape[1] / 4)
    text = render(
        "stream_probe.v",
        name=PROBE_MODULE,
        core=core,
        control_lsb=8 * control_byte,
        first_timestamp=first_timestamp,
    )
    probe = core.model_copy(update={"top": PROBE_MODULE, "result_bits": core.result_bits + 64, "ports": []})
    backend = start({f"{PROBE_MODULE}.v": text.encode()}, probe)
    drain = np.full(PIPELINE_BEATS + 2 * core.latency_cycles + 4 * core.interval_cycles, READY)

    def play(what: str, order: np.ndarray, control: np.ndarray) -> int:
        group = max(
            front.hold_off // lanes, 1
        )  # The loop expects at most one result for each group of beats.
        control = np.concatenate(
            [control, drain, np.full(group + -(len(control) + len(drain)) % group, READY)]
        )
        control[-1] = REPORT
        script = np.zeros((len(control), control_byte + 4), np.uint8)
        script[: len(order), : beats.shape[1]], script[:, control_byte] = beats[order], control
        *results, counters = integers(backend.stream(script.reshape(-1, group, control_byte + 4)).words)
        triggers, dropped = counters >> core.result_bits & 0xFFFFFFFF, counters >> core.result_bits + 32
        _require_events(
            what, [word & (1 << core.result_bits) - 1 for word in results], expected, core, dropped
        )
        if triggers != len(expected) or triggers != len(results) + dropped:
            raise CheckError(
                f"{what}: {triggers} triggers, {len(results)} results and {dropped} dropped were counted, "
                f"and the design has {len(expected)} events"
            )
        return dropped

    if play("the stream", np.arange(len(beats)), np.full(len(beats), VALID | READY)):
        raise CheckError("the stream: events were dropped although the output was always ready")
    dropped = play("the stream with stalls", *_disturbed(len(beats), front.hold_off // lanes))
    return (
        f"The front end equals the design's on {len(stream):,} samples with {len(expected):,} events; "
        f"with gaps and a blocked output, {dropped:,} of them were dropped whole and counted"
    )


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
