"""Proving that two cores behave alike at their ports, in every cycle after a reset and for any inputs."""

import re
from pathlib import Path

from assurance.yosys import abc, yosys
from jinja2 import Template

from pulse2rtl.manifest import Manifest

MITER = Template(Path(__file__).parent.joinpath("properties", "miter.v.j2").read_text(), trim_blocks=True)
# These outputs mean something only while another is high.
QUALIFIERS = {
    "m_axis_tdata": "m_axis_tvalid",
    "m_axis_tlast": "m_axis_tvalid",
    "s_axil_bresp": "s_axil_bvalid",
    "s_axil_rdata": "s_axil_rvalid",
    "s_axil_rresp": "s_axil_rvalid",
}
PORT = re.compile(r"^ *(?:in|out)put[ a-z]*(\[.*?\])?", re.MULTILINE)
GIVE_UP_SECONDS = 20


def equivalent(work, first, second, file):
    """For two folders within `work` that differ in `file`: True or False, or None if ABC gives up."""
    core, module = Manifest.read(work / first), Path(file).stem
    texts = [(work / folder / file).read_text() for folder in (first, second)]
    # The module alone is a far smaller problem, where no parameter or port's width depends on its place.
    if (
        module != core.top
        and "parameter" not in texts[0]
        and PORT.findall(texts[0]) == PORT.findall(texts[1])
    ):
        join = ["miter -equiv first second miter"]
        if _never_differ(work, core, module, (first, second), join):
            return True
    (work / "miter.v").write_text(MITER.render(ports=core.ports, qualifiers=QUALIFIERS))
    return _never_differ(work, core, core.top, (first, second), ["read_verilog miter.v"])


def _never_differ(work, core, top, folders, join):
    script = []
    for name, folder in zip(("first", "second"), folders, strict=True):
        script += [f"read_verilog {' '.join(f'{folder}/{file}' for file in core.files)}"]
        script += [
            f"hierarchy -top {top}",
            "proc",
            "flatten",
            f"rename {top} {name}",
            f"design -stash {name}",
        ]
    script += [*(f"design -copy-from {name} {name}" for name in ("first", "second")), *join]
    script += ["hierarchy -top miter", "proc", "flatten", "memory -nordff", "simplemap t:$*dff*", "dffunmap"]
    # Every register starts at zero. The state at power-up is left to Icarus, which shows an X.
    script += [
        "techmap",
        "setundef -zero -undriven -init",
        "aigmap",
        "opt_clean",
        "write_aiger -zinit miter.aig",
    ]
    yosys(script, work)
    log = abc(f"read_aiger miter.aig; dprove -j -T {GIVE_UP_SECONDS}", work).lower()
    if "not equivalent" in log or "was asserted" in log:
        return False
    return True if "networks are equivalent" in log else None
