"""What a runtime does: compile, allocate and launch. It knows nothing of normalization.

Every kernel takes a structure of plain values. Under OpenCL some buffers come before it.
"""

import os
import threading
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, Protocol

import numpy as np

from bnorm_ocl.errors import DeviceError

Memory = tuple[Any, int]  # a buffer and an offset; or, where addresses are plain, any owner and an address
LANE_CACHE_SIZE = 64


class Launch(NamedTuple):
    kernel: Any
    groups: int
    group_size: int
    local_bytes: int
    tail: bytes  # the part of the structure that is the same in every call


class DeviceFacts(NamedTuple):
    """What the driver says of a device."""

    name: str
    kind: str
    vendor: str
    driver: str
    compute_units: int
    max_work_group: int
    max_allocation_bytes: int
    vector_width: int
    fp64: bool
    ptx: int
    shares_slabs: bool
    local_bytes: int
    cache_bytes: int
    converts_bf16: bool = False


class Allocator(Protocol):
    def allocate(self, nbytes: int) -> Memory: ...

    def zero(self, queue: Any, memory: Memory, nbytes: int) -> None: ...


class Lane:
    """The library's own memory for one queue or thread, whose launches run one after another."""

    MAILBOX_BYTES = 4 << 20
    LAST_TAG = 2**32 - 1

    def __init__(self, runtime: Allocator) -> None:
        self._runtime = runtime
        self._scratchpads: list[Memory] = []  # launches in flight may still use an outgrown one
        self._scratchpad_bytes = 0
        self._mailbox: Memory | None = None
        self.clean_bytes = 0  # of the mailbox: zeroes, or letters with earlier tags
        self.tag = 0

    def scratchpad(self, nbytes: int) -> Memory:
        if nbytes > self._scratchpad_bytes:
            grown = max(nbytes, 2 * self._scratchpad_bytes)
            self._scratchpads.append(self._runtime.allocate(grown))
            self._scratchpad_bytes = grown
        return self._scratchpads[-1]

    def mailbox(self, queue: Any, nbytes: int) -> tuple[Memory, int]:
        """Memory through which work-groups meet, and a tag that nothing in it has yet."""
        if self._mailbox is None:
            self._mailbox = self._runtime.allocate(self.MAILBOX_BYTES)
        if self.tag == self.LAST_TAG:
            self.clean_bytes = self.tag = 0
        if nbytes > self.clean_bytes:
            clean = min(self.MAILBOX_BYTES, 1 << (nbytes - 1).bit_length())
            self._runtime.zero(queue, self._mailbox, clean)
            self.clean_bytes = clean
        self.tag += 1
        return self._mailbox, self.tag


class Runtime(ABC):
    name: str
    facts: DeviceFacts
    queue: Any
    host_pointers = False  # kernels can take the address of host memory
    caller: Any = None  # a direct.Caller, where the host can call the kernels itself
    program_cache_size: int | None = 256
    forked = False

    def __init__(self) -> None:
        self.lock = threading.RLock()  # held while enqueueing: kernels and lanes are shared
        self.compiles = 0
        self._programs = lru_cache(self.program_cache_size)(self._counted_build)
        _RUNTIMES.add(self)

    def kernel(self, source: str, name: str, registers: int = 0, local_bytes: int = 0) -> Any:
        """A kernel of the program, built on first need. `registers` caps a work-item's, on NVIDIA."""
        self.check_process()
        return self._find_kernel(self._programs(source, registers), name, local_bytes)

    def check_process(self) -> None:
        if self.forked:
            raise DeviceError(FORK_MESSAGE)

    def _counted_build(self, source: str, registers: int) -> Any:
        self.compiles += 1
        return self._build(source, registers)

    @abstractmethod
    def _build(self, source: str, registers: int) -> Any: ...

    @abstractmethod
    def _find_kernel(self, program: Any, name: str, local_bytes: int) -> Any: ...

    @abstractmethod
    def lane(self, queue: Any) -> Lane:
        """Call with the lock held, and keep it until the launches that use the lane are enqueued."""

    @abstractmethod
    def enqueue(
        self, queue: Any, launches: Sequence[Launch], buffers: list[Any], head: bytes, wait_for: Any = None
    ) -> Any:
        """Runs the launches in order, each with the structure `head + tail`. Call with the lock held."""

    @abstractmethod
    def allocate(self, nbytes: int) -> Memory: ...

    @abstractmethod
    def zero(self, queue: Any, memory: Memory, nbytes: int) -> None: ...

    @abstractmethod
    def copy(self, queue: Any, to: Memory, source: Memory, nbytes: int) -> None: ...

    @abstractmethod
    def upload(self, queue: Any, to: Memory, array: np.ndarray) -> None: ...

    @abstractmethod
    def download(self, queue: Any, array: np.ndarray, source: Memory) -> None: ...

    @abstractmethod
    def finish(self, queue: Any) -> None: ...

    @abstractmethod
    def time_us(self, queue: Any, work: Callable[[], object], repeats: int = 5) -> float:
        """The device's median time for what `work` enqueues, without the host's time to enqueue it."""


def as_bytes(array: np.ndarray) -> np.ndarray:
    """A view of a dense array that the buffer protocol takes, which it does not for bfloat16."""
    return array.reshape(-1).view(np.uint8)


FORK_MESSAGE = (
    "This process was forked after its parent opened a device, and drivers do not survive a fork. "
    "Start workers with multiprocessing.get_context('spawn'), or create the first Engine after forking."
)
_RUNTIMES: weakref.WeakSet[Runtime] = weakref.WeakSet()


def _mark_forked() -> None:
    for runtime in _RUNTIMES:
        runtime.forked = True


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_mark_forked)
