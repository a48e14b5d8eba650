"""Compares seeded random problems, each with random valid parameters, with the float64 reference."""

import argparse
import itertools
import math
import time

from bnorm_ocl.check import Mismatch
from bnorm_ocl.check.trials import family
from bnorm_ocl.engine import default_engine
from bnorm_ocl.errors import DeviceError
from bnorm_ocl.tuning.processes import process_pool

FAMILY_SIZE = 25  # problems for each compile


def run_family(args: argparse.Namespace, seed: int, count: int, deadline: float) -> tuple[int, list[str]]:
    """How many problems ran, and the reports of those that failed."""
    engine = default_engine(args.device)
    ran, failures = 0, []
    for trial in itertools.islice(family(seed, engine.hardware, args.max_elements), count):
        if time.time() > deadline:
            break
        ran += 1
        try:
            trial.verify(engine)
        except (Mismatch, DeviceError) as failure:
            failures.append(f"FAILED with --seed={seed} --count={ran}: {trial}\n    {failure}")
    return ran, failures


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device")
    parser.add_argument("--count", type=int, default=5000, help="problems (default: 5000)")
    parser.add_argument("--seed", type=int, default=0, help=f"goes up by 1 every {FAMILY_SIZE} problems")
    parser.add_argument("--jobs", type=int, default=1, help="processes (default: 1)")
    parser.add_argument("--max-elements", type=int, default=300_000, help="roughly (default: 300000)")
    parser.add_argument("--seconds", type=float, default=math.inf, help="start no problem after this long")
    args = parser.parse_args()

    start = time.time()
    counts = [min(FAMILY_SIZE, args.count - done) for done in range(0, args.count, FAMILY_SIZE)]
    total = failed = 0
    with process_pool(args.jobs) as pool:
        tasks = [
            pool.submit(run_family, args, seed, count, start + args.seconds)
            for seed, count in enumerate(counts, args.seed)
        ]
        for task in tasks:
            ran, failures = task.result()
            total, failed = total + ran, failed + len(failures)
            if failures:
                print(f"{failures[0]}\n    That kernel failed {len(failures)} of {ran} problems.", flush=True)
    seconds = time.time() - start
    print(f"{total - failed} passed, {failed} failed, {args.count - total} not run, in {seconds:.0f} s")
    return 1 if failed else 0


if __name__ == "__main__":
    raise SystemExit(main())
