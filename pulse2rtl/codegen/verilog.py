"""Pieces of Verilog text, and the template environment."""

import re
from dataclasses import dataclass, replace
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined
from jinja2.ext import Extension

from pulse2rtl.design import Range


@dataclass(frozen=True)
class Signal:
    name: str
    bits: int
    signed: bool = True

    @classmethod
    def holding(cls, name: str, limits: Range) -> "Signal":
        return cls(name, limits.bits, limits.low < 0)

    @property
    def declaration(self) -> str:
        return f"{'signed ' if self.signed else ''}[{self.bits - 1}:0] {self.name}"

    @property
    def sign(self) -> str:
        return f"{self.name}[{self.bits - 1}]" if self.signed else "1'b0"

    def renamed(self, name: str) -> "Signal":
        return replace(self, name=name)

    def widened(self, more: int) -> "Signal":
        return replace(self, bits=self.bits + more)

    def shifter(self, name: str) -> "Signal":
        """Holds any shift of this signal, once `limited_shift` has cut it down."""
        return Signal(name, index_bits(self.bits), signed=False)

    def limited_shift(self, shift: int) -> int:
        """Beyond its width, a shift leaves only the sign."""
        return min(shift, self.bits - 1)

    def resized(self, bits: int, *, shift: int = 0) -> str:
        """(self >> shift) as exactly `bits` bits. The caller knows that the value fits."""
        lowest = self.limited_shift(shift)
        kept = min(self.bits - lowest, bits)
        text = self.name if kept == self.bits else f"{self.name}[{lowest + kept - 1}:{lowest}]"
        if kept < bits:
            padding = f"{{{bits - kept}{{{self.sign}}}}}" if self.signed else f"{bits - kept}'d0"
            return f"$signed({{{padding}, {text}}})" if self.signed else f"{{{padding}, {text}}}"
        return text


@dataclass(frozen=True)
class Table:
    """A ROM. Each entry is the text of its value and a comment, which may be empty."""

    name: str
    bits: int
    entries: list[tuple[str, str]]

    @property
    def index_bits(self) -> int:
        return index_bits(len(self.entries))


def literal(value: int, bits: int, signed: bool = True) -> str:
    return f"{'-' if value < 0 else ''}{bits}'{'s' if signed else ''}d{abs(value)}"


def index_bits(count: int) -> int:
    """The width of a number from 0 to count - 1."""
    return Range(0, count - 1).bits


def comment_text(text: object) -> str:
    """A user's text for a comment, quoted so that it can neither end the line nor act as a directive."""
    return '"' + re.sub(r"[^A-Za-z0-9 _.+-]", lambda match: f"<U+{ord(match[0]):04X}>", str(text)) + '"'


class _KeepIndentation(Extension):
    """`-}}` at the end of a line drops that line break alone; jinja2 would also drop the next indentation."""

    def preprocess(self, source: str, name: str | None, filename: str | None = None) -> str:
        return source.replace(" -}}\n", " }}")


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("pulse2rtl", "hdl_templates"),
        extensions=[_KeepIndentation],
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals.update(literal=literal, comment_text=comment_text)
    return environment


def render(template: str, **values: object) -> str:
    return _environment().get_template(f"{template}.j2").render(values)
