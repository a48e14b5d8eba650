"""Times each of thousands of candidates once, on cold data: enough to find the few worth timing with care."""

import multiprocessing
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import partial
from itertools import cycle, pairwise
from typing import Any

from benchmarks.job import shared_timer
from bnorm_ocl.engine import Engine
from bnorm_ocl.launcher import Launcher
from bnorm_ocl.params import Conf
from bnorm_ocl.problem import Problem
from bnorm_ocl.tuning.processes import process_pool
from bnorm_ocl.tuning.search import pinned
from bnorm_ocl.variant import Binding

Run = Callable[[], object]
Turn = AbstractContextManager[Any]  # held by the one process that may use the device


def screen(
    device: str | None, trials: Mapping[Problem, Sequence[Conf]], jobs: int
) -> dict[Problem, dict[Conf, float]]:
    """Planning a launch takes longer than most launches, so several processes plan, and take turns to run."""
    with multiprocessing.get_context("spawn").Manager() as manager, process_pool(jobs) as pool:
        times = pool.map(partial(_screen, device, manager.Lock()), trials, trials.values())
        return dict(zip(trials, times, strict=True))


def _screen(device: str | None, turn: Turn, problem: Problem, confs: Sequence[Conf]) -> dict[Conf, float]:
    timer = shared_timer(device)
    engine = timer.engine
    launchers = [Launcher(pinned(timer, problem, conf), Binding()) for conf in confs]
    with turn:
        sets = timer.load(problem)
        scratchpad = engine.runtime.allocate(max(each.scratchpad_size for each in launchers))
        engine.runtime.finish(engine.queue)
    runs: list[Run] = [
        partial(launcher.run, engine.queue, buffers | {"scratchpad": scratchpad})
        for launcher, buffers in zip(launchers, cycle(sets))
    ]
    timing = _in_a_graph if engine.runtime.name == "cuda" else _one_by_one
    return dict(zip(confs, timing(engine, turn, runs), strict=True))


def _one_by_one(engine: Engine, turn: Turn, runs: list[Run]) -> list[float]:
    """The better of two times, as a first launch may compile."""

    def once_us(run: Run) -> float:
        start = time.perf_counter()
        run()
        engine.runtime.finish(engine.queue)
        return (time.perf_counter() - start) * 1e6

    with turn:
        return list(map(min, [*map(once_us, runs)], [*map(once_us, runs)]))


def _in_a_graph(engine: Engine, turn: Turn, runs: list[Run]) -> list[float]:
    from cuda.bindings import driver

    from bnorm_ocl.runtime.cuda import _ok

    queue, external = engine.queue, driver.CUevent_record_flags.CU_EVENT_RECORD_EXTERNAL
    with engine.runtime._current():  # type: ignore[attr-defined]
        marks = [_ok(driver.cuEventCreate(0)) for _ in range(len(runs) + 1)]
        _ok(driver.cuStreamBeginCapture(queue, driver.CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_RELAXED))
        for run, mark in zip([runs[-1], *runs], marks, strict=True):  # the first warms up
            run()
            _ok(driver.cuEventRecordWithFlags(mark, queue, external))
        graph = _ok(driver.cuStreamEndCapture(queue))
        replay = _ok(driver.cuGraphInstantiate(graph, 0))
        _ok(driver.cuGraphUpload(replay, queue))
        with turn:
            _ok(driver.cuGraphLaunch(replay, queue))
            engine.runtime.finish(queue)
        times_us = [_ok(driver.cuEventElapsedTime(*pair)) * 1e3 for pair in pairwise(marks)]
        driver.cuGraphExecDestroy(replay)
        driver.cuGraphDestroy(graph)
        for mark in marks:
            driver.cuEventDestroy(mark)
    return times_us
