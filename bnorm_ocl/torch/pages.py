"""Asks Linux for huge pages behind a large output, as NumPy does and PyTorch by default does not.

A fresh tensor otherwise takes a fault for every 4 KB, which costs more than normalizing it.
"""

import ctypes
import mmap
import sys

LEAST_BYTES = 4 << 20


def prefer_huge(address: int, nbytes: int) -> None:
    """Only advice, so a refusal is ignored."""
    if sys.platform == "linux":
        skipped = -address % mmap.PAGESIZE
        start, length = ctypes.c_void_p(address + skipped), ctypes.c_size_t(nbytes - skipped)
        ctypes.pythonapi.madvise(start, length, mmap.MADV_HUGEPAGE)
