"""Forwards for the classes whose own forward is known. Each may return a pending norm."""

from collections import OrderedDict
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import torch
from torch import Tensor, nn

from bnorm_ocl.torch import autograd, functional, modules, ops
from bnorm_ocl.torch.convert.pending import Pending, call, can_wait, finish

TRANSFORMERS_FROZEN_EPS = 1e-5  # a literal in the forward of each of its frozen norms


def sequence(self: nn.Sequential, input: Any) -> Any:
    for module in self:
        input = call(module, input)
    return input


def layer_getter(self: Any, x: Any) -> OrderedDict[str, Any]:
    """torchvision's IntermediateLayerGetter, which runs the backbone of its detection models."""
    outputs = OrderedDict()
    for name, module in self.items():
        x = call(module, x)
        if name in self.return_layers:
            x = outputs[self.return_layers[name]] = finish(x)
    finish(x)
    return outputs


def batch_norm_act(self: Any, x: Any) -> Any:
    if not can_wait(x) or x.dim() != 4:
        return type(self).forward(self, x)
    return _drop_and_act(self, Pending(modules.BatchNorm2d.forward, self, x))


def group_norm_act(self: Any, x: Any) -> Any:
    if not can_wait(x) or self._fast_norm:  # which asks for its own types under autocast
        return type(self).forward(self, x)
    return _drop_and_act(self, Pending(modules.GroupNorm.forward, self, x))


def frozen_norm(self: Any, x: Any) -> Any:
    return _start_frozen(self, x) if _suits_frozen(self, x) else type(self).forward(self, x)


def frozen_norm_act(self: Any, x: Any) -> Any:
    return (
        _drop_and_act(self, _start_frozen(self, x)) if _suits_frozen(self, x) else type(self).forward(self, x)
    )


def _drop_and_act(self: Any, value: Pending) -> Any:
    return call(self.act, call(self.drop, value))


def _suits_frozen(self: Any, x: Any) -> bool:
    """The original is x * scale + bias, which also broadcasts, and takes integers."""
    return can_wait(x) and x.dim() == 4 and x.is_floating_point() and x.shape[1] == self.weight.shape[0]


def _start_frozen(self: Any, x: Tensor) -> Pending:
    # x * scale promotes, so under autocast the original gives float32, unlike a batch norm.
    dtype = self.weight.dtype
    return Pending(_run_frozen, self, x if x.dtype == dtype else x.to(torch.promote_types(x.dtype, dtype)))


def _run_frozen(self: Any, x: Tensor, **fusion: Any) -> Tensor:
    arrays = (self.running_mean, self.running_var, self.weight, self.bias)
    mean, variance, scale, shift = [each if each.dtype == x.dtype else each.to(x.dtype) for each in arrays]
    eps = getattr(self, "eps", TRANSFORMERS_FROZEN_EPS)
    return functional.batch_norm(x, mean, variance, scale, shift, eps=eps, **fusion)


def max_pool(self: nn.MaxPool2d, input: Any) -> Any:
    """Lets go of an input that our kernels made, which they do not keep either.

    Autograd saves a pool's input, though on the CPU and under CUDA backward reads only its shape and strides.
    """
    output: Any = type(self).forward(self, input)
    if not ops.watched() and can_wait(input) and autograd.made(input):
        node = (output[0] if self.return_indices else output).grad_fn
        if type(node).__name__ == "MaxPool2DWithIndicesBackward0":
            with suppress(RuntimeError):  # it has hooks already: those of checkpointing or save_on_cpu
                node._raw_saved_self.register_hooks(_describe, _stand_in)
    return output


def _describe(x: Tensor) -> tuple[Any, ...]:
    return x.shape, x.stride(), x.dtype, x.device


def _stand_in(description: tuple[Any, ...]) -> Tensor:
    shape, strides, dtype, device = description
    return torch.empty_strided(shape, strides, dtype=dtype, device=device)


KNOWN_NORMS = {
    "timm.layers.norm_act.BatchNormAct2d": batch_norm_act,
    "timm.layers.norm_act.GroupNormAct": group_norm_act,
    "timm.layers.norm_act.GroupNorm1Act": group_norm_act,
    "timm.layers.norm_act.FrozenBatchNormAct2d": frozen_norm_act,
    "torchvision.ops.misc.FrozenBatchNorm2d": frozen_norm,
}


def norm_forward(module: nn.Module) -> Callable[..., Any] | None:
    """Our forward for a norm of another library, which keeps its class."""
    cls = type(module)
    if cls.__module__.startswith("transformers.models.") and cls.__name__.endswith("FrozenBatchNorm2d"):
        return frozen_norm
    return KNOWN_NORMS.get(_full_name(cls))


def container_forward(module: nn.Module) -> Callable[..., Any] | None:
    """Our forward for a module that calls its children one after another."""
    cls = type(module)
    if issubclass(cls, nn.Sequential) and cls.forward is nn.Sequential.forward:
        return sequence
    return layer_getter if _full_name(cls) == "torchvision.models._utils.IntermediateLayerGetter" else None


def _full_name(cls: type) -> str:
    return f"{cls.__module__}.{cls.__name__}"
