"""The one collective of a synchronized batch norm. Under NCCL the stream waits for it, not the host."""

from typing import Any

import torch
from torch import Tensor

from bnorm_ocl.torch.call import Spec


def _group(spec: Spec) -> Any:
    return torch.distributed.distributed_c10d._resolve_process_group(spec.process_group)  # type: ignore[arg-type]


def gather(record: Tensor, spec: Spec) -> Tensor:
    """Stacks every rank's record."""
    eager_cuda = record.is_cuda and not torch.compiler.is_compiling()
    if eager_cuda and "nccl" not in torch.distributed.get_backend(_group(spec)):
        # Under Gloo, PyTorch 2.11's operator below crashes on a CUDA tensor.
        gathered = record.new_empty((spec.ranks, *record.shape))
        torch.distributed.all_gather(list(gathered), record.contiguous(), _group(spec))
        return gathered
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
    own = _group(spec).rank()
    rows = [record if rank == own else torch.zeros_like(record) for rank in range(spec.ranks)]
    return _Sum.apply(torch.stack(rows), spec)
