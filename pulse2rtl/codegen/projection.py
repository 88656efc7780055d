"""The projection's hardware: for each row a multiplier a lane, an adder tree and an accumulator."""

from dataclasses import dataclass

from pulse2rtl.codegen.stream import Packet
from pulse2rtl.codegen.verilog import Signal, Table, literal, render
from pulse2rtl.design import Projection, Range, Row

# Sample and weight registers (two, as a block RAM cannot feed a multiplier at speed), product, sum, output.
FIXED_STAGES = 5


@dataclass(frozen=True)
class _RowHardware:
    row: Row
    weight_bits: int
    table: Table
    products: list[Signal]
    tree: list[tuple[Signal, list[Signal]]]
    sum: Signal
    output: Signal
    limits: Range | None

    @property
    def beat_total(self) -> Signal:
        return self.tree[-1][0] if self.tree else self.products[0]


def output_signals(projection: Projection) -> list[Signal]:
    return [Signal(f"z{index}", limits.signed_bits) for index, limits in enumerate(projection.ranges)]


def used_lanes(packet: Packet) -> int:
    return min(packet.lanes, packet.window.samples)


def latency(packet: Packet) -> int:
    """Edges from the one that takes the last beat to the first that can read the outputs."""
    return FIXED_STAGES + (used_lanes(packet) - 1).bit_length()


def _row_hardware(index: int, row: Row, output: Signal, packet: Packet) -> _RowHardware:
    window, lanes = packet.window, used_lanes(packet)
    weights = Range.spanning(row.weights)
    weight_bits = weights.signed_bits
    padded = [*row.weights, *[0] * (packet.beats * lanes - window.samples)]
    entries = []
    for beat in range(packet.beats):
        words = [literal(weight, weight_bits) for weight in reversed(padded[beat * lanes : (beat + 1) * lanes])]
        entries.append((words[0] if lanes == 1 else "{" + ", ".join(words) + "}", ""))
    product_bits = max((window.range * weights).signed_bits, window.range.signed_bits, weight_bits)
    sum_bits = max(row.sum_range(window).signed_bits, product_bits + (lanes - 1).bit_length())
    products = [Signal(f"product{index}_{lane}", product_bits) for lane in range(lanes)]
    tree: list[tuple[Signal, list[Signal]]] = []
    level = products
    while len(level) > 1:
        pairs = [level[start : start + 2] for start in range(0, len(level), 2)]
        level = [Signal(f"tree{index}_{len(tree) + n}", level[0].bits + 1) for n in range(len(pairs))]
        tree += zip(level, pairs, strict=True)
    return _RowHardware(
        row=row,
        weight_bits=weight_bits,
        table=Table(f"weights{index}", weight_bits * lanes, entries),
        products=products,
        tree=tree,
        sum=Signal(f"sum{index}", sum_bits),
        output=output,
        limits=row.output_range(window) if row.saturates(window) else None,
    )


def render_projection(name: str, projection: Projection, packet: Packet) -> str:
    outputs = output_signals(projection)
    rows = [_row_hardware(index, row, outputs[index], packet) for index, row in enumerate(projection.rows)]
    return render(
        "projection.v",
        name=name,
        packet=packet,
        lanes=used_lanes(packet),
        sample_bits=packet.window.range.signed_bits,
        rows=rows,
        stages=latency(packet),
    )
