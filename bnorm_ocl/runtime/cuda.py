"""The CUDA runtime: the same kernels on a device's primary context, which PyTorch shares. A queue is a
stream's handle."""

import ctypes
import os
import statistics
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
from cuda.bindings import driver

from bnorm_ocl.errors import DeviceError
from bnorm_ocl.runtime import nvrtc
from bnorm_ocl.runtime.base import LANE_CACHE_SIZE, DeviceFacts, Lane, Launch, Memory, Runtime

_Attribute = driver.CUdevice_attribute
_STRUCTURE_BYTES = 1024


def _ok(result: tuple[Any, ...], doing: str = "A CUDA call failed") -> Any:
    if result[0]:
        raise DeviceError(f"{doing}: {result[0].name}.")
    return result[1] if len(result) > 1 else None


class _Owner:
    """Calls `release(handle)` when the last reference to it goes."""

    def __init__(self, runtime: "CudaRuntime", handle: Any, release: Callable[[Any], Any]) -> None:
        self.handle = handle
        weakref.finalize(self, runtime.release, release, handle, os.getpid()).atexit = False


class _GraphLane(Lane):
    """A lane for one stream in one captured graph.

    A graph freezes addresses and tags, and may replay beside any other work. So it has a lane to itself,
    zeroes the mailbox in each replay, and keeps the lane until CUDA destroys the graph's last instance.
    CUDA tells us of that from a thread of its own, so the callback is C's: it releases a Python lock.
    """

    _api = ctypes.pythonapi
    _new_lock = ctypes.PYFUNCTYPE(ctypes.c_void_p)(("PyThread_allocate_lock", _api))
    _acquire = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_int)(("PyThread_acquire_lock", _api))
    _release = ctypes.cast(_api.PyThread_release_lock, ctypes.c_void_p).value

    def __init__(self, runtime: Runtime) -> None:
        super().__init__(runtime)
        self._in_use = self._new_lock()
        self.capture: tuple[int, int] | None = None

    def claim(self, capture: tuple[int, int], graph: Any) -> bool:
        if not self._acquire(self._in_use, 0):
            return False
        no_sync = driver.CUuserObject_flags.CU_USER_OBJECT_NO_DESTRUCTOR_SYNC
        token = _ok(driver.cuUserObjectCreate(self._in_use, self._release, 1, no_sync))
        _ok(
            driver.cuGraphRetainUserObject(
                graph, token, 1, driver.CUuserObjectRetain_flags.CU_GRAPH_USER_OBJECT_MOVE
            )
        )
        self.capture, self.clean_bytes, self.tag = capture, 0, 0
        return True


