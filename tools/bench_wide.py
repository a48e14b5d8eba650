"""Looks for slow corners: times seeded awkward layers through every interface, and lists the worst first.

    python tools/bench_wide.py --device gpu --seed 1 --count 60 --seconds 90
    python tools/bench_wide.py --device cpu --seed 1 --count 200 --max-mb 100 --peers eager

Layers cross norm, layout, type, pass and fusion, from 1 KB to 1 GB. It also reports the host's time on tiny
inputs, inference against a copy, and how the time grows with the size.
"""

import argparse
import math
import random
import sys
import time
from collections.abc import Callable
from statistics import geometric_mean

from benchmarks.contest import Contest, add_arguments, names_among
from benchmarks.job import Job
from benchmarks.layers import layer_problem, with_batch
from benchmarks.overhead import host_overhead_us
from benchmarks.report import Report, Row, columns
from benchmarks.shapes import awkward_layer

from bnorm_ocl.tuning.report import label

SECTIONS = ("cases", "overhead", "inference", "scaling")
WORST = 25


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add_arguments(parser)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=60, help="of random cases")
    parser.add_argument(
        "--seconds", type=float, default=math.inf, help="start no random case after this long"
    )
    parser.add_argument("--min-mb", type=float, default=0.001)
    parser.add_argument("--max-mb", type=float, default=1000)
    parser.add_argument("--sections", type=names_among(SECTIONS), default=SECTIONS, help=",".join(SECTIONS))
    return parser.parse_args()


def random_jobs(args: argparse.Namespace, contest: Contest) -> list[Job]:
    rng = random.Random(args.seed)
    return [
        contest.job(
            awkward_layer(rng, args.min_mb * 1e6, args.max_mb * 1e6),
            rng.choice(("forward", "backward", "inference")),
            misaligned=rng.random() < 0.15,
        )
        for _ in range(args.count)
    ]


def inference_jobs(contest: Contest) -> list[Job]:
    """Given statistics, on 26 and 103 MB."""
    return [
        contest.job(
            layer_problem("batch", (samples, 256, 56, 56), last, dtype, None, activation), "inference"
        )
        for last in (True, False)
        for dtype, activation, samples in (("f32", None, 8), ("bf16", "relu", 64), ("f16", "silu", 16))
    ]


def scaling_jobs(contest: Contest) -> list[Job]:
    """Pairs: a size that is well out of the cache, then ten times that.

    Channels-first, the cache needs to hold only one channel at a time. It cannot where there are only two.
    """
    jobs = []
    for norm, sizes, last, groups in (
        ("batch", (1, 128, 56, 56), True, None),
        ("batch", (1, 128, 56, 56), False, None),
        ("batch", (1, 2, 448, 448), False, None),
        ("group", (1, 128, 56, 56), True, 32),
    ):
        sample = layer_problem(norm, sizes, last, "bf16", groups, "relu")
        samples = max((16 if contest.gpu else 3) * contest.hardware.cache_bytes // sample.nbytes, 1)
        jobs += [contest.job(with_batch(sample, samples * factor), "step") for factor in (1, 10)]
    return jobs


def peer_gap(row: Row, interface: str, peer: str = "faster") -> float | None:
    peers = row.peer_us(interface)
    return row.times[interface] / peers[peer] if peer in peers else None


def copy_gap(row: Row, interface: str) -> float | None:
    return row.times[interface] / (row.times["copy"] * row.job.floor_copies) if "copy" in row.times else None


def show_worst(title: str, timed: list[tuple[Row, str]], gap: Callable[[Row, str], float | None]) -> None:
    """Each case once, by its worst interface."""
    gaps = [(found, row, interface) for row, interface in timed if (found := gap(row, interface))]
    if not gaps:
        return
    print(f"\n{title}, worst first (geometric mean {geometric_mean(found for found, _, _ in gaps):.2f})")
    print(columns(("ours us", "over faster", "over eager", "over floor", "MB")))
    worst = {
        row.job: (found, row, interface) for found, row, interface in sorted(gaps, key=lambda each: each[0])
    }
    for _, row, interface in sorted(worst.values(), key=lambda each: -each[0])[:WORST]:
        ratios = peer_gap(row, interface), peer_gap(row, interface, "eager"), copy_gap(row, interface)
        print(columns((row.times[interface], *ratios, row.job.layer.nbytes / 1e6), 2), f" {interface}: {row}")


def summarize_cases(contest: Contest, rows: list[Row]) -> dict[str, float]:
    timed = [(row, interface) for row in rows for interface in contest.interfaces if interface in row.times]
    show_worst("Our time over the faster peer's", timed, peer_gap)
    show_worst("Our time over a copy's of the same bytes", timed, copy_gap)
    least_bytes = 0 if contest.gpu else 256e3
    slower: dict[str, float] = {
        interface: sum(
            (peer_gap(row, name, "eager") or 0) > 1
            for row, name in timed
            if name == interface and row.job.layer.nbytes > least_bytes
        )
        for interface in contest.interfaces
        if "eager" in contest.peers
    }
    return show_figures(
        f"Of {len(rows)} cases, those above {least_bytes / 1e3:.0f} KB slower than eager", slower
    )


def summarize_inference(contest: Contest, rows: list[Row]) -> dict[str, float]:
    shares = {
        f"{interface}: {label(row.job.layer)}": row.times["copy"] / row.times[interface]
        for interface in contest.interfaces
        for row in rows
        if {"copy", interface} <= row.times.keys()
    }
    return show_figures("Inference, as a share of a copy's bandwidth", shares)


def summarize_scaling(contest: Contest, rows: list[Row]) -> dict[str, float]:
    growth = {
        f"{interface}: {label(large.job.layer)}": large.times[interface] / small.times[interface]
        for interface in contest.interfaces
        for small, large in zip(rows[::2], rows[1::2], strict=True)
        if interface in small.times and interface in large.times
    }
    return show_figures("The time of a step, over that of a tenth of the batch", growth)


def show_figures(title: str, figures: dict[str, float]) -> dict[str, float]:
    print(f"\n{title}")
    for name, figure in figures.items():
        print(f"{round(figure, 2):8}  {name}")
    return figures


def main() -> int:
    args, start = parse_arguments(), time.perf_counter()
    contest = Contest(
        args,
        on_gpu=["torch", "torch_compiled", "cuda", "opencl"],
        on_cpu=["numpy", "one_call", "opencl_wall", "torch", "torch_compiled"],
    )
    sections = {
        "inference": (inference_jobs(contest), summarize_inference),
        "scaling": (scaling_jobs(contest), summarize_scaling),
        "cases": (random_jobs(args, contest), summarize_cases),
    }
    sections = {name: section for name, section in sections.items() if name in args.sections}
    contest.compile([job for jobs, _ in sections.values() for job in jobs])
    report = Report(args, contest)
    for name, (jobs, _) in sections.items():
        for job in jobs:
            if name != "cases" or time.perf_counter() - start < args.seconds:
                report.add(Row(name, job, contest.time(job)))
    summary = {
        name: summarize(contest, [row for row in report.rows if row.network == name])
        for name, (_, summarize) in sections.items()
    }
    if "overhead" in args.sections:
        tiny = contest.job(layer_problem("batch", (4, 16, 2, 2), True, "f32"), "forward")
        summary["overhead"] = show_figures("The host's microseconds on 1 KB", host_overhead_us(tiny))
    return report.finish(summary)


if __name__ == "__main__":
    sys.exit(main())
