"""Finds the parameters that beat the model's choice for one problem."""

import math
import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from bnorm_ocl import model
from bnorm_ocl.descriptor import Descriptor
from bnorm_ocl.errors import DeviceError
from bnorm_ocl.hardware import Hardware
from bnorm_ocl.params import REDUCTIONS, Conf
from bnorm_ocl.problem import Problem
from bnorm_ocl.stages import variant_of
from bnorm_ocl.tuning.journal import Journal
from bnorm_ocl.tuning.timing import Timer
from bnorm_ocl.view import lower

COMPILE_HANDICAP = 1.1  # or near ties would spend a short budget on compiling unusual kernels
HOPELESS = 4  # times the price of the model's choice; the model is never that far off
OPENING = 8  # candidates that are tried before any neighbour
FINALISTS = 3
ROUNDS = 7
# A finalist must win all rounds but one, each by this factor. Were it no faster than the model's
# choice, it would win six of seven, by any margin at all, one time in sixteen.
MARGIN = 1.02


@dataclass
class Search:
    problem: Problem
    choice: Conf  # the model's
    candidates: int
    times_us: dict[Conf, float] = field(default_factory=dict)  # of those that the budget allowed
    winners: list[Conf] = field(default_factory=list)  # faster than `choice` beyond noise, fastest first
    failures: dict[Conf, str] = field(default_factory=dict)


def candidates(problem: Problem, hardware: Hardware, deterministic: bool) -> list[Conf]:
    """The model's choice, then all that are not hopeless in the order of their predicted times."""
    lowered = lower(problem)
    usual = model.rank(lowered, hardware, deterministic=deterministic)
    wider = model.rank(lowered, hardware, deterministic=deterministic, exhaustive=True)
    built = {variant_of(conf, lowered, hardware) for _, conf in usual}

    def promise(priced: tuple[float, Conf]) -> float:
        time_us, conf = priced
        return time_us if variant_of(conf, lowered, hardware) in built else time_us * COMPILE_HANDICAP

    ranked = sorted((each for each in usual + wider if each[0] < HOPELESS * usual[0][0]), key=promise)
    return list(dict.fromkeys([usual[0][1], *(conf for _, conf in ranked)]))


def pinned(timer: Timer, problem: Problem, conf: Conf) -> Descriptor:
    return Descriptor(timer.engine, problem, deterministic=False, params=conf)


def search(
    timer: Timer,
    problem: Problem,
    confs: list[Conf],
    seconds: float,
    journal: Journal | None = None,
    progress: Callable[[float], None] = lambda fraction: None,
) -> Search:
    """Times `confs` until the seconds are spent, then the best few against the first, in rounds.

    What the journal already holds is not timed again, and counts towards the seconds.
    """
    found = Search(problem, confs[0], len(confs))

    def measure(conf: Conf, lap: int) -> tuple[float, float]:
        name, start = f"{lap} {conf}", time.perf_counter()
        if journal and name in journal.times_us:
            return journal.times_us[name], journal.costs_s[name]
        time_us = timer.time_us(pinned(timer, problem, conf), repeats=3)
        cost_s = time.perf_counter() - start
        if journal:
            journal.add(name, time_us, cost_s)
        return time_us, cost_s

    spent = 0.0
    for count, conf in enumerate(_in_turn(confs, found.times_us), 1):
        try:
            found.times_us[conf], cost_s = measure(conf, 0)
        except DeviceError as error:
            if conf == found.choice:
                raise
            found.failures[conf], cost_s = str(error), 0
        spent += cost_s
        progress(min(max(spent / seconds, count / len(confs)), 1))
        if spent > seconds and count > 1:
            break
    _run_finals(found, lambda conf, lap: measure(conf, lap)[0])
    return found


def _in_turn(confs: list[Conf], times_us: dict[Conf, float]) -> Iterator[Conf]:
    """In order, but every second one is the nearest to the fastest so far, in case the order is poor."""
    places = np.array([_place(conf) for conf in confs])
    tried = np.zeros(len(confs), bool)
    for turn in range(len(confs)):
        distances = np.zeros(len(confs))
        if turn >= OPENING and turn % 2:
            distances = abs(places - _place(min(times_us, key=times_us.__getitem__))).sum(1)
        index = np.where(tried, np.inf, distances).argmin()
        tried[index] = True
        yield confs[index]


def _place(conf: Conf) -> list[float]:
    """A tile's area sets the number of work-groups, so it and the width vary apart."""
    sizes = conf.ic_block, conf.ic_block * conf.sp_block, conf.vect, conf.unroll, conf.work_group, conf.passes
    return [*map(math.log2, sizes), *(conf.reduction == each for each in REDUCTIONS)]


def _run_finals(found: Search, measure: Callable[[Conf, int], float]) -> None:
    """The fastest of many noisy times is too low, so decide on fresh ones, taken in turn against drift."""
    fastest = sorted(found.times_us, key=found.times_us.__getitem__)
    finalists = fastest[: min(fastest.index(found.choice), FINALISTS)]
    if not finalists:
        return
    laps: dict[Conf, list[float]] = {conf: [] for conf in (found.choice, *finalists)}
    for lap in range(1, ROUNDS + 1):
        for conf, times in laps.items():
            times.append(measure(conf, lap))
    found.times_us |= {conf: statistics.median(times) for conf, times in laps.items()}
    for conf in sorted(finalists, key=found.times_us.__getitem__):
        wins = sum(
            ours * MARGIN < theirs for ours, theirs in zip(laps[conf], laps[found.choice], strict=True)
        )
        if wins >= ROUNDS - 1:
            found.winners.append(conf)
