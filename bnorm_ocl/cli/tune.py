"""`bnorm-ocl tune`: fills a lookup table, or measures the device's rates."""

import argparse
import math
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import Progress

from bnorm_ocl import benchdnn, profiles, table
from bnorm_ocl.cli.timed import add_outputs, check_outputs, plain_console, runnable, write_outputs
from bnorm_ocl.engine import default_engine
from bnorm_ocl.problem import Problem
from bnorm_ocl.tuning.calibration import calibrate
from bnorm_ocl.tuning.report import Result, label, result_of
from bnorm_ocl.tuning.tuner import Outcome, Tuner


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Problems are in benchdnn's syntax, such as --dt=f16 --tag=nhwc --flags=CHR mb8ic64ih56, or "
        "--batch=FILE, which may be a log of BN_VERBOSE=1. After an interruption, run the same command again."
    )
    parser.add_argument("--table", type=Path, metavar="FILE", help="to add to (default: the user's table)")
    parser.add_argument("--seconds", type=float, default=10, help="of search for each problem (default: 10)")
    parser.add_argument(
        "--candidates", type=int, default=500, help="at most, for each problem (default: 500)"
    )
    parser.add_argument("--atomics", action="store_true", help="try atomics too, for deterministic=False")
    parser.add_argument("--jobs", type=int, default=1, help="processes that compile and check (default: 1)")
    parser.add_argument("--calibrate", action="store_true", help="measure the device's rates for the model")
    add_outputs(parser)


def run(args: argparse.Namespace) -> int:
    _check_arguments(args)
    console = plain_console()
    if args.calibrate:
        _calibrate(console, args.device)
        return 0
    problems = [problem for _, problem in runnable(benchdnn.parse(args.words), console)]
    path = args.table or table.default_path()
    tuner = Tuner(args.device, path, args.seconds, args.candidates, not args.atomics, args.jobs)
    untuned = tuner.untuned(problems)
    hardware = tuner.timer.engine.hardware
    console.print(f"{hardware.name} ({hardware.runtime}): {len(untuned)} to tune")
    outcomes = _tune(console, tuner, untuned)
    kept, failed = (
        sum(bool(each.kept) for each in outcomes),
        sum(len(each.search.failures) for each in outcomes),
    )
    console.print(
        f"{kept} added to {path}, {len(outcomes) - kept} left to the model, "
        f"{len(problems) - len(untuned)} already there or repeated, {failed} candidates failed"
    )
    if args.json or args.plot:
        write_outputs(args, hardware, [_row(tuner, each) for each in outcomes])
    return int(failed > 0)


def _check_arguments(args: argparse.Namespace) -> None:
    for name in ("seconds", "candidates", "jobs"):
        if not 0 < getattr(args, name) < math.inf:
            raise ValueError(f"--{name}: got {getattr(args, name)}, expected a positive number.")
    if args.calibrate and (args.words or args.table or args.json or args.plot):
        raise ValueError("--calibrate takes no problems and no files. Calibrate first, then tune.")
    written = [path.resolve() for path in (args.table or table.default_path(), args.json, args.plot) if path]
    if len(set(written)) < len(written):
        raise ValueError("the table, --json and --plot must be different files.")
    check_outputs(args)


def _calibrate(console: Console, device: str | None) -> None:
    engine = default_engine(device)
    with console.status(f"Measuring {engine.hardware.name}"):
        measured = calibrate(engine)
    for name, value in measured.items():
        console.print(f"{name:12} {value:14,}   was {getattr(engine.hardware, name):,}")
    console.print(
        f"saved for {engine.hardware.name} in {profiles.save_calibration(engine.hardware, measured)}"
    )


def _tune(console: Console, tuner: Tuner, problems: list[Problem]) -> list[Outcome]:
    places, outcomes = {problem: place for place, problem in enumerate(problems)}, []
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Compiling", total=len(problems))

        def show(problem: Problem, part: float) -> None:
            bar.update(task, description=label(problem), completed=places[problem] + part)

        for outcome in tuner.run(problems, show):
            outcomes.append(outcome)
            _show(console, outcome)
    return outcomes


def _show(console: Console, outcome: Outcome) -> None:
    found = outcome.search
    verdict = (
        f"kept {outcome.kept} at {found.times_us[outcome.kept]:.1f} us" if outcome.kept else "none better"
    )
    console.print(
        f"{label(found.problem)}: the model's choice takes {found.times_us[found.choice]:.1f} us; "
        f"tried {len(found.times_us)} of {found.candidates}; {verdict}"
    )
    for conf, reason in found.failures.items():
        console.print(f"  FAILED {conf}: {reason}")


def _row(tuner: Tuner, outcome: Outcome) -> tuple[Result, dict[str, Any]]:
    found = outcome.search
    return result_of(tuner.timer, found.problem, outcome.conf, found.times_us[outcome.conf]), {
        "kept": outcome.kept is not None,
        "model_us": found.times_us[found.choice],
        "candidates_us": {str(conf): time_us for conf, time_us in found.times_us.items()},
        "failures": {str(conf): reason for conf, reason in found.failures.items()},
    }
