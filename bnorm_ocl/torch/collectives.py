"""The one collective of a synchronized batch norm. Under NCCL the stream waits for it, not the host."""

from typing import Any

import torch
from torch import Tensor

from bnorm_ocl.torch.call import Spec


def gather(record: Tensor, spec: Spec) -> Tensor:
    """Stacks every rank's record."""
    collectives = torch.ops._c10d_functional
    joined = collectives.all_gather_into_tensor(record.contiguous(), spec.ranks, spec.process_group)
    return collectives.wait_tensor(joined).view(spec.ranks, *record.shape)


class _Sum(torch.autograd.Function):
    """The sum over ranks, which is its own adjoint."""

    @staticmethod
    def forward(ctx: Any, values: Tensor, spec: Spec) -> Tensor:
        ctx.spec = spec
        return gather(values, spec).sum(0)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        return _Sum.apply(grad, ctx.spec), None


def differentiable_gather(record: Tensor, spec: Spec) -> Tensor:
    group = torch.distributed.distributed_c10d._resolve_process_group(spec.process_group)  # type: ignore[arg-type]
    rows = [record if rank == group.rank() else torch.zeros_like(record) for rank in range(spec.ranks)]
    return _Sum.apply(torch.stack(rows), spec)
