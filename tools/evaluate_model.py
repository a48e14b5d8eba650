"""Measures how near the model's choice comes to the best of an exhaustive search, and how well it predicts.

    python tools/evaluate_model.py times.csv --device cuda --count 40 --seed 1
    python tools/evaluate_model.py times.csv --device cuda --headline
    python tools/evaluate_model.py times.csv --rescore --set launch_us=2.5 --plot model.png

Every candidate runs once, and the fastest are then timed with care. The CSV holds those times,
and times.hardware.json beside it the device. With those, --rescore judges a changed model with no device.
"""

import argparse
import csv
import json
import math
import random
import statistics
import sys
import time
from dataclasses import asdict, replace
from pathlib import Path
from typing import NamedTuple

from benchmarks.layers import read_layers, shrunk
from benchmarks.screening import screen
from benchmarks.shapes import ordinary_problems

from bnorm_ocl import benchdnn, model
from bnorm_ocl.descriptor import Descriptor
from bnorm_ocl.engine import Engine, default_engine
from bnorm_ocl.hardware import Hardware
from bnorm_ocl.params import Conf, parse_pins
from bnorm_ocl.problem import Problem
from bnorm_ocl.tuning.processes import DEFAULT_JOBS, precompile
from bnorm_ocl.tuning.report import label, predicted_us
from bnorm_ocl.tuning.search import candidates, search
from bnorm_ocl.tuning.timing import Timer
from bnorm_ocl.validity import why_invalid
from bnorm_ocl.variant import Binding
from bnorm_ocl.view import lower

Measured = dict[Problem, dict[Conf, float]]


class Score(NamedTuple):
    choice: Conf
    stands_in: bool  # the model's real choice was not timed, and this is its favourite among those that were
    best: Conf
    points: dict[Conf, tuple[float, float]]  # measured and predicted

    @property
    def loss(self) -> float:
        return self.points[self.choice][0] / self.points[self.best][0]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("csv", type=Path)
    parser.add_argument("--rescore", action="store_true", help="read the CSV, and time nothing")
    parser.add_argument(
        "--set", action="append", default=[], metavar="NAME=VALUE", help="change a hardware rate"
    )
    parser.add_argument("--plot", type=Path, help="draw predicted against measured time")
    parser.add_argument("--device")
    parser.add_argument("--headline", action="store_true", help="both passes of each layer in layers.csv")
    parser.add_argument("--problems", help="these problems, in benchdnn's syntax")
    parser.add_argument("--count", type=int, default=40, help="of random problems")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--max-mb", type=float, help="of a tensor (default: 32 on a CPU, 450 on a GPU)")
    parser.add_argument("--finalists", type=int, default=40, help="of each problem, timed with care")
    parser.add_argument("--candidates", type=int, default=sys.maxsize, help="at most, for each problem")
    parser.add_argument("--atomics", action="store_true", help="as with deterministic=False")
    parser.add_argument("--jobs", type=int, default=DEFAULT_JOBS, help="processes that compile beforehand")
    return parser.parse_args()


def choose_problems(args: argparse.Namespace, hardware: Hardware) -> list[Problem]:
    max_bytes = 1e6 * (args.max_mb or {"cpu": 32, "gpu": 450}[hardware.kind])
    if args.problems:
        return [case.problem for case in benchdnn.parse([args.problems]) if case.problem]
    if args.headline:
        layers = dict.fromkeys(shrunk(layer.problem, max_bytes) for layer in read_layers())
        return [replace(layer, direction=way) for layer in layers for way in ("forward", "backward")]
    return ordinary_problems(random.Random(args.seed), args.count, max_bytes)


