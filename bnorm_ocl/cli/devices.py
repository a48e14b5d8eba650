"""`bnorm-ocl devices`: what there is to run on, best first."""

import argparse

from rich import box
from rich.console import Console
from rich.table import Column, Table

from bnorm_ocl.engine import default_engine, survey


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Pass a name from the first column to --device, to Engine(...) or as BN_DEVICE."


def run(args: argparse.Namespace) -> int:
    if args.words:
        raise ValueError(f"devices: got {' '.join(args.words)}, expected no argument.")
    console = Console(highlight=False, markup=False, emoji=False)
    reports = survey()
    headers = ("Device", "Name", "Platform", "Units", "f64", "Largest array")
    table = Table(*(Column(header, overflow="fold") for header in headers), box=box.SIMPLE_HEAD)
    for report in reports:
        if hardware := report.hardware:
            table.add_row(
                report.spec,
                report.name,
                report.platform,
                str(hardware.compute_units),
                "yes" if hardware.fp64 else "no",
                f"{hardware.max_allocation_bytes / 2**30:.1f} GiB",
            )
    if table.rows:
        console.print(table)
    for report in reports:
        if report.failure:
            message = f"Passed over {report.name} ({report.platform}): {report.failure}"
            console.print(message, style="yellow", soft_wrap=True)
    hardware = default_engine(args.device).hardware  # with no working device, its error says what to install
    console.print(f"In use: {hardware.name} ({hardware.runtime})", style="bold", soft_wrap=True)
    return 0
