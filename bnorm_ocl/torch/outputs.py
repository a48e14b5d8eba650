"""Gives a large CPU output the memory of an earlier one that has died. See host_pool.py.

PyTorch's allocator made that memory, and it moves into the new tensor's own storage. So the tensor can be
resized, shared and saved as any other. A view or an export may outlive a tensor, so a storage is checked
before its memory moves.
"""

import sys
from collections.abc import Callable

import torch
from torch import Tensor, UntypedStorage, empty, empty_like
from torch._C import _storage_Use_Count

from bnorm_ocl import pages
from bnorm_ocl.host_pool import SMALLEST_BYTES, Pool

_HUGE_BYTES = 4 << 20  # from which NumPy asks for huge pages; PyTorch by default never does
_MOVES_MEMORY = hasattr(UntypedStorage, "_swap_data_ptr_")


class _Block:
    __slots__ = ("storage",)

    def __init__(self, storage: UntypedStorage) -> None:
        self.storage = storage

    def __len__(self) -> int:
        return self.storage.nbytes()

    def references(self) -> tuple[int, int]:
        """To the storage, from Python and from C++."""
        return sys.getrefcount(self.storage), _storage_Use_Count(self.storage._cdata)


_UNSHARED = _Block(UntypedStorage()).references()


class _Storages(Pool):
    def address(self, block: _Block) -> int:
        return block.storage.data_ptr()

    def claim(self, block: _Block) -> _Block | None:
        if block.references() != _UNSHARED or not _is_plain(block.storage):
            return None
        own = UntypedStorage()  # which no weak reference leads to
        own._swap_data_ptr_(block.storage)  # type: ignore[attr-defined]
        return _Block(own)

    def give_back(self, block: _Block) -> None:
        if _is_plain(block.storage):
            super().give_back(block)


def _is_plain(storage: UntypedStorage) -> bool:
    """`Tensor.numpy` fixes a storage's size for good, and another process may have mapped a shared one."""
    return storage.resizable() and not storage.is_shared()


_pool = _Storages()


def allocators(device: torch.device, nbytes: int) -> tuple[Callable[..., Tensor], Callable[..., Tensor]]:
    """`empty_like` and `empty`, for the outputs of a call on an input of this size."""
    if device.type != "cpu" or nbytes < SMALLEST_BYTES:
        return empty_like, empty
    return lambda like: _recycled(empty_like(like)), lambda *size, **how: _recycled(empty(*size, **how))


def _recycled(fresh: Tensor) -> Tensor:
    """Takes a dense tensor that nothing has written yet, and returns it."""
    nbytes = fresh.nbytes
    if nbytes < SMALLEST_BYTES:
        return fresh
    if _MOVES_MEMORY:
        storage, block = fresh.untyped_storage(), _pool.take(nbytes)
        _pool.lend(_Block(storage), fresh)
        if block is not None:
            storage._swap_data_ptr_(block.storage)  # type: ignore[attr-defined]
            return fresh
    if nbytes >= _HUGE_BYTES:
        pages.prefer_huge(fresh.data_ptr(), nbytes)
    return fresh
