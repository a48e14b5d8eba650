"""Times the interfaces that need no PyTorch. Each function gives microseconds, or None if it cannot apply."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyopencl.array as cl_array

import bnorm_ocl
from benchmarks.job import REPEATS, Job, Work, shared_timer, wall_us
from bnorm_ocl.descriptor import Descriptor
from bnorm_ocl.engine import default_engine
from bnorm_ocl.primitive import Primitive
from bnorm_ocl.signature import Argument
from bnorm_ocl.tuning.timing import random_block, required_arguments

Arrays = dict[str, Any]


def copy(job: Job) -> float:
    return shared_timer(job.opencl).copy_us(job.layer.nbytes, REPEATS)


def cuda(job: Job) -> float | None:
    """The CUDA runtime's launches alone, in a graph."""
    if job.cuda is None or job.misaligned:
        return None
    timer = shared_timer(job.cuda)
    return timer.time_us(*(Descriptor(timer.engine, each) for each in job.passes), repeats=REPEATS)


def opencl(job: Job) -> float:
    """pyopencl arrays, with outputs passed in, and the host's time left out."""
    engine, work = default_engine(job.opencl), _pyopencl_work(job)
    return engine.runtime.time_us(engine.queue, work, REPEATS) / job.sets


def opencl_wall(job: Job) -> float:
    return wall_us(job, _pyopencl_work(job), default_engine(job.opencl).queue.finish)


def numpy(job: Job) -> float:
    """NumPy arrays through `execute`, which allocates the outputs, as PyTorch does."""
    primitives = _primitives(job)
    inputs = host_sets(job)
    takes = [[name for name, each in required_arguments(p).items() if each.role != "out"] for p in job.passes]

    def work() -> list[Any]:
        results = [primitives[0].execute(**{name: arrays[name] for name in takes[0]}) for arrays in inputs]
        if job.mode == "step":
            for arrays, result in zip(inputs, results[:], strict=True):
                given = {name: arrays[name] if name in arrays else getattr(result, name) for name in takes[1]}
                results.append(primitives[1].execute(**given))
        return results

    return wall_us(job, work)


def one_call(job: Job) -> float | None:
    if job.mode not in ("forward", "inference"):
        return None
    calls = [one_call_function(job, arrays) for arrays in host_sets(job)]
    return wall_us(job, lambda: [call() for call in calls])


def one_call_function(job: Job, arrays: Arrays) -> Work:
    problem = job.forward
    keywords: Arrays = {
        name: arrays[name] for name in ("scale", "shift", "residual", "mask") if name in arrays
    }
    if problem.reads_running:
        keywords |= {"mean": arrays["running_mean"], "variance": arrays["running_variance"]}
    keywords |= {"layout": problem.layout, "activation": problem.activation}
    groups = [problem.groups] if problem.groups else []
    function = getattr(bnorm_ocl, f"{problem.norm}_norm")
    return partial(function, arrays["src"], *groups, engine=default_engine(job.opencl), **keywords)


def host_sets(job: Job) -> list[Arrays]:
    """The inputs of each pass that no earlier pass makes."""
    inputs = {name: each for name, each in _arguments(job).items() if each.role != "out"}
    return [{name: _host_array(job, name, each) for name, each in inputs.items()} for _ in range(job.sets)]


def _arguments(job: Job) -> dict[str, Argument]:
    return {name: each for problem in job.passes[::-1] for name, each in required_arguments(problem).items()}


def _skipped(job: Job, name: str) -> int:
    return int(job.misaligned and name in ("src", "residual", "diff_dst"))


def _host_array(job: Job, name: str, argument: Argument) -> np.ndarray:
    shape, skipped = argument.shapes[0], _skipped(job, name)
    size = math.prod(shape) + skipped
    return np.resize(random_block(name, argument.dtypes[0])[:size], size)[skipped:].reshape(shape)


def _primitives(job: Job) -> list[Primitive]:
    return [Primitive(Descriptor(default_engine(job.opencl), problem)) for problem in job.passes]


def pyopencl_sets(job: Job) -> list[Arrays]:
    """Arrays over the timer's buffers, outputs included."""
    timer, arguments = shared_timer(job.opencl), _arguments(job)

    def array(name: str, buffer: Any, offset: int) -> cl_array.Array:
        shape, dtype = arguments[name].shapes[0], arguments[name].dtypes[0]
        offset += _skipped(job, name) * dtype.itemsize
        return cl_array.Array(timer.engine.queue, shape, dtype, data=buffer, offset=offset)

    sets = timer.load(*job.passes)[: job.sets]
    return [{name: array(name, *memory) for name, memory in buffers.items()} for buffers in sets]


def _pyopencl_work(job: Job) -> Work:
    sets = pyopencl_sets(job)
    calls = [
        partial(primitive.execute, **{name: arrays[name] for name in required_arguments(problem)})
        for problem, primitive in zip(job.passes, _primitives(job), strict=True)
        for arrays in sets
    ]
    return lambda: [call() for call in calls]


def rehearse(name: str, job: Job) -> None:
    """Builds the kernels that a contender will need."""
    engine = default_engine(job.cuda if name == "cuda" else job.opencl)
    for problem in job.passes:
        Primitive(Descriptor(engine, problem)).launcher(aligned=not job.misaligned)
    if engine.hardware.kind == "cpu":  # PoCL finishes a build at the first launch
        numpy(replace(job, sets=1))


CONTENDERS: dict[str, Callable[[Job], float | None]] = {
    each.__name__: each for each in (copy, cuda, opencl, opencl_wall, numpy, one_call)
}


def measure(name: str, job: Job) -> float | None:
    return CONTENDERS[name](job)