class CudaRuntime(Runtime):
    name = "cuda"
    program_cache_size = None  # a caller's graph may name a kernel for as long as the process lives

    def __init__(self, index: int) -> None:
        super().__init__()
        try:
            _ok(driver.cuInit(0), "Cannot start CUDA")
        except RuntimeError as error:
            raise DeviceError(f"No CUDA device works ({error}). Install NVIDIA's driver.") from error
        self._device = _ok(driver.cuDeviceGet(index), f"Cannot open cuda:{index}")
        self._context = _ok(driver.cuDevicePrimaryCtxRetain(self._device))
        self._context_handle = int(self._context)
        self.facts = self._query()
        self.binaries = nvrtc.Binaries(self.facts.ptx)
        with self._current():
            self._stream = _Owner(self, _ok(driver.cuStreamCreate(1)), driver.cuStreamDestroy)
        self.queue = int(self._stream.handle)
        self._lanes = lru_cache(LANE_CACHE_SIZE)(lambda _stream: Lane(self))
        self._graph_lanes: list[_GraphLane] = []
        self._structure = ctypes.create_string_buffer(_STRUCTURE_BYTES)
        self._parameters = ctypes.c_void_p(ctypes.addressof(self._structure))
        self._parameters_at = ctypes.addressof(self._parameters)
        self._configure = lru_cache(4096)(self._new_configuration)

    def _query(self) -> DeviceFacts:
        def attribute(name: str) -> int:
            return _ok(
                driver.cuDeviceGetAttribute(getattr(_Attribute, "CU_DEVICE_ATTRIBUTE_" + name), self._device)
            )

        ptx = 10 * attribute("COMPUTE_CAPABILITY_MAJOR") + attribute("COMPUTE_CAPABILITY_MINOR")
        return DeviceFacts(
            name=_ok(driver.cuDeviceGetName(256, self._device)).partition(b"\0")[0].decode(),
            kind="gpu",
            vendor="nvidia",
            driver=f"CUDA {_ok(driver.cuDriverGetVersion())}",
            compute_units=attribute("MULTIPROCESSOR_COUNT"),
            max_work_group=attribute("MAX_THREADS_PER_BLOCK"),
            max_allocation_bytes=_ok(driver.cuDeviceTotalMem(self._device)),
            vector_width=1,
            fp64=True,
            ptx=ptx,
            shares_slabs=ptx >= 70 and nvrtc.version() >= (12, 3),  # for PTX 8.3's 128-bit accesses
            local_bytes=attribute("MAX_SHARED_MEMORY_PER_MULTIPROCESSOR"),
            cache_bytes=attribute("L2_CACHE_SIZE") // 2,
        )

    @contextmanager
    def _current(self) -> Iterator[None]:
        """Makes the context current, and allows calls that a capture in progress would forbid."""
        relaxed = driver.CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_RELAXED
        _ok(driver.cuCtxPushCurrent(self._context))
        mode = _ok(driver.cuThreadExchangeStreamCaptureMode(relaxed))
        try:
            yield
        finally:
            driver.cuThreadExchangeStreamCaptureMode(mode)
            driver.cuCtxPopCurrent()

    def release(self, release: Callable[[Any], Any], handle: Any, process: int) -> None:
        if process == os.getpid():
            with self._current():
                release(handle)

    def _build(self, source: str, registers: int) -> Any:
        cubin = self.binaries.get(source)  # its launch bounds already cap the registers
        with self._current():
            return _ok(driver.cuModuleLoadData(cubin), "Cannot load a kernel")

    def _find_kernel(self, program: Any, name: str, local_bytes: int) -> Any:
        limit = driver.CUfunction_attribute.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
        with self._current():
            function = _ok(driver.cuModuleGetFunction(program, name.encode()))
            _ok(driver.cuFuncSetAttribute(function, limit, local_bytes))
        return function

    def lane(self, queue: int) -> Lane:
        # The default stream cannot be captured, and this query takes a quarter of the time of the next.
        if not (queue and _ok(driver.cuStreamIsCapturing(queue))):
            return self._lanes(queue)
        error, _, capture_id, graph, *_ = driver.cuStreamGetCaptureInfo(queue)
        _ok((error,))
        capture = int(capture_id), queue
        for lane in self._graph_lanes:
            if lane.capture == capture:
                return lane
        with self._current():
            while not (
                free := next((lane for lane in self._graph_lanes if lane.claim(capture, graph)), None)
            ):
                self._graph_lanes.append(_GraphLane(self))
        return free

    def _new_configuration(self, groups: int, size: int, local_bytes: int, stream: int) -> Any:
        configuration = driver.CUlaunchConfig()
        configuration.gridDimX, configuration.gridDimY, configuration.gridDimZ = groups, 1, 1
        configuration.blockDimX, configuration.blockDimY, configuration.blockDimZ = size, 1, 1
        configuration.sharedMemBytes, configuration.hStream = local_bytes, stream
        if self.facts.ptx >= 90:  # the kernels wait for the launch before them; see await_previous_launch
            overlap = driver.CUlaunchAttribute()
            overlap.id = driver.CUlaunchAttributeID.CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION
            overlap.value.programmaticStreamSerializationAllowed = 1
            configuration.attrs, configuration.numAttrs = [overlap], 1
        return configuration

    def enqueue(
        self, queue: int, launches: Sequence[Launch], buffers: list[Any], head: bytes, wait_for: Any = None
    ) -> None:
        if int(driver.cuCtxGetCurrent()[1]) == self._context_handle:
            self._launch(queue, launches, head)
        else:  # a new thread, or another device's
            with self._current():
                self._launch(queue, launches, head)

    def _launch(self, queue: int, launches: Sequence[Launch], head: bytes) -> None:
        for function, groups, size, local_bytes, tail in launches:
            self._structure.raw = head + tail
            configuration = self._configure(groups, size, local_bytes, queue)
            result = driver.cuLaunchKernelEx(configuration, function, self._parameters_at, 0)
            if result[0]:
                _ok(result, f"Cannot launch on {self.facts.name}")

    def allocate(self, nbytes: int) -> Memory:
        with self._current():
            result = driver.cuMemAlloc(max(nbytes, 1))
            if result[0]:
                free = driver.cuMemGetInfo()[1]
                _ok(result, f"Cannot allocate {nbytes} bytes on {self.facts.name}, which has {free} free")
        return _Owner(self, result[1], driver.cuMemFree), int(result[1])

    def zero(self, queue: int, memory: Memory, nbytes: int) -> None:
        with self._current():
            _ok(driver.cuMemsetD32Async(memory[1], 0, nbytes // 4, queue))

    def copy(self, queue: int, to: Memory, source: Memory, nbytes: int) -> None:
        with self._current():
            _ok(driver.cuMemcpyAsync(to[1], source[1], nbytes, queue))

    def upload(self, queue: int, to: Memory, array: np.ndarray) -> None:
        self.copy(queue, to, (array, array.ctypes.data), array.nbytes)
        self.finish(queue)

    def download(self, queue: int, array: np.ndarray, source: Memory) -> None:
        self.copy(queue, (array, array.ctypes.data), source, array.nbytes)
        self.finish(queue)

    def finish(self, queue: int) -> None:
        with self._current():
            _ok(driver.cuStreamSynchronize(queue), f"{self.facts.name} failed")

    def time_us(self, queue: int, work: Callable[[], object], repeats: int = 5) -> float:
        """Replays `work` as a graph."""
        with self._current():
            _ok(driver.cuStreamBeginCapture(queue, driver.CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_RELAXED))
            try:
                work()
            finally:
                graph = _Owner(self, _ok(driver.cuStreamEndCapture(queue)), driver.cuGraphDestroy)
            replay = _Owner(self, _ok(driver.cuGraphInstantiate(graph.handle, 0)), driver.cuGraphExecDestroy)
            marks = [
                _Owner(self, _ok(driver.cuEventCreate(0)), driver.cuEventDestroy) for _ in range(repeats + 1)
            ]
            for mark in marks:  # the first replay warms up
                _ok(driver.cuGraphLaunch(replay.handle, queue))
                _ok(driver.cuEventRecord(mark.handle, queue))
            self.finish(queue)
            times_ms = (
                _ok(driver.cuEventElapsedTime(start.handle, end.handle)) for start, end in pairwise(marks)
            )
            return statistics.median(times_ms) * 1e3
