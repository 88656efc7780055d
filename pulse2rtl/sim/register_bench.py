"""The cocotb tests of a core's AXI4-Lite port."""

import random
from collections.abc import Coroutine
from itertools import chain, cycle, repeat
from pathlib import Path
from typing import Any

import cocotb
from cocotb.triggers import ClockCycles, RisingEdge, SimTimeoutError, with_timeout
from cocotbext.axi import AxiLiteBus, AxiLiteMaster, AxiResp
from cocotbext.axi.axil_channels import AxiLiteAWTransaction, AxiLiteWTransaction

from pulse2rtl.sim.harness import CLOCK_NS, Harness, bursts, require
from pulse2rtl.sim.script import SCRIPT_FILE, Event, Script

SCRIPT = Script.model_validate_json(Path(SCRIPT_FILE).read_bytes())
CORE = SCRIPT.core
REGISTERS = {register.name: register for register in CORE.registers or ()}
UNMAPPED = 0xFC
WHOLE_WORD = 0b1111
# Long enough for a write to be made and answered within one gap.
GAP_CYCLES = 16
# A write is answered within this many cycles. Only a short image is loaded again for a reset in each.
WRITE_CYCLES = 6
SHORT_IMAGE = 200
# However the bench pauses its side of the bus.
ANSWER_CYCLES = 200


async def in_time(work: Coroutine[Any, Any, Any], cycles: int, failure: str) -> Any:
    try:
        return await with_timeout(work, cycles * CLOCK_NS, "ns")
    except SimTimeoutError:
        raise AssertionError(failure) from None


class Bus:
    def __init__(self, dut: Any) -> None:
        self.master = AxiLiteMaster(AxiLiteBus.from_prefix(dut, "s_axil"), dut.aclk, dut.aresetn, False)

    async def answer(self, offset: int) -> Any:
        return await in_time(self.master.read(offset, 4), ANSWER_CYCLES, "a read was never answered")

    async def read(self, name: str) -> int:
        answer = await self.answer(REGISTERS[name].offset)
        require(answer.resp == AxiResp.OKAY, f"reading {name} was refused")
        return int.from_bytes(answer.data, "little")

    async def accepts(self, offset: int, value: int, *, strobes: int = WHOLE_WORD) -> bool:
        # Channel by channel, since the master's own write would zero the bytes that have no strobe.
        channels = self.master.write_if
        channels.aw_channel.send_nowait(AxiLiteAWTransaction(awaddr=offset))
        channels.w_channel.send_nowait(AxiLiteWTransaction(wdata=value % 2**32, wstrb=strobes))
        answer = await in_time(channels.b_channel.recv(), ANSWER_CYCLES, "a write was never answered")
        return int(answer.bresp) == AxiResp.OKAY

    async def require_whole_words(self, offset: int, value: int) -> None:
        for byte in range(4):
            accepted = await self.accepts(offset, value, strobes=WHOLE_WORD ^ 1 << byte)
            require(not accepted, f"a write of part of a word to {offset:#x} was accepted")

    async def write_all(self, writes: list[tuple[int, int]]) -> None:
        for write in writes:
            await self.accepts(*write)


async def start(dut: Any) -> tuple[Harness, Bus]:
    harness, bus = Harness(dut, CORE, SCRIPT.patience), Bus(dut)
    await harness.reset()
    return harness, bus


