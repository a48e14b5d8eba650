"""Launches that make no event, which pyopencl cannot ask for.

On NVIDIA's driver a kernel's event costs the device 2 µs, and the event of a barrier behind it costs nothing.
"""

import sys
from collections.abc import Callable
from ctypes import CDLL, byref, c_size_t, c_void_p
from functools import cache, lru_cache

import pyopencl as cl

from bnorm_ocl.runtime.base import LANE_CACHE_SIZE


@lru_cache(LANE_CACHE_SIZE)
def suits(queue: cl.CommandQueue) -> bool:
    """A queue that profiles, or runs out of order, needs the kernels' own events."""
    return sys.platform == "linux" and queue.device.platform.name == "NVIDIA CUDA" and not queue.properties


def launch(queue: cl.CommandQueue, kernel: cl.Kernel, groups: int, size: int) -> None:
    if _enqueue()(*_arguments(queue.int_ptr, kernel.int_ptr, groups, size)):
        # Nothing was enqueued. pyopencl frees unused buffers and tries again, or else names the error.
        cl.enqueue_nd_range_kernel(queue, kernel, (groups * size,), (size,))


@cache
def _enqueue() -> Callable[..., int]:
    # A library's handle also finds the symbols of the libraries that it loaded: the very copies in use.
    return CDLL(cl._cl.__file__).clEnqueueNDRangeKernel


@lru_cache(4096)
def _arguments(queue: int, kernel: int, groups: int, size: int) -> tuple[object, ...]:
    sizes = byref(c_size_t(groups * size)), byref(c_size_t(size))
    return c_void_p(queue), c_void_p(kernel), 1, None, *sizes, 0, None, None
