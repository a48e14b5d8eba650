"""What the kernels are to compute for a call and what its backward keeps, with no word of devices."""

import math
from dataclasses import replace
from operator import itemgetter

import torch
from torch import Tensor

from bnorm_ocl.activations import Activation
from bnorm_ocl.problem import Problem
from bnorm_ocl.running import RunningStats
from bnorm_ocl.torch.call import DATA_TYPES, RESIDUAL_AT, SRC_AT, Fields, Spec, Tensors
from bnorm_ocl.torch.layout import is_channels_last
from bnorm_ocl.view import lower

NO_GRADS, DATA_GRADS, ALL_GRADS = range(3)
Gradients = list[Tensor | None]  # of src, scale, shift, residual and pre_bias
GRAD_AT = -1  # the place of the output's gradient, when it follows the tensors that backward keeps


def wanted_grads(tensors: Tensors) -> int:
    if not torch.is_grad_enabled():
        return NO_GRADS
    for parameter in (tensors.scale, tensors.shift, tensors.pre_bias):
        if parameter is not None and parameter.requires_grad:
            return ALL_GRADS
    residual = tensors.residual
    return (
        DATA_GRADS
        if tensors.src.requires_grad or (residual is not None and residual.requires_grad)
        else NO_GRADS
    )


def _problem(spec: Spec, tensors: Tensors, grads: int, channels_last: bool) -> Problem:
    samples, channels, *spatial = tensors.src.shape
    positions = math.prod(spatial)
    tracks = tensors.running_mean is not None
    # ReLU's sign is found again from src, unless that would keep a tensor alive only for this.
    keeps_signs = tensors.residual is not None or (grads == DATA_GRADS and not spec.training)
    pre_bias = tensors.pre_bias
    return Problem(
        norm=spec.norm if spec.training else "batch",
        shape=(samples, positions, channels) if channels_last else (samples, channels, positions),
        dtype=DATA_TYPES[tensors.src.dtype],
        layout="nwc" if channels_last else "ncw",
        groups=spec.groups or None,
        prop="training" if grads or tracks else "inference",
        given_stats=not spec.training,
        scale=tensors.scale is not None,
        shift=tensors.shift is not None,
        eps=spec.eps,
        activation=Activation(*spec.activation),
        residual=tensors.residual is not None,
        pre_bias=None if pre_bias is None else "channel" if pre_bias.dim() == 1 else "sample",
        masked=tensors.mask is not None,
        running=RunningStats(spec.momentum) if tracks else None,
        recompute=not (grads and keeps_signs),
    )


class Outline:
    """Takes dense tensors, whose sizes may be symbolic.

    Forward leaves backward one byte tensor, the notes: mean, variance and workspace, each where it has one.
    """

    def __init__(self, spec: Spec, tensors: Tensors, grads: int) -> None:
        self.spec, self.grads = spec, grads
        self.channels_last = is_channels_last(tensors.src)
        self.problem = problem = _problem(spec, tensors, grads, self.channels_last)
        self.backward_problem = replace(
            problem,
            prop="training",
            direction="backward" if grads == ALL_GRADS else "backward_data",
            running=None,
            # Else the residual's gradient is the output's, and needs no copy.
            residual=problem.residual and (problem.masked or problem.activation.name != "identity"),
        )
        lowered = lower(self.backward_problem)
        self.keeps_src = spec.training or grads == ALL_GRADS or lowered.recomputes
        self.keeps_residual = problem.residual and lowered.recomputes
        dropped = {SRC_AT: not self.keeps_src, RESIDUAL_AT: not self.keeps_residual}
        present = [index for index in range(8) if tensors[index] is not None]
        self.kept = [index for index in present if not dropped.get(index)]
        # Autograd charges for each argument and each saved value, even None, so trailing ones are left off.
        self.differentiable = slice(max(index for index in present if index < 5) + 1)
        saved = [index if index in self.kept else -2 for index in range(max(self.kept, default=0) + 1)]
        self.to_save = itemgetter(*saved, -1)  # from the tensors, then None, then the notes
        scale, shift, pre_bias = [
            grads == ALL_GRADS and x is not None for x in (tensors.scale, tensors.shift, tensors.pre_bias)
        ]
        written = (True, scale, shift, self.backward_problem.residual, pre_bias)
        # The place of each gradient that the kernels write, and of the tensor that it is laid out like.
        models = (GRAD_AT, 1, 2, GRAD_AT, 4)
        self.writes = [(index, model) for index, model in enumerate(models) if written[index]]

        self.offsets: dict[str, int] = {}
        self.notes_size = 0
        if spec.training and problem.prop == "training":
            size = math.prod(problem.stats_shape) * problem.dtype.real.size
            self.offsets = {"mean": 0, "variance": size}
            self.notes_size = 2 * size
        if problem.has_workspace:
            self.offsets["workspace"] = self.notes_size
            self.notes_size += lowered.view.workspace_size

    def forward(self, tensors: Fields) -> tuple[Tensor, Tensor | None]:
        """Gives the output and the notes."""
        raise NotImplementedError

    def backward(self, grad: Tensor, kept: Fields, notes: Tensor | None) -> Gradients:
        """`kept` has the first fields of Tensors, with None for what this outline does not keep."""
        raise NotImplementedError
