"""`bnorm-ocl check`: compares problems in benchdnn's syntax with the float64 reference."""

import argparse
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from concurrent.futures import as_completed
from dataclasses import replace

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from bnorm_ocl.benchdnn import Case, parse
from bnorm_ocl.check import Mismatch, make_inputs, verify
from bnorm_ocl.descriptor import Descriptor
from bnorm_ocl.dtypes import DataType
from bnorm_ocl.engine import default_engine
from bnorm_ocl.errors import DeviceError
from bnorm_ocl.hardware import Hardware
from bnorm_ocl.tuning.processes import process_pool
from bnorm_ocl.view import lower

CASES_PER_TASK = 128
Verdict = tuple[Case, str | None]  # and why it failed


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [options] PROBLEM..."
    parser.epilog = (
        "Problems are in benchdnn's syntax, such as --dt=f32,bf16 --dir=FWD_D,BWD_DW --flags=CHR "
        "mb8ic64ih28, or --batch=FILE."
    )
    parser.add_argument("--jobs", type=int, default=1, help="processes to compile and check in (default: 1)")
    parser.add_argument("--seed", type=int, default=0, help="of the random inputs (default: 0)")
    parser.add_argument(
        "--verbose", action="store_true", help="print every problem, not only those that fail"
    )


def run(args: argparse.Namespace) -> int:
    if args.jobs < 1 or args.seed < 0:
        raise ValueError(f"got --jobs={args.jobs} --seed={args.seed}, expected at least 1 and at least 0.")
    cases = parse(args.words)
    if not cases:
        raise ValueError("no problem to check. Give one, such as mb8ic64ih28, or --batch=FILE.")
    hardware = default_engine(args.device).hardware
    console = Console(highlight=False, markup=False, emoji=False, soft_wrap=True)
    console.print(f"Checking on {hardware.name} ({hardware.runtime})", style="bold")

    cases = [_on_device(case, hardware) for case in cases]
    runnable = [case for case in cases if not case.skip]
    failed = 0
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
        for case, failure in progress.track(_verdicts(runnable, args), len(runnable), description="Checking"):
            if failure:
                failed += 1
                console.print(f"FAILED  {case.text}\n        {failure}", style="red")
            elif args.verbose:
                console.print(f"passed  {case.text}")

    skipped = [case for case in cases if case.skip]
    for case in skipped if args.verbose else ():
        console.print(f"skipped {case.text}  # {case.skip}", style="yellow")
    for reason, count in Counter(case.skip for case in skipped).most_common():
        console.print(f"Skipped {count}: {reason}", style="yellow")
    summary = f"{len(runnable) - failed} passed, {failed} failed, {len(skipped)} skipped"
    console.print(summary, style="bold red" if failed else "bold green")
    return 1 if failed else 0


def _on_device(case: Case, hardware: Hardware) -> Case:
    if case.problem and case.problem.dtype is DataType.F64 and not hardware.fp64:
        return replace(case, problem=None, skip="this device has no f64")
    if case.problem and case.problem.nbytes > hardware.max_allocation_bytes:
        limit = f"larger than this device's largest allocation, {hardware.max_allocation_bytes:,} bytes"
        return replace(case, problem=None, skip=limit)
    return case


def _verdicts(cases: Sequence[Case], args: argparse.Namespace) -> Iterator[Verdict]:
    if args.jobs == 1:
        yield from (_check(case, args.device, args.seed) for case in cases)
        return
    with process_pool(args.jobs) as pool:
        tasks = [pool.submit(_check_all, task, args.device, args.seed) for task in _tasks(cases)]
        for task in as_completed(tasks):
            yield from task.result()


def _tasks(cases: Sequence[Case]) -> list[list[Case]]:
    """Compiling takes most of the time, so cases that share kernels go to one process.

    A backward case also runs its forward, and so goes with it.
    """
    families: dict[Hashable, list[Case]] = defaultdict(list)
    for case in cases:
        assert case.problem is not None
        lowered = lower(case.problem.forward())
        features = (value for name, value in vars(lowered).items() if name != "view")
        families[lowered.view.along, *features].append(case)
    return [
        family[start : start + CASES_PER_TASK]
        for start in range(0, max(map(len, families.values()), default=0), CASES_PER_TASK)
        for family in families.values()
        if start < len(family)
    ]


def _check_all(cases: Sequence[Case], device: str | None, seed: int) -> list[Verdict]:
    return [_check(case, device, seed) for case in cases]


def _check(case: Case, device: str | None, seed: int) -> Verdict:
    assert case.problem is not None
    try:
        verify(
            Descriptor(default_engine(device), case.problem), make_inputs(case.problem, seed), case.inplace
        )
    except (Mismatch, DeviceError, ValueError, MemoryError) as failure:
        return case, str(failure) or type(failure).__name__
    return case, None
