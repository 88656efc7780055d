"""Running the product and its tools as a user would."""

import subprocess
import sys

from pulse2rtl import toolchain
from pulse2rtl.manifest import Manifest


def lint(folder):
    """Raises with Verilator's warnings, if it has any."""
    core = Manifest.read(folder)
    toolchain.run([toolchain.locate(toolchain.VERILATOR), "--lint-only", "-Wall", *core.files], cwd=folder)


def cli(*arguments, **options):
    command = [sys.executable, "-m", "pulse2rtl", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, **options)
