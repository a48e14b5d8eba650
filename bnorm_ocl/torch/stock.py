"""A call as PyTorch's own norm operator: for export, for devices with no runtime, and for its errors."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from bnorm_ocl.torch.call import Spec, Tensors, per_channel, real_type
from bnorm_ocl.torch.composed import finish
from bnorm_ocl.torch.tracking import track


def _is_empty(x: Tensor) -> bool:
    return not torch.jit.is_tracing() and x.numel() == 0


def _norm(spec: Spec, tensors: Tensors, x: Tensor, real: torch.dtype | None) -> tuple[Tensor, Any, Any]:
    """Gives the output and, where they are tracked, the batch's mean and variance in the type `real`."""
    scale, shift = tensors.scale, tensors.shift
    if spec.norm == "group":
        return F.group_norm(x, spec.groups, scale, shift, spec.eps), None, None
    # PyTorch's instance norm fails on an empty batch, of which both norms make the same.
    operator = F.batch_norm if spec.norm == "batch" or _is_empty(x) else F.instance_norm
    if not spec.training:
        return operator(x, tensors.mean, tensors.variance, scale, shift, False, 0.0, spec.eps), None, None
    # A momentum of 1 leaves the batch's own statistics in these, to be looked at before they are blended in.
    mean, variance = [None if old is None else torch.zeros_like(old, dtype=real) for old in tensors[8:10]]
    return operator(x, mean, variance, scale, shift, True, 1.0, spec.eps), mean, variance


def run(spec: Spec, tensors: Tensors, real: torch.dtype | None = None) -> Tensor:
    """Knows no mask and no other rank."""
    x = tensors.src
    if tensors.pre_bias is not None:
        x = x + per_channel(tensors.pre_bias.to(x.dtype), x)
    y, mean, variance = _norm(spec, tensors, x, real)
    if mean is not None and variance is not None:
        track(spec, tensors, mean + torch.nan if _is_empty(x) else mean, variance)
    return finish(spec, tensors, y)


def run_regular(spec: Spec, tensors: Tensors) -> Tensor:
    """Takes all that the kernels take. PyTorch's operators are stricter about mixed types."""
    src, real = tensors.src, real_type(tensors.src.dtype)
    scale, shift, mean, variance = [
        x if x is None else x.to(real).contiguous() for x in (*tensors[1:3], *tensors[6:8])
    ]
    # The CPU's channels-last group norm loses a variance that is small beside the mean.
    x = src.to(real).contiguous() if spec.norm == "group" else src
    widened = tensors._replace(src=x, scale=scale, shift=shift, mean=mean, variance=variance)
    return run(spec, widened, real).to(src.dtype)


def check(spec: Spec, tensors: Tensors) -> None:
    """Raises what PyTorch's operator would, and changes nothing."""
    with torch.no_grad():
        _norm(spec, tensors, tensors.src, None)
