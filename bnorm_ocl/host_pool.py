"""Memory for large NumPy outputs.

Fresh memory costs a page fault and a zeroing for each page, which takes longer than normalizing it. So the
block behind an output comes back here when the last view of it dies, and serves the next output of its size.
"""

import math
import threading
import weakref
from collections import deque

import numpy as np

POOL_BYTES = 512 << 20  # the most that idle blocks hold
POOL_SIZES = 32  # so that shapes which never come again leave little behind
_SMALLEST_BYTES = 128 << 10  # below this, malloc already recycles
_ALIGNMENT = 4096  # an output that lies just ahead of its input within a page is slow: see cl/cpu/sweep.h


class _Pool:
    """A block comes back from the garbage collector, in any thread and at any moment, even while the lock is
    held. So it waits in `_returned` for whoever has the lock."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._returned: deque[memoryview] = deque()
        self._idle: dict[int, list[memoryview]] = {}  # by size, with the size that came back last at the end
        self.idle_bytes = 0

    def take(self, nbytes: int) -> memoryview:
        with self._lock:
            block = self._pop(nbytes) if nbytes in self._idle else None
        self._shelve()
        if block is None:
            raw = np.empty(nbytes + _ALIGNMENT, np.uint8)
            start = -raw.ctypes.data % _ALIGNMENT
            block = raw[start : start + nbytes].data
        return block

    def give_back(self, block: memoryview) -> None:
        if block.nbytes <= POOL_BYTES:  # a larger one would push out every other, and then itself
            self._returned.append(block)
            self._shelve()

    def _pop(self, nbytes: int) -> memoryview:
        self.idle_bytes -= nbytes
        blocks = self._idle[nbytes]
        return blocks.pop() if len(blocks) > 1 else self._idle.pop(nbytes)[0]

    def _shelve(self) -> None:
        while self._returned and self._lock.acquire(blocking=False):
            try:
                while self._returned:
                    block = self._returned.popleft()
                    blocks = self._idle[block.nbytes] = self._idle.pop(block.nbytes, [])
                    blocks.append(block)
                    self.idle_bytes += block.nbytes
                while self.idle_bytes > POOL_BYTES or len(self._idle) > POOL_SIZES:
                    self._pop(next(iter(self._idle)))
            finally:
                self._lock.release()


_pool = _Pool()


def empty(shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    nbytes = math.prod(shape) * dtype.itemsize
    if nbytes < _SMALLEST_BYTES:
        return np.empty(shape, dtype)
    block = _pool.take(nbytes)
    # Every view of the result refers to this array, since what lies behind it is no array.
    owner = np.frombuffer(block, dtype)
    weakref.finalize(owner, _pool.give_back, block).atexit = False
    return owner.reshape(shape)
