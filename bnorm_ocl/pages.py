"""Advice to Linux on the whole pages within some memory. Each function returns whether it was taken."""

import ctypes
import mmap
import sys


def prefer_huge(address: int, nbytes: int) -> bool:
    return _advise(address, nbytes, "MADV_HUGEPAGE")


def surrender(address: int, nbytes: int) -> bool:
    """Until a page is next written, the system may take it back if it is short of memory."""
    return _advise(address, nbytes, "MADV_FREE")


def _advise(address: int, nbytes: int, advice: str) -> bool:
    skipped = -address % mmap.PAGESIZE
    if sys.platform != "linux" or not hasattr(mmap, advice) or nbytes < skipped + mmap.PAGESIZE:
        return False
    start, length = address + skipped, (nbytes - skipped) // mmap.PAGESIZE * mmap.PAGESIZE
    return not ctypes.pythonapi.madvise(
        ctypes.c_void_p(start), ctypes.c_size_t(length), getattr(mmap, advice)
    )
