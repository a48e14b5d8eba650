"""`torch.nn.functional`'s norms, with four more keywords.

Each computes `activation(norm(input + pre_bias) + residual)`:

    activation: a name such as "relu", or an `Activation`.
    residual: a tensor of the input's shape.
    pre_bias: shape (C,), or (N, C) for a value a sample.
    mask: booleans of the input's shape without its channels. A position that is False stays out of the
        statistics and the gradients, and its output is zero.
"""

import torch.fx
from torch import Tensor

from bnorm_ocl.activations import Activation
from bnorm_ocl.torch.activations import flatten
from bnorm_ocl.torch.call import Spec, Tensors, with_statistics
from bnorm_ocl.torch.dispatch import normalize

__all__ = ["batch_norm", "group_norm", "instance_norm"]

torch.fx.wrap("normalize")


def batch_norm(
    input: Tensor,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    training: bool = False,
    momentum: float = 0.1,
    eps: float = 1e-5,
    *,
    activation: Activation | str | None = None,
    residual: Tensor | None = None,
    pre_bias: Tensor | None = None,
    mask: Tensor | None = None,
) -> Tensor:
    """`torch.nn.functional.batch_norm`, fused."""
    statistics = with_statistics(training, running_mean, running_var)
    return normalize(
        Spec("batch", 0, training, momentum, eps, flatten(activation)),
        Tensors(input, weight, bias, residual, pre_bias, mask, *statistics),
    )


def group_norm(
    input: Tensor,
    num_groups: int,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
    *,
    activation: Activation | str | None = None,
    residual: Tensor | None = None,
    pre_bias: Tensor | None = None,
    mask: Tensor | None = None,
) -> Tensor:
    """`torch.nn.functional.group_norm`, fused."""
    return normalize(
        Spec("group", num_groups, True, 0.0, eps, flatten(activation)),
        Tensors(input, weight, bias, residual, pre_bias, mask),
    )


def instance_norm(
    input: Tensor,
    running_mean: Tensor | None = None,
    running_var: Tensor | None = None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    use_input_stats: bool = True,
    momentum: float = 0.1,
    eps: float = 1e-5,
    *,
    activation: Activation | str | None = None,
    residual: Tensor | None = None,
    pre_bias: Tensor | None = None,
    mask: Tensor | None = None,
) -> Tensor:
    """`torch.nn.functional.instance_norm`, fused."""
    statistics = with_statistics(use_input_stats, running_mean, running_var)
    return normalize(
        Spec("instance", 0, use_input_stats, momentum, eps, flatten(activation)),
        Tensors(input, weight, bias, residual, pre_bias, mask, *statistics),
    )
