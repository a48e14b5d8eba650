"""Updates running statistics with PyTorch's operators, as the kernels do."""

import torch
from torch import Tensor

from bnorm_ocl.torch.call import Spec, Tensors, recomputing


def exporting() -> bool:
    """Whether the graph being recorded must load without this library."""
    # Dynamo has read the public is_exporting() as true under torch.compile too; the flag is exact.
    return torch.compiler._is_exporting_flag or torch.jit.is_tracing()


def _blend(
    running_mean: Tensor,
    running_variance: Tensor,
    count: Tensor | None,
    mean: Tensor,
    variance: Tensor,
    momentum: float | None,
) -> None:
    if count is not None:
        count.add_(1)
    weight = 1 / count.to(mean.dtype) if momentum is None and count is not None else momentum or 0.0
    usable = mean.isfinite() & variance.isfinite()
    for running, new in ((running_mean, mean), (running_variance, variance)):
        old = running.to(new.dtype)
        running.copy_(torch.where(usable, (1 - weight) * old + weight * new, old))


# An operator, so that a compiled graph asks about checkpointing when it runs and not when it is traced.
@torch.library.custom_op("bnorm_ocl::track", mutates_args=("running_mean", "running_variance", "count"))
def _track(
    running_mean: Tensor,
    running_variance: Tensor,
    count: Tensor | None,
    mean: Tensor,
    variance: Tensor,
    momentum: float | None,
) -> None:
    if not recomputing():
        _blend(running_mean, running_variance, count, mean, variance, momentum)


def track(spec: Spec, tensors: Tensors, mean: Tensor, variance: Tensor) -> None:
    """Takes the batch's mean and unbiased variance. A channel where either is not finite is left alone."""
    running_mean, running_variance, count = tensors[8:]
    if running_mean is None or running_variance is None:
        return
    arguments = (running_mean, running_variance, count, mean.detach(), variance.detach(), spec.momentum)
    if exporting():
        _blend(*arguments)
    elif torch.compiler.is_compiling():
        _track(*arguments)
    elif not recomputing():
        _blend(*arguments)
