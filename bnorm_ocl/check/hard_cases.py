"""Series of values on which normalization commonly goes wrong."""

from collections.abc import Callable

import numpy as np

from bnorm_ocl.check.blocks import arrange, extents
from bnorm_ocl.problem import Problem

OUTLIER = 1e4
Series = Callable[[np.ndarray, np.ndarray], np.ndarray]  # from each value's index, and standard noise

HARD_CASES: dict[str, Series] = {
    "mean 1e4, deviation 0.01": lambda index, noise: 1e4 + noise / 100,
    "mean 1e6, deviation 1": lambda index, noise: 1e6 + noise,
    "mean 1e7, deviation 2": lambda index, noise: 1e7 + 2 * noise,
    "9999 and 10001 in turn": lambda index, noise: 9999.0 + 2 * (index % 2),
    "100 and 102 in turn": lambda index, noise: 100.0 + 2 * (index % 2),
    "all positive": lambda index, noise: 1 + abs(noise),
    "an outlier first": lambda index, noise: np.where(index == 0, OUTLIER, noise),
    "a first row of outliers": lambda index, noise: np.where(index < 32, OUTLIER, noise),
    "an outlier every 256": lambda index, noise: np.where(index % 256 == 0, OUTLIER, noise),
    "sorted": lambda index, noise: np.sort(1000 + 10 * noise),
    "a step half-way": lambda index, noise: noise + 1000 * (2 * index >= len(index)),
    "constant": lambda index, noise: np.full_like(noise, 12345.678),
}


def fill(problem: Problem, series: Series, seed: int = 0) -> np.ndarray:
    """A src in which every channel runs through the series, sample after sample."""
    samples, _, _, positions = extents(problem)
    noise = np.random.default_rng(seed).standard_normal(samples * positions)
    values = series(np.arange(len(noise)), noise).astype(problem.dtype.numpy)
    src = np.empty(problem.shape, problem.dtype.numpy)
    arrange(problem, "src", src)[...] = values.reshape(samples, 1, 1, positions)
    return src
