"""Checks our own keywords, and tells which calls the kernels take. PyTorch's operator judges the rest."""

import math

import torch
from torch import Tensor

from bnorm_ocl.torch.call import DATA_TYPES, Spec, Tensors, real_type


def _check_tensor(name: str, value: object, src: Tensor) -> None:
    if not isinstance(value, Tensor):
        raise TypeError(f"{name}: got {type(value).__name__}, expected a tensor or None.")
    if value.device != src.device:
        raise ValueError(
            f"{name}: got a tensor on {value.device}, expected {src.device}. Move it with .to()."
        )
    if (value.dtype != torch.bool) if name == "mask" else value.is_complex():
        expected = "torch.bool" if name == "mask" else "a real type"
        raise TypeError(f"{name}: got {value.dtype}, expected {expected}. Convert it with .to().")


def _fits(shape: tuple[int, ...], whole: tuple[int, ...]) -> bool:
    pairs = zip(shape[::-1], whole[::-1], strict=False)
    return len(shape) <= len(whole) and all(size == full or size == 1 for size, full in pairs)


def check_keywords(tensors: Tensors) -> None:
    src, residual, pre_bias, mask = tensors.src, tensors.residual, tensors.pre_bias, tensors.mask
    if not isinstance(src, Tensor):
        raise TypeError(f"input: got {type(src).__name__}, expected a tensor.")
    for name, value in (("residual", residual), ("pre_bias", pre_bias), ("mask", mask)):
        if value is not None:
            _check_tensor(name, value, src)
    shape = tuple(src.shape)
    if residual is not None and not _fits(tuple(residual.shape), shape):
        raise ValueError(
            f"residual: got shape {tuple(residual.shape)}, expected the input's {shape} or one that "
            "broadcasts to it."
        )
    if pre_bias is not None:
        got = tuple(pre_bias.shape)
        if not (0 < len(got) <= 2 and got[-1:] == shape[1:2] and _fits(got, shape[:2])):
            raise ValueError(
                f"pre_bias: got shape {got}, expected {shape[1:2]} for one value a channel, or {shape[:2]} "
                "for one a sample and channel. Drop the spatial axes with flatten(1)."
            )
    if mask is not None and tuple(mask.shape) != shape[:1] + shape[2:]:
        raise ValueError(
            f"mask: got shape {tuple(mask.shape)}, expected {shape[:1] + shape[2:]}, the input's without its "
            "channels."
        )


def _is_small_array(x: Tensor | None, src: Tensor) -> bool:
    return x is None or (
        isinstance(x, Tensor)
        and x.dim() == 1
        and x.shape[0] == src.shape[1]
        and x.device == src.device
        and x.dtype in (src.dtype, real_type(src.dtype))
    )


def _has_regular_statistics(spec: Spec, tensors: Tensors) -> bool:
    src, count = tensors.src, tensors.running_count
    pair = tensors[8:10] if spec.training else tensors[6:8]
    if pair[0] is None and pair[1] is None:
        return spec.training
    if not all(x is not None and _is_small_array(x, src) and not x.requires_grad for x in pair):
        return False
    if not spec.training:
        return True
    if count is None:
        return spec.momentum is not None
    return count.dtype == torch.int64 and count.dim() == 0 and count.device == src.device


def _has_enough_values(spec: Spec, src: Tensor) -> bool:
    """PyTorch refuses one value a channel in training, and only then."""
    if spec.norm == "group":
        divides = isinstance(spec.groups, int) and spec.groups > 0 and src.shape[1] % spec.groups == 0
        return divides and src.numel() > spec.groups
    if spec.ranks > 1:
        return True
    samples = src.shape[0] if spec.norm == "instance" else 1
    return src.numel() > (samples * src.shape[1] if spec.training else 0)


def is_regular(spec: Spec, tensors: Tensors) -> bool:
    """Whether the call is valid, is not empty, and has the types and shapes that the kernels know."""
    src = tensors.src
    if src.dtype not in DATA_TYPES or src.layout != torch.strided or src.dim() < 2 or src.shape[1] == 0:
        return False
    numbers = (spec.eps, 0.0 if spec.momentum is None else spec.momentum)
    if not all(isinstance(number, int | float) and -math.inf < number < math.inf for number in numbers):
        return False
    if spec.norm == "batch" and (spec.eps <= 0 if spec.training else spec.eps < 0):
        return False
    return (
        _has_enough_values(spec, src)
        and _is_small_array(tensors.scale, src)
        and _is_small_array(tensors.shift, src)
        and _has_regular_statistics(spec, tensors)
    )


def has_dense_statistics(tensors: Tensors) -> bool:
    """Whether the kernels can update the running ones, if any, where they lie."""
    return all(x is None or x.is_contiguous() for x in tensors[8:10])


def has_plain_residual(tensors: Tensors) -> bool:
    """Whether the residual, if any, needs neither broadcasting nor promotion."""
    src, residual = tensors.src, tensors.residual
    return residual is None or (residual.dtype == src.dtype and residual.shape == src.shape)


def has_plain_bias(spec: Spec, tensors: Tensors) -> bool:
    """Whether the kernels can read the bias, if any, as it is."""
    src, bias = tensors.src, tensors.pre_bias
    return bias is None or (
        spec.ranks == 1
        and bias.dtype in (src.dtype, real_type(src.dtype))
        and (bias.dim() == 1 or bias.shape[0] == src.shape[0])
    )
