"""What is to be computed, with no word of devices."""

import math
from dataclasses import dataclass, replace
from numbers import Real

from bnorm_ocl.activations import IDENTITY, Activation
from bnorm_ocl.dtypes import DataType
from bnorm_ocl.errors import check_choice
from bnorm_ocl.running import RunningStats

LAYOUTS = ("nc", "nwc", "nhwc", "ndhwc", "ncw", "nchw", "ncdhw")
MAX_CHANNELS = 2**30  # and samples × channels: the kernels count those in 32 bits


@dataclass(frozen=True)
class Problem:
    """dst = activation((src + pre_bias − mean) · r · scale + shift + residual), or its gradients.

    Creating one validates it, so `dataclasses.replace` cannot make an impossible problem.
    """

    norm: str  # "batch", "group", "instance", or "none" for a plan without one
    shape: tuple[int, ...]  # the array's own
    dtype: DataType
    layout: str
    groups: int | None = None
    prop: str = "training"  # of the forward pass, also when this is its backward
    direction: str = "forward"  # or "backward", or "backward_data"
    given_stats: bool = False
    scale: bool = False
    shift: bool = False
    eps: float = 1e-5
    activation: Activation = IDENTITY
    residual: bool = False
    pre_bias: str | None = None  # "channel" or "sample"
    masked: bool = False
    running: RunningStats | None = None
    per_activation: bool = False
    recompute: bool = False  # ReLU's backward finds the sign from src, so there is no workspace
    phase: str = "whole"  # or a half of a synchronized batch norm: "local", then "merged"
    ranks: int = 1

    def __post_init__(self) -> None:
        check_choice("norm", self.norm, ("batch", "group", "instance", "none"))
        check_choice("layout", self.layout, LAYOUTS)
        check_choice("prop", self.prop, ("training", "inference"))
        check_choice("direction", self.direction, ("forward", "backward", "backward_data"))
        check_choice("pre_bias", self.pre_bias, (None, "channel", "sample"))
        check_choice("phase", self.phase, ("whole", "local", "merged"))
        for name in ("residual", "masked", "per_activation", "recompute"):
            check_choice(name, getattr(self, name), (False, True))
        if not isinstance(self.eps, Real) or not math.isfinite(self.eps):
            raise ValueError(f"eps: got {self.eps!r}, expected a finite number.")
        if not isinstance(self.running, RunningStats | None):
            raise TypeError(f"running: got {self.running!r}, expected RunningStats(...) or None.")
        self._check_shape()
        self._check_combination()
        self._check_split()

    def _check_shape(self) -> None:
        if len(self.shape) != len(self.layout):
            fitting = " or ".join(repr(name) for name in LAYOUTS if len(name) == len(self.shape))
            raise ValueError(
                f"layout: {self.layout!r} names {len(self.layout)} axes, but shape {self.shape} has "
                f"{len(self.shape)}. " + (f"Use {fitting}." if fitting else "Reshape to rank 2 to 5.")
            )
        if min(self.shape) < 0 or self.channels == 0:
            raise ValueError(f"shape: got {self.shape}, expected no negative size and at least one channel.")
        apart = self.norm in ("group", "instance") or self.pre_bias == "sample"
        if not 0 < math.prod(self.channel_shape) * (max(self.samples, 1) if apart else 1) <= MAX_CHANNELS:
            raise ValueError(
                f"shape: {self.shape} needs statistics for no channel or for more than {MAX_CHANNELS}. "
                "Split the array by channel or by sample."
            )
        if self.norm == "group" and not (
            self.groups and self.groups > 0 and self.channels % self.groups == 0
        ):
            raise ValueError(
                f"groups: got {self.groups}, expected a divisor of the {self.channels} channels."
            )

    def _check_combination(self) -> None:
        if self.groups is not None and self.norm != "group":
            raise ValueError("groups: only group norm has groups.")
        if self.per_activation and self.norm != "batch":
            raise ValueError("per_activation: only batch norm has it.")
        if self.per_activation and self.masked:
            raise ValueError(
                "masked: per-activation statistics have no positions to mask. Reshape to (N, C·H·W) and mask "
                "the samples."
            )
        if self.running and self.norm not in ("batch", "instance"):
            raise ValueError("running: only batch and instance norm keep running statistics.")
        if self.running and self.given_stats:
            raise ValueError("running: given statistics leave nothing to track. Drop it, or drop the flag G.")
        if self.norm == "none" and (self.given_stats or self.scale or self.shift):
            raise ValueError("flags: a plan with no norm has no statistics, scale or shift.")
        if self.dtype is DataType.S8 and (self.backward or self.prop == "training" or self.computes_stats):
            raise ValueError("dtype: s8 runs only forward, with prop='inference' and given statistics (G).")

    def _check_split(self) -> None:
        if self.ranks < 1:
            raise ValueError(f"ranks: got {self.ranks}, expected 1 or more.")
        if self.phase == "whole":
            return
        if self.norm != "batch" or not self.computes_stats or self.pre_bias:
            raise ValueError("split: needs a batch norm that computes its statistics and has no pre_bias.")
        if self.size >= 2**32 * math.prod(self.channel_shape):
            raise ValueError("split: a rank holds at most 2^32 − 1 values a channel. Use more ranks.")

    @property
    def backward(self) -> bool:
        return self.direction != "forward"

    @property
    def channel_axis(self) -> int:
        return self.layout.index("c")

    @property
    def samples(self) -> int:
        return self.shape[0]

    @property
    def channels(self) -> int:
        return self.shape[self.channel_axis]

    @property
    def spatial(self) -> tuple[int, ...]:
        return self.shape[1 : self.channel_axis] + self.shape[self.channel_axis + 1 :]

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.size

    @property
    def channel_shape(self) -> tuple[int, ...]:
        """The shape of scale, shift and the running statistics."""
        return self.shape[1:] if self.per_activation else (self.channels,)

    @property
    def stats_shape(self) -> tuple[int, ...]:
        if self.norm in ("group", "instance"):
            return self.samples, self.groups or self.channels
        return self.channel_shape

    @property
    def mask_shape(self) -> tuple[int, ...]:
        return self.samples, *self.spatial

    @property
    def reads_running(self) -> bool:
        """At inference, running statistics are the given ones."""
        return self.running is not None and self.prop == "inference"

    @property
    def updates_running(self) -> bool:
        return self.running is not None and self.prop == "training" and not self.backward

    @property
    def computes_stats(self) -> bool:
        """Whether forward takes its statistics from src, so that gradients flow through them."""
        return not (self.norm == "none" or self.given_stats or self.reads_running)

    @property
    def has_workspace(self) -> bool:
        return self.activation.name == "relu" and self.prop == "training" and not self.recompute

    def forward(self) -> "Problem":
        return replace(self, direction="forward")
