"""Other processes, which fill the kernel caches on disk faster than one can."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor, wait
from contextlib import contextmanager

from bnorm_ocl.descriptor import Descriptor
from bnorm_ocl.engine import default_engine
from bnorm_ocl.launcher import Launcher
from bnorm_ocl.params import Conf
from bnorm_ocl.problem import Problem
from bnorm_ocl.stages import variant_of
from bnorm_ocl.tuning.timing import Timer
from bnorm_ocl.variant import Binding
from bnorm_ocl.view import lower

DEFAULT_JOBS = max(min((os.cpu_count() or 1) - 2, 14), 1)


def spawn(jobs: int) -> ProcessPoolExecutor:
    # Neither PoCL nor CUDA survives a fork.
    return ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _start)


def _start() -> None:
    """The parent answers Ctrl-C, and a worker must not outlive a parent that was killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_follow_parent, daemon=True).start()


def _follow_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


@contextmanager
def process_pool(jobs: int) -> Iterator[ProcessPoolExecutor]:
    """Drops the work that is still queued on leaving, so that Ctrl-C need not wait for it."""
    pool = spawn(jobs)
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def precompile(device: str | None, trials: Mapping[Problem, Sequence[Conf]], jobs: int) -> int:
    """Returns how many programs the trials need. One that fails to build is reported when it is timed."""
    hardware = default_engine(device).hardware
    builds = {}
    for problem in sorted(trials, key=lambda problem: -problem.size):  # the smallest is left to build with
        lowered = lower(problem)
        for variant, conf in {variant_of(conf, lowered, hardware): conf for conf in trials[problem]}.items():
            builds[variant.source(Binding())] = problem, conf
    with process_pool(jobs) as pool:
        wait([pool.submit(_build, device, problem, conf) for problem, conf in builds.values()])
    return len(builds)


def _build(device: str | None, problem: Problem, conf: Conf) -> None:
    desc = Descriptor(default_engine(device), problem, deterministic=False, params=conf)
    Launcher(desc, Binding())
    if desc.engine.hardware.kind == "cpu":  # PoCL finishes a build at the first launch
        Timer(desc.engine).time_us(desc, repeats=1)
