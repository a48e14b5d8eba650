"""Calls PoCL's compiled kernels as plain functions, on threads that are already awake.

A launch has to wake PoCL's threads, and they the caller, which takes longer than a small problem does.
cl/cpu/entry.h lends a kernel's function, and cl/cpu/tasks.cl shares out its work-groups.
"""

import ctypes
import os
import struct
import threading
import weakref
from collections.abc import Callable, Sequence
from ctypes import c_char_p, c_int, c_size_t, c_void_p
from functools import cache
from typing import Any

import numpy as np

from bnorm_ocl.errors import DeviceError
from bnorm_ocl.runtime.base import Lane, Launch, Memory
from bnorm_ocl.runtime.crew import Crew
from bnorm_ocl.runtime.source import assemble

STACK_BYTES = 1 << 20  # that a thread needs: a work-group keeps up to half as much there
_TASK = struct.Struct("<Q3I12x")
_ASKS = 2**64 - 1
_PORTIONS_A_CORE = 32  # claiming each of many short work-groups would cost as much as running it
_ALIGNMENT = 128
_ATTRIBUTES_BYTES = 128  # more than a pthread_attr_t

Team = Callable[[int, bytes], None]  # calls the function at an address on each of its threads, with the bytes
_crews: dict[int, Crew] = {}  # by size, so that more engines bring no more threads
_function_at = cache(ctypes.CFUNCTYPE(None, c_char_p))


def alone(function: int, tasks: bytes) -> None:
    """The team that is only the calling thread."""
    _function_at(function)(tasks)


@cache
def _libc() -> ctypes.CDLL:
    libc = ctypes.CDLL(None)
    libc.pthread_self.restype = c_void_p
    return libc


class _Loan(ctypes.Structure):
    _fields_ = (
        ("dladdr", c_void_p),
        ("dlopen", c_void_p),
        ("flags", c_int),
        ("library", c_void_p),
        ("function", c_void_p),
    )


class Tasks:
    """Launches whose code stays loaded while this lives. `head.join(pieces)` is the list for `run_tasks`."""

    def __init__(self, caller: "Caller", launches: Sequence[Launch], head_bytes: int) -> None:
        self.functions, self.pieces = [], [b""]
        self.groups = max((launch.groups for launch in launches), default=0)
        for launch in launches:
            nbytes = head_bytes + len(launch.tail)
            loan = caller.borrow(launch.kernel, nbytes)
            weakref.finalize(self, _libc().dlclose, c_void_p(loan.library)).atexit = False
            portion = max(1, launch.groups // caller.portions)
            self.functions.append(loan.function)
            self.pieces[-1] += _TASK.pack(loan.function, nbytes, launch.groups, portion)
            self.pieces.append(launch.tail)
        self.pieces[-1] += _TASK.pack(0, 0, 0, 0)


class Caller:
    """Raises DeviceError unless a small kernel can be borrowed and called. `queue` is for its use alone."""

    def __init__(self, runtime: Any, queue: Any) -> None:
        self._runtime, self._queue = runtime, queue
        units = runtime.facts.compute_units
        self.portions = _PORTIONS_A_CORE * units
        self.thread = _Thread()
        source = assemble("cpu/tasks.cl", {"CPU": 1, "WG": 1, "CALLABLE": 1}, folder="cpu")
        seen = np.zeros(8, np.uint64)
        head = struct.pack("<2Q", 6, seen.ctypes.data)
        launch = Launch(runtime.kernel(source, "find_functions"), len(seen), 1, 0, b"")
        self._own = Tasks(self, [launch], len(head))
        for group in range(3):
            ctypes.CFUNCTYPE(None, c_char_p, c_int)(self._own.functions[0])(head, group)
        self.runner, serve, lead = map(int, seen[:3])
        self.run = _function_at(self.runner)
        self.run(head.join(self._own.pieces))
        if seen[7] != 42:
            raise DeviceError(f"The borrowed kernel gave {seen[7]} for 6 × 7.")
        if units not in _crews:
            _crews[units] = Crew(units, serve, lead, self._own)
        self.crew = _crews[units]

    def borrow(self, kernel: Any, nbytes: int) -> _Loan:
        """`nbytes` is the size of the kernel's structure."""
        self._runtime.check_process()
        functions = (ctypes.cast(each, c_void_p) for each in (_libc().dladdr, _libc().dlopen))
        loan = _Loan(*functions, os.RTLD_NOW | os.RTLD_NOLOAD)
        question = struct.pack("<2Q", _ASKS, ctypes.addressof(loan)).ljust(nbytes, b"\0")
        launch, buffers = Launch(kernel, 1, 1, 0, b""), [None] * (kernel.num_args - 1)
        try:
            with self._runtime.lock:
                self._runtime.enqueue(self._queue, [launch], buffers, question)
        finally:  # also after an interrupt, since the kernel writes to the loan
            self._runtime.finish(self._queue)
        if not loan.library:
            raise DeviceError("The driver's kernels lie in no library that can be kept open.")
        return loan


class _Thread(threading.local):
    """Each thread has its own lane, so that calls need no lock. One whose stack is too small has none."""

    def __init__(self) -> None:
        self.lane = Lane(_Heap()) if _stack_bytes() >= STACK_BYTES else None


class _Heap:
    def allocate(self, nbytes: int) -> Memory:
        owner = np.empty(nbytes + _ALIGNMENT, np.uint8)
        return owner, owner.ctypes.data + -owner.ctypes.data % _ALIGNMENT

    def zero(self, queue: Any, memory: Memory, nbytes: int) -> None:
        ctypes.memset(memory[1], 0, nbytes)


def _stack_bytes() -> int:
    """Of this thread, or 0 if that is unknown."""
    libc, attributes, nbytes = _libc(), ctypes.create_string_buffer(_ATTRIBUTES_BYTES), c_size_t()
    if libc.pthread_getattr_np(c_void_p(libc.pthread_self()), attributes) == 0:
        libc.pthread_attr_getstacksize(attributes, ctypes.byref(nbytes))
        libc.pthread_attr_destroy(attributes)
    return nbytes.value
