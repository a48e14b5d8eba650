"""Subclasses of PyTorch's norm modules. They add no state, so a stock instance can be given their class."""

import warnings
from typing import Any

import torch
from torch import Tensor, nn
from torch.fx import Proxy
from torch.nn.modules.batchnorm import _BatchNorm
from torch.nn.modules.instancenorm import _InstanceNorm
from torch.nn.parallel import DistributedDataParallel

from bnorm_ocl.activations import Activation
from bnorm_ocl.torch.activations import Flat, flatten
from bnorm_ocl.torch.call import ALONE, with_statistics
from bnorm_ocl.torch.dispatch import normalize

Fusion = tuple[Tensor | None, Tensor | None, Tensor | None]  # residual, pre_bias, mask


def _peers(module: nn.SyncBatchNorm) -> tuple[str, int]:
    """The last fields of Spec."""
    distributed = torch.distributed
    if not (module.training and distributed.is_available() and distributed.is_initialized()):
        return ALONE
    group: Any = distributed.group.WORLD if module.process_group is None else module.process_group
    return group.group_name, group.size()


def _affine(module: Any) -> tuple[Tensor | None, Tensor | None]:
    """Reading a module's parameter as an attribute costs a microsecond."""
    try:
        return module._parameters["weight"], module._parameters["bias"]
    except KeyError:  # parametrized, pruned or sharded
        return module.weight, module.bias


def _running(module: Any) -> tuple[Tensor | None, Tensor | None, Tensor | None]:
    buffers = module._buffers
    try:
        return buffers["running_mean"], buffers["running_var"], buffers["num_batches_tracked"]
    except KeyError:
        return module.running_mean, module.running_var, module.num_batches_tracked


def _batch_norm(module: _BatchNorm, x: Tensor, fusion: Fusion, activation: Flat) -> Tensor:
    module._check_input_dim(x)
    peers = ALONE
    if isinstance(module, nn.SyncBatchNorm):
        module._check_non_zero_input_channels(x)
        peers = _peers(module)
    training = module.training
    mean = variance = count = None
    if not training or module.track_running_stats:
        mean, variance, count = _running(module)
    if mean is None and variance is None and not training:
        training, count = True, None
    return normalize(
        ("batch", 0, training, module.momentum, module.eps, activation, *peers),
        (x, *_affine(module), *fusion, *with_statistics(training, mean, variance, count)),
    )


def _check_channels(module: _InstanceNorm, x: Tensor) -> None:
    axis = x.dim() - module._get_no_batch_dim()
    if torch.jit.is_tracing() or x.shape[axis] == module.num_features:
        return
    if module.affine:
        raise ValueError(
            f"expected input's size at dim={axis} to match num_features ({module.num_features}), "
            f"but got: {x.shape[axis]}."
        )
    warnings.warn(f"input's size at dim={axis} does not match num_features.", stacklevel=2)


def _instance_norm(module: _InstanceNorm, x: Tensor, fusion: Fusion, activation: Flat) -> Tensor:
    module._check_input_dim(x)
    _check_channels(module, x)
    if x.dim() == module._get_no_batch_dim():
        residual, pre_bias, mask = fusion
        mask = mask.unsqueeze(0) if isinstance(mask, Tensor) else mask
        if isinstance(residual, Tensor):
            residual = residual.unsqueeze(0)
        return _instance_norm(module, x.unsqueeze(0), (residual, pre_bias, mask), activation).squeeze(0)
    training = module.training or not module.track_running_stats
    statistics = with_statistics(training, *_running(module)[:2])
    return normalize(
        ("instance", 0, training, module.momentum or 0.0, module.eps, activation, *ALONE),
        (x, *_affine(module), *fusion, *statistics),
    )


def _as_leaf(module: nn.Module, input: Any, **keywords: Any) -> Any:
    """torch.fx keeps only torch.nn's modules whole by itself."""
    given = {name: value for name, value in keywords.items() if value is not None}
    return input.tracer.create_proxy("call_module", input.tracer.path_of_module(module), (input,), given)


