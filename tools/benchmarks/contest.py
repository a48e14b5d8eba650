"""Runs our interfaces and the peers in turn, each side in a process of its own.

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
from bnorm_ocl.tuning.processes import DEFAULT_JOBS, process_pool, spawn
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
    return _module(name).CONTENDERS[name](job)


def _rehearse(name: str, job: Job) -> None:
    _module(name).rehearse(name, job)


def _pin_threads() -> None:
    os.environ.setdefault("OMP_PROC_BIND", "true")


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
        self._workers: dict[bool, ProcessPoolExecutor] = {}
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
        """Fills the compilers' caches on disk. `time` reports whatever fails here."""
        if self._jobs < 2 or not jobs:
            return
        start = time.perf_counter()
        # Meanwhile the timing processes import their libraries and open the device.
        started = [self._worker(name in PEERS).submit(_rehearse, name, jobs[0]) for name in self.names[1:]]
        slowest_first = ("compiled", "torch_compiled", "torch", "cuda", "opencl", "numpy", "one_call")
        names = [name for name in slowest_first if name in self.names or f"{name}_wall" in self.names]
        with process_pool(self._jobs) as pool:
            wait(started + [pool.submit(_rehearse, name, job) for name in names for job in jobs])
        print(f"compiled in {time.perf_counter() - start:.0f} s", flush=True)

    def time(self, job: Job) -> Times:
        """Microseconds by name. "copy" is the faster of the runtime's and PyTorch's."""
        times = self._time_each(["torch_copy", *self.peers] if self.peers else [], job)
        time.sleep(0 if self.gpu else _SPIN_SECONDS)
        times |= self._time_each(["copy", *self.interfaces], job)
        if copies := [times.pop(name) for name in ("copy", "torch_copy") if name in times]:
            times["copy"] = min(copies)
        return times

    def _time_each(self, names: list[str], job: Job) -> Times:
        times = {}
        for name in names:
            peer = name in (*PEERS, "torch_copy")
            try:
                if (time_us := self._worker(peer).submit(_measure, name, job).result()) is not None:
                    times[name] = time_us
            except Exception as error:
                self.failures += 1
                print(f"FAILED {name}, {job.mode}, {format_problem(job.layer)}", file=sys.stderr)
                print(str(error.__cause__ or error)[-1200:], file=sys.stderr, flush=True)
                self._workers.pop(peer).shutdown()  # a GPU context does not recover from a fault
        return times

    def _worker(self, peer: bool) -> ProcessPoolExecutor:
        if peer not in self._workers:
            self._workers[peer] = spawn(1, _pin_threads if peer and not self.gpu else None)
        return self._workers[peer]
