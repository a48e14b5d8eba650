"""What a rewritten method runs: a norm is put off until its add and its activation are known.

Every function here decides from the objects that it is handed on this call. So when a module has been
replaced or hooked since the conversion, it is simply called, and the model is unfused there but right.
"""

from collections.abc import Callable
from typing import Any

from torch import Tensor, nn
from torch._C import _is_tracing
from torch.compiler import is_compiling, is_dynamo_compiling
from torch.nn.modules import module as every_module

from bnorm_ocl.torch import modules
from bnorm_ocl.torch.convert.patterns import Match

# PyTorch's class, and ours that stands in for it.
SWAPS: dict[type, type] = {
    nn.BatchNorm1d: modules.BatchNorm1d,
    nn.BatchNorm2d: modules.BatchNorm2d,
    nn.BatchNorm3d: modules.BatchNorm3d,
    nn.SyncBatchNorm: modules.SyncBatchNorm,
    nn.GroupNorm: modules.GroupNorm,
    nn.InstanceNorm1d: modules.InstanceNorm1d,
    nn.InstanceNorm2d: modules.InstanceNorm2d,
    nn.InstanceNorm3d: modules.InstanceNorm3d,
}
OURS: dict[type, type] = {ours: stock for stock, ours in SWAPS.items()}


class Pending(Match):
    """The output of a norm that has not run yet. It has one consumer, which extends it or runs it."""

    def __init__(self, forward: Callable[..., Tensor], norm: nn.Module, input: Tensor) -> None:
        self.input = input
        self.forward = forward
        self.norm = norm
        self.version = None if is_compiling() or input.is_inference() else input._version

    def run(self) -> Tensor:
        if self.version is not None and self.input._version != self.version:
            raise RuntimeError(
                f"The input of {self.norm} was changed in place before the fused norm could read it. The "
                "model has been edited since it was converted: call bnorm_ocl.torch.convert(model) again."
            )
        return self.forward(self.norm, self.input, residual=self.residual, activation=self.activation)


def can_wait(value: object) -> bool:
    """Tracers and tensor subclasses see the model's own calls, in their own order."""
    return type(value) is Tensor and (is_dynamo_compiling() or not _is_tracing())


def is_watched(target: Any) -> bool:
    """Whether anybody could tell if the call were skipped: by a hook, or by a wrapper around forward."""
    if not isinstance(target, nn.Module):
        return False
    if (  # the tests that Module.__call__ makes before it goes straight to forward
        target._forward_hooks
        or target._forward_pre_hooks
        or target._backward_hooks
        or target._backward_pre_hooks
        or every_module._global_forward_hooks
        or every_module._global_forward_pre_hooks
        or every_module._global_backward_hooks
        or every_module._global_backward_pre_hooks
        or target._compiled_call_impl is not None
    ):
        return True
    return "forward" in target.__dict__ and _deferring_forward(target) is None


def _deferring_forward(module: nn.Module) -> Callable[..., Any] | None:
    """The form of the module's rewritten forward that may return a Pending, if nothing has wrapped it."""
    override = module.__dict__.get("_bnorm_ocl_forward")
    if override is None or getattr(module.forward, "__func__", None) is not override.method:
        return None
    return override.deferring


def call(target: Any, value: Any, /, *args: Any, **kwargs: Any) -> Any:
    """target(value, ...), where `value` and the result may be pending. A string names a method of `value`."""
    if is_watched(target):
        return target(finish(value), *args, **kwargs)
    if type(value) is Pending:
        if type(target) is nn.Identity:
            return value
        if value.take_call(target, args, kwargs):
            return value.run()
        value = value.run()
    if isinstance(target, str):
        return getattr(value, target)(*args, **kwargs)
    if isinstance(target, nn.Module) and can_wait(value):
        cls = type(target)
        if cls in OURS and not args and not kwargs and target.activation is None:
            return Pending(cls.forward, target, value)
        forward = _deferring_forward(target)
        if forward is not None and cls.__call__ is nn.Module.__call__:
            return forward(target, value, *args, **kwargs)
    return target(value, *args, **kwargs)


def add(left: Any, right: Any) -> Any:
    """left + right, where either and the result may be pending."""
    if type(left) is Pending:
        right = finish(right)
        if type(right) is Tensor and left.take_add(right, norm_is_left=True):
            return left
    elif type(right) is Pending and type(left) is Tensor and right.take_add(left, norm_is_left=False):
        return right
    return finish(left) + finish(right)


def add_in_place(left: Any, right: Any) -> Any:
    """left += right. Only a pending `left` fuses: any other tensor may have aliases that must see the sum."""
    right = finish(right)
    if type(left) is Pending and type(right) is Tensor and left.take_add(right, norm_is_left=True):
        return left
    left = finish(left)
    left += right
    return left


def finish(value: Any) -> Any:
    return value.run() if type(value) is Pending else value
