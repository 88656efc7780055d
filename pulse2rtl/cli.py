"""The command line. Each command imports what it needs, so that --help answers at once."""

import argparse
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from pulse2rtl.errors import CheckError, InputError, ToolError

INTERRUPTED = 130


def _number_or_name(text: str) -> int | str:
    return int(text, 16 if "x" in text else 10) if re.fullmatch(r"-?[0-9]+|0x[0-9A-Fa-f]+", text) else text


# The options of `read`, listed again because importing them would make --help slow.
READER_FLAGS: dict[str, dict[str, Any]] = {
    "channel": {"type": int, "metavar": "N", "help": "this channel's events only"},
    "board": {"type": int, "metavar": "N", "help": "this board's events only"},
    "label": {"type": _number_or_name, "metavar": "COLUMN", "help": "the column or array of classes"},
    "charges": {"action": "store_true", "help": "the digitiser's charges in place of its waveforms"},
    "format": {"help": "for a file whose name and first bytes do not tell"},
    "header": {"action": argparse.BooleanOptionalAction, "help": "of a table, or of WaveDump's records"},
    "sample_columns": {
        "type": _number_or_name,
        "nargs": 2,
        "metavar": ("FIRST", "LAST"),
        "help": "of a table",
    },
    "dataset": {"metavar": "NAME", "help": "the array or tree to read"},
    "compass_layout": {"type": _number_or_name, "metavar": "LAYOUT", "help": "such as 0xCAED or v1"},
    "record_length": {"type": int, "metavar": "N", "help": "samples an event, where the file does not say"},
    "sample_type": {"metavar": "TYPE", "help": "uint8, int8, uint16, int16 or float32"},
    "adc_bits": {"type": int, "metavar": "N", "help": "the ADC's resolution"},
    "adc_range_volts": {
        "type": float,
        "nargs": 2,
        "metavar": ("LOW", "HIGH"),
        "help": "for samples in volts",
    },
}


@contextmanager
def _reader_options(arguments: argparse.Namespace) -> Iterator[dict[str, Any]]:
    """The options that were given. A message that asks for one then names its flag."""
    try:
        yield {name: value for name, value in vars(arguments).items() if name in READER_FLAGS}
    except InputError as error:
        message = str(error)
        if arguments.command is _predict:
            message = message.replace("because a core is trained on one detector", "or `all_channels`")
        for name in (*READER_FLAGS, "all_channels"):
            message = message.replace(f"`{name}`", _flag(name))
        raise InputError(message) from None


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _tell(kind: str, *lines: str) -> None:
    for line in lines:
        print(f"{kind}: {line}", file=sys.stderr)


def _inspect(arguments: argparse.Namespace) -> None:
    from pulse2rtl.inspection import inspect

    with _reader_options(arguments) as options:
        inspect(arguments.files, arguments.output, force=arguments.force, **options)


def _build(arguments: argparse.Namespace) -> None:
    from pulse2rtl.build import build

    build(arguments.job, arguments.output or Path("build", arguments.job.stem), for_core=arguments.for_core)


def _sim(arguments: argparse.Namespace) -> None:
    from pulse2rtl.report.checks import Simulation, core_digest
    from pulse2rtl.report.page import record_simulation
    from pulse2rtl.sim import simulate

    folder, simulator = arguments.folder, arguments.simulator
    record = partial(_record, folder, core_digest(folder), record_simulation)
    try:
        verdict = str(simulate(folder, simulator=simulator))
    except Exception as error:
        record(Simulation.stopped(simulator, str(error), folder, failed=isinstance(error, CheckError)))
        raise
    print(verdict, flush=True)
    record(Simulation(simulator=simulator, state="passed", text=verdict))


def _synth(arguments: argparse.Namespace) -> None:
    from pulse2rtl.report.checks import Synthesised, core_digest
    from pulse2rtl.report.page import record_synthesis
    from pulse2rtl.synth import synthesise

    for target in arguments.target or ("xc7", "ecp5"):
        record = partial(_record, arguments.folder, core_digest(arguments.folder), record_synthesis)
        result = synthesise(arguments.folder, target=target, route=not arguments.no_route)
        print(result, flush=True)
        record(target, Synthesised.model_validate(result, from_attributes=True))


def _record(folder: Path, checked: str, write: Callable[..., None], *result: object) -> None:
    """Put a result on the page of the core whose digest is `checked`. Failing to changes no verdict."""
    from pulse2rtl.report.checks import core_digest

    try:
        if core_digest(folder) != checked:
            raise InputError("the core changed while it was being checked; check it again")
        write(folder, *result)
    except InputError as error:
        _tell("Note", f"the report is not updated: {error}")


def _predict(arguments: argparse.Namespace) -> None:
    from pulse2rtl.prediction import predict

    with _reader_options(arguments) as options:
        prediction = predict(
            arguments.folder,
            arguments.files,
            arguments.output,
            all_channels=arguments.all_channels,
            **options,
        )
    _tell("Note", *prediction.notes)
    _tell("Warning", *prediction.warnings)
    print(f"Wrote {arguments.output}, {prediction}")


def _add_files(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", type=Path, nargs="+", metavar="FILE")
    group = parser.add_argument_group("reading", "Most files need none of these; see docs/data.md.")
    for name, settings in READER_FLAGS.items():
        group.add_argument(_flag(name), default=argparse.SUPPRESS, **settings)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="pulse2rtl",
        description="Turns a file of detector pulses into a verified FPGA classifier.",
        epilog="Exit status: 0 done, 1 a check failed, 2 bad input.",
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    inspect = commands.add_parser("inspect", help="what a file holds, a picture of it, and a first job file")
    inspect.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="JOB.toml",
        help="default: named after FILE; the picture is JOB.png",
    )
    inspect.add_argument("--force", action="store_true", help="replace a job file that exists")
    _add_files(inspect)
    inspect.set_defaults(command=_inspect)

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

    predict = commands.add_parser("predict", help="the core's exact answers, a row an event")
    predict.add_argument("folder", type=Path, metavar="DIR")
    predict.add_argument("-o", "--output", type=Path, required=True, metavar="OUT.csv")
    predict.add_argument(
        "--all-channels", action="store_true", help="use this core on every board and channel"
    )
    _add_files(predict)
    predict.set_defaults(command=_predict)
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
