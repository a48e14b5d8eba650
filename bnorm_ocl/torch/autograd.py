"""The one autograd function, for eager calls and for the registered operator."""

from typing import Any

import torch
from torch import Tensor
from torch.autograd import forward_ad

from bnorm_ocl.torch import composed
from bnorm_ocl.torch.activations import IDENTITY
from bnorm_ocl.torch.call import Tensors
from bnorm_ocl.torch.outline import Gradients, Outline


def transformed() -> bool:
    """Whether forward-mode AD or a torch.func transform is at work, which the kernels would bypass."""
    return forward_ad._current_level >= 0 or torch._C._are_functorch_transforms_active()


def _first_order(outline: Outline, grad: Tensor, kept: Tensors, notes: Tensor | None) -> Gradients:
    gradients = outline.backward(grad, kept, notes)
    if outline.problem.residual and gradients[3] is None:
        return *gradients[:3], grad, gradients[4]
    return gradients


def _differentiable(outline: Outline, grad: Tensor, kept: Tensors, notes: Tensor | None) -> Gradients:
    """The gradients again, from PyTorch's operators."""
    create_graph = torch.is_grad_enabled()
    spec, diff_residual = outline.spec, None
    if not outline.keeps_src or outline.problem.residual != outline.keeps_residual:
        # What was not kept has a gradient that is a constant multiple of the output's.
        with torch.no_grad():
            ones = torch.ones(grad.shape, dtype=grad.dtype, device=grad.device)
            slopes = _first_order(outline, ones, kept, notes)
        if not outline.keeps_src:
            return tuple(slope if slope is None else grad * slope for slope in slopes)
        grad = diff_residual = torch.where(slopes[3] != 0, grad, 0.0)  # type: ignore[arg-type]
        spec = spec._replace(activation=IDENTITY)
    with torch.enable_grad():
        # Views, or the gradient of an input would include paths through the inputs that were made from it.
        inputs: list[Any] = [x.view_as(x) if x is not None and x.requires_grad else x for x in kept[:5]]
        dst = composed.run(spec, Tensors._make((*inputs, *kept[5:])))
    wanted = [index for index, x in enumerate(inputs) if x is not None and x.requires_grad]
    gradients = [None, None, None, diff_residual, None]
    if wanted:
        found = torch.autograd.grad(dst, [inputs[index] for index in wanted], grad, create_graph=create_graph)
        for index, gradient in zip(wanted, found, strict=True):
            gradients[index] = gradient
    return tuple(gradients)


class Norm(torch.autograd.Function):
    """Takes an outline and the tensors, then the first five of those again for autograd to see."""

    @staticmethod
    def forward(ctx: Any, outline: Outline, tensors: Tensors, *_: Tensor | None) -> Tensor:
        dst, notes = outline.forward(tensors)
        src, scale, shift, residual, pre_bias, mask, mean, variance = tensors[:8]
        ctx.outline = outline
        ctx.save_for_backward(
            notes,
            src if outline.keeps_src else None,
            scale,
            shift,
            residual if outline.keeps_residual else None,
            pre_bias,
            mask,
            mean,
            variance,
        )
        return dst

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Gradients:  # type: ignore[override]
        notes, *kept = ctx.saved_tensors
        if grad._is_zerotensor():  # which has no memory
            grad = torch.zeros(grad.shape, dtype=grad.dtype, device=grad.device)
        plain = not (
            torch.is_grad_enabled() or transformed() or torch._C._functorch.is_legacy_batchedtensor(grad)
        )
        return (
            None,
            None,
            *(_first_order if plain else _differentiable)(ctx.outline, grad, Tensors(*kept), notes),
        )


# Function.apply is a Python wrapper round this, for torch.func, which never gets here.
_apply = super(torch.autograd.Function, Norm).apply  # type: ignore[misc]


def run(outline: Outline, tensors: Tensors) -> Tensor:
    return _apply(outline, tensors, *tensors[:5]) if outline.grads else outline.forward(tensors)[0]
