"""Lowers every norm and layout to the one view that the kernels know."""

import math
from dataclasses import dataclass
from functools import cached_property

from bnorm_ocl.dtypes import DataType
from bnorm_ocl.problem import Problem

WORKSPACE_BAND = 64  # channels whose bits are stored together


def ceil_div(a: int, b: int) -> int:
    return -(-a // b)


def round_up(a: int, b: int) -> int:
    return ceil_div(a, b) * b


@dataclass(frozen=True)
class View:
    """src[batch][outer][ic][inner]. Statistics run over outer, inner and `fold` adjacent channels."""

    batch: int
    outer: int
    ic: int
    inner: int
    fold: int = 1
    spanned: bool = False  # statistics run over batch too
    groups: int = 0  # if set, `ic` counts samples × groups and `inner` channels: see cl/group_lines.h

    @cached_property
    def sp(self) -> int:
        return self.outer * self.inner

    @cached_property
    def size(self) -> int:
        return self.batch * self.sp * self.ic

    @cached_property
    def along(self) -> bool:
        """Whether neighbours in memory belong to one channel."""
        return self.inner > 1

    @cached_property
    def line(self) -> int:
        """The length of the last axis, which a vector may not cross."""
        return self.inner if self.along else self.ic

    @cached_property
    def channels(self) -> int:
        """That have a scale and a shift."""
        return self.groups * self.inner or self.ic

    @cached_property
    def statistics(self) -> int:
        return (1 if self.spanned else self.batch) * self.ic // self.fold

    @cached_property
    def workspace_size(self) -> int:
        """One bit an element, each line padded to whole bytes. See `workspace_byte` in cl/element.h."""
        return self.size // self.line * ceil_div(self.line, 8)


@dataclass(frozen=True)
class Lowered:
    """All of a problem that bears on its kernels and their speed. Lookup tables are keyed by it."""

    view: View
    dtype: DataType
    backward: bool
    computes_stats: bool
    activation: str
    residual: bool
    pre_bias: bool
    masked: bool
    workspace: bool
    param_grads: bool  # backward sums a gradient for scale, shift or pre_bias
    reads_src: bool
    phase: str

    @property
    def reduces(self) -> bool:
        """Whether there is a reduce phase, or only apply."""
        return self.phase != "merged" and (self.computes_stats or self.param_grads)

    @property
    def recomputes(self) -> bool:
        """Whether backward repeats forward's arithmetic to find the activation's slope."""
        return self.backward and self.activation != "identity" and not self.workspace


def view_of(problem: Problem) -> View:
    positions, ic = math.prod(problem.spatial), problem.channels
    if problem.per_activation:
        positions, ic = 1, positions * ic
    groups, computed = problem.groups or ic, problem.computes_stats and not problem.pre_bias
    if positions == 1 and groups < ic and problem.samples and computed:
        return View(1, 1, problem.samples * groups, ic // groups, groups=groups)
    outer, inner = (positions, 1) if problem.layout.endswith("c") else (1, positions)
    per_sample = problem.norm in ("group", "instance")
    batch = problem.samples
    if not per_sample and problem.pre_bias != "sample":
        batch, outer = 1, batch * outer
    if outer * inner == 0:
        outer, inner = 0, 1
    elif ic == 1:  # a lone channel is one long line in either layout
        outer, inner = 1, outer * inner
    return View(batch, outer, ic, inner, ic // groups, spanned=not per_sample and batch != 1)


def lower(problem: Problem) -> Lowered:
    has_params = problem.scale or problem.shift or problem.pre_bias is not None
    param_grads = problem.direction == "backward" and has_params and problem.phase != "merged"
    needs_only_diff_dst = (
        problem.backward
        and not problem.computes_stats
        and not (param_grads and problem.scale)
        and (problem.activation.name == "identity" or problem.has_workspace)
    )
    return Lowered(
        view=view_of(problem),
        dtype=problem.dtype,
        backward=problem.backward,
        computes_stats=problem.computes_stats,
        activation=problem.activation.name,
        residual=problem.residual,
        pre_bias=problem.pre_bias is not None,
        masked=problem.masked,
        workspace=problem.has_workspace,
        param_grads=param_grads,
        reads_src=not needs_only_diff_dst,
        phase=problem.phase,
    )
