"""Seeded inputs for any problem."""

from dataclasses import replace

import numpy as np

from bnorm_ocl.dtypes import DataType
from bnorm_ocl.problem import Problem
from bnorm_ocl.signature import signature

# A large tensor repeats this many random values, since drawing more takes longer than checking them.
# It is prime, so no two rows, channels or tiles are alike.
PERIOD = 262_139
S8_SPREAD = 40.0  # fills the range, and saturates a few results
MASKED_SHARE = 0.3


def make_inputs(
    problem: Problem,
    seed: int = 0,
    mean: float = 0.0,
    std: float = 1.0,
    *,
    narrow: bool = False,
    other_shapes: bool = False,
) -> dict[str, np.ndarray]:
    """Forward's inputs, and diff_dst for a backward problem. Values under a mask are NaN.

    `narrow` gives small arrays the data's 16-bit type. `other_shapes` gives them their second shape where
    they have one: scale and shift per sample, and instance norm's given statistics per channel.
    """
    rng = np.random.default_rng(seed)
    gain = S8_SPREAD if problem.dtype is DataType.S8 else 1.0
    std *= gain
    noise = rng.standard_normal((3, min(problem.size, PERIOD)))
    inputs = {"src": _tensor(problem, mean + std * noise[0])}
    if problem.residual:
        inputs["residual"] = _tensor(problem, gain * noise[1])
    if problem.backward:  # off-centre and tied to src, or the terms through the statistics would vanish
        inputs["diff_dst"] = _tensor(problem, noise[2] + noise[0] / 2 + 0.25)
    if problem.masked:
        mask = rng.random(problem.mask_shape) >= MASKED_SHARE
        for tensor in inputs.values() if problem.dtype is not DataType.S8 else ():
            np.moveaxis(tensor, problem.channel_axis, -1)[~mask] = np.nan
        inputs["mask"] = mask

    for name, argument in signature(replace(problem, direction="forward", phase="whole")).items():
        if argument.role == "out" or name in inputs:
            continue
        shape = argument.shapes[-1 if other_shapes else 0]
        signed, positive = rng.standard_normal(shape), rng.uniform(0.5, 1.5, shape)
        values = {
            "scale": gain * np.copysign(positive, signed + 1),
            "shift": gain * signed / 2,
            "pre_bias": std * signed,
            "mean": mean + std * signed / 4,
            "variance": std * std * positive,
            "count": 4 * positive,
        }[name.removeprefix("running_")]
        inputs[name] = np.array(values).astype(argument.dtypes[-1 if narrow else 0])
    return inputs


def _tensor(problem: Problem, values: np.ndarray) -> np.ndarray:
    if problem.dtype is DataType.S8:
        values = np.clip(np.rint(values), -128, 127)
    return np.resize(values.astype(problem.dtype.numpy), problem.shape)
