"""The options that take a comma list, and what each value means."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from bnorm_ocl.activations import KINDS, Activation
from bnorm_ocl.dtypes import DataType
from bnorm_ocl.flags import Flags
from bnorm_ocl.problem import LAYOUTS
from bnorm_ocl.running import RunningStats

DRIVERS = {"--bnorm": "batch", "--gnorm": "group", "--inorm": "instance", "--nonorm": "none"}
# A Problem's direction and prop. The last two are ours: the gradients of an inference pass.
DIRECTIONS = {
    "FWD_D": ("forward", "training"),
    "FWD_I": ("forward", "inference"),
    "BWD_D": ("backward_data", "training"),
    "BWD_DW": ("backward", "training"),
    "BWD_D_I": ("backward_data", "inference"),
    "BWD_DW_I": ("backward", "inference"),
}
CUMULATIVE = "cumulative"

_OTHER_TYPES = ("u8", "s32", "s4", "u4", "f8_e5m2", "f8_e4m3", "f4_e2m1", "f4_e3m0", "e8m0")
_LETTER_TAGS = dict(zip(("ab", "acb", "acdb", "acdeb", "abc", "abcd", "abcde"), LAYOUTS, strict=True))
_OTHER_TAG = re.compile(r"[a-fxA-F]{1,6}(?:[0-9]+[a-f])*|[ncdhwNC]{2,5}(?:[0-9]+[nc])*")
_BINARY = (
    "add",
    "sub",
    "mul",
    "div",
    "min",
    "max",
    "ge",
    "gt",
    "le",
    "lt",
    "eq",
    "ne",
    "select",
    "prelu",
    "sum",
)
_OTHER_ELTWISE = ("exp", "log", "round", "hardsigmoid", "pow", "swish", "soft_relu", "hardswish")


@dataclass(frozen=True)
class Lacking:
    """A value that benchdnn knows and we do not run. Its problems count as skipped."""

    reason: str


class Option(NamedTuple):
    default: str
    read: Callable[[str], Any]


def _choice(choices: Mapping[str, Any]) -> Callable[[str], Any]:
    folded = {name.lower(): value for name, value in choices.items()}

    def read(text: str) -> Any:
        if text.lower() not in folded:
            raise ValueError(f"got {text!r}, expected one of {', '.join(choices)}.")
        return folded[text.lower()]

    return read


_boolean = _choice({"false": False, "true": True, "0": False, "1": True})
_one_type = _choice(
    {known.value: known for known in DataType}
    | {name: Lacking(f"the data type {name}") for name in _OTHER_TYPES}
)


def _count(text: str) -> int:
    if not re.fullmatch("[0-9]{1,18}", text):
        raise ValueError(f"got {text!r}, expected a whole number.")
    return int(text)


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise ValueError(f"got {text!r}, expected a number.") from None


def _data_type(text: str) -> DataType | Lacking:
    source, *others = map(_one_type, text.split(":", 1))
    return Lacking("mixed source and destination types") if others not in ([], [source]) else source


def _one_tag(text: str) -> str | Lacking:
    if text in ("abx", "axb", *LAYOUTS, *_LETTER_TAGS):
        return _LETTER_TAGS.get(text, text)
    if _OTHER_TAG.fullmatch(text):
        return Lacking("blocked or permuted layouts")
    raise ValueError(f"got {text!r}, expected abx, axb or a layout such as nhwc.")


def _tag(text: str) -> str | Lacking:
    source, *others = map(_one_tag, text.removesuffix(":any").split(":", 1))
    return Lacking("mixed source and destination layouts") if others not in ([], [source]) else source


def _activation(text: str) -> Activation:
    """Ours: a name, then the constants that it takes, in order."""
    name, *constants = text.split(":")
    takes = KINDS[Activation(name or "identity").name].defaults
    if len(constants) > len(takes):
        raise ValueError(f"got {text!r}, but it takes {' and '.join(takes) or 'no constant'}.")
    return Activation(name or "identity", **dict(zip(takes, map(_number, constants), strict=False)))


def _eltwise(name: str, alpha: float = 0.0, beta: float = 0.0, scale: float = 1.0) -> Activation | Lacking:
    """oneDNN's eltwise algorithms, whose names and constants differ from ours."""
    if scale != 1:
        return Lacking("scaled post-ops")
    match name:
        case "relu":
            return Activation("leaky_relu", alpha) if alpha else Activation("relu")
        case "abs" | "logistic" | "mish" | "tanh" | "gelu_tanh":
            return Activation(name)
        case "gelu_erf":
            return Activation("gelu")
        case "elu":
            return Activation("elu", alpha)
        case "clip" | "clip_v2":
            return Activation("clamp", alpha, beta)
        case "square" | "sqrt":
            return Activation("power", gamma=2 if name == "square" else 0.5)
        case "pow" if alpha == 1:
            return Activation("power", gamma=beta)
        case "swish" if alpha == 1:
            return Activation("silu")
        case "soft_relu" if alpha == 1:
            return Activation("softplus")
        case "hardswish" if math.isclose(alpha, 1 / 6, rel_tol=1e-5) and beta == 0.5:
            return Activation("hardswish")
        case "linear":
            return Lacking("binary or linear post-ops")
    if name in _OTHER_ELTWISE:
        return Lacking(f"this form of the post-op {name}")
    raise ValueError(
        f"got the post-op {name!r}, expected one of oneDNN's, such as relu, relu:0.1 or swish:1."
    )


