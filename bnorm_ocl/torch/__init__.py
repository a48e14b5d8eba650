"""Drop-in normalization for PyTorch, fused with the bias before it and the add and activation after it."""

from bnorm_ocl.torch import functional
from bnorm_ocl.torch.convert import convert, fusion_report, revert
from bnorm_ocl.torch.modules import (
    BatchNorm1d,
    BatchNorm2d,
    BatchNorm3d,
    GroupNorm,
    InstanceNorm1d,
    InstanceNorm2d,
    InstanceNorm3d,
    SyncBatchNorm,
)

__all__ = [
    "BatchNorm1d",
    "BatchNorm2d",
    "BatchNorm3d",
    "GroupNorm",
    "InstanceNorm1d",
    "InstanceNorm2d",
    "InstanceNorm3d",
    "SyncBatchNorm",
    "convert",
    "functional",
    "fusion_report",
    "revert",
]
