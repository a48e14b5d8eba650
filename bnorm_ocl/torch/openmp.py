"""Puts PyTorch's OpenMP threads to use. After each operator they spin for longer than most kernels run.

So they run our kernels, where the driver lends those. Otherwise each sleeps in clFinish, which leaves the
cores to the queue and has them awake again for the next operator.
"""

import ctypes
import functools
import os
import re
import sys
from collections.abc import Callable
from typing import Any

import pyopencl as cl
import torch

from bnorm_ocl.runtime.direct import STACK_BYTES, Team, alone

# PyTorch's own size for a serial operator. On busy cores, gathering the threads can take milliseconds.
_GRAIN = 32768
_available = sys.platform == "linux" and torch.backends.openmp.is_available()


def _forget_threads() -> None:
    """Those of a forked child's parent are gone, and a parallel region would wait for them."""
    global _available
    _available = False


if _available:
    os.register_at_fork(after_in_child=_forget_threads)


def _stack_bytes(setting: str) -> int:
    found = re.fullmatch(r"\s*(\d+)\s*([bkmg]?)b?\s*", setting.lower())
    return int(found[1]) << 10 * "bkmg".index(found[2] or "k") if found else 0


# By default they get the stack that PoCL's threads do.
_has_room = all(
    _stack_bytes(setting) >= STACK_BYTES
    for name, setting in os.environ.items()
    if name.startswith(("OMP_STACKSIZE", "GOMP_STACKSIZE", "KMP_STACKSIZE"))
)


@functools.cache
def _parallel() -> Callable[[Any, Any, int, int], None]:
    # As the loader does for PyTorch, prefer a library that was preloaded to those that PyTorch links to.
    parallel = (
        getattr(ctypes.CDLL(None), "GOMP_parallel", None) or ctypes.CDLL(torch._C.__file__).GOMP_parallel
    )
    parallel.argtypes = (ctypes.c_void_p, ctypes.c_void_p, ctypes.c_uint, ctypes.c_uint)
    parallel.restype = None
    return parallel


def _on_all(function: Any, argument: Any) -> None:
    _parallel()(function, argument, torch.get_num_threads(), 0)


def team_for(elements: int) -> Team | None:
    """The threads to run a kernel on, if any can."""
    if elements <= _GRAIN or torch.get_num_threads() == 1:
        return alone
    return _on_all if _available and _has_room else None


@functools.cache
def _cl_finish() -> ctypes.c_void_p:
    # A library's handle also finds the symbols of the libraries that it loaded: the very copy in use.
    return ctypes.cast(ctypes.CDLL(cl._cl.__file__).clFinish, ctypes.c_void_p)


def finish(queue: cl.CommandQueue, elements: int) -> None:
    if elements > _GRAIN and _available:
        _on_all(_cl_finish(), queue.int_ptr)
    else:
        queue.finish()
