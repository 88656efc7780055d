"""Drives and watches one core's two streams inside cocotb."""

import logging
import random
from collections.abc import Iterator, Sequence
from typing import Any

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, RisingEdge
from cocotbext.axi import AxiStreamBus, AxiStreamSink, AxiStreamSource

from pulse2rtl.manifest import Manifest
from pulse2rtl.sim.script import Event
from pulse2rtl.words import describe_mismatch

CLOCK_NS = 8


def require(condition: object, failure: str) -> None:
    """An assertion that `python -O` cannot remove."""
    if not condition:
        raise AssertionError(failure)


def bursts(rng: random.Random, longest_pause: int, longest_run: int) -> Iterator[bool]:
    """Pauses and runs of random lengths, mostly short."""
    while True:
        yield from [True] * rng.randint(0, rng.choice([1, 3, longest_pause]))
        yield from [False] * rng.randint(1, rng.choice([1, 3, longest_run]))


class Harness:
    def __init__(self, dut: Any, core: Manifest, patience: int) -> None:
        self.dut, self.core, self.patience = dut, core, patience
        logging.getLogger(f"cocotb.{dut._name}").setLevel(logging.ERROR)
        for port in core.other_inputs:
            getattr(dut, port.name).value = 0
        Clock(dut.aclk, CLOCK_NS, unit="ns").start(start_high=False)
        # One "byte" is a whole beat, so a frame is a list of beats.
        options = {"clock": dut.aclk, "reset": dut.aresetn, "reset_active_level": False, "byte_lanes": 1}
        self.source = AxiStreamSource(AxiStreamBus.from_prefix(dut, "s_axis"), **options)
        self.sink = AxiStreamSink(AxiStreamBus.from_prefix(dut, "m_axis"), **options)

    async def reset(self) -> None:
        """A single cycle, the shortest that a user may give."""
        self.dut.aresetn.value = 0
        self.source.clear()
        await RisingEdge(self.dut.aclk)
        self.dut.aresetn.value = 1
        self.sink.clear()
        await RisingEdge(self.dut.aclk)
        for port in ("s_axis_tready", "m_axis_tvalid", "m_axis_tlast"):
            require(getattr(self.dut, port).value.is_resolvable, f"{port} is unknown after reset")
        require(not self.dut.m_axis_tvalid.value, "a result is offered straight after reset")

    def send(self, events: Sequence[Event]) -> None:
        for event in events:
            self.source.send_nowait([int(beat, 16) for beat in event.beats])

    async def expect(self, events: Sequence[Event], what: str, *, slowdown: int = 1) -> None:
        """Require exactly these results, in order. `slowdown` allows for stalls."""
        for index, event in enumerate(events):
            cycles = slowdown * (self.patience + len(event.beats))
            await self.sink.wait(cycles * CLOCK_NS, "ns")
            require(not self.sink.empty(), f"{what}, packet {index}: no result within {cycles} cycles")
            beats = self.sink.recv_nowait().tdata
            require(len(beats) == 1, f"{what}, packet {index}: the result has {len(beats)} beats")
            got, expected = beats[0], int(event.result, 16)
            if got != expected:
                raise AssertionError(f"{what}, packet {index}: {describe_mismatch(got, expected, self.core)}")

    async def expect_silence(self) -> None:
        self.sink.clear_pause_generator()
        self.sink.pause = False
        await ClockCycles(self.dut.aclk, self.patience)
        require(self.sink.empty() and not self.sink.active, "there are more results than packets")

    def watch_stalls(self) -> None:
        """From now on, a result that is offered must stay unchanged until it is taken."""

        async def watch() -> None:
            dut, waiting = self.dut, None
            while True:
                await RisingEdge(dut.aclk)
                offered = dut.m_axis_tdata.value if dut.m_axis_tvalid.value else None
                require(
                    waiting is None or offered == waiting, "a result changed while the output was stalled"
                )
                waiting = None if dut.m_axis_tready.value else offered

        cocotb.start_soon(watch())
