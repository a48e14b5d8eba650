"""What `bench`, `tune` and `explain` share: their problems, and their --json and --plot."""

import argparse
import json
from collections.abc import Sequence
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from rich.console import Console

from bnorm_ocl.benchdnn import Case
from bnorm_ocl.hardware import Hardware
from bnorm_ocl.problem import Problem
from bnorm_ocl.tuning.report import Result


def plain_console(stderr: bool = False) -> Console:
    """Names and paths are not markup, and a pipe has no width to wrap at."""
    console = Console(stderr=stderr, markup=False, highlight=False, emoji=False, soft_wrap=True)
    if not console.is_terminal:
        console.width = 400
    return console


def runnable(cases: Sequence[Case], console: Console) -> list[tuple[Case, Problem]]:
    """Says which cases are skipped, and why."""
    found = []
    for case in cases:
        if case.problem and case.problem.size:
            found.append((case, case.problem))
        else:
            console.print(f"skipped {case.text}: {case.skip or 'it has no elements'}")
    if not found:
        raise ValueError("no problem to run. Give one such as --dt=f16 --tag=nhwc --flags=CHR mb8ic64ih56.")
    return found


def add_outputs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", type=Path, metavar="FILE", help="write the results here")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="draw them here (needs the plot extra)")


def check_outputs(args: argparse.Namespace) -> None:
    """Before the work, so that none of it is lost."""
    for option, path in ("--json", args.json), ("--plot", args.plot):
        if path and (path.is_dir() or not path.parent.is_dir()):
            raise ValueError(f"{option}: got {path}, expected the name of a file in a folder that exists.")
    if args.plot:
        if not find_spec("matplotlib"):
            raise ValueError("--plot needs matplotlib. Install it with: pip install matplotlib")
        from bnorm_ocl.tuning.plot import FORMATS

        if args.plot.suffix[1:].lower() not in FORMATS:
            raise ValueError(f"--plot: got {args.plot}, expected a name that ends in .png, .svg or .pdf.")


def write_outputs(
    args: argparse.Namespace, hardware: Hardware, rows: Sequence[tuple[Result, dict[str, Any]]]
) -> None:
    """Each row is a result and what else the command knows of it."""
    if args.json:
        document = {"hardware": asdict(hardware), "results": [asdict(result) | more for result, more in rows]}
        args.json.write_text(json.dumps(document, indent=1) + "\n")
    if args.plot:
        from bnorm_ocl.tuning.plot import draw

        draw(args.plot, f"{hardware.name}, {hardware.runtime}", [result for result, _ in rows])
