"""Times real networks' layers against eager PyTorch, torch.compile and a copy, all in one run.

Inputs are taken in turn from enough sets that the caches are cold: all forwards, then all backwards.
The figure is the median of the repeats, divided by the number of sets. On a GPU the host's time is left
out (a CUDA graph, or a gated OpenCL queue), except in the names that end in _wall.

    python tools/bench_peers.py --device gpu
    python tools/bench_peers.py --device cpu --max-mb 32
    python tools/bench_peers.py --device cpu --network resnet50 --layout channels_last \\
        --batch 8,32 --dtype f32,bf16 --interfaces numpy --peers eager
"""

import argparse
import itertools
import math
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from statistics import geometric_mean
from typing import Any

from benchmarks.contest import Contest, add_arguments, names_among
from benchmarks.job import MODES
from benchmarks.layers import HEADLINE, Layer, read_layers, shrunk, with_batch
from benchmarks.report import Report, Row, columns

from bnorm_ocl.dtypes import DataType
from bnorm_ocl.problem import Problem

SUBSETS: dict[str, Callable[[Row], bool]] = {
    "all": lambda row: True,
    "ResNet-50, channels-last": lambda row: row.network == "resnet50" and is_last(row.job.layer),
    "batch norm": lambda row: row.job.layer.norm == "batch",
    "group norm": lambda row: row.job.layer.norm == "group",
    "group and instance norm": lambda row: row.job.layer.norm != "batch",
    "channels-first": lambda row: not is_last(row.job.layer),
}
FIGURES = (
    "x eager",
    "x compiled",
    "x faster",
    "min eager",
    "min faster",
    "copies",
    "over floor",
    "over cuda",
)


def is_last(problem: Problem) -> bool:
    return problem.layout.endswith("c")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add_arguments(parser)
    parser.add_argument("--layers", type=Path, default=HEADLINE, help="a file like layers.csv")
    parser.add_argument("--mode", choices=MODES, default="step")
    parser.add_argument("--network", type=lambda text: text.split(","), help="only these networks")
    parser.add_argument("--norm", type=names_among(("batch", "group", "instance")), help="only these norms")
    parser.add_argument("--layout", choices=("channels_last", "channels_first"), help="only this layout")
    parser.add_argument(
        "--batch", type=lambda text: [*map(int, text.split(","))], help="run at these batches"
    )
    parser.add_argument("--dtype", type=names_among(("f32", "f16", "bf16")), help="run in these types")
    parser.add_argument("--max-mb", type=float, default=math.inf, help="shrink larger tensors to this size")
    return parser.parse_args()


def select_layers(args: argparse.Namespace) -> list[Layer]:
    layers = []
    for network, problem in read_layers(args.layers):
        if network not in (args.network or [network]) or problem.norm not in (args.norm or [problem.norm]):
            continue
        if args.layout and is_last(problem) != (args.layout == "channels_last"):
            continue
        for batch, dtype in itertools.product(args.batch or [problem.samples], args.dtype or [problem.dtype]):
            changed = replace(with_batch(problem, batch), dtype=DataType.parse(dtype))
            layers.append(Layer(network, shrunk(changed, args.max_mb * 1e6)))
    return list(dict.fromkeys(layers))


def figures(rows: list[Row], interface: str) -> dict[str, float]:
    """Geometric means, and the least gains."""
    ratios: dict[str, list[float]] = {name: [] for name in FIGURES}
    for row in rows:
        ours = row.times[interface]
        for peer, time_us in row.peer_us(interface).items():
            ratios[f"x {peer}"].append(time_us / ours)
        if "copy" in row.times:
            ratios["copies"].append(ours / row.times["copy"])
            ratios["over floor"].append(ours / row.times["copy"] / row.job.floor_copies)
        if "cuda" in row.times:
            ratios["over cuda"].append(ours / row.times["cuda"])
    least = {f"min {peer}": min(ratios[f"x {peer}"]) for peer in ("eager", "faster") if ratios[f"x {peer}"]}
    return {name: geometric_mean(values) for name, values in ratios.items() if values} | least


def summarize(rows: list[Row], interfaces: list[str]) -> list[dict[str, Any]]:
    summary = []
    print(f"\n{columns(FIGURES)}")
    for (subset, holds), interface in itertools.product(SUBSETS.items(), interfaces):
        timed = [row for row in rows if holds(row) and interface in row.times]
        if timed:
            found = figures(timed, interface)
            summary.append({"subset": subset, "interface": interface, "layers": len(timed)} | found)
            print(columns(map(found.get, FIGURES), digits=2), f" {interface}: {subset} ({len(timed)})")
    return summary


def main() -> int:
    args = parse_arguments()
    layers = select_layers(args)
    if not layers:
        sys.exit(f"No layer of {args.layers} passes the filters.")
    contest = Contest(args, on_gpu=["torch", "cuda", "opencl", "opencl_wall"], on_cpu=["numpy", "torch"])
    jobs = [contest.job(layer.problem, args.mode) for layer in layers]
    contest.compile(jobs)
    report = Report(args, contest)
    for layer, job in zip(layers, jobs, strict=True):
        report.add(Row(layer.network, job, contest.time(job)))
    return report.finish(summarize(report.rows, contest.interfaces))


if __name__ == "__main__":
    sys.exit(main())
