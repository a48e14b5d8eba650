"""Threads that help a calling thread with its tasks, by cl/cpu/crew.h. They never run Python."""

import ctypes
import os
import threading
from ctypes import c_char_p, c_size_t, c_uint, c_void_p
from typing import Any

_STATE_BYTES = 64
_CPU_SET_BYTES = 128


class Crew:
    """With the caller it makes `size` threads, or one for each CPU. They start when needed, and stay."""

    def __init__(self, size: int, serve: int, lead: int, code: Any) -> None:
        self._libc, self._lock = ctypes.PyDLL(None), threading.RLock()
        self._cpus = sorted(os.sched_getaffinity(0))
        self._unstarted = min(size, len(self._cpus)) - 1
        # As for PoCL's threads, in pocl.spread_workers. The caller is free, so its CPU's helper makes way.
        self._pins = size >= len(self._cpus) and os.environ.get("POCL_AFFINITY") != "0"
        self._pinned: dict[int, c_void_p] = {}
        self._serve = c_void_p(serve)
        self.lead = ctypes.CFUNCTYPE(None, c_void_p, c_char_p, c_uint)(lead)
        self._room = ctypes.create_string_buffer(2 * _STATE_BYTES)
        self._state = ctypes.addressof(self._room) + -ctypes.addressof(self._room) % _STATE_BYTES
        # The helpers need this and their `code` even while the interpreter shuts down.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object((self, code)))

    def run(self, tasks: bytes, groups: int) -> None:
        """`groups` is the most that any of the tasks has."""
        with self._lock:
            while self._unstarted:
                self._start()
            if (cpu := self._libc.sched_getcpu()) in self._pinned:
                self._pin(self._pinned.pop(cpu), cpu)
            self.lead(self._state, tasks, groups - 1)

    def _start(self) -> None:
        """If the system refuses a thread, the others do its share."""
        self._unstarted -= 1
        thread = c_void_p()
        failed = self._libc.pthread_create(ctypes.byref(thread), None, self._serve, c_void_p(self._state))
        if self._pins and not failed:
            self._pin(thread, self._libc.sched_getcpu())

    def _pin(self, thread: c_void_p, callers_cpu: int) -> None:
        cpu = next(each for each in self._cpus if each != callers_cpu and each not in self._pinned)
        self._pinned[cpu] = thread
        mask = (1 << cpu).to_bytes(max(_CPU_SET_BYTES, cpu // 8 + 1), "little")
        self._libc.pthread_setaffinity_np(thread, c_size_t(len(mask)), mask)
