"""Runs our interfaces and the peers in turn, in separate processes.

So neither side's threads spin while the other is timed, and a crash costs one figure, not the run.
"""

import argparse
import os
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor, wait
from importlib import import_module
from types import ModuleType

from benchmarks import array_contenders
from benchmarks.job import Job
from bnorm_ocl.benchdnn import format_problem
from bnorm_ocl.engine import default_engine
from bnorm_ocl.problem import Problem
from bnorm_ocl.tuning.processes import DEFAULT_JOBS, spawn
from bnorm_ocl.tuning.timing import count_sets

INTERFACES = ("torch", "torch_wall", "torch_compiled", "cuda", "opencl", "opencl_wall", "numpy", "one_call")
PEERS = ("eager", "eager_wall", "compiled")
Times = dict[str, float]

# Memory that is freed stays with the process, in huge pages, as under the allocators that PyTorch's
# tuning guide recommends. Otherwise page faults on fresh outputs are most of a CPU's time.
_WARM_ALLOCATOR = {
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": str(1 << 40),
    "THP_MEM_ALLOC_ENABLE": "1",
}
_SPIN_SECONDS = 0.05  # longer than GNU OpenMP's threads spin after their work


def names_among(choices: Sequence[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        names = [] if text == "none" else text.split(",")
        if not set(names) <= set(choices):
            raise argparse.ArgumentTypeError(f"got {text!r}, expected none or any of {','.join(choices)}")
        return names

    return parse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", help="cpu, gpu or gpu:N (default: BN_DEVICE, or the best)")
    parser.add_argument("--interfaces", type=names_among(INTERFACES), help=f"any of {','.join(INTERFACES)}")
    parser.add_argument(
        "--peers",
        type=names_among(PEERS),
        default=["eager", "compiled"],
        help=f"none, or any of {','.join(PEERS)}",
    )
    parser.add_argument("--jobs", type=int, default=DEFAULT_JOBS, help="processes that compile beforehand")
    parser.add_argument("--stock-allocator", action="store_true", help="leave malloc as users have it")
    parser.add_argument("--csv", help="write the rows here, as they finish")
    parser.add_argument("--json", help="write the rows and the means here")


def _module(name: str) -> ModuleType:
    """PyTorch is imported only where it is used."""
    return (
        array_contenders
        if name in array_contenders.CONTENDERS
        else import_module("benchmarks.torch_contenders")
    )


def _measure(name: str, job: Job) -> float | None:
    return _module(name).measure(name, job)


def _rehearse(name: str, job: Job) -> None:
    _module(name).rehearse(name, job)


class Contest:
    def __init__(self, args: argparse.Namespace, on_gpu: list[str], on_cpu: list[str]) -> None:
        device = args.device or os.environ.get("BN_DEVICE")
        self.hardware = default_engine(device).hardware
        self.gpu = self.hardware.kind == "gpu"
        self.interfaces: list[str] = args.interfaces or (on_gpu if self.gpu else on_cpu)
        self.peers: list[str] = args.peers
        self.failures = 0
        self._jobs = args.jobs
        self._suffix = "".join((device or "").partition(":")[1:])
        self._workers: dict[str | int, ProcessPoolExecutor] = {}
        self._compilers: dict[Job, int] = {}
        os.environ.setdefault("TORCHINDUCTOR_COMPILE_THREADS", "1")  # the layers are what runs in parallel
        if not args.stock_allocator:
            os.environ.update(_WARM_ALLOCATOR)
        print(f"{self.hardware.name}, driver {self.hardware.driver}", flush=True)

    @property
    def names(self) -> list[str]:
        return ["copy", *self.peers, *self.interfaces]

    def job(self, layer: Problem, mode: str, misaligned: bool = False) -> Job:
        cuda = f"cuda{self._suffix}" if self.gpu else None
        sets = count_sets(layer.nbytes, self.hardware)
        return Job(
            layer,
            mode,
            self.hardware.kind + self._suffix,
            cuda,
            self.hardware.compute_units,
            sets,
            misaligned,
        )

    def compile(self, jobs: Sequence[Job]) -> None:
        """Compiles in parallel. `time` reports whatever fails here."""
        if self._jobs < 2 or not jobs:
            return
        start = time.perf_counter()
        self._compilers = {job: index % self._jobs for index, job in enumerate(jobs)}
        # Meanwhile the timing processes import their libraries and open the device.
        tasks = [(self._place(name, jobs[0]), name, jobs[0]) for name in self.names[1:]]
        compiling = [name for name in self.names[1:] if not name.startswith("eager")]
        tasks += [(place, name, job) for job, place in self._compilers.items() for name in compiling]
        wait([self._worker(place).submit(_rehearse, name, job) for place, name, job in tasks])
        print(f"compiled in {time.perf_counter() - start:.0f} s", flush=True)

    def time(self, job: Job) -> Times:
        """Microseconds by name. "copy" is the faster of the runtime's and PyTorch's."""
        names = self.names + ["torch_copy"] * bool(self.peers)
        times = {name: time_us for name in names if (time_us := self._time_one(name, job)) is not None}
        if copies := [times.pop(name) for name in ("copy", "torch_copy") if name in times]:
            times["copy"] = min(copies)
        return times

    def _time_one(self, name: str, job: Job) -> float | None:
        time.sleep(0 if self.gpu else _SPIN_SECONDS)
        place = self._place(name, job)
        try:
            return self._worker(place).submit(_measure, name, job).result()
        except Exception as error:
            self.failures += 1
            print(f"FAILED {name}, {job.mode}, {format_problem(job.layer)}", file=sys.stderr)
            print(str(error.__cause__ or error)[-1200:], file=sys.stderr, flush=True)
            self._workers.pop(place).shutdown()  # a GPU context does not recover from a fault
            return None

    def _place(self, name: str, job: Job) -> str | int:
        """A compiled function is timed where it was compiled. Our kernels come from the caches on disk."""
        if name.endswith("compiled"):
            return self._compilers.get(job, 0)
        return "peers" if name in (*PEERS, "torch_copy") else "ours"

    def _worker(self, place: str | int) -> ProcessPoolExecutor:
        if place not in self._workers:
            self._workers[place] = spawn(1)
        return self._workers[place]
