"""The operators `bnorm_ocl::norm` and `bnorm_ocl::norm_backward`, which graphs and dispatch modes see.

`torch.library.register_autograd` refuses an operator that mutates, and ours updates the running statistics in
its one launch. So it has an autograd kernel of its own.
"""

from typing import Any

import torch
from torch import Tensor
from torch._C import _len_torch_dispatch_stack
from torch.compiler import is_compiling

from bnorm_ocl.torch import autograd, plan
from bnorm_ocl.torch.call import Fields, Spec, Tensors
from bnorm_ocl.torch.checks import (
    check_keywords,
    has_dense_statistics,
    has_plain_bias,
    has_plain_residual,
    is_regular,
)
from bnorm_ocl.torch.layout import arrange, densify
from bnorm_ocl.torch.outline import NO_GRADS, Gradients, Outline, wanted_grads

_READ = "Tensor? scale, Tensor? shift, Tensor? residual, Tensor? pre_bias, Tensor? mask"
_GIVEN = "Tensor? mean, Tensor? variance"
_UPDATED = "Tensor(a!)? running_mean, Tensor(b!)? running_variance, Tensor(c!)? running_count"
_SETTINGS = (
    "str norm, int groups, bool training, float? momentum, float eps, str activation, "
    "float alpha, float beta, float gamma, str process_group, int ranks, int grads"
)

_library = torch.library.Library("bnorm_ocl", "FRAGMENT")
for _schema in (
    f"norm(Tensor src, {_READ}, {_GIVEN}, {_UPDATED}, {_SETTINGS}) -> (Tensor, Tensor)",
    f"norm_backward(Tensor grad, Tensor notes, bool has_residual, Tensor? src, {_READ}, {_GIVEN}, "
    f"{_SETTINGS}) -> Tensor[]",
):
    _library.define(_schema, tags=(torch.Tag.needs_exact_strides, torch.Tag.pt2_compliant_tag))
_norm = torch.ops.bnorm_ocl.norm.default
_norm_backward = torch.ops.bnorm_ocl.norm_backward.default


def settings(spec: Spec, grads: int) -> tuple:
    """The operators' last arguments."""
    return *spec[:5], *spec.activation, *spec[6:], grads


def parse(arguments: tuple) -> tuple[Spec, Tensors, int]:
    *tensors, norm, groups, training, momentum, eps, name, alpha, beta, gamma, group, ranks, grads = arguments
    spec = Spec(norm, groups, training, momentum, eps, (name, alpha, beta, gamma), group, ranks)
    return spec, Tensors(*tensors), grads


def watched() -> bool:
    """Whether a compiler or a dispatch mode must see the call as an operator."""
    return is_compiling() or _len_torch_dispatch_stack() > 0


def run(spec: Spec, tensors: Tensors) -> Tensor:
    return _norm(*tensors, *settings(spec, wanted_grads(tensors)))[0]


def _plan(spec: Spec, tensors: Tensors, grads: int) -> tuple[plan.Plan, Tensors]:
    found = plan.lookup(spec, tensors, grads)
    if found is not None:
        return found, tensors
    check_keywords(tensors)
    plain = has_plain_residual(tensors) and has_plain_bias(spec, tensors) and has_dense_statistics(tensors)
    if not (plain and is_regular(spec, tensors)):
        raise ValueError(
            "bnorm_ocl::norm: the kernels do not take these arguments. Call bnorm_ocl.torch.functional."
        )
    tensors = densify(tensors)
    return plan.obtain(spec, tensors, grads), tensors


@torch.compiler.disable
def _execute(found: plan.Plan, tensors: Tensors) -> tuple[Tensor, Tensor]:
    dst, notes = found.forward(tensors)
    if notes is None:  # a call that is being recomputed needs fewer than its graph was promised
        notes = dst.new_empty(found.notes_size, dtype=torch.uint8)
    return dst, notes