def _post_op(text: str) -> Activation | Lacking:
    name, *constants = text.lower().removeprefix("eltwise_").split(":")
    if name.removeprefix("binary_") in _BINARY:
        return Lacking("binary or linear post-ops")
    if len(constants) > 3:
        raise ValueError(f"got {text!r}, expected NAME[:ALPHA[:BETA[:SCALE]]].")
    return _eltwise(name.removesuffix("_dst"), *map(_number, constants))


def _post_ops(text: str) -> tuple[Activation, ...] | Lacking:
    chain = [_post_op(each) for each in re.split(r"\+(?![0-9])", text)] if text else []
    lacking = [each for each in chain if isinstance(each, Lacking)]
    return lacking[0] if lacking else tuple(each for each in chain if isinstance(each, Activation))


def _running(text: str) -> RunningStats | None:
    if text in ("", "none"):
        return None
    convention, _, momentum = text.partition(":")
    if not momentum:
        raise ValueError(
            f"got {text!r}, expected none, or such as torch:0.1, onnx:0.9 or torch:{CUMULATIVE}."
        )
    return RunningStats(None if momentum == CUMULATIVE else _number(momentum), convention)


def _lacking_if_set(reason: str) -> Option:
    return Option("", lambda text: Lacking(reason) if text else None)


OPTIONS = {
    "dir": Option("FWD_D", _choice(DIRECTIONS)),
    "dt": Option("f32", _data_type),
    "tag": Option("abx", _tag),
    "flags": Option("", Flags.parse),
    "attr-post-ops": Option("", _post_ops),
    "attr-scales": _lacking_if_set("quantization scales"),
    "attr-zero-points": _lacking_if_set("quantization zero points"),
    "strides": _lacking_if_set("explicit strides"),
    "inplace": Option("false", _boolean),
    "mb": Option("0", _count),
    # From here on they are ours.
    "activation": Option("identity", _activation),
    "residual": Option("false", _boolean),
    "pre-bias": Option("none", _choice({"none": None, "channel": "channel", "sample": "sample"})),
    "masked": Option("false", _boolean),
    "running": Option("none", _running),
    "per-activation": Option("false", _boolean),
    "recompute": Option("false", _boolean),
    "phase": Option("whole", _choice({name: name for name in ("whole", "local", "merged")})),
    "ranks": Option("1", _count),
}
# These steer benchdnn's own checking or its choice among oneDNN's kernels, and change no problem.
IGNORED = ("check-alg", "debug-check-ws", "skip-impl", "attr-scratchpad")
