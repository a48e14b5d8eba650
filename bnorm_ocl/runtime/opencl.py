"""The OpenCL runtime, through pyopencl."""

import os
import re
import statistics
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache, lru_cache
from typing import Any

import numpy as np
import pyopencl as cl
from pyopencl.tools import PooledBuffer

from bnorm_ocl.errors import DeviceError
from bnorm_ocl.runtime import direct, eventless, pocl
from bnorm_ocl.runtime.base import (
    FORK_MESSAGE,
    LANE_CACHE_SIZE,
    DeviceFacts,
    Lane,
    Launch,
    Memory,
    Runtime,
    as_bytes,
)
from bnorm_ocl.runtime.source import assemble

_UNREPORTED_CACHE_BYTES = 1 << 20
_LEAST_LEAD_S = 2e-4
_MOST_DELAY_ROUNDS = 1 << 24  # a fraction of a second, far inside any watchdog
_PLAIN_MEMORY = frozenset((type(None), cl.Buffer, PooledBuffer))
_opened_in: int | None = None  # the process that loaded the drivers


def list_devices() -> list[cl.Device]:
    """Every device once, the most promising first: discrete GPUs, other GPUs, then CPUs by newest driver."""
    _claim_process()
    return _list_devices()


@cache
def _list_devices() -> list[cl.Device]:
    found: dict[int, cl.Device] = {}
    earlier = pocl.nameless_threads()
    with pocl.sound_cache():
        for platform in _or_nothing(cl.get_platforms):
            found.update((device.int_ptr, device) for device in _or_nothing(platform.get_devices))
    pocl.spread_workers(found.values(), pocl.nameless_threads() - earlier)

    def promise(device: cl.Device) -> tuple[bool, bool, tuple[int, ...]]:
        gpu = kind_of(device) == "gpu"
        return gpu, gpu and not device.host_unified_memory, () if gpu else _version(device.driver_version)

    return sorted(found.values(), key=promise, reverse=True)


def kind_of(device: cl.Device) -> str:
    return "cpu" if device.type & (cl.device_type.CPU | cl.device_type.GPU) == cl.device_type.CPU else "gpu"


def _claim_process() -> None:
    global _opened_in
    if _opened_in not in (None, os.getpid()):
        raise DeviceError(FORK_MESSAGE)
    _opened_in = os.getpid()


def _note_inherited_driver() -> None:
    """The parent may have started PoCL through pyopencl alone."""
    global _opened_in
    if _opened_in is None and pocl.is_loaded():
        _opened_in = os.getppid()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_note_inherited_driver)


def _or_nothing(query: Callable[[], Sequence[Any]]) -> Sequence[Any]:
    try:
        return query()
    except cl.Error:  # OpenCL reports an empty list as an error
        return []


def _version(text: str) -> tuple[int, ...]:
    return tuple(int(number) for number in re.findall(r"\d+", text)[:2])


def _facts(device: cl.Device) -> DeviceFacts:
    kind, maker = kind_of(device), device.vendor.lower().replace("advanced micro devices", "amd")
    nvidia: Any = device if device.platform.name == "NVIDIA CUDA" else None
    ptx = 10 * nvidia.compute_capability_major_nv + nvidia.compute_capability_minor_nv if nvidia else 0
    ptx = ptx if ptx >= 70 else 0
    # A 128-bit access is indivisible from PTX 8.3, which came with driver 545. PoCL has C's ordered atomics.
    shares_slabs = bool(ptx) and _version(device.driver_version) >= (545,)
    shares_slabs |= kind == "cpu" and pocl.drives(device)
    return DeviceFacts(
        name=device.name.strip(),
        kind=kind,
        vendor=next((name for name in ("nvidia", "amd", "intel", "apple") if name in maker), "other"),
        driver=device.driver_version,
        compute_units=device.max_compute_units,
        max_work_group=device.max_work_group_size,
        max_allocation_bytes=device.max_mem_alloc_size,
        vector_width=device.native_vector_width_float if kind == "cpu" else 1,
        fp64="cl_khr_fp64" in device.extensions,
        ptx=ptx,
        shares_slabs=shares_slabs,
        local_bytes=device.local_mem_size,
        cache_bytes=device.global_mem_cache_size or _UNREPORTED_CACHE_BYTES,
    )


@contextmanager
def device_errors(doing: str) -> Iterator[None]:
    try:
        yield
    except cl.Error as error:
        raise DeviceError(f"{doing}: {error}") from error


