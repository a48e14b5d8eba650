"""Tunes many problems into one table: search, check the winner, keep it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import as_completed
from dataclasses import dataclass, field
from pathlib import Path

from bnorm_ocl import table
from bnorm_ocl.check import Mismatch, verify
from bnorm_ocl.descriptor import Descriptor
from bnorm_ocl.engine import default_engine
from bnorm_ocl.errors import DeviceError
from bnorm_ocl.params import Conf
from bnorm_ocl.problem import Problem
from bnorm_ocl.table_format import Entry, Key
from bnorm_ocl.tuning.journal import Journal
from bnorm_ocl.tuning.processes import precompile, process_pool
from bnorm_ocl.tuning.search import Search, candidates, search
from bnorm_ocl.tuning.timing import Timer
from bnorm_ocl.validity import why_invalid
from bnorm_ocl.view import lower

CHECKED_ELEMENTS = 1 << 22  # of a larger tensor, whole channels or groups are sampled
Progress = Callable[[Problem, float], None]
Verdict = tuple[Conf | None, dict[Conf, str]]  # the fastest right one, and the faults of those before it


@dataclass(frozen=True)
class Outcome:
    search: Search
    kept: Conf | None

    @property
    def conf(self) -> Conf:
        return self.kept or self.search.choice


@dataclass
class Tuner:
    device: str | None
    path: Path
    seconds: float  # of searching, for each problem
    max_candidates: int
    deterministic: bool = True
    jobs: int = 1
    timer: Timer = field(init=False)

    def __post_init__(self) -> None:
        self.timer = Timer(default_engine(self.device))
        table.merge(self.path, [])  # a broken or read-only table must show before any time is spent

    def untuned(self, problems: Iterable[Problem]) -> list[Problem]:
        """One problem for each key that the table lacks."""
        present = {entry.key for entry in table.read(self.path) if self._settles(entry)}
        by_key = {self._key(problem): problem for problem in problems if problem.size}
        return [problem for key, problem in by_key.items() if key not in present]

    def run(self, problems: Sequence[Problem], progress: Progress) -> Iterator[Outcome]:
        """Each outcome is in the table when it is given. The journals go once all are."""
        if self.jobs > 1:
            yield from self._run_in_phases(problems, progress)
        else:
            for problem in problems:
                found = self._search(problem, self._candidates(problem), progress)
                yield self._keep(found, first_right(self.device, problem, found.winners))
        for problem in problems:
            Journal(self.path, self._key(problem)).discard()

    def _run_in_phases(self, problems: Sequence[Problem], progress: Progress) -> Iterator[Outcome]:
        """Compiling and checking run in parallel, so they must not overlap the timing."""
        trials = {problem: self._candidates(problem) for problem in problems}
        precompile(self.device, trials, self.jobs)
        searches = [self._search(problem, confs, progress) for problem, confs in trials.items()]
        searches.sort(key=lambda found: -found.problem.size)
        with process_pool(self.jobs) as pool:
            checks = {
                pool.submit(first_right, self.device, each.problem, each.winners): each for each in searches
            }
            for check in as_completed(checks):
                yield self._keep(checks[check], check.result())

    def _key(self, problem: Problem) -> Key:
        return table.key_of(lower(problem), self.timer.engine.hardware)

    def _settles(self, entry: Entry) -> bool:
        """A search that may use atomics is another search than one that may not."""
        hardware = self.timer.engine.hardware
        same_search = (entry.conf.reduction != "atomic") == self.deterministic
        return same_search and not why_invalid(entry.conf, entry.key.lowered, hardware)

    def _candidates(self, problem: Problem) -> list[Conf]:
        return candidates(problem, self.timer.engine.hardware, self.deterministic)[: self.max_candidates]

    def _search(self, problem: Problem, confs: list[Conf], progress: Progress) -> Search:
        journal = Journal(self.path, self._key(problem))
        return search(self.timer, problem, confs, self.seconds, journal, lambda part: progress(problem, part))

    def _keep(self, found: Search, verdict: Verdict) -> Outcome:
        winner, faults = verdict
        found.failures |= faults
        if winner:
            times = found.times_us[winner], found.times_us[found.choice]
            table.merge(
                self.path,
                [Entry(self._key(found.problem), winner, self.timer.engine.hardware.driver, *times)],
            )
        return Outcome(found, winner)


def first_right(device: str | None, problem: Problem, confs: Sequence[Conf]) -> Verdict:
    faults = {}
    for conf in confs:
        try:
            desc = Descriptor(default_engine(device), problem, deterministic=False, params=conf)
            verify(desc, max_elements=CHECKED_ELEMENTS)
        except (Mismatch, DeviceError) as error:
            faults[conf] = str(error)
        else:
            return conf, faults
    return None, faults
