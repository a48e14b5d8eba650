"""The pattern norm → (add) → (activation), as `convert` and the compile backend both match it."""

import functools
from collections.abc import Callable, Mapping, Sequence
from types import BuiltinFunctionType, FunctionType
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from bnorm_ocl.activations import Activation

Fusable = Activation | str
Reader = Callable[..., Any]  # gives a Fusable, or None


_cached_activation = functools.lru_cache(maxsize=256)(Activation)


def _with_constants(name: str, *constants: Any) -> Activation:
    if torch.compiler.is_compiling() or any(isinstance(each, torch.SymFloat) for each in constants):
        # The graph is specialised to them. Dynamo has imported this module, which is slow to import.
        return Activation(name, *[torch.fx.experimental.symbolic_shapes.guard_scalar(x) for x in constants])
    return _cached_activation(name, *constants)


def _named(name: str) -> Reader:
    return lambda inplace=False: name


def _leaky_relu(negative_slope: float = 0.01, inplace: bool = False) -> Fusable:
    return _with_constants("leaky_relu", negative_slope)


def _elu(alpha: float = 1.0, inplace: bool = False) -> Fusable:
    return _with_constants("elu", alpha)


def _hardtanh(min_val: float = -1.0, max_val: float = 1.0, inplace: bool = False) -> Fusable:
    return "clipped_relu" if (min_val, max_val) == (0, 6) else _with_constants("clamp", min_val, max_val)


def _gelu(approximate: str = "none") -> Fusable | None:
    return {"none": "gelu", "tanh": "gelu_tanh"}.get(approximate)


# Each reader takes the function's arguments after the tensor. A string is a method of Tensor.
_READERS: dict[tuple[object, ...], Reader] = {
    (F.relu, torch.relu, torch.relu_, "relu", "relu_"): _named("relu"),
    (F.sigmoid, torch.sigmoid, "sigmoid", "sigmoid_"): _named("logistic"),
    (F.tanh, torch.tanh, "tanh", "tanh_"): _named("tanh"),
    (F.leaky_relu, F.leaky_relu_): _leaky_relu,
    (F.elu, F.elu_): _elu,
    (F.hardtanh, F.hardtanh_): _hardtanh,
    (F.relu6,): _named("clipped_relu"),
    (F.silu,): _named("silu"),
    (F.hardswish,): _named("hardswish"),
    (F.mish,): _named("mish"),
    (F.gelu,): _gelu,
}
FUNCTIONS = {function: reader for functions, reader in _READERS.items() for function in functions}

# Keyed by the exact class, since a subclass may compute anything, and by name, to import no model library.
MODULES: dict[str, dict[str, Reader | str]] = {
    "torch.nn.modules.activation": {
        "ReLU": "relu",
        "SiLU": "silu",
        "Hardswish": "hardswish",
        "Mish": "mish",
        "Sigmoid": "logistic",
        "Tanh": "tanh",
        "ReLU6": lambda module: _hardtanh(module.min_val, module.max_val),
        "Hardtanh": lambda module: _hardtanh(module.min_val, module.max_val),
        "LeakyReLU": lambda module: _leaky_relu(module.negative_slope),
        "ELU": lambda module: _elu(module.alpha),
        "GELU": lambda module: _gelu(module.approximate),
    },
    "timm.layers.activations": {
        "Swish": "silu",
        "HardSwish": "hardswish",
        "Mish": "mish",
        "Sigmoid": "logistic",
        "Tanh": "tanh",
        "GELU": "gelu",
        "GELUTanh": "gelu_tanh",
    },
    "transformers.activations": {
        "SiLUActivation": "silu",
        "MishActivation": "mish",
        "GELUActivation": "gelu",
        "GELUTanh": "gelu_tanh",
    },
}


def activation_of(target: object, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Fusable | None:
    """The activation that `target(tensor, *args, **kwargs)` applies, or None if it is not one that fuses."""
    if isinstance(target, nn.Module):
        cls = type(target)
        if args or kwargs or cls.__module__ not in MODULES:
            return None
        entry = MODULES[cls.__module__].get(cls.__name__)
        return entry(target) if callable(entry) else entry
    if not isinstance(target, (FunctionType, BuiltinFunctionType, str)) or target not in FUNCTIONS:
        return None
    try:
        return FUNCTIONS[target](*args, **kwargs)
    except (TypeError, ValueError):  # out=, or arguments that PyTorch should be the one to refuse
        return None


class Match:
    """A norm of `input`, and what it has taken in so far. A match that has an activation is complete."""

    residual: Tensor | None = None
    activation: Fusable | None = None

    def __init__(self, input: Tensor) -> None:
        self.input = input

    def take_add(self, other: Tensor, norm_is_left: bool) -> bool:
        """Takes `other` as the residual, unless the sum would broadcast, promote or change layout."""
        input = self.input
        if (
            self.residual is not None
            or other.dtype != input.dtype
            or other.layout != input.layout
            or other.device != input.device
            or other.shape != input.shape
            # A sum has the strides of its left operand, and a later view() may depend on them.
            or not (norm_is_left or other.stride() == input.stride())
        ):
            return False
        self.residual = other
        return True

    def take_call(self, target: object, args: Sequence[Any], kwargs: Mapping[str, Any]) -> bool:
        self.activation = activation_of(target, args, kwargs)
        return self.activation is not None
