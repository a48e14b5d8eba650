"""The command `bnorm-ocl`. Each command is a module here with `configure(parser)` and `run(args)`."""

import argparse
import sys
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor
from importlib import import_module

from bnorm_ocl.errors import DeviceError

COMMANDS = {
    "devices": "list the devices, and say why any does not work",
    "bench": "time problems and check their results",
    "check": "compare problems with a float64 reference",
    "explain": "show how a problem would run, and why",
    "tune": "measure parameters and keep the best in a lookup table",
}
REPORTED_ERRORS = (ValueError, TypeError, OSError, MemoryError, BrokenExecutor, DeviceError)
INTERRUPTED = 130  # what a shell reports for Ctrl-C


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv) or ["--help"]
    try:
        args, problem_words = _parser(words[0]).parse_known_args(words)
        args.words = problem_words
        return import_module(f"{__name__}.{args.command}").run(args)
    except KeyboardInterrupt:
        print("bnorm-ocl: interrupted", file=sys.stderr)
        return INTERRUPTED
    except REPORTED_ERRORS as error:
        print(f"bnorm-ocl: {str(error) or type(error).__name__}", file=sys.stderr)
        return 2


def _parser(chosen: str) -> argparse.ArgumentParser:
    # No abbreviations: argparse would take benchdnn's options for the start of ours.
    parser = argparse.ArgumentParser(
        prog="bnorm-ocl", description="Batch, group and instance normalization.", allow_abbrev=False
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        command.add_argument(
            "--device", help="cpu, gpu, gpu:1, cuda, ... (default: BN_DEVICE, else the best that works)"
        )
        if name == chosen:
            import_module(f"{__name__}.{name}").configure(command)
    return parser
