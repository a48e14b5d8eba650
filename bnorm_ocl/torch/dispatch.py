"""Sends a call down the one path that suits it."""

import torch
from torch import Tensor, nn
from torch._C import _is_tracing
from torch._subclasses.fake_tensor import FakeTensor
from torch._subclasses.functional_tensor import FunctionalTensor

from bnorm_ocl.torch import autograd, composed, devices, ops, plan, stock
from bnorm_ocl.torch.activations import IDENTITY
from bnorm_ocl.torch.call import Fields, Spec, Tensors, per_channel, real_type
from bnorm_ocl.torch.checks import (
    check_keywords,
    has_dense_statistics,
    has_plain_bias,
    has_plain_residual,
    is_regular,
)
from bnorm_ocl.torch.layout import arrange, densify, is_channels_last, is_lazy, realize
from bnorm_ocl.torch.outline import wanted_grads
from bnorm_ocl.torch.tracking import exporting

_KNOWN_TYPES = (Tensor, nn.Parameter, FakeTensor, FunctionalTensor)  # another subclass may have no memory


def normalize(spec: Fields, tensors: Fields) -> Tensor:
    if spec[0] == "group" and torch._C._is_any_autocast_enabled():
        tensors = _autocast(Spec(*spec), Tensors(*tensors))
    if not (ops.watched() or autograd.transformed() or _is_tracing()):
        try:
            found = plan.recall(spec, tensors)
        except (AttributeError, TypeError):  # an argument of the wrong type, which _route reports
            found = None
        if found is not None:
            return autograd.run(found, tensors)
    return _route(Spec(*spec), Tensors(*tensors))


def _autocast(spec: Spec, tensors: Tensors) -> Tensors:
    """On a GPU, autocast runs group_norm in float32. A fused call keeps its input's type, and its speed."""
    src = tensors.src
    if src.device.type not in ("cuda", "xpu", "mps") or not torch.is_autocast_enabled(src.device.type):
        return tensors
    if spec.activation == IDENTITY and tensors.residual is None:
        src = src.to(real_type(src.dtype))
    scale, shift = [
        x if x is None or x.dtype == src.dtype else x.to(real_type(x.dtype)) for x in tensors[1:3]
    ]
    return Tensors(src, scale, shift, *tensors[3:])


def _route(spec: Spec, tensors: Tensors) -> Tensor:
    if not torch.jit.is_tracing():  # where sizes are tensors
        check_keywords(tensors)
    stock_suffices = tensors.mask is None and spec.ranks == 1
    if exporting():
        return (stock if stock_suffices else composed).run(spec, tensors)
    if not is_regular(spec, tensors):
        if stock_suffices:
            return stock.run(spec, tensors)
        stock.check(spec, tensors)
        return composed.run(spec, tensors)
    if not has_plain_residual(tensors):
        normalized = _route(spec._replace(activation=IDENTITY), tensors._replace(residual=None))
        return composed.finish(spec, tensors, normalized)
    if autograd.transformed() or not has_dense_statistics(tensors):
        return composed.run(spec, tensors)
    if all(x is None or type(x) in _KNOWN_TYPES for x in tensors) and devices.usable(tensors.src.device):
        tensors = densify(_with_plain_bias(spec, tensors))
        if ops.watched():
            return ops.run(spec, tensors)
        tensors = Tensors._make([*map(realize, tensors[:8]), *tensors[8:]])
        if not any(x is not None and is_lazy(x) for x in tensors[8:]):  # which a copy would not update
            return autograd.run(plan.obtain(spec, tensors, wanted_grads(tensors)), tensors)
    dst = stock.run_regular(spec, tensors) if stock_suffices else composed.run(spec, tensors)
    return arrange(dst, is_channels_last(tensors.src))


def _with_plain_bias(spec: Spec, tensors: Tensors) -> Tensors:
    src, bias = tensors.src, tensors.pre_bias
    if bias is None or has_plain_bias(spec, tensors):
        return tensors
    if spec.ranks > 1:
        return tensors._replace(src=src + per_channel(bias.to(src.dtype), src), pre_bias=None)
    if bias.dim() == 2 and bias.shape[0] == 1:
        bias = bias[0]
    return tensors._replace(pre_bias=bias.to(real_type(src.dtype)))
