"""What a problem's results are, in plain NumPy. Each result is the attribute of its name."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from bnorm_ocl.check.blocks import CHANNEL, POSITION, SAMPLE, Block, extents, precise
from bnorm_ocl.check.formulas import formula
from bnorm_ocl.problem import Problem

Axes = tuple[int, ...]


class Reference:
    """One block of a problem, whose `inputs` are arranged. Gradients of shared parameters are its share."""

    def __init__(self, problem: Problem, inputs: Mapping[str, np.ndarray], block: Block) -> None:
        self.problem = problem
        self.formula = formula(problem.activation)
        self.inputs, self._block = inputs, block
        self.mask = block.of(inputs["mask"]) if problem.masked else None
        self.stat_axes: Axes = (SAMPLE, POSITION) if problem.norm == "batch" else (CHANNEL, POSITION)
        self.shape = block.of(np.broadcast_to(0, extents(problem))).shape
        self.scale = self.read("scale", absent=1)
        self.shift = self.read("shift")
        self.residual = self.read("residual")

    def read(self, name: str, absent: float = 0) -> np.ndarray:
        if name not in self.inputs:
            return np.full((1, 1, 1, 1), absent, precise(self.problem))
        return self._block.of(self.inputs[name]).astype(precise(self.problem), order="C")

    def unmasked(self, values: np.ndarray) -> np.ndarray:
        values = np.broadcast_to(values, self.shape)
        return values if self.mask is None else np.where(self.mask, values, 0)

    def total(self, values: np.ndarray, axes: Axes) -> np.ndarray:
        return self.unmasked(values).sum(axes, keepdims=True)

    def average(self, values: np.ndarray) -> np.ndarray:
        """Over the values of each statistic; 0 where there are none."""
        return self.total(values, self.stat_axes) / np.maximum(self.count, 1)

    def shared_axes(self, parameter: str) -> Axes:
        """The axes that a parameter's gradient sums over."""
        if parameter == "pre_bias":
            per_sample = self.problem.pre_bias == "sample"
        else:
            per_sample = parameter in self.inputs and len(self.inputs[parameter]) != 1
        return (POSITION,) if per_sample else (SAMPLE, POSITION)

    @cached_property
    def count(self) -> np.ndarray:
        samples, _, fold, positions = self.shape
        valid = np.full((samples, 1, 1, 1), positions) if self.mask is None else self.mask
        return valid.sum(self.stat_axes, keepdims=True) * fold

    @cached_property
    def x(self) -> np.ndarray:
        src = self.read("src")
        return src + self.read("pre_bias") if self.problem.pre_bias else src

    @cached_property
    def _centered(self) -> tuple[np.ndarray, np.ndarray]:
        if not self.problem.computes_stats:
            mean = self.read("running_mean" if self.problem.reads_running else "mean")
            return mean, self.x - mean
        rough = self.average(self.x)
        deviation = self.x - rough
        correction = self.average(deviation)  # what summing far from zero lost
        return rough + correction, deviation - correction

    @property
    def mean(self) -> np.ndarray:
        return self._centered[0]

    @property
    def deviation(self) -> np.ndarray:
        return self._centered[1]

    @cached_property
    def variance(self) -> np.ndarray:
        if self.problem.computes_stats:
            return self.average(self.deviation**2)
        return self.read("running_variance" if self.problem.reads_running else "variance")

    @cached_property
    def inv_std(self) -> np.ndarray:
        if self.problem.norm == "none":
            return np.ones_like(self.variance)
        padded = self.variance + self.problem.eps
        return np.where(padded > 0, 1 / np.sqrt(padded), np.nan)

    @cached_property
    def normalized(self) -> np.ndarray:
        return self.deviation * self.inv_std

    @cached_property
    def z(self) -> np.ndarray:
        """The activation's argument."""
        z = self.normalized * self.scale + self.shift
        return z + self.residual if self.problem.residual else z

    @cached_property
    def dst(self) -> np.ndarray:
        return self.unmasked(self.formula.value(self.z))

    @property
    def workspace(self) -> np.ndarray:
        return self.formula.slope(self.z)

    @cached_property
    def diff_dst(self) -> np.ndarray:
        return self.read("diff_dst")

    @cached_property
    def slope(self) -> np.ndarray:
        """A workspace tells the side of the kink that forward took."""
        return self.read("workspace") if "workspace" in self.inputs else self.formula.slope(self.z)

    @cached_property
    def dz(self) -> np.ndarray:
        if self.problem.activation.name == "identity":
            return self.diff_dst
        return np.where(self.slope == 0, 0, self.diff_dst * self.slope)

    @cached_property
    def diff_normalized(self) -> np.ndarray:
        return self.dz * self.scale

    @cached_property
    def projection(self) -> np.ndarray:
        return self.average(self.diff_normalized * self.normalized)

    @cached_property
    def diff_src(self) -> np.ndarray:
        gradient = self.diff_normalized
        if self.problem.computes_stats:
            gradient = gradient - self.average(gradient) - self.normalized * self.projection
        return self.unmasked(gradient * self.inv_std)

    @property
    def diff_residual(self) -> np.ndarray:
        return self.unmasked(self.dz)

    @property
    def diff_scale(self) -> np.ndarray:
        return self.total(self.dz * self.normalized, self.shared_axes("scale"))

    @property
    def diff_shift(self) -> np.ndarray:
        return self.total(self.dz, self.shared_axes("shift"))

    @property
    def diff_pre_bias(self) -> np.ndarray:
        return self.total(self.diff_src, self.shared_axes("pre_bias"))
