"""Descriptors validate a problem and settle its plan. They compile nothing."""

import operator
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self, TypedDict, Unpack

from bnorm_ocl.activations import Activation
from bnorm_ocl.conf import init_conf
from bnorm_ocl.dtypes import DataType
from bnorm_ocl.engine import Engine
from bnorm_ocl.errors import DeviceError, check_choice
from bnorm_ocl.finishing import PER_SAMPLE, SHARED
from bnorm_ocl.flags import Flags
from bnorm_ocl.params import Conf, parse_pins
from bnorm_ocl.problem import Problem
from bnorm_ocl.running import RunningStats
from bnorm_ocl.stages import Plan, plan, variant_of
from bnorm_ocl.variant import Binding
from bnorm_ocl.view import lower

Params = Conf | Mapping[str, Any] | str | None


class Descriptor:
    def __init__(
        self, engine: Engine, problem: Problem, deterministic: bool = True, params: Params = None
    ) -> None:
        if not isinstance(engine, Engine):
            raise TypeError(f"engine: got {engine!r}, expected an Engine. Pass Engine() first.")
        check_choice("deterministic", deterministic, (True, False))
        hardware = engine.hardware
        if problem.dtype is DataType.F64 and not hardware.fp64:
            raise DeviceError(f"{hardware.name} has no float64. Use float32, or Engine('cpu').")
        self.engine, self.problem, self.deterministic = engine, problem, deterministic
        self._check_room("Each tensor", problem.nbytes)
        self.lowered = lower(problem)
        self._pins = parse_pins(params)
        self.conf = init_conf(self.lowered, hardware, deterministic, self._pins)
        self.variant = variant_of(self.conf, self.lowered, hardware)
        usual = self.plan(Binding())
        self.stages, self.scratchpad = usual.stages, usual.scratchpad
        self.scratchpad_size = self.scratchpad.size  # no binding needs more than the usual one
        self._check_room("The scratchpad", self.scratchpad_size)

    def _check_room(self, what: str, nbytes: int) -> None:
        hardware = self.engine.hardware
        if nbytes > hardware.max_allocation_bytes:
            raise DeviceError(
                f"{what} needs {nbytes} bytes, but the largest allocation on {hardware.name} is "
                f"{hardware.max_allocation_bytes}. Split the array, or use a narrower type."
            )

    def plan(self, binding: Binding) -> Plan:
        problem = self.problem
        shapes = [
            (problem.scale, "diff_scale" in binding.per_sample),
            (problem.shift, "diff_shift" in binding.per_sample),
        ]
        shapes.append((problem.pre_bias is not None, problem.pre_bias == "sample"))
        gradients = sum({PER_SAMPLE if per_sample else SHARED for present, per_sample in shapes if present})
        running = None
        if problem.running and problem.updates_running and problem.phase != "local":
            running = "cumulative" if problem.running.momentum is None else "momentum"
        return plan(self.variant, self.conf, gradients, running)

    def backward(self, data_only: bool = False, params: Params = None) -> Self:
        """The descriptor of this one's gradients. Without `params` it keeps a pinned reduction only."""
        if self.problem.backward:
            raise ValueError("backward: this descriptor is already a backward one. Call it on forward's.")
        if params is None:
            params = {name: value for name, value in self._pins.items() if name in ("reduction", "atomics")}
        return self._derive(params, direction="backward_data" if data_only else "backward")

    def split(self, ranks: int) -> tuple[Self, Self]:
        """The halves of a synchronized batch norm: one gives `partials`, the other takes every rank's."""
        ranks = _integer("ranks", ranks)
        return self._derive(self._pins, phase="local", ranks=ranks), self._derive(
            None, phase="merged", ranks=ranks
        )

    def _derive(self, params: Params, **changes: Any) -> Self:
        derived = object.__new__(type(self))
        Descriptor.__init__(
            derived, self.engine, replace(self.problem, **changes), self.deterministic, params
        )
        return derived

    def __repr__(self) -> str:
        problem = self.problem
        what = f"{problem.direction} {problem.shape} {problem.dtype.value} {problem.layout}"
        return f"<{type(self).__name__} {what}: {self.conf}>"


class Options(TypedDict, total=False):
    eps: float
    prop: str
    activation: Activation | str | None
    residual: bool
    pre_bias: str | None
    masked: bool
    running: RunningStats | None
    per_activation: bool
    deterministic: bool
    params: Params


class _NormDesc(Descriptor):
    norm: str

    def __init__(
        self,
        engine: Engine,
        shape: Sequence[int],
        dtype: Any,
        layout: str,
        flags: Flags | str = Flags.NONE,
        *,
        groups: int | None = None,
        **options: Unpack[Options],
    ) -> None:
        given: dict[str, Any] = dict(options)
        for name in given.keys() - Options.__annotations__.keys():
            raise TypeError(
                f"{name}: not a descriptor's keyword. They are flags, {', '.join(Options.__annotations__)}."
            )
        deterministic, params = given.pop("deterministic", True), given.pop("params", None)
        problem = make_problem(self.norm, shape, dtype, layout, flags, groups, **given)
        super().__init__(engine, problem, deterministic, params)


class BatchNormDesc(_NormDesc):
    """Statistics for each channel, over the samples and positions."""

    norm = "batch"


class GroupNormDesc(_NormDesc):
    """Statistics for each sample and each of `groups` runs of channels."""

    norm = "group"


class InstanceNormDesc(_NormDesc):
    """Statistics for each sample and channel."""

    norm = "instance"


def make_problem(
    norm: str,
    shape: Sequence[int],
    dtype: Any,
    layout: str,
    flags: Flags | str = Flags.NONE,
    groups: int | None = None,
    activation: Activation | str | None = None,
    **fields: Any,
) -> Problem:
    """From the forms that users may write."""
    flags, activation = Flags.parse(flags), Activation.parse(activation)
    if flags & (Flags.RELU | Flags.ADD_RELU):
        if activation.name not in ("identity", "relu"):
            raise ValueError(f"activation: got {activation.name}, but the flags R and A mean ReLU. Drop one.")
        activation = Activation("relu")
    if Flags.ADD_RELU in flags:
        fields["residual"] = True
    try:
        sizes = tuple(operator.index(size) for size in shape)
    except TypeError:
        raise TypeError(f"shape: got {shape!r}, expected a sequence of integers such as x.shape.") from None
    return Problem(
        norm,
        sizes,
        DataType.parse(dtype),
        layout,
        groups=None if groups is None else _integer("groups", groups),
        given_stats=Flags.GIVEN_STATS in flags,
        scale=Flags.SCALE in flags,
        shift=Flags.SHIFT in flags,
        activation=activation,
        **fields,
    )


def _integer(name: str, value: Any) -> int:
    try:
        return operator.index(value)
    except TypeError:
        raise TypeError(f"{name}: got {value!r}, expected an integer.") from None
