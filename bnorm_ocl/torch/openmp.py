"""Keeps PyTorch's OpenMP threads off the cores while an OpenCL queue needs them.

After each operator those threads spin for milliseconds, longer than most of our kernels run. So we wait for the
queue in a parallel region of theirs: each of them sleeps in clFinish, and is awake again for the next operator.
"""

import ctypes
import sys

import pyopencl as cl
import torch

if sys.platform == "linux" and torch.backends.openmp.is_available():
    # A library's handle also finds the symbols of the libraries that it loaded: here, the very copies in use.
    _parallel = ctypes.CDLL(torch._C.__file__).GOMP_parallel
    _parallel.argtypes, _parallel.restype = (
        (ctypes.c_void_p, ctypes.c_void_p, ctypes.c_uint, ctypes.c_uint),
        None,
    )
    _finish = ctypes.cast(ctypes.CDLL(cl._cl.__file__).clFinish, ctypes.c_void_p)

    def finish(queue: cl.CommandQueue) -> None:
        _parallel(_finish, queue.int_ptr, torch.get_num_threads(), 0)

else:

    def finish(queue: cl.CommandQueue) -> None:
        queue.finish()
