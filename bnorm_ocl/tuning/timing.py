"""Times descriptors on data that stays on the device and is out of its caches."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

import numpy as np

from bnorm_ocl.descriptor import Descriptor
from bnorm_ocl.engine import Engine
from bnorm_ocl.hardware import Hardware
from bnorm_ocl.launcher import Launcher
from bnorm_ocl.problem import Problem
from bnorm_ocl.runtime.base import Memory
from bnorm_ocl.signature import Argument, signature
from bnorm_ocl.variant import Binding
from bnorm_ocl.view import ceil_div, round_up

BufferSet = dict[str, Memory]

_MAX_SETS = 64  # so that a step stays within the few hundred launches that a runtime can time at once
_GPU_COLD_BYTES = 200_000_000
_ALIGNMENT = 512
_BLOCK = 1 << 16  # random values, repeated to fill a buffer
_POSITIVE = ("variance", "running_variance", "scale", "partials")


def count_sets(nbytes: int, hardware: Hardware) -> int:
    """How many tensors of this size to take in turn, so that each has left the cache before its next use."""
    cold_bytes = max(2 * hardware.cache_bytes, _GPU_COLD_BYTES if hardware.kind == "gpu" else 0)
    if nbytes > 4 * cold_bytes:
        return 1
    wanted = min(max(ceil_div(cold_bytes, max(nbytes, 1)), 2), _MAX_SETS)
    return max(min(wanted, hardware.max_allocation_bytes // _stride(nbytes)), 1)


def least_bytes(problem: Problem) -> int:
    """What any implementation must move: each full-size tensor once."""
    tensors = ("src", "dst", "residual", "diff_dst", "diff_src", "diff_residual")
    return problem.nbytes * sum(name in tensors for name in required_arguments(problem))


def required_arguments(problem: Problem) -> dict[str, Argument]:
    return {name: argument for name, argument in signature(problem).items() if not argument.optional}


@dataclass
class _Buffer:
    memory: Memory
    nbytes: int
    holds: np.dtype | None = None  # the type of the random values that fill it, unless it was written since


class Timer:
    """Keeps one buffer for each argument name, so that the next candidate or problem costs no set-up."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self._buffers: dict[str, _Buffer] = {}
        self._loaded: tuple[Problem, ...] = ()
        self._sets: list[BufferSet] = []

    def time_us(self, *descs: Descriptor, repeats: int = 5) -> float:
        """The device's time for one descriptor, or for a step: forward on every set, then backward."""
        runtime, queue = self.engine.runtime, self.engine.queue
        sets = self.load(*(desc.problem for desc in descs))
        launchers = [Launcher(desc, Binding()) for desc in descs]
        scratchpad = self._reserve("scratchpad", max(each.scratchpad_size for each in launchers)).memory
        launches = []
        for desc, launcher in zip(descs, launchers, strict=True):
            names = required_arguments(desc.problem)
            for buffers in sets:
                launches.append(
                    (launcher, {name: buffers[name] for name in names} | {"scratchpad": scratchpad})
                )

        def work() -> None:
            for launcher, memory in launches:
                launcher.run(queue, memory)

        for launcher, memory in launches[:: len(sets)]:  # a first launch may compile or allocate
            launcher.run(queue, memory)
        runtime.finish(queue)
        return runtime.time_us(queue, work, repeats) / len(sets)

    def copy_us(self, nbytes: int, repeats: int = 5) -> float:
        """The time of the device's plain copy of a tensor, by the same method."""
        runtime, queue = self.engine.runtime, self.engine.queue
        count, stride = count_sets(nbytes, self.engine.hardware), _stride(nbytes)
        self._loaded, self._sets = (), []
        src, dst = (self._reserve(name, count * stride) for name in ("src", "dst"))
        if src.holds is None:  # untouched pages of a CPU are all one page of zeros
            self._fill("src", np.dtype(np.float32))

        def work() -> None:
            for start in range(0, count * stride, stride):
                runtime.copy(queue, _at(dst.memory, start), _at(src.memory, start), nbytes)

        return runtime.time_us(queue, work, repeats) / count

    def load(self, *problems: Problem) -> list[BufferSet]:
        """Sets of all the arrays that these problems need, inputs filled. They last until the next call."""
        if problems != self._loaded:
            self._loaded, self._sets = (), []
            count = count_sets(problems[0].nbytes, self.engine.hardware)
            sets: list[BufferSet] = [{} for _ in range(count)]
            for problem in problems:
                for name, argument in required_arguments(problem).items():
                    if name not in sets[0]:
                        for buffers, memory in zip(sets, self._place(name, argument, count), strict=True):
                            buffers[name] = memory
            self._loaded, self._sets = problems, sets
        return self._sets

    def _place(self, name: str, argument: Argument, count: int) -> Iterable[Memory]:
        dtype = argument.dtypes[0]
        stride = _stride(math.prod(argument.shapes[0]) * dtype.itemsize)
        buffer = self._reserve(name, count * stride)
        if argument.role != "out" and (buffer.holds is None or buffer.holds != dtype):
            self._fill(name, dtype)
        if argument.written:
            buffer.holds = None
        return (_at(buffer.memory, index * stride) for index in range(count))

    def _reserve(self, name: str, nbytes: int) -> _Buffer:
        if name not in self._buffers or self._buffers[name].nbytes < nbytes:
            self.engine.runtime.finish(self.engine.queue)
            self._buffers.pop(name, None)  # before the next is allocated, so that both need not fit
            self._buffers[name] = _Buffer(self.engine.runtime.allocate(_stride(nbytes)), _stride(nbytes))
        return self._buffers[name]

    def _fill(self, name: str, dtype: np.dtype) -> None:
        """Uploads one small block, and doubles it on the device."""
        runtime, queue, buffer = self.engine.runtime, self.engine.queue, self._buffers[name]
        block = random_block(name, dtype).view(np.uint8)[: buffer.nbytes]
        runtime.upload(queue, buffer.memory, block)
        filled = block.nbytes
        while filled < buffer.nbytes:
            runtime.copy(
                queue, _at(buffer.memory, filled), buffer.memory, min(filled, buffer.nbytes - filled)
            )
            filled *= 2
        buffer.holds = dtype


@cache
def random_block(name: str, dtype: np.dtype) -> np.ndarray:
    """Plausible values for the argument of this name, to be repeated."""
    rng = np.random.default_rng(list(name.encode()))
    if name == "mask":
        return rng.random(_BLOCK) < 0.9
    if dtype.kind in "iu":
        return rng.integers(0, 256, _BLOCK).astype(dtype)
    return (rng.uniform(0.5, 1.5, _BLOCK) if name in _POSITIVE else rng.normal(size=_BLOCK)).astype(dtype)


def _stride(nbytes: int) -> int:
    """With room to spare, so that a benchmark can start an array off its boundary."""
    return round_up(nbytes + 1, _ALIGNMENT)


def _at(memory: Memory, offset: int) -> Memory:
    return memory[0], memory[1] + offset
