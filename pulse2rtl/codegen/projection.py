"""The projection's hardware: sums of runs, then each row's multipliers, adder tree and accumulator."""

from dataclasses import dataclass
from functools import cached_property
from math import ceil

from pulse2rtl.codegen.adders import Addend, AdderTree, tree_levels
from pulse2rtl.codegen.multipliers import ShiftAdd, dsp_area, dsp_module, table_area
from pulse2rtl.codegen.stores import Loading, Store
from pulse2rtl.codegen.stream import Packet
from pulse2rtl.codegen.verilog import Signal, Table, index_bits, literal, render
from pulse2rtl.design import Projection, Range, Row

# A second operand register, as a block RAM cannot feed a DSP at speed, and the product.
DSP_STAGES = 2
# The total, its offset, its shift and its limit.
LOADABLE_STAGES = 4


@dataclass(frozen=True)
class _Output:
    """`total` is the row's whole sum in the cycle in which a window ends, and `z` what the decision reads."""

    row: Row
    total: Signal
    z: Signal
    saturates: bool

    @property
    def unsaturated_bits(self) -> int:
        return self.total.bits - self.row.shift if self.saturates else self.z.bits


@dataclass(frozen=True)
class _Accumulator:
    table: Table
    products: list[Signal]
    tree: AdderTree
    output: _Output


def output_signals(projection: Projection) -> list[Signal]:
    return [Signal(f"z{index}", limits.signed_bits) for index, limits in enumerate(projection.ranges)]


class PickingHardware:
    """Rows that each copy one sample. Also the output stage, which the multiplying form shares."""

    template = "picking.v"
    multipliers = 0
    # The stage whose registers hold the last addends of a window's totals.
    total_stage = 1

    def __init__(self, projection: Projection, packet: Packet, *, loadable: bool) -> None:
        self.loadable = loadable
        self.scaled = projection.rows[0].bits is not None
        self.projection, self.packet, self.window = projection, packet, projection.window
        self.outputs = [
            _Output(row, self._total(index, row), z, row.saturates(self.window))
            for index, (row, z) in enumerate(zip(projection.rows, output_signals(projection), strict=True))
        ]
        self.saturating = any(output.saturates for output in self.outputs)

    def _total(self, index: int, row: Row) -> Signal:
        return Signal(f"total{index}", row.sum_range(self.window).signed_bits)

    @property
    def latency(self) -> int:
        """Edges from the one that takes the last beat to the first that can read the outputs."""
        return self.total_stage + (LOADABLE_STAGES if self.loadable else 1 + self.saturating)

    @property
    def area(self) -> int:
        return sum(output.z.bits + 2 for output in self.outputs if output.saturates)

    def stores(self, model: Projection) -> list[Store]:
        stores = []
        for index, (row, output) in enumerate(zip(model.rows, self.outputs, strict=True)):
            fields = [
                output.total.renamed("offset"),
                output.total.shifter("shift"),
                output.z.renamed("highest"),
            ]
            values = [
                row.offset,
                output.total.limited_shift(row.shift),
                Range.of_bits(min(row.bits or output.z.bits, output.z.bits)).high,
            ]
            used = len(fields) if self.scaled else 1
            stores.append(Store.of(f"settings{index}", fields[:used], [values[:used]]))
        return stores

    def modules(self, name: str, loading: Loading | None) -> dict[str, str]:
        return {
            "projection": render(self.template, name=name, packet=self.packet, hardware=self, loading=loading)
        }


