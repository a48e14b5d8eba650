"""Random problems with random valid parameters, in families that each need one compile."""

import random
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from bnorm_ocl import model
from bnorm_ocl.benchdnn import format_problem
from bnorm_ocl.check.blocks import pack_workspace
from bnorm_ocl.check.comparison import expected
from bnorm_ocl.check.inputs import make_inputs
from bnorm_ocl.check.random_problems import random_kind, random_shape
from bnorm_ocl.check.verification import verify
from bnorm_ocl.descriptor import Descriptor
from bnorm_ocl.engine import Engine
from bnorm_ocl.hardware import Hardware
from bnorm_ocl.params import Conf, Pins
from bnorm_ocl.problem import Problem
from bnorm_ocl.validity import why_invalid
from bnorm_ocl.view import lower, view_of

# (mean, standard deviation). The 16-bit types cannot tell values apart much further out.
NEAR = ((0.0, 1.0), (0.5, 2.0), (-3.0, 0.25), (0.0, 1e-2))
FAR = ((1e4, 0.01), (1e6, 1.0), (1e7, 2.0))
_DRAWS = 200
COMPILED = ("reduction", "passes", "vect", "unroll", "work_group")


class Trial(NamedTuple):
    problem: Problem
    conf: Conf
    seed: int
    mean: float
    std: float
    narrow: bool
    other_shapes: bool
    inplace: bool
    aligned: bool

    def __str__(self) -> str:
        rest = " ".join(f"{name}={getattr(self, name)}" for name in self._fields[2:])
        return f"{format_problem(self.problem)} # {self.conf}; {rest}"

    def verify(self, engine: Engine) -> None:
        problem = self.problem
        inputs = make_inputs(
            problem, self.seed, self.mean, self.std, narrow=self.narrow, other_shapes=self.other_shapes
        )
        if problem.backward:
            inputs |= _saved(problem, inputs)
        desc = Descriptor(engine, problem, deterministic=False, params=self.conf)
        verify(desc, inputs, self.inplace, aligned=self.aligned)


def family(seed: int, hardware: Hardware, max_elements: int) -> Iterator[Trial]:
    """Endless shapes, blockings and inputs for one random kernel."""
    rng = random.Random(seed)
    kind = random_kind(rng, hardware.fp64)
    first = random_shape(rng, kind, max_elements, multiple=rng.choice((1, 4, 8, 8)))
    compiled = _random_conf(rng, first, hardware, {})
    pins = {name: getattr(compiled, name) for name in COMPILED}
    narrow, aligned = rng.random() < 0.3, rng.random() < 0.8
    multiple = 1 if hardware.kind == "cpu" else compiled.vect
    while True:
        # Some traversals need an axis of length 1, which no multiple has.
        shapes = (random_shape(rng, kind, max_elements, multiple) for _ in range(_DRAWS))
        problem = next((each for each in shapes if _traversal(each) == _traversal(first)), first)
        with suppress(ValueError):  # this kernel cannot run that shape
            conf = _random_conf(rng, problem, hardware, pins)
            mean, std = rng.choice(NEAR + FAR if problem.dtype.size >= 4 else NEAR)
            other_shapes, inplace = rng.random() < 0.3, rng.random() < 0.3
            yield Trial(problem, conf, rng.getrandbits(32), mean, std, narrow, other_shapes, inplace, aligned)


def _traversal(problem: Problem) -> tuple[bool, bool]:
    view = view_of(problem)
    return view.along, view.groups > 0


def _random_conf(rng: random.Random, problem: Problem, hardware: Hardware, pins: Pins) -> Conf:
    """One of the model's choices, often with blocks that it would never list."""
    lowered = lower(problem)
    ranked = model.rank(lowered, hardware, pins, deterministic=False, exhaustive=True)
    confs = sorted((conf for _, conf in ranked), key=str)  # so that a seed outlives a change of prices
    reduction = rng.choice(sorted({conf.reduction for conf in confs}))
    conf = rng.choice([conf for conf in confs if conf.reduction == reduction])
    for _ in range(rng.choice((0, 2, 6))):
        sp_block, update_sp_block = (round((lowered.view.sp + 1) ** rng.random()) for _ in range(2))
        change = rng.choice(
            (
                {"ic_block": round((lowered.view.ic * min(lowered.view.batch, 4) + 1) ** rng.random())},
                {"sp_block": sp_block, "update_sp_block": rng.choice((sp_block, update_sp_block))},
            )
        )
        if not why_invalid(changed := Conf(**conf.pins() | change), lowered, hardware):
            conf = changed
    return conf


def _saved(problem: Problem, inputs: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """What forward would save, from the reference, which spares compiling forward."""
    results = expected(problem.forward(), inputs)
    saved = {
        name: results[name].astype(problem.dtype.real.numpy) for name in results.keys() & {"mean", "variance"}
    }
    if problem.has_workspace:
        saved["workspace"] = pack_workspace(problem, results["dst"] > 0)
    return saved
