"""A user's names, written so that each language takes them as text."""

import re

from pulse2rtl.manifest import Manifest

# IEEE 1076-2019's reserved words, then the names that an instantiation must leave visible.
_VHDL_TAKEN = """
    abs access after alias all and architecture array assert assume assume_guarantee attribute begin block
    body buffer bus case component configuration constant context cover default disconnect downto else elsif
    end entity exit fairness file for force function generate generic group guarded if impure in inertial
    inherit inout is label library linkage literal loop map mod nand new next nor not null of on open or
    others out package parameter port postponed private procedure process property protected pure range record
    register reject release rem report restrict restrict_guarantee return rol ror select sequence severity
    shared signal sla sll sra srl strong subtype then to transport type unaffected units until use variable
    view vmode vpkg vprop vunit wait when while with xnor xor
    ieee std work std_logic std_logic_vector
"""


def vhdl_name(core: Manifest) -> str:
    """The top module's name, as an extended identifier where VHDL allows no basic one."""
    taken = {*_VHDL_TAKEN.split(), *(port.name for port in core.ports)}
    basic = re.fullmatch(r"[A-Za-z](_?[A-Za-z0-9])*", core.top) and core.top.lower() not in taken
    return core.top if basic else f"\\{core.top}\\"


def c_string(text: object) -> str:
    """UTF-8. Octal escapes end after three digits, where hexadecimal ones would swallow what follows."""
    escaped = re.sub(rb"[^A-Za-z0-9 _.+-]", lambda match: b"\\%03o" % ord(match[0]), str(text).encode())
    return f'"{escaped.decode()}"'


def markdown_text(text: object) -> str:
    return re.sub(r"[^\w .+-]|_", lambda match: f"&#{ord(match[0])};", str(text))