def _new_kernel(program: cl.Program, name: str) -> cl.Kernel:
    kernel = cl.Kernel(program, name)
    kernel.set_scalar_arg_dtypes([None] * (kernel.num_args - 1) + [np.dtype("V8")])
    return kernel


class OpenCLRuntime(Runtime):
    name = "opencl"
    _delay_rounds = 1 << 16

    def __init__(self, device: cl.Device | cl.CommandQueue) -> None:
        """Opens a device, or adopts a queue, and proves it with a small kernel."""
        super().__init__()
        _claim_process()
        with device_errors("Cannot open the device"):
            self.queue = (
                device if isinstance(device, cl.CommandQueue) else cl.CommandQueue(cl.Context([device]))
            )
            self.context, self.device = self.queue.context, self.queue.device
            self.facts = _facts(self.device)
            self._room = f"{self.facts.name}, which has {self.device.global_mem_size} in all"
            self._lanes = lru_cache(LANE_CACHE_SIZE)(lambda _queue: Lane(self))
            # On NVIDIA's driver, a kernel argument that once took shared virtual memory takes no buffer
            # after that memory is freed. So each pattern of kinds has a kernel object of its own.
            self._kernel_for = lru_cache(256)(lambda like, *_: _new_kernel(like.program, like.function_name))
            pocl.check_linker(self.device)
            self._self_test()

    def _self_test(self) -> None:
        queue = cl.CommandQueue(self.context, self.device)  # a caller's may be waiting for the caller
        words = np.zeros(4, np.uint64)
        buffer = cl.Buffer(self.context, cl.mem_flags.USE_HOST_PTR, hostbuf=words)
        probe = self.kernel(assemble("probe.cl", {}), "probe")
        with self.lock:
            done = self.enqueue(queue, [Launch(probe, 1, 1, 0, b"")], [buffer], np.uint64(6).tobytes())
        seen = np.empty_like(words)
        cl.enqueue_copy(queue, seen, buffer, wait_for=[done])
        if seen[0] != 42:
            raise DeviceError(f"The test kernel gave {seen[0]} for 6 × 7.")
        self.host_pointers = self.facts.kind == "cpu" and int(seen[1]) == words.ctypes.data
        # On a Zen 4, PoCL 3.0 reports AVX-512's width, builds for AVX2, and aborts on the wider vectors.
        width = min(self.facts.vector_width, int(seen[3]) or self.facts.vector_width)
        self.facts = self.facts._replace(converts_bf16=bool(seen[2]), vector_width=width)
        if self.host_pointers and pocl.may_lend_kernels(self.device):
            with suppress(DeviceError):
                self.caller = direct.Caller(self, queue)

    def _build(self, source: str, registers: int) -> tuple[cl.Program, dict[str, cl.Kernel]]:
        options = ["-w"] + [f"-cl-nv-maxrregcount={registers}"] * bool(self.facts.ptx and registers)
        options += ["-DCALLABLE=1"] * bool(self.caller)
        with device_errors(f"Cannot build a kernel for {self.facts.name}"), warnings.catch_warnings():
            warnings.simplefilter("ignore", cl.CompilerWarning)  # NVIDIA's log is never empty
            return cl.Program(self.context, source).build(options, [self.device]), {}

    def _find_kernel(
        self, program: tuple[cl.Program, dict[str, cl.Kernel]], name: str, local_bytes: int
    ) -> Any:
        built, kernels = program
        with self.lock, device_errors(f"Cannot create the kernel {name}"):
            if name not in kernels:
                try:
                    kernels[name] = _new_kernel(built, name)
                except cl.Error:
                    raise
                except Exception:
                    # pyopencl keeps its argument setters in a database, and raises whatever a bad file makes
                    # sqlite or pickle raise. It reads PYOPENCL_NO_CACHE only on import, into this flag.
                    cl._PYOPENCL_NO_CACHE = True
                    kernels[name] = _new_kernel(built, name)
            return kernels[name]

    def lane(self, queue: cl.CommandQueue) -> Lane:
        self._order(queue)
        return self._lanes(queue)

    def _order(self, queue: cl.CommandQueue) -> None:
        if not is_in_order(queue):
            cl.enqueue_barrier(queue)

    def enqueue(
        self, queue: Any, launches: Sequence[Launch], buffers: list[Any], head: bytes, wait_for: Any = None
    ) -> cl.Event:
        try:
            if not launches:
                return cl.enqueue_marker(queue, wait_for)
            chains = len(launches) > 1 and not is_in_order(queue)
            quiet = not wait_for and eventless.suits(queue)
            plain = _PLAIN_MEMORY.issuperset(map(type, buffers))
            for kernel, groups, size, _, tail in launches:
                if not plain:
                    kernel = self._kernel_for(kernel, *map(type, buffers))
                kernel.set_args(*buffers, head + tail)
                if quiet:
                    eventless.launch(queue, kernel, groups, size)
                    continue
                event = cl.enqueue_nd_range_kernel(queue, kernel, (groups * size,), (size,), None, wait_for)
                wait_for = [event] if chains else None
            return cl.enqueue_barrier(queue) if quiet else event
        except cl.Error as error:
            # A driver may find a buffer its memory only now.
            needed = sum(buffer.size for buffer in buffers if isinstance(buffer, cl.Buffer))
            raise DeviceError(f"Cannot launch with {needed} bytes on {self._room}: {error}") from error

    def allocate(self, nbytes: int) -> Memory:
        limit = self.facts.max_allocation_bytes
        refusal = f"Cannot allocate {nbytes} bytes on {self._room} and {limit} for one array"
        if nbytes > limit:  # NVIDIA's driver would fail only at the first use
            raise DeviceError(f"{refusal}.")
        with device_errors(refusal):
            return cl.Buffer(self.context, cl.mem_flags.READ_WRITE, max(nbytes, 1)), 0

    def zero(self, queue: Any, memory: Memory, nbytes: int) -> None:
        with device_errors("Cannot fill a buffer"):
            cl.enqueue_fill_buffer(queue, memory[0], np.zeros(1, np.uint32), memory[1], nbytes)
            self._order(queue)

    def copy(self, queue: Any, to: Memory, source: Memory, nbytes: int) -> None:
        with device_errors("Cannot copy a buffer"):
            cl.enqueue_copy(
                queue, to[0], source[0], byte_count=nbytes, dst_offset=to[1], src_offset=source[1]
            )

    def upload(self, queue: Any, to: Memory, array: np.ndarray) -> None:
        if array.size:
            with device_errors(f"Cannot copy {array.nbytes} bytes to {self._room}"):
                cl.enqueue_copy(queue, to[0], as_bytes(array), dst_offset=to[1])

    def download(self, queue: Any, array: np.ndarray, source: Memory) -> None:
        if array.size:
            with device_errors(f"Cannot copy {array.nbytes} bytes from {self.facts.name}"):
                self._order(queue)
                cl.enqueue_copy(queue, as_bytes(array), source[0], src_offset=source[1])

    def finish(self, queue: Any) -> None:
        try:  # device_errors would add a microsecond to every call on NumPy arrays
            queue.finish()
        except cl.Error as error:
            raise DeviceError(f"{self.facts.name} failed: {error}") from error

    def time_us(self, queue: Any, work: Callable[[], object], repeats: int = 5) -> float:
        work()
        self.finish(queue)
        once = self._time_at_gate_us if self.facts.kind == "cpu" else self._time_after_delay_us
        return statistics.median(once(queue, work) for _ in range(repeats))

    def _time_at_gate_us(self, queue: cl.CommandQueue, work: Callable[[], object]) -> float:
        """Holds the queue at a gate while the host fills it."""
        gate = cl.UserEvent(self.context)
        cl.enqueue_barrier(queue, [gate])
        try:
            work()
        finally:
            start = time.perf_counter()
            gate.set_status(cl.command_execution_status.COMPLETE)
            self.finish(queue)
        return (time.perf_counter() - start) * 1e6

    def _time_after_delay_us(self, queue: cl.CommandQueue, work: Callable[[], object]) -> float:
        """Keeps the device busy while the host fills the queue. Behind a gate, a GPU's driver would submit
        nothing until it opened. The host learns of the delay's end and of the work's with the same lag."""
        delay, sink = self.kernel(assemble("probe.cl", {}), "delay"), self.allocate(8)[0]
        rounds = self._delay_rounds
        while True:
            with self.lock:
                busy = self.enqueue(queue, [Launch(delay, 1, 1, 0, b"")], [sink], np.uint64(rounds).tobytes())
            queue.flush()
            work()
            queue.flush()
            enqueued = time.perf_counter()
            busy.wait()
            start = time.perf_counter()
            self.finish(queue)
            if start - enqueued > _LEAST_LEAD_S or rounds >= _MOST_DELAY_ROUNDS:
                self._delay_rounds = rounds * 7 // 8 + 1
                return (time.perf_counter() - start) * 1e6
            rounds *= 2


@lru_cache(LANE_CACHE_SIZE)
def is_in_order(queue: cl.CommandQueue) -> bool:
    return not queue.properties & cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE
