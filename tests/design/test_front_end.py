"""The front end on streams: against a sample-by-sample oracle, in Verilog, and on real pulses."""

from dataclasses import replace
from random import Random

import designs
import numpy as np
import pytest
from tools import example

import pulse2rtl
from pulse2rtl.errors import InputError
from pulse2rtl.pulses.silicon import PAIRS, silicon_pulses
from pulse2rtl.sim.streams import hard_stream

ARGON_LEVEL = 24


def slow_events(front, window, stream):
    """The rules of docs/front-end.md, one sample at a time."""
    top = 2**window.bits - 1
    u = [x - window.range.low if front.polarity > 0 else window.range.high - x for x in stream.tolist()]
    levels, average, last_busy, frozen = {}, 0, -(10**9), 0
    heights, armed, free_from, edges = [], False, front.pre_trigger, []
    for n, sample in enumerate(u):
        block = n // 16
        heights.append(sample - (levels.get(block, 0) + 8) // 16)
        if block >= 9 and heights[n] >= front.threshold:
            last_busy = block
            if armed and n >= free_from:
                edges.append(n)
                free_from = n + front.hold_off
            armed = False
        elif block >= 9 and 2 * heights[n] < front.threshold:
            armed = True
        if n % 16 == 15 and block:
            total = sum(u[16 * block - 16 : 16 * block])
            near = block - last_busy <= -(-(window.samples - front.pre_trigger) // 16) + 1
            if block == 1:
                average = total << front.baseline_shift
            elif not near or frozen >= front.max_freeze // 16:
                average += total - (average >> front.baseline_shift)
            frozen = frozen + 1 if near else 0
            levels[block + 8] = average >> front.baseline_shift

    def crossed(n):
        return (u[n - front.delay] - u[n] + heights[n]) * 2**front.fraction_shift >= heights[n]

    for edge in (edge for edge in edges if edge + front.reach <= len(u)):
        found = (
            [edge]
            if not front.fraction_shift
            else [n for n in range(edge, edge + front.reach) if crossed(n) and not crossed(n - 1)]
        )
        start = [*found, edge][0] - front.pre_trigger
        cut = u[start : start + window.samples]
        if len(cut) == window.samples:
            rises = [cut[n] - cut[n - front.delay] for n in range(front.pile_up_from, len(cut))]
            yield {
                "windows": stream[start : start + len(cut)].tolist(),
                "pile_up": max(rises, default=0) >= front.pile_up_rise,
                "clipped": top in cut,
                "no_crossing": not found,
                "charge": 16 * sum(cut) - len(cut) * levels[edge // 16],
                "timestamp": start + front.pre_trigger,
            }


@pytest.mark.parametrize("seed", range(20))
def test_the_twin_follows_the_documented_rules(seed):
    rng = Random(seed)
    design, _ = designs.random_design(rng, "linear")
    design = replace(design, front_end=designs.front_end(rng, design.window, 64))
    stream = hard_stream(design, 8000, None)
    events = design.front_end.events(stream, design.window)
    expected = list(slow_events(design.front_end, design.window, stream))
    assert len(expected) > 3
    assert [
        {name: values[n].tolist() for name, values in events.items()} for n in range(len(events["charge"]))
    ] == expected


def argon_stream(starts, length, seed, *, drift=0.0, gains=1):
    """Synthetic pulses at 1 GS/s on one noisy baseline. Returns the stream and the labels."""
    quiet = silicon_pulses(replace(PAIRS["argon"], noise_counts=0), count=len(starts), seed=seed)
    noise = silicon_pulses(
        replace(PAIRS["argon"], peak_counts=0, samples=1000), count=length // 1000, seed=seed
    )
    stream = noise.samples.ravel() + drift * np.sin(np.arange(length) / 40_000)
    np.add.at(
        stream,
        (starts[:, None] + np.arange(200)).clip(0),
        gains * (quiet.samples - float(ARGON_LEVEL)) * (starts[:, None] + np.arange(200) >= 0),
    )
    return np.rint(stream).clip(0, 255).astype(np.uint8), quiet.labels


def channel(kernel, trigger, samples_per_clock=1):
    job = example("argon").replace("cubic", kernel)
    return f"{job}[front_end]\ntrigger = '{trigger}'\n[hardware]\nsamples_per_clock = {samples_per_clock}"


@pytest.mark.parametrize(
    ("samples_per_clock", "trigger"),
    [(1, "leading-edge"), (4, "constant-fraction"), (8, "constant-fraction")],
)
def test_ten_million_samples_give_the_same_events_in_verilog(build_job, samples_per_clock, trigger):
    rng = np.random.default_rng(0)
    starts = np.r_[-60, np.sort(rng.integers(0, 10_000_000 - 200, 10_000))]
    stream, _ = argon_stream(
        starts, 10_000_000, 1, drift=12, gains=np.where(rng.random((len(starts), 1)) < 0.02, 2, 1)
    )
    folder, _ = build_job(channel("linear", trigger, samples_per_clock))
    events = pulse2rtl.load(folder).evaluate_stream(stream)
    assert 7500 < len(events["class"]) < 10_000
    assert events["timestamp"][0] > starts[1]
    assert min(events["pile_up"].sum(), events["clipped"].sum()) > 100
    assert f"with {len(events['class']):,} events" in str(pulse2rtl.simulate(folder, stream=stream))


@pytest.mark.parametrize("trigger", ["leading-edge", "constant-fraction"])
def test_isolated_pulses_are_classified_as_well_as_by_the_packet_core(build_job, trigger):
    starts = 1000 + 600 * np.arange(20_000)
    stream, labels = argon_stream(starts, 12_002_000, 2)
    design = pulse2rtl.load(build_job(channel("cubic", trigger))[0])
    events = design.evaluate_stream(stream)
    assert np.array_equal((events["timestamp"] - 1000) // 600, np.arange(20_000))
    assert events["pile_up"].mean() < 0.02
    packets = pulse2rtl.load(build_job(example("argon"))[0]).predict(stream[starts[:, None] + np.arange(200)])
    assert np.mean(np.array(design.classes)[events["class"]] == labels) >= np.mean(packets == labels) - 0.005


def test_it_routes_at_125_mhz_with_8_samples_a_clock(build_job):
    assert (
        pulse2rtl.synthesise(build_job(channel("linear", "constant-fraction", 8))[0], target="ecp5").mhz
        >= 125
    )


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("window = 200\npre_trigger = 60", "record longer ones"),
        ("threshold = 250", "never cross"),
        ("hold_off = 100", "at least"),
    ],
)
def test_settings_that_cannot_work_are_refused(build_job, setting, cause):
    with pytest.raises(InputError, match=cause):
        build_job(f"{example('argon_linear')}[front_end]\n{setting}")


@pytest.fixture
def clyc(real_data, build_job):
    path = real_data / "clyc-long" / "pulses.csv"
    folder, _ = build_job(
        f"name = 'clyc'\n[data]\nfiles = ['{path}']\nadc_bits = 10\n"
        "[front_end]\n[hardware]\nsamples_per_clock = 4"
    )
    return folder, pulse2rtl.load(folder), pulse2rtl.read(path).samples.astype(int)


def test_real_pulses_replayed_as_a_stream_are_found_and_keep_their_classes(clyc):
    folder, design, records = clyc
    heights = records - np.rint(records[:, :64].mean(axis=1, keepdims=True))
    tails = heights[:, -32:].mean(axis=1, keepdims=True) * np.exp(-np.arange(4096) / 500)
    stream = np.rint(500 + np.r_[np.zeros(1000), np.hstack([heights, tails]).ravel()]).astype(int)
    events = design.evaluate_stream(stream)
    record, time = np.divmod(events["timestamp"] - 1000, 2048 + 4096)
    windows, found = design.front_end.cut(records, design.window)
    own = np.abs(time - design.front_end.triggers_in(records, design.window)[record]) < 20
    assert own.sum() >= 195
    assert np.count_nonzero(~own) <= 5
    recorded = np.full(200, -1)
    recorded[found] = design.evaluate(windows)["class"]
    assert np.count_nonzero(events["class"][own] != recorded[record[own]]) <= 2
    assert f"with {len(own)} events" in str(pulse2rtl.simulate(folder, stream=stream))


def test_real_records_joined_raw_match_the_verilog_and_every_step_is_recovered_from(clyc):
    folder, design, records = clyc
    records = records[np.random.default_rng(0).permutation(200)]
    levels = records[:, :64].mean(axis=1)
    assert np.abs(np.diff(levels)).max() > 100
    assert "The front end equals" in str(pulse2rtl.simulate(folder, stream=records.ravel()))
    # Each step is followed by flat baseline for as long as the freeze may last, and then by its record.
    settling = design.front_end.max_freeze + 4096
    stream = np.hstack([np.repeat(np.rint(levels)[:, None], settling, axis=1), records]).astype(int).ravel()
    times = design.evaluate_stream(stream)["timestamp"]
    wanted = (
        np.arange(200) * (settling + 2048) + settling + design.front_end.triggers_in(records, design.window)
    )
    assert (np.abs(times - wanted[:, None]).min(axis=1) < 20).all()
