"""The activations as plain tuples, which hash quickly and Dynamo can trace, and as PyTorch's operators."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor

from bnorm_ocl.activations import KINDS, Activation

Flat = tuple[str, float, float, float]  # name, alpha, beta, gamma


def _fields(activation: Activation) -> Flat:
    return activation.name, activation.alpha, activation.beta, activation.gamma


_DEFAULTS = {name: _fields(Activation(name)) for name in KINDS}
IDENTITY = _DEFAULTS["identity"]

_OPERATORS: dict[str, Callable[..., Tensor]] = {
    "identity": lambda x, *_: x,
    "logistic": lambda x, *_: torch.sigmoid(x),
    "tanh": lambda x, alpha, beta, *_: beta * torch.tanh(alpha * x),
    "relu": lambda x, *_: torch.relu(x),
    "softplus": lambda x, *_: F.softplus(x),
    "abs": lambda x, *_: torch.abs(x),
    "power": lambda x, alpha, beta, gamma, *_: (alpha + beta * x) ** gamma,
    "clipped_relu": lambda x, alpha, *_: F.hardtanh(x, 0.0, alpha),
    "leaky_relu": lambda x, alpha, *_: F.leaky_relu(x, alpha),
    "elu": lambda x, alpha, *_: F.elu(x, alpha),
    "clamp": lambda x, alpha, beta, *_: F.hardtanh(x, alpha, beta),
    "silu": lambda x, *_: F.silu(x),
    "gelu": lambda x, *_: F.gelu(x),
    "gelu_tanh": lambda x, *_: F.gelu(x, approximate="tanh"),
    "hardswish": lambda x, *_: F.hardswish(x),
    "mish": lambda x, *_: F.mish(x),
}


def flatten(activation: Activation | str | None) -> Flat:
    if activation is None:
        return IDENTITY
    if isinstance(activation, str) and activation in _DEFAULTS:
        return _DEFAULTS[activation]
    return _fields(Activation.parse(activation))


def activate(x: Tensor, activation: Flat) -> Tensor:
    return _OPERATORS[activation[0]](x, *activation[1:])
