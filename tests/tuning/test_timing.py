"""What is timed is the real work, on sound data that has left the cache."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import problem

from bnorm_ocl.check import compare
from bnorm_ocl.descriptor import Descriptor
from bnorm_ocl.tuning.timing import Timer, count_sets, required_arguments


def fetch(engine, problem, buffers):
    arrays = {}
    for name, argument in required_arguments(problem).items():
        arrays[name] = np.empty(argument.shapes[0], argument.dtypes[0])
        engine.runtime.download(engine.queue, arrays[name], buffers[name])
    return arrays


def test_a_step_computes_its_results_in_reused_buffers(engine):
    timer = Timer(engine)
    timer.load(problem("--dt=f16 --tag=nhwc --flags=CHR --dir=BWD_DW mb4ic64ih28"))
    forward = Descriptor(engine, problem("--tag=nhwc --flags=CHR mb8ic64ih28"))
    backward = forward.backward()
    assert timer.time_us(forward, backward, repeats=1) > 0
    last = timer.load(forward.problem, backward.problem)[-1]
    for desc in forward, backward:
        arrays, roles = fetch(engine, desc.problem, last), required_arguments(desc.problem)
        assert 0.9 < arrays["src"].std() < 1.1
        inputs = {name: array for name, array in arrays.items() if not roles[name].written}
        compare(desc.problem, inputs, {name: arrays[name] for name in arrays.keys() - inputs.keys()})


@pytest.mark.parametrize(("megabytes", "sets"), [(0, 64), (1, 64), (10, 20), (400, 2), (600, 1)])
def test_sets_outgrow_the_cache_and_fit_an_allocation(engine, megabytes, sets):
    gpu = replace(engine.hardware, kind="gpu", cache_bytes=25 << 20, max_allocation_bytes=10**9)
    assert count_sets(megabytes * 10**6, gpu) == sets
