"""How far each result may be from the reference: the attribute of its name. docs/accuracy.md lists them.

A plain norm has the bounds in u, H and k. A bias and an activation each add an error at one place,
and the terms for them carry that error through the reference's own formulas.
"""

from functools import cached_property

import numpy as np

from bnorm_ocl.check.reference import Reference
from bnorm_ocl.problem import Problem

VARIANCE_ULPS = 1e-5 / 2**-23  # a relative 1e-5 in float32


def unit(problem: Problem) -> float:
    """u: 2^-23, or 2^-52 for f64."""
    return float(np.finfo(problem.dtype.real.numpy).eps)


class Bounds:
    def __init__(self, reference: Reference) -> None:
        self.ref, self.problem = reference, reference.problem
        self.u = unit(self.problem)

    @cached_property
    def h(self) -> np.ndarray:
        return abs(self.ref.normalized) + 1

    @cached_property
    def k(self) -> np.ndarray | float:
        """The mean in standard deviations: rounding it moves every normalized value by u·k / 2."""
        return abs(self.ref.mean) * self.ref.inv_std if self.problem.computes_stats else 0.0

    # A bias. The kernels round src + pre_bias, which moves each value by up to half an ulp.

    @cached_property
    def _value_error(self) -> np.ndarray:
        return self.u / 2 * abs(self.ref.x)

    @cached_property
    def _biases_stats(self) -> bool:
        return self.problem.pre_bias is not None and self.problem.computes_stats

    @cached_property
    def _mean_error(self) -> np.ndarray | float:
        return self.ref.average(self._value_error) if self._biases_stats else 0.0

    @cached_property
    def _variance_error(self) -> np.ndarray | float:
        """var(x + e) − var(x) = 2·cov(x, e) + var(e)."""
        if not self._biases_stats:
            return 0.0
        return self.ref.average(self._value_error * (2 * abs(self.ref.deviation) + self._value_error))

    @cached_property
    def _inv_std_error(self) -> np.ndarray | float:
        """Relative. It is convex in the variance, so the lower end is the worse."""
        if not self._biases_stats:
            return 0.0
        lowest = np.maximum(self.ref.variance - self._variance_error, 0)
        return np.sqrt((self.ref.variance + self.problem.eps) / (lowest + self.problem.eps)) - 1

    @cached_property
    def _normalized_error(self) -> np.ndarray | float:
        if not self.problem.pre_bias:
            return 0.0
        moved = (self._value_error + self._mean_error) * self.ref.inv_std
        return moved * (1 + self._inv_std_error) + abs(self.ref.normalized) * self._inv_std_error

    # An activation. Its argument is anywhere within T of z, and its own arithmetic costs 16 ulps.

    @cached_property
    def t(self) -> np.ndarray:
        ref, activation = self.ref, self.problem.activation
        added = abs(ref.shift) + abs(ref.residual)
        if activation.name == "power" and activation.beta:  # alpha + beta·z is one more rounded sum
            added = added + abs(activation.alpha / activation.beta)
        normalized = 64 * self.u * self.h + (2 * self.u * self.k + self._normalized_error)
        return abs(ref.scale) * normalized + 4 * self.u * added

    @cached_property
    def _slope_range(self) -> tuple[np.ndarray, np.ndarray]:
        """The least and the greatest slope within T of z. Across a kink, that is both sides."""
        z, (_, slope, peaks) = self.ref.z, self.ref.formula
        below, above = slope(z - self.t), slope(z + self.t)
        low, high = np.minimum(below, above), np.maximum(below, above)
        for peak in peaks:
            near, extreme = abs(z - peak) <= self.t, slope(np.array(peak, z.dtype))
            np.minimum(low, extreme, out=low, where=near)
            np.maximum(high, extreme, out=high, where=near)
        return low, high

    @cached_property
    def _dz_error(self) -> np.ndarray | float:
        ref = self.ref
        if self.problem.activation.name == "identity" or "workspace" in ref.inputs:
            return 0.0
        low, high = self._slope_range
        error = np.maximum(high - ref.slope, ref.slope - low)
        error *= 1 + 64 * self.u  # what is computed from the kink's other side is rounded too
        if self.problem.activation.name != "relu":
            error += 16 * self.u * np.maximum(abs(ref.slope), 1)
        return abs(ref.diff_dst) * np.where(np.isnan(ref.z), np.nan, error)

    # The results.

    @property
    def mean(self) -> np.ndarray:
        return self.u * (2 * abs(self.ref.mean) + 32 * np.sqrt(self.ref.variance)) + self._mean_error

    @property
    def variance(self) -> np.ndarray:
        return VARIANCE_ULPS * self.u * self.ref.variance + self._variance_error

    @property
    def inv_std(self) -> np.ndarray:
        """Half the variance's relative error, and 4 ulps for the sum and the root."""
        return self.ref.inv_std * ((VARIANCE_ULPS / 2 + 4) * self.u + self._inv_std_error)

    @property
    def dst(self) -> np.ndarray:
        if self.problem.activation.name == "identity":
            return self.ref.unmasked(self.t)
        low, high = self._slope_range
        own = 16 * self.u * np.maximum(abs(self.ref.dst), 1)
        return self.ref.unmasked(np.maximum(high, -low) * self.t + own)

    @property
    def workspace(self) -> np.ndarray:
        """Either bit will do within T of the kink, and under the mask."""
        low, high = self._slope_range
        return 1 - self.ref.unmasked(low == high)

    @property
    def diff_residual(self) -> np.ndarray:
        return self.ref.unmasked(np.asarray(self._dz_error))

    @property
    def diff_shift(self) -> np.ndarray:
        return self.ref.total(16 * self.u * abs(self.ref.dz) + self._dz_error, self.ref.shared_axes("shift"))

    @property
    def diff_scale(self) -> np.ndarray:
        ref, axes = self.ref, self.ref.shared_axes("scale")
        terms = abs(ref.dz) * (64 * self.u * self.h + self._normalized_error)
        terms = terms + self._dz_error * (self.h + self._normalized_error + 2 * self.u * self.k)
        # The mean's rounding is common to the values of one statistic, so only there does it cancel.
        together = ref.total(ref.dz, tuple(axis for axis in axes if axis in ref.stat_axes))
        offset = np.where(ref.count > 0, 2 * self.u * self.k * abs(together), 0)
        return ref.total(terms, axes) + offset.sum(axes, keepdims=True)

    @cached_property
    def diff_src(self) -> np.ndarray:
        ref = self.ref
        size, error = abs(ref.diff_normalized), self._dz_error * abs(ref.scale)
        bound = 64 * self.u * size + error
        if self.problem.computes_stats:
            bound += self.u * (128 + 2 * self.k) * ref.average(size * self.h) * self.h
        if self.problem.computes_stats and (self.problem.pre_bias or np.ndim(self._dz_error)):
            moved = self._normalized_error
            reach = abs(ref.normalized) + moved + 2 * self.u * self.k
            bound += ref.average(error) + reach * ref.average(error * reach + size * moved)
            bound += moved * abs(ref.projection)
        if self._biases_stats:
            bound += (bound + abs(ref.diff_src) / ref.inv_std) * self._inv_std_error
        return ref.unmasked(bound * ref.inv_std)

    @property
    def diff_pre_bias(self) -> np.ndarray:
        """It sums diff_src as diff_shift sums dz."""
        terms = self.diff_src + 16 * self.u * abs(self.ref.diff_src)
        return self.ref.total(terms, self.ref.shared_axes("pre_bias"))
