"""Comparing every table entry with the design's, since no set of pulses feels each bit of a large table."""

import re
from collections.abc import Mapping
from pathlib import Path

from pulse2rtl.codegen import Core, render_core
from pulse2rtl.errors import CheckError

ENTRY = re.compile(rb"^( *\w+\[\d+\] = )[^;\n]*;", re.MULTILINE)


def check_tables(sources: Mapping[str, bytes], core: Core, name: str) -> str:
    """Returns what was compared. Where the logic was edited, a table may rightly differ."""
    entries, edited = 0, []
    for path, fresh in render_core(core, name)[1].items():
        file = Path(path).name
        if not path.endswith(".v") or not ENTRY.search(fresh):
            continue
        found = sources.get(file, b"").replace(b"\r\n", b"\n")
        if found != fresh and ENTRY.sub(rb"\1", found) != ENTRY.sub(rb"\1", fresh):
            edited.append(path)
            continue
        for got, wanted in zip(ENTRY.finditer(found), ENTRY.finditer(fresh), strict=True):
            if got[0] != wanted[0]:
                shown, expected = (each[0].decode(errors="replace").strip() for each in (got, wanted))
                raise CheckError(f"{path} has the table entry `{shown}`, where the design gives `{expected}`")
            entries += 1
    left_out = f"; not compared, since it is not as `build` writes it: {', '.join(edited)}" if edited else ""
    return f"{entries:,} table entries equal the design's{left_out}"