def finalists(problem: Problem, screened: dict[Conf, float], hardware: Hardware, count: int) -> list[Conf]:
    """The model's choice first. With the fastest come its other favourites, for a model that is rescored."""
    favourites = [conf for _, conf in model.rank(lower(problem), hardware)[: count // 3] if conf in screened]
    fastest = sorted(screened, key=screened.__getitem__)[:count]
    return list(dict.fromkeys([next(iter(screened)), *favourites, *fastest]))


def measure(args: argparse.Namespace, engine: Engine) -> None:
    timer = Timer(engine)
    trials = {
        problem: candidates(problem, engine.hardware, not args.atomics)[: args.candidates]
        for problem in choose_problems(args, engine.hardware)
    }
    start = time.perf_counter()
    print(f"{sum(map(len, trials.values()))} candidates for {len(trials)} problems", flush=True)
    built = precompile(args.device, trials, args.jobs)
    print(f"compiled {built} variants in {time.perf_counter() - start:.0f} s", flush=True)
    screened = screen(args.device, trials, args.jobs if engine.hardware.kind == "gpu" else 1)
    print(f"screened them all after {time.perf_counter() - start:.0f} s", flush=True)
    args.csv.with_suffix(".hardware.json").write_text(json.dumps(asdict(engine.hardware), indent=1) + "\n")
    with args.csv.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(("problem", "params", "time_us"))
        for problem, times_us in screened.items():
            confs = finalists(problem, times_us, engine.hardware, args.finalists)
            found, text = search(timer, problem, confs, math.inf), benchdnn.format_problem(problem)
            writer.writerows((text, conf, f"{time_us:.3f}") for conf, time_us in found.times_us.items())
            file.flush()
            print(f"timed {len(found.times_us)} of {len(times_us)} again: {label(problem)}", flush=True)
            for conf, reason in found.failures.items():
                print(f"  FAILED {conf}: {reason[:200]}")


def read_times(path: Path) -> Measured:
    by_text: dict[str, dict[Conf, float]] = {}
    with path.open(newline="") as file:
        for row in csv.DictReader(file):
            by_text.setdefault(row["problem"], {})[Conf(**parse_pins(row["params"]))] = float(row["time_us"])
    return {
        case.problem: times
        for text, times in by_text.items()
        for case in benchdnn.parse([text])
        if case.problem
    }


def read_hardware(args: argparse.Namespace) -> Hardware:
    hardware = Hardware(**json.loads(args.csv.with_suffix(".hardware.json").read_text()))
    changes = dict(change.split("=") for change in args.set)
    return replace(hardware, **{name: json.loads(value) for name, value in changes.items()})


def score(problem: Problem, times: dict[Conf, float], hardware: Hardware, deterministic: bool) -> Score:
    lowered = lower(problem)
    points = {
        conf: (time_us, predicted_us(conf, problem, hardware))
        for conf, time_us in times.items()
        if not why_invalid(conf, lowered, hardware) and not (deterministic and conf.reduction == "atomic")
    }
    ranked = [conf for _, conf in model.rank(lowered, hardware, deterministic=deterministic)]
    favourite = min(points, key=lambda conf: points[conf][1])
    choice = next((conf for conf in ranked if conf in points), favourite)
    return Score(choice, choice != ranked[0], min(points, key=times.__getitem__), points)


def report(scores: dict[Problem, Score]) -> None:
    print("\n  loss  measured predicted      best")
    for problem, each in sorted(scores.items(), key=lambda item: item[1].loss):
        (measured, predicted), best = each.points[each.choice], each.points[each.best][0]
        print(f"{each.loss:6.3f} {measured:9.1f} {predicted:9.1f} {best:9.1f}  {label(problem)}")
        if each.loss > 1.05:
            print(f"{'chose':>36}  {each.choice}{' (stands in)' * each.stands_in}\n{'best':>36}  {each.best}")
    losses = [each.loss for each in scores.values()]
    mean, untimed = statistics.geometric_mean(losses), sum(each.stands_in for each in scores.values())
    print(f"\nChoice over best, {len(losses)} problems: geometric mean {mean:.3f}, worst {max(losses):.3f}")
    print(f"Choices that were not timed, so that another stands in: {untimed}")
    for name, points in zip(("the choices", "the other candidates"), split_points(scores), strict=True):
        if points:
            error = statistics.median(abs(predicted / measured - 1) for measured, predicted in points)
            print(f"Median error of the prediction, over {name} ({len(points)}): {error:.1%}")


def split_points(scores: dict[Problem, Score]) -> tuple[list[tuple[float, float]], list[tuple[float, float]]]:
    chosen = [each.points[each.choice] for each in scores.values()]
    return chosen, [
        point for each in scores.values() for conf, point in each.points.items() if conf != each.choice
    ]


def report_dispatch(engine: Engine, seed: int) -> None:
    """What a new shape costs: the descriptor's time, and the kernels to compile."""
    rng, times_ms, counts = random.Random(seed + 1), [], []
    for like in ordinary_problems(rng, 4, 1e8):
        built = set()
        for problem in ordinary_problems(rng, 200, 1e8, like):
            start = time.perf_counter()
            desc = Descriptor(engine, problem)
            times_ms.append((time.perf_counter() - start) * 1e3)
            built.add(desc.variant.source(Binding()))
        counts.append(len(built))
    median, high = statistics.median(times_ms), statistics.quantiles(times_ms, n=100)[-1]
    print(f"A new descriptor: median {median:.2f} ms, 99th percentile {high:.2f} ms.")
    print(f"Compiles for 200 shapes of one kind, for {len(counts)} kinds: {counts}")


def draw(path: Path, title: str, scores: dict[Problem, Score]) -> None:
    from matplotlib.figure import Figure

    from bnorm_ocl.tuning.plot import draw_predictions

    figure = Figure(figsize=(5.5, 5.5), layout="constrained")
    draw_predictions(figure.add_subplot(title=title), *split_points(scores))
    figure.savefig(path, dpi=120)


def main() -> None:
    args = parse_arguments()
    if not args.rescore:
        measure(args, default_engine(args.device))
    hardware = read_hardware(args)
    scores = {
        each: score(each, times, hardware, not args.atomics) for each, times in read_times(args.csv).items()
    }
    report(scores)
    if not args.rescore:
        report_dispatch(default_engine(args.device), args.seed)
    if args.plot:
        draw(args.plot, f"{hardware.name}, {hardware.runtime}", scores)


if __name__ == "__main__":
    main()
