"""The command line. Each command imports what it needs, so that --help answers at once."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from pulse2rtl.errors import CheckError, InputError, ToolError

INTERRUPTED = 130


def _build(arguments: argparse.Namespace) -> None:
    from pulse2rtl.build import build

    build(arguments.job, arguments.output or Path("build", arguments.job.stem), for_core=arguments.for_core)


def _sim(arguments: argparse.Namespace) -> None:
    from pulse2rtl.sim import simulate

    print(simulate(arguments.folder, simulator=arguments.simulator))


def _synth(arguments: argparse.Namespace) -> None:
    from pulse2rtl.synth import synthesise

    for target in arguments.target or ("xc7", "ecp5"):
        print(synthesise(arguments.folder, target=target, route=not arguments.no_route), flush=True)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="pulse2rtl",
        description="Turns a file of detector pulses into a verified FPGA classifier.",
        epilog="Exit status: 0 done, 1 a check failed, 2 bad input.",
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    build = commands.add_parser("build", help="train, quantise, and write Verilog and the report")
    build.add_argument("job", type=Path, metavar="JOB.toml")
    build.add_argument("-o", "--output", type=Path, metavar="DIR", help="default: build/JOB")
    build.add_argument(
        "--for-core", type=Path, metavar="CORE_DIR", help="write only a load image for this reloadable core"
    )
    build.set_defaults(command=_build)

    sim = commands.add_parser("sim", help="check the Verilog against the design and the float model")
    sim.add_argument("folder", type=Path, metavar="DIR")
    sim.add_argument("--simulator", choices=("verilator", "icarus"), default="verilator")
    sim.set_defaults(command=_sim)

    synth = commands.add_parser("synth", help="area by Yosys and, where routable, clock rate by nextpnr")
    synth.add_argument("folder", type=Path, metavar="DIR")
    synth.add_argument(
        "--target", action="append", help="xc7, ecp5, ice40, gowin or intel; default: xc7 and ecp5"
    )
    synth.add_argument("--no-route", action="store_true", help="area only")
    synth.set_defaults(command=_synth)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    try:
        arguments.command(arguments)
    except (InputError, CheckError, ToolError) as error:
        print(f"pulse2rtl: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        return INTERRUPTED
    return 0
