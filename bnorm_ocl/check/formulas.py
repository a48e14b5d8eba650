"""Every activation and its slope in NumPy, written apart from the kernels' own."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bnorm_ocl.activations import Activation

Curve = Callable[[np.ndarray], np.ndarray]

_GELU_GAIN, _GELU_CUBIC = math.sqrt(2 / math.pi), 0.044715
_erfc = np.vectorize(math.erfc, otypes=[np.float64])


class Formula(NamedTuple):
    value: Curve
    slope: Curve
    peaks: tuple[float, ...] = ()  # where the slope is extreme, which an interval's ends would miss


def _logistic(z: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-z))


def _softplus(z: np.ndarray) -> np.ndarray:
    return np.logaddexp(z, 0)


def _normal_cdf(z: np.ndarray) -> np.ndarray:
    return _erfc(-z.astype(np.float64) / math.sqrt(2)) / 2


def _gelu_gate(z: np.ndarray) -> np.ndarray:
    return _logistic(2 * _GELU_GAIN * z * (1 + _GELU_CUBIC * z * z))  # (1 + tanh t) / 2 = logistic(2t)


def _gelu_tanh_slope(z: np.ndarray) -> np.ndarray:
    gate = _gelu_gate(z)
    return gate + z * gate * (1 - gate) * 2 * _GELU_GAIN * (1 + 3 * _GELU_CUBIC * z * z)


def _mish_slope(z: np.ndarray) -> np.ndarray:
    gate = np.tanh(_softplus(z))
    return gate + z * (1 - gate * gate) * _logistic(z)


def _clamp(low: float, high: float) -> Formula:
    return Formula(
        lambda z: np.clip(z, low, high),
        lambda z: np.where((z <= low) | (z >= high), 0.0, 1.0),
        ((low + high) / 2,),
    )


def _power(alpha: float, beta: float, gamma: float) -> Formula:
    return Formula(
        lambda z: (alpha + beta * z) ** gamma,
        lambda z: gamma * beta * (alpha + beta * z) ** (gamma - 1 if gamma else 0),
        (-alpha / beta,) if beta else (),
    )


def formula(activation: Activation) -> Formula:
    """At a kink the slope is PyTorch's."""
    alpha, beta = activation.alpha, activation.beta
    return {
        "identity": Formula(lambda z: z, np.ones_like),
        "logistic": Formula(_logistic, lambda z: _logistic(z) * _logistic(-z), (0,)),
        "tanh": Formula(
            lambda z: beta * np.tanh(alpha * z), lambda z: alpha * beta / np.cosh(alpha * z) ** 2, (0,)
        ),
        "relu": Formula(lambda z: np.maximum(z, 0), lambda z: (~(z <= 0)).astype(z.dtype)),
        "softplus": Formula(_softplus, _logistic),
        "abs": Formula(np.abs, np.sign),
        "power": _power(alpha, beta, activation.gamma),
        "clipped_relu": _clamp(0, alpha),
        "leaky_relu": Formula(lambda z: np.where(z > 0, z, alpha * z), lambda z: np.where(z > 0, 1, alpha)),
        "elu": Formula(
            lambda z: np.where(z > 0, z, alpha * np.expm1(z)),
            lambda z: np.where(z > 0, 1, alpha * np.exp(z)),
            (0,),
        ),
        "clamp": _clamp(alpha, beta),
        "silu": Formula(
            lambda z: z * _logistic(z), lambda z: _logistic(z) * (1 + z * _logistic(-z)), (-2.3994, 2.3994)
        ),
        "gelu": Formula(
            lambda z: z * _normal_cdf(z),
            lambda z: _normal_cdf(z) + z * np.exp(-z * z / 2) / math.sqrt(2 * math.pi),
            (-1.4142, 1.4142),
        ),
        "gelu_tanh": Formula(lambda z: z * _gelu_gate(z), _gelu_tanh_slope, (-1.4185, 1.4185)),
        "hardswish": Formula(
            lambda z: z * np.clip(z + 3, 0, 6) / 6,
            lambda z: np.where(z <= -3, 0, np.where(z >= 3, 1, z / 3 + 0.5)),
            (math.nextafter(-3, 0), math.nextafter(3, 0)),
        ),
        "mish": Formula(lambda z: z * np.tanh(_softplus(z)), _mish_slope, (-2.2564, 1.4906)),
    }[activation.name]
