"""Reads a tensor's layout from its strides, at any rank."""

from typing import Any

import torch
from torch import Tensor

from bnorm_ocl.torch.call import Tensors


def is_lazy(x: Tensor) -> bool:
    """Whether its memory lacks its values: PyTorch has put off negating them, or knows them to be 0."""
    return x.is_neg() or x._is_zerotensor()


def realize(x: Any) -> Any:
    return torch.empty_like(x).copy_(x) if x is not None and is_lazy(x) else x


def is_channels_last(x: Tensor) -> bool:
    """Whether channels are the fastest axis, also in a slice. A tensor that is dense both ways is not."""
    if x.dim() < 3 or x.shape[1] == 1 or x.is_contiguous():
        return False
    others = [x.stride(axis) for axis in range(2, x.dim()) if x.shape[axis] != 1]
    return len(others) > 0 and all(0 < x.stride(1) < stride for stride in others)


def arrange(x: Tensor, channels_last: bool) -> Tensor:
    """Makes x dense in that layout, copying only if it is not."""
    if not channels_last:
        return x.contiguous()
    moved = x.movedim(1, -1)
    return x if moved.is_contiguous() else moved.contiguous().movedim(-1, 1)


def densify(tensors: Tensors) -> Tensors:
    """Makes every tensor that is only read dense, and the residual like the input."""
    last = is_channels_last(tensors.src)
    dense: list[Any] = [
        x if x is None else arrange(x, last and name in ("src", "residual"))
        for name, x in zip(Tensors._fields[:8], tensors[:8], strict=True)
    ]
    return Tensors(*dense + list(tensors[8:]))
