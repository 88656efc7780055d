"""`sim` catches each one-place change to a core's Verilog, unless that change is shown to alter nothing."""

import re
import shutil
from pathlib import Path

import pytest
from assurance.cores import KINDS, generate
from assurance.equivalence import equivalent
from assurance.mutants import RULES, Mutant, mutants
from tools import LONG

import pulse2rtl
from pulse2rtl.errors import CheckError, ToolError

SEED = "0"
MUTANTS_A_RULE_AND_KIND = 1
# The quick run takes every third case, and so each rule and each kind several times.
CASES = [(kind, rule, rank) for rank in range(MUTANTS_A_RULE_AND_KIND) for rule in RULES for kind in KINDS]
CASES = CASES[:: 1 if LONG else 3]
SIMULATORS = ["icarus", "verilator"] if LONG else ["icarus"]

# Changed lines, after their core's kind, that alter a core's inner state and not its results.
# That is too much for ABC to prove.
HARMLESS = {
    r"indexed: .* assign goes_before.* <= places": (
        "An indexed core keeps distances alone, so the order of two equal ones makes no difference."
    ),
    r"if \(!1'b1\) unit\d+_step <= |if \(!aresetn\) unit\d+_step <= \d+'d1;": (
        "A program that runs on after a reset only adds to its accumulator. The next event sets the step "
        "again, and its first step replaces the accumulator."
    ),
    r"(valid|lane\d_measured) <= 1'b1 \? \{(last_lane_valid|valid\[1:1\], reading|lane)": (
        "A scan's last entries reach the lanes' lists within six cycles of a reset. In this core the next "
        "event takes longer than that to reach the decision, and then clears the lists."
    ),
    r"scanning: .* always @\* class\d_beats\d = ": (
        "The counts of the classes hold from the tally's end until after the result has been read."
    ),
    r"biased\d <= whole\d \+ settings\d\[\{banks\[5\]|highest\d <= settings\d\[\{banks\[6\]": (
        "This is the bank of the cycle before the window's last beat. The banks swap only between "
        "events, and this core's window has several beats."
    ),
    r"if \(!1'b1\) entry_valid <= ": (
        "A list that runs on after a reset is overridden by the next event's leaf, and what it left among "
        "the nearest entries and the wins is cleared before that event's first entry arrives."
    ),
}


def mutated(folder, mutant):
    shutil.copytree(folder / "original", folder / "mutant")
    mutant.apply(folder / "mutant")
    return folder / "mutant"


@pytest.mark.parametrize("simulator", SIMULATORS)
@pytest.mark.parametrize("kind", KINDS)
def test_the_original_passes(kind, simulator, tmp_path):
    core = generate(kind, tmp_path)
    assert pulse2rtl.simulate(tmp_path, simulator=simulator).latency_cycles == core.latency_cycles


@pytest.mark.parametrize("simulator", SIMULATORS)
@pytest.mark.parametrize(("kind", "rule", "rank"), CASES)
def test_a_mutant_is_caught_or_changes_nothing(kind, rule, rank, simulator, tmp_path):
    core = generate(kind, tmp_path / "original")
    # The other kinds cover the classifier behind a front end. The front end has no table.
    own = core.classifier and rule != "table"
    files = [file for file in core.files if not (own and file in core.classifier.files)]
    mutant = mutants(tmp_path / "original", files, rule, f"{SEED} {kind}")[rank]
    print(mutant)
    try:
        pulse2rtl.simulate(mutated(tmp_path, mutant), simulator=simulator)
    except (CheckError, ToolError) as error:
        assert isinstance(error, CheckError) or Path(mutant.file).name in str(error)
        print(f"Caught: {error}")
        return
    change = f"{kind}: {mutant.new}"
    argument = next((why for pattern, why in HARMLESS.items() if re.search(pattern, change)), None)
    assert argument or equivalent(tmp_path, "original", "mutant", mutant.file), f"sim passes {mutant}"
    print(f"Equivalent: {argument or 'proved'}")


@pytest.mark.parametrize(("new", "alike"), [("1'b1 + sent", True), ("sent - 1'b1", False)])
def test_the_equivalence_check_tells_changes_apart(new, alike, tmp_path):
    generate("linear", tmp_path / "original")
    file, old = "rtl/core_shell.v", "sent + 1'b1"
    lines = (tmp_path / "original" / file).read_text().split("\n")
    [number] = [number for number, line in enumerate(lines) if old in line]
    mutated(tmp_path, Mutant(file, number, lines[number], lines[number].replace(old, new)))
    assert equivalent(tmp_path, "original", "mutant", file) is alike


# Kind, module, text, its replacement, and what `sim` then says. Each is beyond the reach of plain traffic.
SUBTLE = [
    ("front_end", "core_trigger", "if (block_ends) rearm", "rearm", "creeping baseline"),
    ("front_end", "core_front_end", "wire [5:0] whole", "wire [4:0] whole", "high baseline"),
    ("scanning", "core_decision", "finished <= aresetn && ", "finished <= ", "after a reset"),
    ("reloadable", "core_registers", "if (!aresetn) {taking", "if (aresetn) {taking", "never answered"),
    ("reloadable", "core_registers", "== FORMAT_NUMBER", ">= FORMAT_NUMBER", "another format number"),
    ("reloadable", "core_registers", "whole_word && intact", "intact", "part of a word"),
    ("reloadable", "core_registers", "if (judging) begin", "begin", "changes the model was refused"),
    ("reloadable", "core_registers", "~crc == promised", "~crc >= promised", "spoilt images"),
    ("reloadable", "core_projection", "whole0 + settings0", "whole0 - settings0", "reload"),
    ("reloadable", "core_projection", "reg [4:0] shift0", "reg [3:0] shift0", "reload"),
    ("reloadable", "core", "wire signed [17:0] z0", "wire signed [16:0] z0", "reload"),
    ("reloadable", "core", "&& !beat_valid", "&& beat_valid", "reload"),
    ("reloadable", "core", "&& !beat_valid", "|| !beat_valid", "reload"),
]


@pytest.mark.parametrize(("kind", "module", "old", "new", "cause"), SUBTLE[:: 1 if LONG else 2])
def test_a_subtle_fault_is_caught(tmp_path, kind, module, old, new, cause):
    generate(kind, tmp_path)
    file = tmp_path / "rtl" / f"{module}.v"
    file.write_text(file.read_text().replace(old, new))
    with pytest.raises(CheckError, match=cause):
        pulse2rtl.simulate(tmp_path, simulator="icarus")
