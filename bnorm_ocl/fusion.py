"""Fusion plans, as in MIOpen: a list of operations that becomes one descriptor."""

from collections.abc import Sequence
from typing import Any, Self

from bnorm_ocl.activations import Activation
from bnorm_ocl.descriptor import Descriptor, Params, make_problem
from bnorm_ocl.engine import Engine
from bnorm_ocl.errors import check_choice
from bnorm_ocl.flags import Flags
from bnorm_ocl.primitive import Primitive

_ORDER = ("bias", "norm", "add", "activation")


class FusionPlan:
    """bias → norm → add → activation, any of them left out. Each method adds a step and returns the plan."""

    def __init__(self, engine: Engine, shape: Sequence[int], dtype: Any, layout: str) -> None:
        self._engine = engine
        self._steps: tuple[str, ...] = ()
        self._options: dict[str, Any] = {"norm": "none", "shape": shape, "dtype": dtype, "layout": layout}

    def bias(self, kind: str = "channel") -> Self:
        """Adds `pre_bias`, with a value for each "channel", or for each "sample" and channel."""
        return self._then("bias", pre_bias=kind)

    def batch_norm(self, flags: Flags | str = Flags.NONE, **options: Any) -> Self:
        """Takes a descriptor's eps, masked, running and per_activation."""
        return self._norm("batch", flags, options)

    def group_norm(self, groups: int, flags: Flags | str = Flags.NONE, **options: Any) -> Self:
        return self._norm("group", flags, options, groups=groups)

    def instance_norm(self, flags: Flags | str = Flags.NONE, **options: Any) -> Self:
        return self._norm("instance", flags, options)

    def add(self) -> Self:
        """Adds `residual`."""
        return self._then("add", residual=True)

    def activation(self, activation: Activation | str, **constants: float) -> Self:
        parsed = (
            Activation(activation, **constants)
            if isinstance(activation, str)
            else Activation.parse(activation)
        )
        if constants and not isinstance(activation, str):
            raise TypeError("activation: got both an Activation and constants. Put them in the Activation.")
        return self._then("activation", activation=parsed)

    def compile(
        self, prop: str = "training", *, deterministic: bool = True, params: Params = None
    ) -> Primitive:
        """`prop` is "training", "inference", or training's gradients: "backward" or "backward_data"."""
        check_choice("prop", prop, ("training", "inference", "backward", "backward_data"))
        if not self._steps:
            raise ValueError(f"The plan is empty. Add any of {', '.join(_ORDER)}.")
        options: dict[str, Any] = self._options | {
            "direction" if prop.startswith("backward") else "prop": prop
        }
        problem = make_problem(**options)
        return Primitive(Descriptor(self._engine, problem, deterministic, params))

    def _norm(
        self, norm: str, flags: Flags | str, options: dict[str, Any], groups: int | None = None
    ) -> Self:
        for name in options.keys() - {"eps", "masked", "running", "per_activation"}:
            raise TypeError(
                f"{name}: a plan's norm takes eps, masked, running and per_activation. The rest are steps."
            )
        if Flags.parse(flags) & (Flags.RELU | Flags.ADD_RELU):
            raise ValueError("flags: in a plan, R and A are steps. Use .add() and .activation('relu').")
        return self._then("norm", norm=norm, flags=flags, groups=groups, **options)

    def _then(self, step: str, **options: Any) -> Self:
        if self._steps and _ORDER.index(step) <= _ORDER.index(self._steps[-1]):
            raise ValueError(
                f"{step}: cannot be fused after {self._steps[-1]}. One sweep of the data does "
                f"{' → '.join(_ORDER)}, each at most once and in that order. Start a second plan here."
            )
        self._steps, self._options = (*self._steps, step), self._options | options
        return self
