"""A call as PyTorch's own norm operator: for export, for devices with no runtime, and for its errors."""

import torch
import torch.nn.functional as F
from torch import Tensor

from bnorm_ocl.torch.activations import activate
from bnorm_ocl.torch.call import Spec, Tensors, per_channel
from bnorm_ocl.torch.tracking import track


def _norm(spec: Spec, tensors: Tensors, x: Tensor) -> Tensor:
    if spec.norm == "group":
        return F.group_norm(x, spec.groups, tensors.scale, tensors.shift, spec.eps)
    operator = F.batch_norm if spec.norm == "batch" else F.instance_norm
    if not spec.training:
        return operator(x, tensors.mean, tensors.variance, tensors.scale, tensors.shift, False, 0.0, spec.eps)
    # A momentum of 1 leaves the batch's own statistics in these, to be looked at before they are blended in.
    mean, variance = [None if running is None else torch.zeros_like(running) for running in tensors[8:10]]
    y = operator(x, mean, variance, tensors.scale, tensors.shift, True, 1.0, spec.eps)
    if mean is not None and variance is not None:
        empty = not torch.jit.is_tracing() and x.numel() == 0
        track(spec, tensors, mean + torch.nan if empty else mean, variance)
    return y


def run(spec: Spec, tensors: Tensors) -> Tensor:
    """Knows no mask and no other rank."""
    x = tensors.src
    if tensors.pre_bias is not None:
        x = x + per_channel(tensors.pre_bias.to(x.dtype), x)
    y = _norm(spec, tensors, x)
    return activate(y if tensors.residual is None else y + tensors.residual, spec.activation)
