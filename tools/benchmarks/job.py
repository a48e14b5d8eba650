"""One thing to time, and the clocks that time it."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

from bnorm_ocl.engine import default_engine
from bnorm_ocl.problem import Problem
from bnorm_ocl.tuning.timing import Timer, least_bytes

MODES = ("step", "forward", "backward", "inference")
REPEATS = 5
Work = Callable[[], object]


@dataclass(frozen=True)
class Job:
    layer: Problem  # the training forward
    mode: str
    opencl: str  # the device, as Engine names it under each runtime
    cuda: str | None
    threads: int
    sets: int  # of buffers, taken in turn
    misaligned: bool = False  # full-size inputs start one element past a boundary

    @property
    def forward(self) -> Problem:
        return replace(self.layer, prop="inference") if self.mode == "inference" else self.layer

    @property
    def passes(self) -> tuple[Problem, ...]:
        backward = replace(self.layer, direction="backward")
        return {"step": (self.forward, backward), "backward": (backward,)}.get(self.mode, (self.forward,))

    @property
    def floor_copies(self) -> float:
        """The time, in copies of the input, of moving each tensor once."""
        return sum(map(least_bytes, self.passes)) / (2 * self.layer.nbytes)


@cache
def shared_timer(device: str | None) -> Timer:
    return Timer(default_engine(device))


def wall_us(job: Job, work: Work, finish: Work = lambda: None) -> float:
    """The median for one set. Short work is repeated more, for up to 30 ms a repeat."""

    def once() -> float:
        start = time.perf_counter()
        work()
        finish()
        return time.perf_counter() - start

    once()
    times: list[float] = []
    while len(times) < REPEATS or (sum(times) < 0.03 * REPEATS and len(times) < 10 * REPEATS):
        times.append(once())
    return statistics.median(times) * 1e6 / job.sets
