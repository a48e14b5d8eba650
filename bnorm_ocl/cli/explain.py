"""`bnorm-ocl explain`: the plan for a problem, its price, and the reasons."""

import argparse

from rich import box
from rich.console import Console
from rich.table import Column, Table

from bnorm_ocl import benchdnn, model
from bnorm_ocl.cli.timed import plain_console, runnable
from bnorm_ocl.descriptor import Descriptor
from bnorm_ocl.engine import default_engine
from bnorm_ocl.params import FIELDS, KEYS
from bnorm_ocl.tuning.report import label

RUNNERS_UP = 5


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Problems are in benchdnn's syntax, such as --dt=f16 --tag=nhwc --flags=CHR mb8ic64ih56."
    parser.add_argument("--atomics", action="store_true", help="as with deterministic=False")


def run(args: argparse.Namespace) -> int:
    console = plain_console()
    problems = runnable(benchdnn.parse(args.words), console)
    engine = default_engine(args.device)
    console.print(f"{engine.hardware.name} ({engine.hardware.runtime})")
    for _, problem in problems:
        desc = Descriptor(engine, problem, deterministic=not args.atomics)
        view = desc.lowered.view
        console.print(f"\n{label(problem)}", style="bold")
        console.print(
            f"as src[batch={view.batch}][outer={view.outer}][ic={view.ic}][inner={view.inner}], "
            f"fold={view.fold}, with a scratchpad of {desc.scratchpad_size:,} bytes"
        )
        _show_parameters(console, desc)
        _show_stages(console, desc)
        _show_runners_up(console, desc, deterministic=not args.atomics)
    return 0


def _table(first: str, *figures: str) -> Table:
    columns = (Column(title, justify="right") for title in figures)
    return Table(first, *columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)


def _show_parameters(console: Console, desc: Descriptor) -> None:
    table = _table("\nparameter", "key", "value", "from")
    for key, name in KEYS.items():
        if name in FIELDS:
            table.add_row(name, key, str(getattr(desc.conf, name)), desc.conf.sources[name])
    console.print(table)


def _show_stages(console: Console, desc: Descriptor) -> None:
    table = _table("\nstage", "work-groups", "bytes", "predicted us")
    priced = model.explain(desc.conf, desc.lowered, desc.engine.hardware)
    for stage, time_us in priced:
        table.add_row(stage.name, f"{stage.groups:,}", f"{stage.bytes:,}", f"{time_us:,.1f}")
    total_bytes, total_us = sum(stage.bytes for stage, _ in priced), sum(time_us for _, time_us in priced)
    table.add_row("total", "", f"{total_bytes:,}", f"{total_us:,.1f}")
    console.print(table)


def _show_runners_up(console: Console, desc: Descriptor, deterministic: bool) -> None:
    """The next cheapest, then the cheapest of each reduction that they leave out."""
    ranked = model.rank(desc.lowered, desc.engine.hardware, deterministic=deterministic)
    table, seen = _table("\nrunners-up", "predicted us"), {desc.conf.reduction}
    for time_us, conf in ranked:
        if conf != desc.conf and (table.row_count < RUNNERS_UP or conf.reduction not in seen):
            table.add_row(str(conf), f"{time_us:,.1f}")
            seen.add(conf.reduction)
    console.print(table)
