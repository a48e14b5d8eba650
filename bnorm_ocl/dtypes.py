"""The element types."""

from enum import Enum
from functools import cached_property
from typing import Any

import ml_dtypes
import numpy as np


class DataType(Enum):
    F32 = "f32"
    F16 = "f16"
    BF16 = "bf16"
    F64 = "f64"
    S8 = "s8"

    @cached_property
    def numpy(self) -> np.dtype:
        return _NUMPY[self]

    @cached_property
    def size(self) -> int:
        return self.numpy.itemsize

    @cached_property
    def real(self) -> "DataType":
        """The type of the arithmetic and of the statistics."""
        return self if self is DataType.F64 else DataType.F32

    @classmethod
    def parse(cls, dtype: Any) -> "DataType":
        """Takes a short name, or anything that NumPy takes as a dtype, in either byte order."""
        for known in cls:
            if dtype is known or (isinstance(dtype, str) and dtype == known.value):
                return known
        message = (
            f"dtype: got {dtype!r}, expected one of {', '.join(known.value for known in cls)} "
            "or the matching NumPy dtype. Convert the data with astype."
        )
        try:
            native = np.dtype(object if dtype is None else dtype).newbyteorder("=")
        except TypeError:
            raise (ValueError if isinstance(dtype, str) else TypeError)(message) from None
        for known in cls:
            if native == known.numpy:
                return known
        raise TypeError(message)


_NUMPY: dict[DataType, np.dtype] = {
    DataType.F32: np.dtype(np.float32),
    DataType.F16: np.dtype(np.float16),
    DataType.BF16: np.dtype(ml_dtypes.bfloat16),
    DataType.F64: np.dtype(np.float64),
    DataType.S8: np.dtype(np.int8),
}
