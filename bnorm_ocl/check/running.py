"""The reference and the bounds for running statistics."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from bnorm_ocl.check.blocks import SAMPLE, extents
from bnorm_ocl.check.bounds import unit
from bnorm_ocl.problem import Problem


class Estimate(NamedTuple):
    value: np.ndarray
    bound: np.ndarray


def update_running(
    problem: Problem, inputs: Mapping[str, np.ndarray], batches: int, mean: Estimate, variance: Estimate
) -> dict[str, Estimate]:
    """From arranged arrays, after `batches` earlier updates."""
    assert problem.running is not None
    u, count = unit(problem), _count(problem, inputs)
    weight = problem.running.new_weight
    weight = 1 / (batches + 1) if weight is None else weight
    if problem.running.unbiased:
        variance = Estimate(*(each * count / np.maximum(count - 1, 1) for each in variance))

    def average(values: np.ndarray) -> np.ndarray:
        """Over the samples that have values; NaN if none has."""
        return np.where(count > 0, values, 0).sum(SAMPLE, keepdims=True) / np.count_nonzero(count)

    largest = np.finfo(problem.dtype.real.numpy).max
    usable = (abs(average(mean.value)) <= largest) & (average(variance.value) <= largest)
    updated = {}
    for name, new in (("running_mean", mean), ("running_variance", variance)):
        old = inputs[name].astype(new.value.dtype)
        value = (1 - weight) * old + weight * average(new.value)
        # The statistic's own error, 16 ulps to average it over samples, and 4 for each term of the blend.
        bound = abs(weight) * average(new.bound + 20 * u * abs(new.value)) + 4 * u * (1 + abs(weight)) * abs(
            old
        )
        updated[name] = Estimate(np.where(usable, value, old), np.where(usable, bound, 0))
    return updated


def _count(problem: Problem, inputs: Mapping[str, np.ndarray]) -> np.ndarray:
    samples, _, _, positions = extents(problem)
    valid = inputs["mask"] if problem.masked else np.full((samples, 1, 1, 1), positions)
    count = valid.sum(-1, keepdims=True)
    if problem.norm == "instance":
        return count
    return count.sum(SAMPLE, keepdims=True) * (1 if problem.phase == "whole" else problem.ranks)
