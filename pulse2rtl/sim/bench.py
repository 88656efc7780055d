"""The cocotb tests of a packet core. The simulator imports this in the folder that holds the script."""

import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cocotb
from cocotb.handle import HierarchyObject
from cocotb.triggers import ClockCycles, FallingEdge, RisingEdge

from pulse2rtl.sim.harness import Harness, bursts, require
from pulse2rtl.sim.script import MULTIPLIES_FILE, SCRIPT_FILE, Event, Script

SCRIPT = Script.model_validate_json(Path(SCRIPT_FILE).read_bytes())
CORE = SCRIPT.core
EVENTS = [event for events in SCRIPT.sets.values() for event in events]
# Enough pulses to fill the pipeline and the result queue twice over, and more where they are quick.
FEW = min(2000 // CORE.interval_cycles, 8) + 4 * CORE.latency_cycles // CORE.interval_cycles + 2


async def start(dut: Any) -> tuple[Harness, random.Random]:
    harness = Harness(dut, CORE, SCRIPT.patience)
    await harness.reset()
    return harness, random.Random(0)


def multipliers(scope: Any) -> Iterator[Any]:
    for child in scope:
        if isinstance(child, HierarchyObject):
            if child._get("enable") is not None and child._get("product") is not None:
                yield child
            else:
                yield from multipliers(child)


@cocotb.test()
async def back_to_back(dut: Any) -> None:
    harness, _ = await start(dut)
    harness.send(EVENTS)
    for name, events in SCRIPT.sets.items():
        await harness.expect(events, name)
    await harness.expect_silence()


@cocotb.test()
async def at_the_stated_interval(dut: Any) -> None:
    """The input is never stalled; meanwhile, count the cycles in which each multiplier works."""
    harness, rng = await start(dut)
    await ClockCycles(dut.aclk, SCRIPT.patience)
    enables = [multiplier.enable for multiplier in multipliers(dut)]
    events = rng.choices(EVENTS, k=FEW)
    multiplies = 0
    for cycle in range(FEW * CORE.interval_cycles + SCRIPT.patience):
        await FallingEdge(dut.aclk)
        if cycle % CORE.interval_cycles == 0:
            harness.send(events[cycle // CORE.interval_cycles :][:1])
        await RisingEdge(dut.aclk)
        require(dut.s_axis_tready.value or not dut.s_axis_tvalid.value, f"the input stalled in cycle {cycle}")
        multiplies += sum(int(enable.value) for enable in enables)
    await harness.expect(events, "spaced pulses")
    Path(MULTIPLIES_FILE).write_text(str(multiplies / FEW))


@cocotb.test()
async def random_stalls(dut: Any) -> None:
    harness, rng = await start(dut)
    harness.watch_stalls()
    for input_pause, output_pause in (
        (5, 0),
        (0, 2 * SCRIPT.patience),
        (SCRIPT.patience // 8, SCRIPT.patience),
    ):
        harness.source.set_pause_generator(bursts(rng, input_pause, CORE.beats) if input_pause else None)
        harness.source.pause = False
        harness.sink.set_pause_generator(bursts(rng, output_pause, 4) if output_pause else None)
        events = rng.choices(EVENTS, k=2 * FEW)
        harness.send(events)
        await harness.expect(events, "stalled pulses", slowdown=SCRIPT.patience)
    await harness.expect_silence()


@cocotb.test()
async def blocked_output(dut: Any) -> None:
    harness, rng = await start(dut)
    harness.watch_stalls()
    harness.sink.pause = True
    events = rng.choices(EVENTS, k=FEW)
    harness.send(events)
    await ClockCycles(dut.aclk, FEW * CORE.interval_cycles + SCRIPT.patience)
    require(dut.m_axis_tvalid.value, "no result is offered until the output is ready")
    harness.sink.pause = False
    await harness.expect(events, "queued pulses")
    await harness.expect_silence()


@cocotb.test()
async def reset_in_mid_packet(dut: Any) -> None:
    harness, rng = await start(dut)
    span = CORE.beats + CORE.latency_cycles
    moments = {1, CORE.beats // 2, *range(CORE.beats, min(CORE.beats + 9, span)), span, span + 2}
    moments |= {rng.randint(1, 2 * span) for _ in range(6)}
    # Then each cycle of the way, from its end back, for as long as there is time.
    moments.update(range(span, 0, -1)[: SCRIPT.cycles_for_resets // (2 * span + CORE.interval_cycles)])
    for moment in sorted(moments):
        harness.sink.pause = rng.random() < 0.5
        harness.send(rng.choices(EVENTS, k=3))
        await ClockCycles(dut.aclk, moment + 1)
        await harness.reset()
        harness.sink.pause = False
        events = rng.choices(EVENTS, k=2)
        harness.send(events)
        await harness.expect(events, f"after a reset in cycle {moment}")
    await harness.expect_silence()


@cocotb.test()
async def wrong_lengths(dut: Any) -> None:
    harness, rng = await start(dut)
    flagged = f"{1 << CORE.fields['wrong_length'].lsb:x}"
    beats = CORE.beats
    lengths = {1, 2, beats // 2, beats - 1, beats + 1, beats + 2, 2 * beats, 2 * beats + 1} - {0, beats}
    events = []
    for length in sorted(lengths):
        wrong = Event(beats=(rng.choice(EVENTS).beats * 3)[:length], result=flagged)
        events += [rng.choice(EVENTS), *[wrong] * rng.randint(1, 2)]
    events.append(rng.choice(EVENTS))
    harness.send(events)
    await harness.expect(events, "among packets of the wrong length")
    for event in {len(event.beats): event for event in events}.values():
        harness.send([event])
        await harness.expect([event], f"a packet of {len(event.beats)} beats with none behind it")
    harness.source.set_pause_generator(bursts(rng, 3, beats))
    harness.sink.set_pause_generator(bursts(rng, SCRIPT.patience, 4))
    harness.send(events)
    await harness.expect(events, "among stalled packets of the wrong length", slowdown=SCRIPT.patience)
    await harness.expect_silence()
