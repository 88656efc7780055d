"""What a passing simulation measured."""

from dataclasses import dataclass, field

from tabulate import tabulate

from pulse2rtl.agreement import Agreement


@dataclass
class Verdict:
    """`pulses` counts each set that ran. Latency and interval are the worst seen."""

    simulator: str
    pulses: dict[str, int] = field(default_factory=dict)
    latency_cycles: int = 0
    interval_cycles: int = 0
    agreement: Agreement | None = None
    operations: dict[str, tuple[int, int]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        sets = ", ".join(f"{count:,} {name}" for name, count in self.pulses.items())
        rows = [(name, *counts) for name, counts in self.operations.items()]
        lines = [
            f"Under {self.simulator}, every result bit equals the design's: {sets}",
            "Passed: back-to-back packets, random stalls, blocked output, reset in mid-packet, wrong lengths",
            *self.notes,
            f"Held out: {self.agreement or 'this folder has no float model to compare with'}",
            f"Measured: latency {self.latency_cycles} cycles, interval {self.interval_cycles} cycles",
            tabulate(rows, ["Operations a pulse", "Adds", "Multiplies"], intfmt=","),
        ]
        return "\n".join(lines)
