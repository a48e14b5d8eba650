"""The activations that can follow a norm. Their formulas are in cl/activations.h."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import NamedTuple

from bnorm_ocl.errors import check_choice

CONSTANTS = ("alpha", "beta", "gamma")


class Kind(NamedTuple):
    defaults: dict[str, float]  # the constants that it takes
    operations: int  # arithmetic for one element, which the model prices


KINDS = {
    "identity": Kind({}, 0),
    "logistic": Kind({}, 8),
    "tanh": Kind({"alpha": 1.0, "beta": 1.0}, 12),
    "relu": Kind({}, 2),
    "softplus": Kind({}, 24),
    "abs": Kind({}, 2),
    "power": Kind({"alpha": 0.0, "beta": 1.0, "gamma": 1.0}, 60),
    "clipped_relu": Kind({"alpha": 6.0}, 4),
    "leaky_relu": Kind({"alpha": 0.01}, 3),
    "elu": Kind({"alpha": 1.0}, 10),
    "clamp": Kind({"alpha": -1.0, "beta": 1.0}, 4),
    "silu": Kind({}, 9),
    "gelu": Kind({}, 24),
    "gelu_tanh": Kind({}, 14),
    "hardswish": Kind({}, 7),
    "mish": Kind({}, 18),
}


@dataclass(frozen=True, init=False)
class Activation:
    """An activation and its constants. One that it does not take reads as 0."""

    name: str
    alpha: float
    beta: float
    gamma: float

    def __init__(
        self, name: str, alpha: float | None = None, beta: float | None = None, gamma: float | None = None
    ) -> None:
        check_choice("activation", name, KINDS)
        defaults = KINDS[name].defaults
        object.__setattr__(self, "name", name)
        for constant, given in zip(CONSTANTS, (alpha, beta, gamma), strict=True):
            value = defaults.get(constant, 0.0) if given is None else given
            if not isinstance(value, Real) or math.isnan(value):
                raise ValueError(f"activation: got {constant}={value!r}, expected a number.")
            if value and constant not in defaults:
                takes = " and ".join(defaults) or "no constant"
                raise ValueError(
                    f"activation: got {constant}={value}, but {name} takes {takes}. Leave it out."
                )
            object.__setattr__(self, constant, float(value))
        low, high = {"clamp": (self.alpha, self.beta), "clipped_relu": (0, self.alpha)}.get(name, (0, 0))
        if low > high:
            raise ValueError(f"activation: {name} has the floor {low} above its ceiling {high}.")

    @classmethod
    def parse(cls, activation: "Activation | str | None") -> "Activation":
        if isinstance(activation, cls):
            return activation
        if activation is None or isinstance(activation, str):
            return cls("identity" if activation is None else activation)
        raise TypeError(f"activation: got {activation!r}, expected a name such as 'relu', or an Activation.")


IDENTITY = Activation("identity")
