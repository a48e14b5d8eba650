"""What the timing commands report of a problem."""

from dataclasses import dataclass

from bnorm_ocl import model
from bnorm_ocl.benchdnn import format_problem
from bnorm_ocl.hardware import Hardware
from bnorm_ocl.params import Conf
from bnorm_ocl.problem import Problem
from bnorm_ocl.tuning.timing import Timer, least_bytes
from bnorm_ocl.view import lower


@dataclass(frozen=True)
class Result:
    label: str
    problem: str  # in benchdnn's syntax
    params: str
    bytes: int  # each full-size tensor once
    time_us: float
    predicted_us: float
    gbps: float
    copy_gbps: float  # of the device's plain copy of src, counting bytes read and written


def result_of(timer: Timer, problem: Problem, conf: Conf, time_us: float) -> Result:
    moved, predicted = least_bytes(problem), predicted_us(conf, problem, timer.engine.hardware)
    gbps, copy_gbps = moved / time_us / 1e3, 2 * problem.nbytes / timer.copy_us(problem.nbytes) / 1e3
    return Result(
        label(problem), format_problem(problem), str(conf), moved, time_us, predicted, gbps, copy_gbps
    )


def predicted_us(conf: Conf, problem: Problem, hardware: Hardware) -> float:
    return sum(time_us for _, time_us in model.explain(conf, lower(problem), hardware))


def label(problem: Problem) -> str:
    """A short name for a problem, for people."""
    words = [problem.norm + str(problem.groups or ""), "x".join(map(str, problem.shape))]
    words += [problem.layout, problem.dtype.value]
    traits = {
        "bias": problem.pre_bias,
        "masked": problem.masked,
        "add": problem.residual,
        problem.activation.name: problem.activation.name != "identity",
        "inference": problem.prop == "inference",
        problem.direction: problem.backward,
    }
    return " ".join(words + [word for word, applies in traits.items() if applies])
