"""A call as elementary PyTorch operators, which can be differentiated to any order and batched.

Unlike PyTorch's norm operators it takes a mask, shares statistics between ranks, and survives a far-off mean.
"""

import torch
from torch import Tensor

from bnorm_ocl.torch.activations import activate
from bnorm_ocl.torch.call import Spec, Tensors, per_channel, real_type
from bnorm_ocl.torch.collectives import differentiable_gather
from bnorm_ocl.torch.tracking import track


def _masked(x: Tensor, mask: Tensor | None) -> Tensor:
    return x if mask is None else torch.where(mask, x, 0.0)


def _merge(spec: Spec, *record: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Joins every rank's count, pivot, mean − pivot and sum of squared deviations."""
    counts, pivots, offsets, squares = differentiable_gather(torch.stack(record), spec).unbind(1)
    counts, pivots = counts.detach(), pivots.detach()
    count = counts.sum(0)
    pivot = pivots.gather(0, counts.argmax(0, keepdim=True)).squeeze(0)
    means = (pivots - pivot) + offsets
    offset = (counts * means).sum(0) / count.clamp(min=1)
    return count, pivot, offset, (squares + counts * (means - offset).square()).sum(0)


def _standardize(spec: Spec, tensors: Tensors, x: Tensor) -> Tensor:
    shape = x.shape
    groups = spec.groups or shape[1]
    x = x.unsqueeze(-1).flatten(2).unflatten(1, (groups, shape[1] // groups))
    mask = None if tensors.mask is None else tensors.mask.reshape(shape[0], 1, 1, x.shape[3])
    axes = (0, 2, 3) if spec.norm == "batch" else (2, 3)

    def total(values: Tensor) -> Tensor:
        return values.sum(axes, keepdim=True)

    x = _masked(x, mask)
    ones = x.new_ones(()) if mask is None else mask.to(x.dtype)
    count = total(ones.expand_as(x))
    pivot = total(x.detach()) / count.clamp(min=1)
    offset = total(_masked(x - pivot, mask)) / count.clamp(min=1)
    centered = _masked((x - pivot) - offset, mask)
    squares = total(centered.square())
    if spec.ranks > 1:
        count, pivot, offset, squares = _merge(spec, count, pivot, offset, squares)
        centered = _masked((x - pivot) - offset, mask)
    squares = torch.where(squares.isinf(), torch.nan, squares)  # or an overflow would give quiet zeros
    if tensors.running_mean is not None:
        mean, unbiased, samples = pivot + offset, squares / (count - 1).clamp(min=1), (count > 0).sum(0)
        track(spec, tensors, (mean.sum(0) / samples).flatten(), (unbiased.sum(0) / samples).flatten())
    return (centered * torch.rsqrt(squares / count.clamp(min=1) + spec.eps)).reshape(shape)


def finish(spec: Spec, tensors: Tensors, x: Tensor) -> Tensor:
    """What follows the norm: the residual, the activation and the mask."""
    mask = None if tensors.mask is None else tensors.mask.unsqueeze(1)
    if tensors.residual is not None:
        x = x + tensors.residual
    return _masked(activate(_masked(x, mask), spec.activation), mask)


def run(spec: Spec, tensors: Tensors) -> Tensor:
    real = real_type(tensors.src.dtype)
    mask = None if tensors.mask is None else tensors.mask.unsqueeze(1)
    x = tensors.src.to(real)
    if tensors.pre_bias is not None:
        x = x + per_channel(tensors.pre_bias.to(real), x)
    if tensors.mean is not None and tensors.variance is not None:
        inv_std = torch.rsqrt(tensors.variance.to(real) + spec.eps)
        x = _masked(x - per_channel(tensors.mean, x), mask) * per_channel(inv_std, x)
    else:
        x = _standardize(spec, tensors, x)
    if tensors.scale is not None:
        x = x * per_channel(tensors.scale, x)
    if tensors.shift is not None:
        x = x + per_channel(tensors.shift, x)
    return finish(spec, tensors, x).to(tensors.src.dtype)