@cocotb.test()
async def registers(dut: Any) -> None:
    harness, bus = await start(dut)
    rng, writing, reading = random.Random(0), bus.master.write_if, bus.master.read_if
    for channel in (
        writing.aw_channel,
        writing.w_channel,
        writing.b_channel,
        reading.ar_channel,
        reading.r_channel,
    ):
        channel.set_pause_generator(bursts(rng, 5, 3))
    require(await bus.read("format") == CORE.format_number, "the format register is not that of core.json")
    require((await bus.answer(UNMAPPED)).resp == AxiResp.SLVERR, "a read of no register was accepted")
    require(not await bus.accepts(UNMAPPED, 0), "a write to no register was accepted")
    for name, register in REGISTERS.items():
        if register.access == "read":
            require(not await bus.accepts(register.offset, 1), f"a write to {name} was accepted")
        if register.least is not None and register.most is not None:
            require(await bus.read(name) == register.reset, f"{name} does not start at {register.reset}")
            for value in (register.most, register.least):
                require(await bus.accepts(register.offset, value), f"{name} = {value} was refused")
                for wrong in (register.least - 1, register.most + 1):
                    require(not await bus.accepts(register.offset, wrong), f"{name} took {wrong}")
                await bus.require_whole_words(register.offset, register.most + register.least - value)
                require(await bus.read(name) == value, f"{name} does not keep {value}")
                require(
                    name == "gain" or getattr(dut, name).value == value, f"{name} does not reach its port"
                )
    for name in {"triggers", "dropped"} & REGISTERS.keys():
        getattr(dut, name).value = count = rng.getrandbits(32)
        require(await bus.read(name) == count, f"{name} does not show its counter")
    if CORE.loadable:
        *writes, commit = SCRIPT.changes[0].writes
        require(not await bus.accepts(*commit), "a commit with no image was accepted")
        for offset in sorted({offset for offset, _ in writes}):
            await bus.require_whole_words(offset, 0)
        await bus.write_all(writes[: min(len(writes) // 2, 20)])
        require(not await bus.accepts(*commit), "a commit of part of an image was accepted")
    await harness.reset()
    events = SCRIPT.changes[-1].events[:3]
    harness.send(events)
    await harness.expect(events, "after refused writes")
    require(await bus.read("results") == len(events), "the results register miscounts")


@cocotb.test()
async def spoilt_images(dut: Any) -> None:
    """An image with a write lost, repeated or changed, or cut by a reset, is refused."""
    harness, bus = await start(dut)
    *writes, commit = SCRIPT.changes[0].writes
    if not CORE.loadable or len(writes) > SHORT_IMAGE:
        return
    opening, (offset, value), *rest = writes
    spoilt = {
        "a write lost": [opening, *rest],
        "its checksum one too low": [(opening[0], opening[1] - 1), *writes[1:]],
        "its checksum one too high": [(opening[0], opening[1] + 1), *writes[1:]],
        "a write repeated": [*writes, writes[-1]],
        "a bit changed": [opening, (offset, value ^ 1), *rest],
        "data taken for an address": [opening, (REGISTERS["load_address"].offset, value), *rest],
    }
    for fault, image in spoilt.items():
        await bus.write_all(image)
        require(not await bus.accepts(*commit), f"a commit of an image with {fault} was accepted")
    for moment in range(1, WRITE_CYCLES + 1):
        bus.master.init_write(opening[0], opening[1].to_bytes(4, "little"))
        await ClockCycles(dut.aclk, moment)
        await harness.reset()
        require(not dut.s_axil_bvalid.value, "a write is answered after a reset")
        await bus.write_all(writes[1:])
        require(not await bus.accepts(*commit), f"an image outlived a reset in cycle {moment} of a write")


@cocotb.test()
async def reload_during_traffic(dut: Any) -> None:
    """Exactly the old model's answers, then exactly the new one's, with and without gaps in the input."""
    harness, bus = await start(dut)
    old = SCRIPT.changes[-1].events
    for change in SCRIPT.changes:
        sent: list[int] = []
        feeder = cocotb.start_soon(_feed(harness, old, sent))
        *writes, last = change.writes
        for number, write in enumerate(writes):
            require(await bus.accepts(*write), f"write {number} of the image was refused")
        if CORE.loadable:
            for wrong in (last[1] - 1, last[1] + 1):
                require(
                    not await bus.accepts(last[0], wrong), "a commit with another format number was accepted"
                )
            await bus.require_whole_words(*last)
        if change is SCRIPT.changes[-1]:
            await _hinder(harness, bus)
        earliest = harness.sink.count()
        require(await bus.accepts(*last), "the write that changes the model was refused")
        latest = len(sent) + 1
        if CORE.loadable:
            require(not await bus.accepts(*last), "one image was committed twice")
            # Whatever is written now must be refused, or go to a bank that no event reads any more.
            for _ in range(4):
                await bus.accepts(REGISTERS["load_data"].offset, 0x5A5A5A5A)
                await bus.accepts(REGISTERS["load_address"].offset, 0)
        harness.source.clear_pause_generator()
        harness.source.pause = False
        await ClockCycles(dut.aclk, 4 * CORE.interval_cycles + SCRIPT.patience)
        feeder.cancel()
        await in_time(harness.source.wait(), 4 * SCRIPT.patience, "the input stays stalled after a reload")
        await ClockCycles(dut.aclk, SCRIPT.patience)
        results = [f"{harness.sink.recv_nowait().tdata[0]:x}" for _ in range(harness.sink.count())]
        require(len(results) == len(sent), f"{len(sent)} packets gave {len(results)} results during a reload")
        before, after = ([events[index].result for index in sent] for events in (old, change.events))
        switches = (n for n in range(earliest, latest + 1) if results == before[:n] + after[n:])
        require(
            next(switches, None) is not None, "the results are not the old model's and then the new one's"
        )
        old = change.events
        if CORE.loadable:
            require(await bus.read("status") & 1 == 0, "the core stays busy after a reload")
            await harness.reset()
        harness.send(old + change.trials)
        await harness.expect(old + change.trials, "after a reload")


@cocotb.test()
async def reload_while_idle(dut: Any) -> None:
    harness, bus = await start(dut)
    own = SCRIPT.changes[-1]
    if CORE.loadable and len(own.writes) <= SHORT_IMAGE:
        before = await bus.read("status")
        await bus.write_all(own.writes)
        await ClockCycles(dut.aclk, SCRIPT.patience)
        require(await bus.read("status") == before ^ 2, "the banks do not swap until an event comes")
        harness.send(own.events[:3])
        await harness.expect(own.events[:3], "after a reload while idle")


async def _hinder(harness: Harness, bus: Bus) -> None:
    """Make the next write fall into a gap within a packet, and keep its answer waiting."""
    dut = harness.dut
    harness.source.set_pause_generator(cycle([False, *[True] * GAP_CYCLES]))
    await ClockCycles(dut.aclk, GAP_CYCLES)
    for _ in range(3 * GAP_CYCLES + SCRIPT.patience if CORE.beats > 1 else 0):
        await RisingEdge(dut.aclk)
        if dut.s_axis_tvalid.value and dut.s_axis_tready.value and not dut.s_axis_tlast.value:
            break
    bus.master.write_if.b_channel.set_pause_generator(chain([True] * GAP_CYCLES, repeat(False)))


async def _feed(harness: Harness, events: list[Event], sent: list[int]) -> None:
    for index in cycle(range(len(events))):
        while harness.source.count() > 1:
            await harness.source.dequeue_event.wait()
            harness.source.dequeue_event.clear()
        harness.send([events[index]])
        sent.append(index)
