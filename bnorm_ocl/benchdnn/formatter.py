"""Writes a problem as the words that the parser reads back to an equal one."""

from collections.abc import Mapping

from bnorm_ocl.activations import KINDS
from bnorm_ocl.benchdnn.options import CUMULATIVE, DIRECTIONS, DRIVERS, OPTIONS
from bnorm_ocl.benchdnn.sizes import Sizes
from bnorm_ocl.problem import Problem

_ALWAYS_SHOWN = ("dir", "dt", "tag")


def format_problem(problem: Problem) -> str:
    """Most defaults are left out, so in a list put `--reset` or RECORD_PREFIX before each."""
    sizes = Sizes(problem.samples, problem.channels, problem.spatial, problem.groups, problem.eps)
    return format_words(problem.norm, _option_texts(problem), sizes)


def format_words(norm: str, texts: Mapping[str, str], sizes: Sizes) -> str:
    driver = next(word for word, name in DRIVERS.items() if name == norm)
    options = [
        f"--{name}={text}"
        for name, text in texts.items()
        if name in _ALWAYS_SHOWN or text != OPTIONS[name].default
    ]
    return " ".join([driver, *options, str(sizes)])


def _option_texts(problem: Problem) -> dict[str, str]:
    activation, running = problem.activation, problem.running
    relu = activation.name == "relu"
    letters = {
        "G": problem.given_stats,
        "C": problem.scale,
        "H": problem.shift,
        "R": relu and not problem.residual,
        "A": relu and problem.residual,
    }
    constants = [repr(getattr(activation, name)) for name in KINDS[activation.name].defaults]
    texts = {
        "dir": next(name for name, pair in DIRECTIONS.items() if pair == (problem.direction, problem.prop)),
        "dt": problem.dtype.value,
        "tag": problem.layout,
        "flags": "".join(letter for letter, present in letters.items() if present),
        "activation": "identity" if relu else ":".join([activation.name, *constants]),
        "residual": str(problem.residual and not relu).lower(),
        "pre-bias": problem.pre_bias or "none",
        "masked": str(problem.masked).lower(),
        "per-activation": str(problem.per_activation).lower(),
        "recompute": str(problem.recompute).lower(),
        "phase": problem.phase,
        "ranks": str(problem.ranks),
    }
    if running:
        momentum = CUMULATIVE if running.momentum is None else repr(float(running.momentum))
        texts["running"] = f"{running.convention}:{momentum}"
    return texts
