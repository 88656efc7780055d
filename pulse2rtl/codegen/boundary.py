"""The boundary table's core: find Q_total's step, read its threshold, compare."""

from pulse2rtl.codegen.decision import DecisionHardware
from pulse2rtl.codegen.multipliers import table_area
from pulse2rtl.codegen.stores import Loading
from pulse2rtl.codegen.verilog import Signal, Table, index_bits, literal
from pulse2rtl.design import Boundary, Design, Range

STAGES = 5
FIXED_LUTS = 80


class BoundaryHardware(DecisionHardware):
    def __init__(self, design: Design, boundary: Boundary, *, interval: int) -> None:
        super().__init__(design)
        self.boundary = boundary
        self.latency, self.interval, self.multipliers = STAGES, interval, 0
        self.threshold = Signal.holding("threshold", Range.spanning(boundary.thresholds))

    @property
    def area(self) -> int:
        return FIXED_LUTS + table_area(len(self.boundary.thresholds), self.threshold.bits)

    def modules(self, name: str, loading: Loading | None) -> dict[str, str]:
        threshold, step_bits = self.threshold, self.boundary.step_bits
        entries = [
            (literal(value, threshold.bits, threshold.signed), "") for value in self.boundary.thresholds
        ]
        total_bits = max(self.inputs[1].bits - 1, step_bits + 1)
        text = self.render(
            "boundary.v",
            name,
            loading,
            table=Table("thresholds", threshold.bits, entries),
            total_bits=total_bits,
            octave_bits=index_bits(total_bits - step_bits + 1),
            address_bits=index_bits(len(entries)),
            compared_bits=max(threshold.bits + 1, self.inputs[0].bits),
        )
        return {"decision": text}
