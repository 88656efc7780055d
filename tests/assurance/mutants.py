"""One-place changes to Verilog, made by general rules and chosen by a seed."""

import re
from collections import Counter
from dataclasses import dataclass

from pulse2rtl import toolchain

OPERAND = r"!?\w+(?:\[\d+\])?"
NUMBER = r"(\d+'s?[db])(\d+)"
TABLE_ENTRY = re.compile(r"\s*\w+\[\d+\] = ")


def _swaps(*pairs):
    return [(f" {re.escape(old)} ", f" {new} ") for old, new in pairs]


def _lowest_bit_flipped(match):
    return f"{match[1]}{int(match[2]) ^ 1}"


# Each rule is a list of patterns and their replacements. Only "table" touches the entries of a table.
RULES = {
    "arithmetic": [
        *_swaps(("+", "-"), ("-", "+"), ("*", "+"), ("<<", ">>"), (">>", "<<"), (">>>", ">>")),
        (r"\b(reg|wire) +signed ", r"\1 "),
    ],
    "logic": [*_swaps(("&&", "||"), ("||", "&&"), ("&", "|"), ("|", "&"), ("^", "|")), (r"!(?!=)", "")],
    "comparison": [
        *_swaps(("<", "<="), (">", ">="), (">=", ">"), ("==", ">="), ("!=", ">")),
        (r"( <= .*) <= ", r"\1 < "),
    ],
    "width": [(r"(?<=\[)([1-9]\d*)(?=:0\] \w)", lambda match: str(int(match[1]) - 1))],
    "constant": [(NUMBER, _lowest_bit_flipped)],
    "table": [(NUMBER, _lowest_bit_flipped), (r"CLASS_([01])", lambda match: f"CLASS_{int(match[1]) ^ 1}")],
    "reset": [(r"(?<!wire )(?<!\.)\baresetn\b", "1'b1")],
    "stage": [
        (r"(?<=\w\[)\d+(?=\])", lambda match: str(int(match[0]) + 1)),
        (r"(?<=\w\[)[1-9]\d*(?=\])", lambda match: str(int(match[0]) - 1)),
        (r"always @\(posedge aclk\) (\w+) <= (?!.*\b\1\b)", r"always @* \1 = "),
    ],
    "term": [
        (rf" (&&|\|\|) {OPERAND}(?=[;)]| [&|?])", ""),
        (rf"(?:(?<=\()|(?<=[ <]= )){OPERAND} (&&|\|\|) ", ""),
        (rf"if \({OPERAND}\)", "if (1'b1)"),
    ],
}


@dataclass(frozen=True)
class Mutant:
    file: str
    line: int
    old: str
    new: str

    def __str__(self):
        return f"{self.file}:{self.line + 1}\n- {self.old.strip()}\n+ {self.new.strip()}"

    def apply(self, folder):
        lines = (folder / self.file).read_text().split("\n")
        lines[self.line] = self.new
        (folder / self.file).write_text("\n".join(lines))


def mutants(folder, files, rule, seed):
    """All that a rule makes of the files, shuffled.

    The order depends on each line's text and not on its place, so an edit to a template moves few of them.
    """
    ranked, repeats = {}, Counter()
    for file in files:
        for number, line in enumerate((folder / file).read_text().split("\n")):
            code = line.partition("//")[0]
            # Signals named unused exist only for the linter, and a changed loop may never finish compiling.
            if re.match(r"\s*(wire unused|for )", code) or bool(TABLE_ENTRY.match(code)) != (rule == "table"):
                continue
            for pattern, replacement in RULES[rule]:
                for match in re.finditer(pattern, code):
                    text = replacement(match) if callable(replacement) else match.expand(replacement)
                    new = code[: match.start()] + text + code[match.end() :]
                    repeats[file, new] += 1
                    rank = toolchain.digest(seed, file, new, str(repeats[file, new]))
                    ranked[rank] = Mutant(file, number, code, new)
    return [ranked[rank] for rank in sorted(ranked)]
