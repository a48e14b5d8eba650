"""`bnorm-ocl bench`: checks and times problems, by default ResNet-50's layers."""

import argparse
from statistics import geometric_mean
from typing import Any

from rich import box
from rich.console import Console
from rich.progress import track
from rich.table import Column, Table

from bnorm_ocl import benchdnn
from bnorm_ocl.check import Mismatch, verify
from bnorm_ocl.cli.timed import add_outputs, check_outputs, plain_console, runnable, write_outputs
from bnorm_ocl.descriptor import Descriptor
from bnorm_ocl.engine import default_engine
from bnorm_ocl.errors import DeviceError
from bnorm_ocl.hardware import Hardware
from bnorm_ocl.tuning.report import Result, label, result_of
from bnorm_ocl.tuning.timing import Timer
from bnorm_ocl.tuning.tuner import CHECKED_ELEMENTS

# Channels, side, and whether a residual is added before the ReLU.
RESNET_50 = (
    (64, 112, False),
    (64, 56, False),
    (256, 56, True),
    (128, 28, False),
    (512, 28, True),
    (256, 14, False),
    (1024, 14, True),
    (512, 7, False),
    (2048, 7, True),
)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Problems are in benchdnn's syntax, such as --dt=f16 --tag=nhwc --flags=CHR mb8ic64ih56, or "
        "--batch=FILE. With none it runs ResNet-50's layers, to which --dt, --mb, ... apply."
    )
    parser.add_argument("--no-check", action="store_true", help="skip the comparison with float64")
    parser.add_argument("--atomics", action="store_true", help="as with deterministic=False")
    add_outputs(parser)


def run(args: argparse.Namespace) -> int:
    check_outputs(args)
    console, errors = plain_console(), plain_console(stderr=True)
    cases = benchdnn.parse(args.words)
    timer = Timer(default_engine(args.device))
    hardware = timer.engine.hardware
    if _only_options(args.words):
        cases = benchdnn.parse(_resnet_words(hardware, args.words))
    rows: list[tuple[Result, dict[str, Any]]] = []
    problems = runnable(cases, console)
    console.print(f"{hardware.name} ({hardware.runtime}, {hardware.compute_units} compute units)")
    for case, problem in track(problems, "Timing", console=errors, transient=True):
        try:
            desc = Descriptor(timer.engine, problem, deterministic=not args.atomics)
            if not args.no_check:
                verify(desc, inplace=case.inplace, max_elements=CHECKED_ELEMENTS)
            result = result_of(timer, problem, desc.conf, timer.time_us(desc))
        except (Mismatch, DeviceError) as error:
            errors.print(f"FAILED {label(problem)}: {error}")
        else:
            rows.append(
                (
                    result,
                    {"name": case.name, "checked": not args.no_check, "sources": dict(desc.conf.sources)},
                )
            )
    _show(console, [result for result, _ in rows])
    failed = len(problems) - len(rows)
    verdict = "timed, unchecked" if args.no_check else "timed and right against float64"
    console.print(f"{len(rows)} {verdict}, {failed} failed, {len(cases) - len(problems)} skipped")
    write_outputs(args, hardware, rows)
    return int(failed > 0)


def _only_options(words: list[str]) -> bool:
    return all(word.startswith("--") and not word.startswith("--batch") for word in " ".join(words).split())


def _resnet_words(hardware: Hardware, options: list[str]) -> list[str]:
    batch = 32 if hardware.kind == "gpu" or hardware.compute_units >= 16 else 8
    layers = [f"--residual={residual} mb{batch}ic{ic}ih{side}eps1e-5" for ic, side, residual in RESNET_50]
    return ["--dir=FWD_D,BWD_DW", "--tag=nhwc", "--flags=CHR", *options, *layers]


def _show(console: Console, results: list[Result]) -> None:
    if not results:
        return
    figures = [Column(title, justify="right", no_wrap=True) for title in ("time, us", "GB/s", "× copy")]
    table = Table("problem", *figures, "parameters", box=box.SIMPLE_HEAD, pad_edge=False)
    ratios = [each.gbps / each.copy_gbps for each in results]
    shared = [word for word in results[0].params.split() if all(word in r.params.split() for r in results)]
    shared = shared if len(results) > 1 else []
    for each, ratio in zip(results, ratios, strict=True):
        own = " ".join(word for word in each.params.split() if word not in shared)
        table.add_row(each.label, f"{each.time_us:,.1f}", f"{each.gbps:,.1f}", f"{ratio:.2f}", own)
    console.print(table, soft_wrap=False)
    if shared:
        console.print(f"All have {' '.join(shared)}.")
    console.print(
        f"Counting each tensor once, {geometric_mean(ratios):.2f} × the bandwidth of the device's copy."
    )
