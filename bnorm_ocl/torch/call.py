"""One call of any norm, as every path takes it."""

from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch._C import _current_graph_task_id

from bnorm_ocl.dtypes import DataType
from bnorm_ocl.torch.activations import Flat

DATA_TYPES = {
    torch.float32: DataType.F32,
    torch.float16: DataType.F16,
    torch.bfloat16: DataType.BF16,
    torch.float64: DataType.F64,
}

# The fields of a Spec or of Tensors, in order. A repeated call has no time to build the named tuples.
Fields = tuple[Any, ...]


class Spec(NamedTuple):
    """All of a call but its tensors."""

    norm: str  # "batch", "group" or "instance"
    groups: int  # of a group norm, else 0
    training: bool  # statistics come from the input
    momentum: float | None
    eps: float
    activation: Flat
    process_group: str = ""  # the name of the one that shares the statistics
    ranks: int = 1


ALONE = "", 1  # the last fields of a Spec whose statistics no other rank shares


class Tensors(NamedTuple):
    """Named as the primitive names them. The first five have gradients; the last three are updated."""

    src: Tensor
    scale: Tensor | None = None
    shift: Tensor | None = None
    residual: Tensor | None = None
    pre_bias: Tensor | None = None
    mask: Tensor | None = None
    mean: Tensor | None = None  # given statistics
    variance: Tensor | None = None
    running_mean: Tensor | None = None
    running_variance: Tensor | None = None
    running_count: Tensor | None = None


SRC_AT, RESIDUAL_AT = map(Tensors._fields.index, ("src", "residual"))  # the full-size ones


def real_type(dtype: torch.dtype) -> torch.dtype:
    """The type of the arithmetic and of the statistics."""
    return dtype if dtype == torch.float64 else torch.float32


def per_channel(values: Tensor, like: Tensor) -> Tensor:
    """Lets (C,) or (N, C) values broadcast over an (N, C, ...) tensor."""
    return values[(..., *[None] * (like.dim() - 2))]


def recomputing() -> bool:
    """Whether this forward call is activation checkpointing's second, which runs inside a backward pass."""
    return _current_graph_task_id() != -1


def with_statistics(
    training: bool, mean: Tensor | None, variance: Tensor | None, count: Tensor | None = None
) -> tuple[Tensor | None, ...]:
    """The last fields of Tensors: running statistics are updated in training, and else are the given ones."""
    return (None, None, mean, variance, count) if training else (mean, variance, None, None, None)
