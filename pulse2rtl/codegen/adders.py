"""Pipelined adder trees, each node as wide as its range needs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from pulse2rtl.codegen.verilog import Signal
from pulse2rtl.design import Range


@dataclass(frozen=True)
class Addend:
    """`signal` << `shift`, subtracted if `negative`. `limits` is the range of the signal itself."""

    signal: Signal
    limits: Range
    shift: int = 0
    negative: bool = False

    @classmethod
    def named(cls, name: str, limits: Range, shift: int = 0, negative: bool = False) -> Self:
        return cls(Signal.holding(name, limits), limits, shift, negative)


@dataclass(frozen=True)
class AdderTree:
    """`nodes` are registers with the expressions that they take, one level a clock."""

    nodes: list[tuple[Signal, str]]
    total: Addend
    luts: int

    @classmethod
    def of(cls, name: str, addends: Sequence[Addend], *, levels: int | None = None) -> Self:
        """Shifts must not fall along `addends`, and only the last, if it is not alone, may be negative."""
        nodes: list[tuple[Signal, str]] = []
        level, luts = list(addends), 0
        for _ in range(tree_levels(len(addends)) if levels is None else levels):
            pairs, level = [level[start : start + 2] for start in range(0, len(level), 2)], []
            for low, *others in pairs:
                node = f"{name}_{len(nodes)}"
                if not others:
                    level.append(Addend.named(node, low.limits, low.shift, low.negative))
                    nodes.append((level[-1].signal, low.signal.resized(low.limits.bits)))
                    continue
                high = others[0]
                shift = high.shift - low.shift
                limits = (low.limits + high.limits * ((-1 if high.negative else 1) << shift)) | low.limits
                level.append(Addend.named(node, limits, low.shift))
                bits = max(limits.bits - shift, 1)
                upper = f"{{{high.signal.resized(bits)}, {shift}'d0}}" if shift else high.signal.resized(bits)
                sign = "-" if high.negative else "+"
                nodes.append((level[-1].signal, f"{low.signal.resized(limits.bits)} {sign} {upper}"))
                luts += bits
        return cls(nodes, level[0], luts)


def tree_levels(addends: int) -> int:
    return (addends - 1).bit_length()
