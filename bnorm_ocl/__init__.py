"""Batch, group and instance normalization in OpenCL C. Importing opens no device."""

from bnorm_ocl.activations import Activation
from bnorm_ocl.descriptor import BatchNormDesc, GroupNormDesc, InstanceNormDesc
from bnorm_ocl.engine import Engine
from bnorm_ocl.errors import DeviceError
from bnorm_ocl.flags import Flags
from bnorm_ocl.functional import batch_norm, group_norm, instance_norm
from bnorm_ocl.fusion import FusionPlan
from bnorm_ocl.primitive import Primitive
from bnorm_ocl.running import RunningStats

__all__ = [
    "Activation",
    "BatchNormDesc",
    "DeviceError",
    "Engine",
    "Flags",
    "FusionPlan",
    "GroupNormDesc",
    "InstanceNormDesc",
    "Primitive",
    "RunningStats",
    "batch_norm",
    "group_norm",
    "instance_norm",
]
