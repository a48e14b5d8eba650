"""The tuner's decisions, on a clock that the tests script."""

import itertools
from dataclasses import replace
from types import SimpleNamespace

import pytest
from helpers import problem

from bnorm_ocl import table
from bnorm_ocl.errors import DeviceError
from bnorm_ocl.tuning import search
from bnorm_ocl.tuning.journal import Journal
from bnorm_ocl.view import lower

PROBLEM = problem("--tag=nhwc --flags=CHR mb8ic64ih28")


@pytest.fixture
def confs(engine):
    return search.candidates(PROBLEM, engine.hardware, deterministic=True)[:4]


@pytest.fixture
def run(engine, confs, monkeypatch):
    """Searches where each timing takes a second, and the candidates take these times in a cycle."""
    monkeypatch.setattr(search, "time", SimpleNamespace(perf_counter=itertools.count().__next__))

    def run(*times_us, seconds=100, journal=None):
        cycles = dict(zip(confs, map(itertools.cycle, times_us), strict=True))

        def time_us(desc, repeats):
            if isinstance(value := next(cycles[desc.conf]), BaseException):
                raise value
            return value

        return search.search(
            SimpleNamespace(engine=engine, time_us=time_us), PROBLEM, confs, seconds, journal
        )

    return run


def test_clear_winners_come_fastest_first(run, confs):
    assert run([10], [9], [12], [8]).winners == [confs[3], confs[1]]


def test_neither_a_slight_gain_nor_luck_wins(run):
    assert run([10], [9.9], [5, 11, 11], [9, 11]).winners == []


def test_the_budget_ends_the_search(run, confs):
    found = run([10], [11], [12], [1], seconds=2.5)
    assert (list(found.times_us), found.winners) == (confs[:3], [])


def test_a_candidate_that_cannot_run_is_recorded(run, confs):
    found = run([10], [DeviceError("no room")], [5], [12])
    assert (found.failures, found.winners) == ({confs[1]: "no room"}, [confs[2]])


def test_a_search_resumes_with_what_it_had_measured(run, confs, engine, user_table, tmp_path):
    key = table.key_of(lower(PROBLEM), engine.hardware)
    with pytest.raises(KeyboardInterrupt):
        run([10], [20], [KeyboardInterrupt()], [30], journal=Journal(user_table, key))
    (path,) = tmp_path.rglob("*.jsonl")
    path.write_text(path.read_text() + '\n["0 red=cut sho')
    again = [AssertionError("timed again")]
    found = run(again, again, [25], [30], journal=Journal(user_table, key))
    assert list(found.times_us.values()) == [10, 20, 25, 30]
    assert len(Journal(user_table, key).times_us) == 4


def test_a_poor_order_is_mended_by_trying_neighbours(engine, monkeypatch):
    monkeypatch.setattr(search, "time", SimpleNamespace(perf_counter=itertools.count().__next__))
    first = search.candidates(PROBLEM, engine.hardware, deterministic=True)[0]
    distant = [replace(first, sp_block=1 + each) for each in range(100)]
    good, best = (replace(first, sp_block=each) for each in (5000, 5001))
    timer = SimpleNamespace(
        engine=engine, time_us=lambda desc, repeats: {good: 5, best: 4}.get(desc.conf, 10)
    )
    monkeypatch.setattr(search, "pinned", lambda timer, problem, conf: SimpleNamespace(conf=conf))
    assert search.search(timer, PROBLEM, [first, good, *distant, best], seconds=12).winners == [best, good]
