"""Seeded random layers: ordinary ones to judge the model, awkward ones to find slow corners."""

import math
import random
from dataclasses import replace

from benchmarks.layers import layer_problem, read_layers
from bnorm_ocl.dtypes import DataType
from bnorm_ocl.problem import Problem

# Norm, channels-last, type, activation, residual. They are few, as each has its own kernels to compile.
_KINDS = (
    ("batch", True, "bf16", "relu", False),
    ("group", True, "f16", "silu", False),
    ("batch", False, "f32", "relu", False),
    ("batch", True, "bf16", "relu", True),
    ("instance", False, "f16", "silu", False),
    ("batch", True, "f32", None, False),
    ("group", False, "f16", "silu", False),
    ("instance", True, "bf16", "relu", False),
)
_CHANNELS = (
    16,
    24,
    32,
    40,
    48,
    64,
    80,
    96,
    128,
    144,
    192,
    256,
    320,
    384,
    512,
    640,
    768,
    960,
    1024,
    1536,
    2048,
)
_SIDES = (
    5,
    7,
    8,
    10,
    13,
    14,
    16,
    19,
    20,
    24,
    28,
    32,
    38,
    40,
    48,
    56,
    64,
    75,
    80,
    96,
    128,
    160,
    200,
    256,
    384,
)
_BATCHES = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256)
_ODD_CHANNELS = (1, 3, 17, 1001)


def _log_uniform(rng: random.Random, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def ordinary_problems(
    rng: random.Random, count: int, max_bytes: float, like: Problem | None = None
) -> list[Problem]:
    """Image layers not in layers.csv, over a 500-fold range of sizes. `like` fixes all but the shape."""
    taken = {layer.problem.shape for layer in read_layers()}
    problems: list[Problem] = []
    while len(problems) < count:
        lap, index = divmod(len(problems), len(_KINDS))
        norm, last, dtype, activation, residual = _KINDS[index]
        kind = like or layer_problem(
            norm, (1, 8, 1, 1), last, dtype, 1 if norm == "group" else None, activation, residual
        )
        if not like:
            kind = replace(kind, direction=("forward", "backward")[(lap + index) % 2])
        problem = _ordinary_shape(rng, kind, _log_uniform(rng, max_bytes / 500, max_bytes))
        if problem.shape not in taken:
            taken.add(problem.shape)
            problems.append(problem)
    return problems


def _ordinary_shape(rng: random.Random, kind: Problem, nbytes: float) -> Problem:
    while True:
        samples, channels, side = rng.choice(_BATCHES), rng.choice(_CHANNELS), rng.choice(_SIDES)
        if nbytes / 1.5 < samples * channels * side * side * kind.dtype.size <= nbytes:
            sizes = {"n": samples, "c": channels, "h": side, "w": side}
            groups = math.gcd(channels, 32) if kind.groups else None
            return replace(kind, shape=tuple(sizes[axis] for axis in kind.layout), groups=groups)


def awkward_layer(rng: random.Random, min_bytes: float, max_bytes: float) -> Problem:
    norm, dtype = rng.choice(("batch", "group", "instance")), rng.choice(("f32", "f16", "bf16"))
    size = _log_uniform(rng, min_bytes, max_bytes) / DataType(dtype).size
    while True:
        sizes = _awkward_sizes(rng, size)
        samples, channels, *spatial = sizes
        groups = (
            rng.choice((1, math.gcd(channels, 32), math.gcd(channels, 7 * 3 * 4)))
            if norm == "group"
            else None
        )
        values = math.prod(spatial) * (samples if norm == "batch" else channels // (groups or channels))
        if values > 1 and size / 2 < math.prod(sizes) <= size:  # PyTorch refuses a statistic of one value
            break
    fusion = rng.choice(("plain", "fused", "masked"))
    activation = rng.choice(("relu", "silu", "leaky_relu", "gelu")) if fusion == "fused" else None
    residual = fusion == "fused" and rng.random() < 0.5
    return layer_problem(
        norm, sizes, rng.random() < 0.5, dtype, groups, activation, residual, fusion == "masked"
    )


def _awkward_sizes(rng: random.Random, size: float) -> tuple[int, ...]:
    channels = rng.choice(rng.choice((_ODD_CHANNELS, _CHANNELS)))
    rows = max(int(size / channels), 1)
    match rng.choice(("7x7", "1x1", "one sample", "tall", "wide", "sequence", "image", "volume")):
        case "7x7":
            return max(rows // 49, 1), channels, 7, 7
        case "1x1":
            return rows, channels, 1, 1
        case "one sample":
            return 1, channels, math.isqrt(rows), math.isqrt(rows)
        case "tall":
            return rows, channels
        case "wide":
            samples = rng.choice((2, 4, 16))
            return samples, max(int(size / samples), 1)
        case form:
            rank, samples = {"sequence": 1, "image": 2, "volume": 3}[form], rng.choice(_BATCHES)
            return samples, channels, *[max(int((rows / samples) ** (1 / rank)), 1)] * rank
