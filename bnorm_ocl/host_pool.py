"""Memory for large outputs on the host.

Fresh memory costs a page fault and a zeroing for each page, which takes longer than normalizing it. So the
block behind an output comes back here when the output dies, and serves the next output of its size.
"""

import math
import mmap
import os
import sys
import threading
import weakref
from collections import deque
from typing import Any

import numpy as np

from bnorm_ocl import pages

POOL_BYTES = 512 << 20  # the most that idle blocks hold, apart from those whose pages are surrendered
# Surrendered pages still count as resident, and a job's supervisor may go by that.
SURRENDERED_BYTES = os.sysconf("SC_PHYS_PAGES") * mmap.PAGESIZE // 8 if sys.platform == "linux" else 0
POOL_SIZES = 32  # so that shapes which never come again leave little behind
SMALLEST_BYTES = 128 << 10  # below this, malloc already recycles
_ALIGNMENT = 4096  # an output that lies just ahead of its input within a page is slow: see cl/cpu/sweep.h


class _Shelf:
    def __init__(self) -> None:
        self.by_size: dict[int, list[Any]] = {}  # with the size that came back last at the end
        self.nbytes = 0

    def put(self, nbytes: int, block: Any) -> None:
        blocks = self.by_size[nbytes] = self.by_size.pop(nbytes, [])
        blocks.append(block)
        self.nbytes += nbytes

    def pop(self, nbytes: int, place: int = -1) -> Any:
        self.nbytes -= nbytes
        blocks = self.by_size[nbytes]
        return blocks.pop(place) if len(blocks) > 1 else self.by_size.pop(nbytes)[0]

    def pop_oldest(self) -> Any:
        return self.pop(next(iter(self.by_size)), 0)


class _Ticket(weakref.ref):
    __slots__ = ("block",)
    block: Any


class Pool:
    """Keeps blocks, whose length is their size in bytes.

    One comes back from the garbage collector, in any thread and at any moment, even while the lock is held.
    So it waits in `_returned` for whoever has the lock.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._tickets: dict[int, _Ticket] = {}
        self._returned: deque[Any] = deque()
        self.idle, self.surrendered = _Shelf(), _Shelf()

    def address(self, block: Any) -> int:
        return np.frombuffer(block, np.uint8).ctypes.data

    def claim(self, block: Any) -> Any:
        """The block's memory for a new use, or None if anything else can still reach it."""
        return block

    def take(self, nbytes: int) -> Any:
        """A block, or None if the caller has to allocate one."""
        with self._lock:
            block = self._find(nbytes)
        if self._returned:
            self._shelve()
        return block

    def lend(self, block: Any, owner: Any) -> None:
        """The block comes back when `owner` dies."""
        ticket = _Ticket(owner, self._redeem)
        ticket.block, self._tickets[id(ticket)] = block, ticket

    def _redeem(self, ticket: _Ticket, exiting: Any = sys.is_finalizing) -> None:
        if not exiting():  # or this module's names may be gone
            self.give_back(self._tickets.pop(id(ticket)).block)

    def give_back(self, block: Any) -> None:
        self._returned.append(block)
        self._shelve()

    def _find(self, nbytes: int) -> Any:
        for shelf in self.idle, self.surrendered:
            while nbytes in shelf.by_size:
                block = self.claim(shelf.pop(nbytes))
                if block is not None and len(block) == nbytes:
                    return block
        # New memory replaces as much surrendered memory, which therefore never raises the peak.
        kept_bytes = max(0, self.surrendered.nbytes - nbytes)
        while self.surrendered.nbytes > kept_bytes:
            self.surrendered.pop_oldest()
        return None

    def _shelve(self) -> None:
        idle = self.idle
        while self._returned and self._lock.acquire(blocking=False):
            try:
                block = self._returned.popleft() if self._returned else ()
                if len(block) > POOL_BYTES:  # it would push out every other, and then itself
                    self._surrender(block)
                elif len(block):
                    idle.put(len(block), block)
                while len(idle.by_size) > POOL_SIZES:
                    idle.pop_oldest()
                while idle.nbytes > POOL_BYTES:
                    self._surrender(idle.pop_oldest())
            finally:
                self._lock.release()

    def _surrender(self, block: Any) -> None:
        block = self.claim(block) if len(block) <= SURRENDERED_BYTES else None
        if block is not None and pages.surrender(self.address(block), len(block)):
            self.surrendered.put(len(block), block)
            while len(self.surrendered.by_size) > POOL_SIZES or self.surrendered.nbytes > SURRENDERED_BYTES:
                self.surrendered.pop_oldest()


_pool = Pool()


def empty(shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    nbytes = math.prod(shape) * dtype.itemsize
    if nbytes < SMALLEST_BYTES:
        return np.empty(shape, dtype)
    block = _pool.take(nbytes)
    if block is None:
        raw = np.empty(nbytes + _ALIGNMENT, np.uint8)
        start = -raw.ctypes.data % _ALIGNMENT
        block = raw[start : start + nbytes].data
    # Every view of the result refers to this array, since what lies behind it is no array.
    owner = np.frombuffer(block, dtype)
    _pool.lend(block, owner)
    return owner.reshape(shape)
