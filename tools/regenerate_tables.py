"""Regenerates the shipped lookup table of one device and runtime, from both passes of layers.csv.

    python tools/regenerate_tables.py --device cuda
    python tools/regenerate_tables.py --device gpu --seconds 2

Entries of older kernels are dropped. A run that was cut short resumes. Other options go to `bnorm-ocl tune`.
"""

import argparse
import math
import re
import sys
from dataclasses import replace
from pathlib import Path

from benchmarks.layers import HEADLINE, read_layers

from bnorm_ocl import cli, resources, table
from bnorm_ocl.benchdnn import format_problem
from bnorm_ocl.engine import default_engine
from bnorm_ocl.problem import Problem
from bnorm_ocl.tuning.processes import DEFAULT_JOBS


def passes(layers: list[Problem], for_torch: bool) -> list[Problem]:
    """PyTorch's modules keep a workspace only for a ReLU that follows a residual."""
    if for_torch:
        layers = [
            replace(each, recompute=True) for each in layers if each.has_workspace and not each.residual
        ] + layers
    return [replace(layer, direction=direction) for layer in layers for direction in ("forward", "backward")]


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--device", required=True)
    parser.add_argument("--folder", type=Path, default=resources.SHIPPED_TABLES)
    parser.add_argument("--layers", type=Path, default=HEADLINE)
    parser.add_argument("--max-mb", type=float, default=math.inf, help="leave out larger tensors")
    args, tune_options = parser.parse_known_args()

    hardware = default_engine(args.device).hardware
    path = args.folder / (re.sub(r"[^a-z0-9]+", "_", f"{hardware.name} {hardware.runtime}".lower()) + ".yaml")
    table.drop_stale(path)
    layers = [
        layer.problem for layer in read_layers(args.layers) if layer.problem.nbytes <= args.max_mb * 1e6
    ]
    problems = [f"--reset {format_problem(each)}" for each in passes(layers, hardware.runtime == "cuda")]
    defaults = [f"--device={args.device}", f"--table={path}", f"--jobs={DEFAULT_JOBS}", "--seconds=1"]
    return cli.main(["tune", *defaults, *tune_options, *problems])


if __name__ == "__main__":
    sys.exit(main())
