"""What the tests of the NumPy and pyopencl interface share."""

from pathlib import Path

import pytest
from pyopencl.array import to_device

from bnorm_ocl import Primitive, model
from bnorm_ocl.benchdnn import format_problem, parse
from bnorm_ocl.check import Mismatch, make_inputs, verify
from bnorm_ocl.descriptor import Descriptor
from bnorm_ocl.dtypes import DataType
from bnorm_ocl.signature import signature
from bnorm_ocl.view import lower

BATCHES = Path(__file__).parent / "batches"


def onednn_batch(name):
    """One of oneDNN's own batch files (tests/benchdnn/inputs), which are not part of this repository."""
    path = Path(__file__).parents[2] / "shared" / "benchdnn" / name
    if not path.is_file():
        pytest.skip(f"oneDNN's batch file {name} is not in ../shared/benchdnn")
    return path


def problems(text):
    """The problems that benchdnn's words describe."""
    cases = parse(text.split())
    assert [case.skip for case in cases if case.skip] == []
    return [case.problem for case in cases]


def problem(text):
    (only,) = problems(text)
    return only


def describe(engine, problem, **keywords):
    if problem.dtype is DataType.F64 and not engine.hardware.fp64:
        pytest.skip("the device has no f64")
    return Descriptor(engine, problem, **keywords)


def every_way(engine, problem):
    """The default descriptor, and the model's best for each other reduction and number of passes."""
    default = describe(engine, problem)
    ways = {(default.conf.reduction, default.conf.passes): default}
    for _, conf in model.rank(lower(problem), engine.hardware, deterministic=False):
        if (conf.reduction, conf.passes) not in ways:
            ways[conf.reduction, conf.passes] = describe(engine, problem, deterministic=False, params=conf)
    return list(ways.values())


def check(desc, inputs=None, **keywords):
    """`verify`, with what it takes to repeat a failure."""
    try:
        return verify(desc, inputs, **keywords)
    except Mismatch as mismatch:
        mismatch.add_note(f"{format_problem(desc.problem)} # {desc.conf}")
        raise


def complete_inputs(engine, problem, **keywords):
    """Exactly the inputs that `execute` takes; for backward, with what forward saved."""
    inputs = make_inputs(problem, **keywords)
    if problem.backward:
        forward = describe(engine, problem.forward())
        inputs |= check(forward, inputs)
    return {name: inputs[name] for name, argument in signature(problem).items() if argument.role != "out"}


def outputs_of(problem, result):
    """The arrays of an `execute` result, by name."""
    written = (name for name, argument in signature(problem).items() if argument.written)
    return {name: getattr(result, name) for name in written if getattr(result, name) is not None}


def opencl_queue(engine):
    if engine.hardware.runtime != "opencl":
        pytest.skip("pyopencl arrays need an OpenCL engine")
    return engine.queue


def through_pyopencl(desc, inputs):
    """Executes on device arrays, and fetches the outputs."""
    queue = opencl_queue(desc.engine)
    result = Primitive(desc).execute(**{name: to_device(queue, array) for name, array in inputs.items()})
    return {name: array.get() for name, array in outputs_of(desc.problem, result).items()}
