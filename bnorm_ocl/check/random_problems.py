"""Seeded random problems, for the property tests and the differential run.

Features cost a compile and shapes do not, so they are drawn apart: one kind, then many shapes of it.
"""

import math
import random
from dataclasses import replace

from bnorm_ocl.activations import KINDS, Activation
from bnorm_ocl.dtypes import DataType
from bnorm_ocl.problem import LAYOUTS, Problem
from bnorm_ocl.running import RunningStats


def random_kind(rng: random.Random, fp64: bool = True) -> Problem:
    """A problem of one element, with random features."""
    types = [each for each in DataType if fp64 or each is not DataType.F64] + [DataType.F32]
    while True:
        norm = rng.choice(("batch", "batch", "batch", "group", "group", "instance", "instance", "none"))
        layout = rng.choice(LAYOUTS)
        running = RunningStats(rng.choice((0.1, 0.9, None)), rng.choice(("torch", "onnx")))
        try:
            return Problem(
                norm,
                (1,) * len(layout),
                rng.choice(types),
                layout,
                groups=1 if norm == "group" else None,
                prop=rng.choice(("training", "training", "inference")),
                direction=rng.choice(("forward", "forward", "backward", "backward", "backward_data")),
                given_stats=norm != "none" and rng.random() < 0.2,
                scale=norm != "none" and rng.random() < 0.7,
                shift=norm != "none" and rng.random() < 0.7,
                eps=rng.choice((1e-5, 1e-3, 1 / 16)),
                activation=random_activation(rng, rng.choice((*KINDS, *("relu", "identity") * 3))),
                residual=rng.random() < 0.35,
                pre_bias=rng.choice((None, None, None, "channel", "sample")),
                masked=rng.random() < 0.3,
                running=running if rng.random() < 0.35 else None,
                per_activation=rng.random() < 0.15,
                recompute=rng.random() < 0.3,
            )
        except ValueError:  # Problem knows which features go together
            continue


def random_activation(rng: random.Random, name: str) -> Activation:
    if name == "power":  # a whole exponent, since a root of a negative base is NaN
        return Activation(name, rng.uniform(-1, 1), rng.uniform(0.25, 1), rng.choice((1, 2, 3)))
    if name == "clamp":
        return Activation(name, rng.uniform(-1.5, 0), rng.uniform(0, 1.5))
    return Activation(name, **{constant: rng.uniform(0.1, 2) for constant in KINDS[name].defaults})


def random_shape(rng: random.Random, kind: Problem, max_elements: int, multiple: int = 1) -> Problem:
    """Sizes are log-uniform, so that small counts, which show an off-by-one, are as common as large.

    The last axis is a `multiple` of that number, which lets a vector of that width run.
    """
    target = max_elements ** rng.uniform(0.25, 1)
    shares = [rng.random() for _ in kind.layout]
    shares[kind.channel_axis] *= len(kind.layout) / 2
    shape = [max(1, math.floor(target ** (share / sum(shares)))) for share in shares]
    shape[-1] = max(1, shape[-1] // multiple) * multiple
    channels = shape[kind.channel_axis]
    divisors = [each for each in range(1, math.isqrt(channels) + 1) if channels % each == 0]
    divisor = rng.choice(divisors)
    groups = rng.choice((divisor, channels // divisor)) if kind.groups else None
    return replace(kind, shape=tuple(shape), groups=groups)
