"""Keeps PyTorch's OpenMP threads off the cores while an OpenCL queue needs them.

After each operator those threads spin for milliseconds, longer than most of our kernels run. So we wait for
the queue in a parallel region of theirs: each sleeps in clFinish, and is awake again for the next operator.
"""

import ctypes
import functools
import os
import sys
from collections.abc import Callable

import pyopencl as cl
import torch

# The threads of a forked child's parent are gone, and a parallel region would wait for them.
_PROCESS = os.getpid() if sys.platform == "linux" and torch.backends.openmp.is_available() else None
# PyTorch's own size for a serial operator. On busy cores, gathering the threads can take milliseconds.
_GRAIN = 32768


@functools.cache
def _finish_on_threads() -> Callable[[int, int, int], None]:
    # A library's handle also finds the symbols of the libraries that it loaded: the very copies in use.
    parallel = ctypes.CDLL(torch._C.__file__).GOMP_parallel
    parallel.argtypes = (ctypes.c_void_p, ctypes.c_void_p, ctypes.c_uint, ctypes.c_uint)
    parallel.restype = None
    return functools.partial(parallel, ctypes.cast(ctypes.CDLL(cl._cl.__file__).clFinish, ctypes.c_void_p))


def finish(queue: cl.CommandQueue, elements: int) -> None:
    if elements > _GRAIN and os.getpid() == _PROCESS:
        _finish_on_threads()(queue.int_ptr, torch.get_num_threads(), 0)
    else:
        queue.finish()