class MultiplyingHardware(PickingHardware):
    template = "projection.v"

    def __init__(self, projection: Projection, packet: Packet, *, loadable: bool, in_logic: bool) -> None:
        super().__init__(projection, packet, loadable=loadable)
        lanes, run = packet.used_lanes, projection.run
        self.samples = [Addend.named(f"sample{lane}", self.window.range) for lane in range(lanes)]
        self.run_lanes, self.run_beats = min(run, packet.lanes), max(run // packet.lanes, 1)
        levels = tree_levels(min(run, lanes))
        self.groups = [
            AdderTree.of(
                f"group{start // self.run_lanes}", self.samples[start:][: self.run_lanes], levels=levels
            )
            for start in range(0, lanes, self.run_lanes)
        ]
        self.run_bits = tree_levels(self.run_beats)
        self.operand_limits = self.window.range * min(run, self.window.samples)
        self.run_sum = Signal.holding("run_sum", self.operand_limits)
        self.operands = [self.run_sum] if self.run_beats > 1 else [each.total.signal for each in self.groups]
        self.operand_stage = 1 + levels + (self.run_beats > 1)
        self.index_bits = index_bits(ceil(packet.beats / self.run_beats))
        weights = Range.spanning(weight for row in projection.rows for weight in row.weights)
        self.weight_bits = max(weights.signed_bits, 2)
        self.shift_add = ShiftAdd(self.operand_limits, self.weight_bits) if in_logic else None
        self.multipliers = len(projection.rows) * len(self.operands)
        self.multiply_stage = self.operand_stage + (0 if self.shift_add else 1)
        product_stages = self.shift_add.stages if self.shift_add else DSP_STAGES
        self.total_stage = self.operand_stage + product_stages + tree_levels(len(self.operands))
        # Operands of the last beat that hold a sample; the multipliers of the others rest.
        self.last_operands = ceil(packet.lanes_of_last_beat / self.run_lanes)

    @cached_property
    def rows(self) -> list[_Accumulator]:
        return [self._accumulator(index, output) for index, output in enumerate(self.outputs)]

    def _accumulator(self, index: int, output: _Output) -> _Accumulator:
        width = len(self.operands)
        words = [
            ", ".join(literal(weight, self.weight_bits) for weight in word)
            for word in self._words(output.row)
        ]
        entries = [(word if width == 1 else f"{{{word}}}", "") for word in words]
        limits = self.operand_limits * Range.of_bits(self.weight_bits)
        bits = self.shift_add.tree.total.signal.bits if self.shift_add else limits.signed_bits + 1
        products = [Signal(f"product{index}_{number}", bits) for number in range(width)]
        tree = AdderTree.of(f"tree{index}", [Addend(product, limits) for product in products])
        return _Accumulator(
            Table(f"weights{index}", self.weight_bits * width, entries), products, tree, output
        )

    @property
    def area(self) -> int:
        each = (
            self.shift_add.area
            if self.shift_add
            else dsp_area(self.operand_limits.signed_bits, self.weight_bits)
        )
        runs = sum(group.luts for group in self.groups) + (self.run_sum.bits if self.run_beats > 1 else 0)
        rows = sum(
            table_area(len(row.table.entries), row.table.bits) + row.tree.luts + row.output.total.bits
            for row in self.rows
        )
        return super().area + runs + self.multipliers * each + rows

    def stores(self, model: Projection) -> list[Store]:
        width = len(self.operands)
        fields = [Signal(f"lane{lane}", self.weight_bits) for lane in reversed(range(width))]
        weights = [Store.of(f"weights{n}", fields, self._words(row)) for n, row in enumerate(model.rows)]
        return weights + super().stores(model)

    def _words(self, row: Row) -> list[tuple[int, ...]]:
        """The weights that are read together, the earliest last."""
        width = len(self.operands)
        weights = (*row.weights[:: self.projection.run], *[0] * (width - 1))
        return [weights[start : start + width][::-1] for start in range(0, len(weights) - width + 1, width)]

    def modules(self, name: str, loading: Loading | None) -> dict[str, str]:
        if self.shift_add:
            return super().modules(name, loading) | {"shift_add": self.shift_add.render(name)}
        return super().modules(name, loading) | dsp_module(name)


def projection_choices(
    projection: Projection, packet: Packet, multipliers: str, *, loadable: bool
) -> list[PickingHardware]:
    if projection.picks:
        return [PickingHardware(projection, packet, loadable=loadable)]
    styles = {"auto": (True, False), "logic": (True,), "dsp": (False,)}[multipliers]
    return [
        MultiplyingHardware(projection, packet, loadable=loadable, in_logic=in_logic) for in_logic in styles
    ]
