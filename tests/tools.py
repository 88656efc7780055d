"""Running the product and its tools as a user would."""

import os
import re
import subprocess
import sys
from pathlib import Path

from pulse2rtl import toolchain
from pulse2rtl.manifest import Manifest

ROOT = Path(__file__).resolve().parents[1]
LONG = os.environ.get("PULSE2RTL_LONG") == "1"


def lint(folder):
    """Raises with Verilator's warnings, if it has any."""
    core = Manifest.read(folder)
    toolchain.run([toolchain.locate(toolchain.VERILATOR), "--lint-only", "-Wall", *core.files], cwd=folder)


def cli(*arguments, **options):
    command = [sys.executable, "-m", "pulse2rtl", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, **options)


def example(name):
    return (ROOT / "examples" / f"{name}.toml").read_text()


def figure(pattern, text):
    """The number that the pattern's group finds in a command's output."""
    found = re.search(pattern, text)
    assert found, f"{pattern!r} is not in:\n{text}"
    return float(found[1].replace(",", ""))


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
