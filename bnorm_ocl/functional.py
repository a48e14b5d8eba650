"""Each norm as one call, over a bounded cache of primitives."""

from functools import lru_cache
from typing import Any, TypedDict, Unpack

import numpy as np
import pyopencl.array as cl_array

from bnorm_ocl.activations import Activation
from bnorm_ocl.arguments import is_on_device
from bnorm_ocl.descriptor import Descriptor, make_problem
from bnorm_ocl.engine import Engine, default_engine
from bnorm_ocl.flags import Flags
from bnorm_ocl.primitive import Primitive

PRIMITIVE_CACHE_SIZE = 512
_ARRAY_TYPES = np.ndarray, cl_array.Array


class Keywords(TypedDict, total=False):
    layout: str | None  # required above rank 2
    mean: Any  # with `variance`: given statistics
    variance: Any
    eps: float
    activation: Activation | str | None
    residual: Any
    pre_bias: Any
    mask: Any
    engine: Engine | None


def batch_norm(x: Any, scale: Any = None, shift: Any = None, **keywords: Unpack[Keywords]) -> Any:
    """Normalizes each channel of a NumPy or pyopencl array over its samples and positions."""
    return _normalize("batch", None, x, scale, shift, **keywords)


def group_norm(
    x: Any, groups: int, scale: Any = None, shift: Any = None, **keywords: Unpack[Keywords]
) -> Any:
    """Normalizes each of `groups` runs of channels in each sample."""
    return _normalize("group", groups, x, scale, shift, **keywords)


def instance_norm(x: Any, scale: Any = None, shift: Any = None, **keywords: Unpack[Keywords]) -> Any:
    """Normalizes each channel of each sample."""
    return _normalize("instance", None, x, scale, shift, **keywords)


def _normalize(
    norm: str,
    groups: int | None,
    x: Any,
    scale: Any,
    shift: Any,
    *,
    layout: str | None = None,
    mean: Any = None,
    variance: Any = None,
    eps: float = 1e-5,
    activation: Activation | str | None = None,
    residual: Any = None,
    pre_bias: Any = None,
    mask: Any = None,
    engine: Engine | None = None,
) -> Any:
    if type(x) not in _ARRAY_TYPES:
        is_on_device({"x": x})
    if engine is None:
        engine = default_engine(x.queue if isinstance(x, cl_array.Array) else None)
    bias = None if pre_bias is None else "sample" if getattr(pre_bias, "ndim", 1) == 2 else "channel"
    given = mean is not None or variance is not None
    present = given, scale is not None, shift is not None, residual is not None, mask is not None
    key = engine, norm, groups, x.shape, x.dtype, layout, eps, activation, bias, present
    try:
        primitive = _primitive(*key)
    except TypeError:
        primitive = None
    if primitive is None:  # an argument may be unhashable: let the descriptor take it, or refuse it by name
        primitive = _primitive.__wrapped__(*key)
    return primitive.execute(
        src=x,
        scale=scale,
        shift=shift,
        mean=mean,
        variance=variance,
        residual=residual,
        pre_bias=pre_bias,
        mask=mask,
    ).dst


@lru_cache(PRIMITIVE_CACHE_SIZE, typed=True)
def _primitive(
    engine: Engine,
    norm: str,
    groups: int | None,
    shape: tuple[int, ...],
    dtype: Any,
    layout: str | None,
    eps: float,
    activation: Activation | str | None,
    pre_bias: str | None,
    present: tuple[bool, ...],
) -> Primitive:
    if layout is None and len(shape) > 2:
        raise ValueError(
            f"layout: is needed for an array of shape {shape}, since a wrong guess would be silent. "
            "Pass for example layout='nhwc' or layout='nchw'."
        )
    given, scale, shift, residual, masked = present
    flags = Flags(Flags.GIVEN_STATS.value * given | Flags.SCALE.value * scale | Flags.SHIFT.value * shift)
    problem = make_problem(
        *(norm, shape, dtype, layout or "nc", flags, groups, activation),
        prop="inference",
        eps=eps,
        residual=residual,
        pre_bias=pre_bias,
        masked=masked,
    )
    return Primitive(Descriptor(engine, problem))
