"""The one autograd function, for eager calls and for the registered operator."""

from typing import Any

import torch
from torch import Tensor, is_grad_enabled
from torch._C import _are_functorch_transforms_active
from torch._C._functorch import is_legacy_batchedtensor
from torch.autograd import forward_ad
from torch.compiler import is_dynamo_compiling

from bnorm_ocl.torch import composed
from bnorm_ocl.torch.activations import IDENTITY
from bnorm_ocl.torch.call import Fields, Tensors
from bnorm_ocl.torch.layout import realize
from bnorm_ocl.torch.outline import Gradients, Outline


def transformed() -> bool:
    """Whether forward-mode AD or a torch.func transform is at work, which the kernels would bypass."""
    return forward_ad._current_level >= 0 or _are_functorch_transforms_active()


def _first_order(outline: Outline, grad: Tensor, kept: Fields, notes: Tensor | None) -> Gradients:
    gradients = outline.backward(grad, kept, notes)
    if outline.problem.residual and gradients[3] is None:
        gradients[3] = grad
    return gradients


def _differentiable(outline: Outline, grad: Tensor, kept: Fields, notes: Tensor | None) -> Gradients:
    """The gradients again, from PyTorch's operators."""
    create_graph = is_grad_enabled()
    spec, diff_residual = outline.spec, None
    if not outline.keeps_src or outline.problem.residual != outline.keeps_residual:
        # What was not kept has a gradient that is a constant multiple of the output's.
        with torch.no_grad():
            ones = torch.ones(grad.shape, dtype=grad.dtype, device=grad.device)
            slopes = _first_order(outline, ones, kept, notes)
        if not outline.keeps_src:
            return [slope if slope is None else grad * slope for slope in slopes]
        grad = diff_residual = torch.where(slopes[3] != 0, grad, 0.0)  # type: ignore[arg-type]
        spec = spec._replace(activation=IDENTITY)
    with torch.enable_grad():
        # Views, or the gradient of an input would include paths through the inputs that were made from it.
        inputs: list[Any] = [x.view_as(x) if x is not None and x.requires_grad else x for x in kept[:5]]
        dst = composed.run(spec, Tensors(*inputs, *kept[5:]))
    wanted = [index for index, x in enumerate(inputs) if x is not None and x.requires_grad]
    gradients: Gradients = [None, None, None, diff_residual, None]
    if wanted:
        found = torch.autograd.grad(dst, [inputs[index] for index in wanted], grad, create_graph=create_graph)
        for index, gradient in zip(wanted, found, strict=True):
            gradients[index] = gradient
    return gradients


class Norm(torch.autograd.Function):
    """Takes an outline paired with the tensors, then the first of those again for autograd to see."""

    @staticmethod
    def forward(ctx: Any, call: tuple[Outline, Fields], *_: Tensor | None) -> Tensor:
        outline, tensors = call
        dst, notes = outline.forward(tensors)
        ctx.outline = outline
        ctx.save_for_backward(*outline.to_save((*tensors, None, notes)))
        return dst

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:  # type: ignore[override]
        if is_dynamo_compiling():  # compiled autograd, after an eager forward
            return _untraced_backward(ctx, grad)
        saved = ctx.saved_tensors
        grad = realize(grad)
        plain = not (is_grad_enabled() or transformed() or is_legacy_batchedtensor(grad))
        return None, *(_first_order if plain else _differentiable)(ctx.outline, grad, saved[:-1], saved[-1])


_untraced_backward = torch.compiler.disable(Norm.backward)
# Function.apply is a Python wrapper round this, for torch.func, which never gets here.
_apply = super(torch.autograd.Function, Norm).apply  # type: ignore[misc]


def made(x: Tensor) -> bool:
    """Whether x is the output of the kernels, unchanged since."""
    return type(x.grad_fn) is Norm._backward_cls  # type: ignore[attr-defined]


def run(outline: Outline, tensors: Fields) -> Tensor:
    if outline.grads:
        return _apply((outline, tensors), *tensors[outline.differentiable])
    return outline.forward(tensors)[0]
