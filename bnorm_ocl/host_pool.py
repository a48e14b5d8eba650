"""Memory for large NumPy outputs.

Fresh memory costs a page fault and a zeroing for each page, which takes longer than normalizing it. So the
block behind an output comes back here when the last view of it dies, and serves the next output of its size.
"""

import math
import weakref
from collections import deque
from contextlib import suppress

import numpy as np

POOL_BYTES = 512 << 20  # the most that idle blocks hold
_POOL_BLOCKS = 32
_SMALLEST_BYTES = 128 << 10  # below this, malloc already recycles
_ALIGNMENT = 64

# A block comes back from the garbage collector, in any thread, so only a deque's atomic steps are used.
_idle: deque[memoryview] = deque(maxlen=_POOL_BLOCKS)


def empty(shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    nbytes = math.prod(shape) * dtype.itemsize
    if nbytes < _SMALLEST_BYTES:
        return np.empty(shape, dtype)
    block = _take(nbytes)
    # Every view of the result refers to this array, since what lies behind it is no array.
    owner = np.frombuffer(block, dtype)
    weakref.finalize(owner, _give_back, block).atexit = False
    return owner.reshape(shape)


def _take(nbytes: int) -> memoryview:
    with suppress(IndexError):
        for _ in range(len(_idle)):
            block = _idle.pop()
            if block.nbytes == nbytes:
                return block
            _idle.appendleft(block)
    raw = np.empty(nbytes + _ALIGNMENT, np.uint8)
    start = -raw.ctypes.data % _ALIGNMENT
    return raw[start : start + nbytes].data


def _give_back(block: memoryview) -> None:
    if block.nbytes > POOL_BYTES:  # it would push out every other block, and then itself
        return
    _idle.append(block)
    with suppress(IndexError):
        while sum(idle.nbytes for idle in _idle.copy()) > POOL_BYTES:
            _idle.popleft()