class _Fused(nn.Module):
    """Takes PyTorch's constructor arguments and `activation`. `functional` describes forward's keywords."""

    activation: Activation | str | None = None

    def __init__(self, *args: Any, activation: Activation | str | None = None, **kwargs: Any) -> None:
        flatten(activation)  # refuses a wrong one now, not at the first call
        super().__init__(*args, **kwargs)
        if activation is not None:
            self.activation = activation

    def forward(
        self: Any,
        input: Tensor,
        *,
        residual: Tensor | None = None,
        pre_bias: Tensor | None = None,
        mask: Tensor | None = None,
        activation: Activation | str | None = None,
    ) -> Tensor:
        """An activation given here overrides the module's. `self` may be any stock norm module."""
        if isinstance(input, Proxy):
            return _as_leaf(
                self, input, residual=residual, pre_bias=pre_bias, mask=mask, activation=activation
            )
        flat = flatten(self.activation if activation is None and isinstance(self, _Fused) else activation)
        if isinstance(self, _BatchNorm):
            return _batch_norm(self, input, (residual, pre_bias, mask), flat)
        if isinstance(self, _InstanceNorm):
            return _instance_norm(self, input, (residual, pre_bias, mask), flat)
        return normalize(
            ("group", self.num_groups, True, 0.0, self.eps, flat, *ALONE),
            (input, *_affine(self), residual, pre_bias, mask, None, None, None, None, None),
        )

    def extra_repr(self) -> str:
        return super().extra_repr() + ("" if self.activation is None else f", activation={self.activation!r}")


class BatchNorm1d(_Fused, nn.BatchNorm1d):
    """`torch.nn.BatchNorm1d`, fused."""


class BatchNorm2d(_Fused, nn.BatchNorm2d):
    """`torch.nn.BatchNorm2d`, fused."""


class BatchNorm3d(_Fused, nn.BatchNorm3d):
    """`torch.nn.BatchNorm3d`, fused."""


class GroupNorm(_Fused, nn.GroupNorm):
    """`torch.nn.GroupNorm`, fused."""


class InstanceNorm1d(_Fused, nn.InstanceNorm1d):
    """`torch.nn.InstanceNorm1d`, fused."""


class InstanceNorm2d(_Fused, nn.InstanceNorm2d):
    """`torch.nn.InstanceNorm2d`, fused."""


class InstanceNorm3d(_Fused, nn.InstanceNorm3d):
    """`torch.nn.InstanceNorm3d`, fused."""


class SyncBatchNorm(_Fused, nn.SyncBatchNorm):
    """`torch.nn.SyncBatchNorm`, fused, with one collective each way. It runs on the CPU too."""

    @classmethod
    def convert_sync_batchnorm(cls, module: nn.Module, process_group: Any = None) -> nn.Module:
        """As PyTorch's, but gives this class, and keeps each module's own activation."""
        converted = module
        if isinstance(module, _BatchNorm):
            converted = nn.SyncBatchNorm.convert_sync_batchnorm(module, process_group)
            converted.__class__ = cls
            if isinstance(module, _Fused) and module.activation is not None:
                vars(converted)["activation"] = module.activation
        for name, child in module.named_children():
            converted.add_module(name, cls.convert_sync_batchnorm(child, process_group))
        return converted


_refuse_on_cpu = DistributedDataParallel._passing_sync_batchnorm_handle


def _refuse_only_stock_on_cpu(ddp: DistributedDataParallel, model: nn.Module) -> None:
    for module in model.modules():
        if isinstance(module, nn.SyncBatchNorm) and not isinstance(module, SyncBatchNorm):
            _refuse_on_cpu(ddp, module)


# On the CPU, DDP refuses every instance of nn.SyncBatchNorm, subclasses included, and has no switch for it.
DistributedDataParallel._passing_sync_batchnorm_handle = _refuse_only_stock_on_cpu  # type: ignore[assignment]
