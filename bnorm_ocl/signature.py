"""The arrays that a problem takes and gives: the one table behind validation, allocation and the checker."""

from dataclasses import dataclass

import numpy as np

from bnorm_ocl.dtypes import DataType
from bnorm_ocl.problem import Problem
from bnorm_ocl.view import lower

PARTIAL_FIELDS = 4  # reals in the record that one rank gives the others for a channel


@dataclass(frozen=True)
class Argument:
    """An array of `execute`. The first shape and the first dtype are the default ones."""

    role: str  # "in"; "out"; "inout"; or "ignored", for one of forward's that backward does not need
    shapes: tuple[tuple[int, ...], ...]  # a second one is per sample, or for statistics per channel
    dtypes: tuple[np.dtype, ...]  # a second one is the data's 16-bit type
    optional: bool = False  # an input that may be absent, or an output that is made only if passed

    @property
    def written(self) -> bool:
        return self.role in ("out", "inout")


def signature(problem: Problem) -> dict[str, Argument]:
    lowered = lower(problem)
    data = (problem.dtype.numpy,)
    real = (problem.dtype.real.numpy,)
    either = real + data if problem.dtype in (DataType.F16, DataType.BF16) else real
    tensor, channel, stats = (problem.shape,), (problem.channel_shape,), (problem.stats_shape,)
    sample = ((problem.samples, *problem.channel_shape),)
    affine = channel + sample if problem.norm in ("group", "instance") else channel
    bias = sample if problem.pre_bias == "sample" else channel
    backward, applies = problem.backward, problem.phase != "local"
    table: dict[str, Argument] = {}

    def read(
        name: str, needed: bool, shapes: tuple[tuple[int, ...], ...], dtypes: tuple[np.dtype, ...]
    ) -> None:
        table[name] = Argument("in" if needed else "ignored", shapes, dtypes, optional=not needed)

    read("src", lowered.reads_src, tensor, data)
    pre_activation = lowered.recomputes if backward else applies
    if problem.scale:
        read("scale", backward or applies, affine, either)
    if problem.shift:
        read("shift", pre_activation, affine, either)
    if problem.residual:
        read("residual", pre_activation, tensor, data)
    if problem.pre_bias:
        read("pre_bias", lowered.reads_src, bias, either)
    if problem.masked:
        read("mask", True, (problem.mask_shape,), (np.dtype(np.bool_),))
    if problem.has_workspace and (backward or applies):
        role = "in" if backward else "out"
        table["workspace"] = Argument(role, ((lowered.view.workspace_size,),), (np.dtype(np.uint8),))

    if problem.reads_running:
        read("running_mean", lowered.reads_src, channel, either)
        read("running_variance", True, channel, either)
    elif problem.given_stats or (backward and problem.computes_stats):
        shapes = stats + channel if problem.given_stats and problem.norm == "instance" else stats
        read("mean", lowered.reads_src, shapes, either if problem.given_stats else real)
        read("variance", True, shapes, either if problem.given_stats else real)
    elif problem.computes_stats and applies:
        for name in ("mean", "variance", "inv_std"):
            table[name] = Argument("out", stats, real, optional=problem.prop == "inference")
    if problem.running and problem.updates_running and applies:
        table["running_mean"] = table["running_variance"] = Argument("inout", channel, either)
        counts = problem.running.momentum is None
        table["running_count"] = Argument("inout", ((), (1,)), (np.dtype(np.int64),), optional=not counts)

    if backward:
        read("diff_dst", True, tensor, data)
    if applies:
        table["diff_src" if backward else "dst"] = Argument("out", tensor, data)
        if backward and problem.residual:
            table["diff_residual"] = Argument("out", tensor, data)
    if lowered.param_grads:
        for name in ("scale", "shift", "pre_bias"):
            if name in table:
                table["diff_" + name] = Argument("out", table[name].shapes, either)

    record = (lowered.view.ic, PARTIAL_FIELDS)
    if problem.phase == "local":
        table["partials"] = Argument("out", (record,), real)
    elif problem.phase == "merged":
        read("partials", True, ((problem.ranks, *record),), real)
    return table
