"""How running statistics follow the batches."""

import math
from dataclasses import dataclass
from numbers import Real

from bnorm_ocl.errors import check_choice


@dataclass(frozen=True)
class RunningStats:
    """A momentum and what it means; a momentum of None keeps the cumulative average.

    "torch" (also cuDNN and MIOpen) weights the new value by the momentum and stores the unbiased variance.
    "onnx" (also Keras and Paddle) weights the old value by it and stores the biased variance.
    """

    momentum: float | None = 0.1
    convention: str = "torch"

    def __post_init__(self) -> None:
        check_choice("convention", self.convention, ("torch", "onnx"))
        if self.momentum is not None and not (
            isinstance(self.momentum, Real) and math.isfinite(self.momentum)
        ):
            raise ValueError(f"momentum: got {self.momentum!r}, expected a finite number or None.")

    @property
    def unbiased(self) -> bool:
        return self.convention == "torch"

    @property
    def new_weight(self) -> float | None:
        if self.momentum is None:
            return None
        return float(self.momentum if self.convention == "torch" else 1 - self.momentum)