@torch.compiler.disable
def _forward(*arguments: Any) -> tuple[Tensor, Tensor]:
    return _execute(*_plan(*parse(arguments)))


def _fake_forward(*arguments: Any) -> tuple[Tensor, Tensor]:
    spec, tensors, grads = parse(arguments)
    tensors = densify(tensors)
    size = Outline(spec, tensors, grads).notes_size
    return torch.empty_like(tensors.src), tensors.src.new_empty(size, dtype=torch.uint8)


def _parse_backward(grad: Tensor, has_residual: bool, arguments: tuple) -> tuple[Spec, Tensors, int]:
    """Forward's call again. The gradient stands in for what was not kept, since it is laid out alike."""
    spec, kept, grads = parse(arguments)
    src = grad if kept.src is None else kept.src
    residual = grad if has_residual and kept.residual is None else kept.residual
    return spec, kept._replace(src=src, residual=residual), grads


@torch.compiler.disable
def _backward(grad: Tensor, notes: Tensor, has_residual: bool, *arguments: Any) -> list[Tensor]:
    found, kept = _plan(*_parse_backward(grad, has_residual, arguments))
    src = kept.src
    if (grad.shape, grad.dtype, grad.device) != (src.shape, src.dtype, src.device) or (
        (notes.nbytes, notes.device) != (found.notes_size, src.device)
    ):
        raise ValueError(
            "bnorm_ocl::norm_backward: grad or notes is not from bnorm_ocl::norm on these arguments."
        )
    gradients = found.backward(grad, kept, notes)
    return [x for x in gradients if x is not None]


def _fake_backward(grad: Tensor, notes: Tensor, has_residual: bool, *arguments: Any) -> list[Tensor]:
    spec, kept, grads = _parse_backward(grad, has_residual, arguments)
    kept = densify(kept)
    outline = Outline(spec, kept, grads)
    models: Fields = (*kept, arrange(grad, outline.channels_last))
    return [torch.empty_like(models[model]) for _, model in outline.writes]


class _Operators(Outline):
    """Serves one call. Its notes are an output of the operator, though not of the autograd function."""

    notes: Tensor

    def forward(self, tensors: Fields) -> tuple[Tensor, Tensor | None]:
        with torch._C._AutoDispatchBelowAutograd():
            dst, self.notes = _norm(*tensors, *settings(self.spec, self.grads))
        return dst, self.notes

    def backward(self, grad: Tensor, kept: Fields, notes: Tensor | None) -> Gradients:
        grad = arrange(grad, self.channels_last)
        kept = Tensors(*kept)[:8]
        arguments = (grad, notes, self.problem.residual, *kept, *settings(self.spec, self.grads))
        gradients: Gradients = [None] * 5
        for (index, _), gradient in zip(self.writes, _norm_backward(*arguments), strict=True):
            gradients[index] = gradient
        return gradients


def _with_autograd(*arguments: Any) -> tuple[Tensor, Tensor]:
    spec, tensors, grads = parse(arguments)
    wanted = wanted_grads(tensors)
    if wanted == NO_GRADS:
        # A compiled graph's calls end here, and a second trip through the dispatcher is slow.
        plain = type(tensors.src) is Tensor and not (watched() or autograd.transformed())
        if plain and (found := plan.lookup(spec, tensors, grads)):
            return _execute(found, tensors)
        with torch._C._AutoDispatchBelowAutograd():
            return _norm(*arguments)
    tensors = densify(tensors)
    operators = _Operators(spec, tensors, max(grads, wanted))
    return autograd.run(operators, tensors), vars(operators).pop("notes")


for _name, _real, _fake in (("norm", _forward, _fake_forward), ("norm_backward", _backward, _fake_backward)):
    _library.impl(_name, _real, "CompositeExplicitAutograd")
    torch.library.register_fake(f"bnorm_ocl::{_name}", _fake, lib=_library)
_library.impl("norm", _with_autograd, "Autograd")
