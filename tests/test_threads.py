"""Threads and queues that share a primitive each get their own right answer."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyopencl as cl
import pytest
from helpers import check, complete_inputs, describe, opencl_queue, outputs_of, problem
from processes import another_queue, run_code
from pyopencl.array import to_device

from bnorm_ocl import Engine, Primitive

THREADS, CALLS = 8, 20
OUT_OF_ORDER = cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE
# The first two pass results from launch to launch through the library's scratchpad.
CASES = {
    "forward": ("--tag=axb --flags=CH mb8ic32iw300", "red=regular sspb=100"),
    "backward": ("--gnorm --dir=BWD_DW --tag=axb --flags=CH g4mb8ic32iw300", "red=regular sspb=100"),
    "resident": ("--gnorm --dir=BWD_DW --tag=axb --flags=CH g4mb8ic32iw300", "red=resident"),
}


@pytest.fixture(scope="module", params=CASES)
def work(request, engine):
    """A descriptor, and for each thread inputs with their checked outputs."""
    words, params = CASES[request.param]
    desc = describe(engine, problem(words), params=params)
    inputs = [complete_inputs(engine, desc.problem, seed=seed, mean=seed) for seed in range(THREADS)]
    return desc, [(each, check(desc, each)) for each in inputs]


def assert_gives(desc, result, expected):
    for name, array in outputs_of(desc.problem, result).items():
        np.testing.assert_array_equal(array if isinstance(array, np.ndarray) else array.get(), expected[name])


def at_once(task, jobs):
    together = threading.Barrier(len(jobs))

    def run(job):
        together.wait()
        task(*job)

    with ThreadPoolExecutor(len(jobs)) as pool:
        list(pool.map(run, jobs))


def out_of_order_queue(engine):
    if not opencl_queue(engine).device.queue_properties & OUT_OF_ORDER:
        pytest.skip("the device has no out-of-order queue")
    return another_queue(engine, OUT_OF_ORDER)


QUEUES = {
    "one": lambda engine: [engine.queue] * THREADS,
    "one_each": lambda engine: [another_queue(engine) for _ in range(THREADS)],
    "one_out_of_order": lambda engine: [out_of_order_queue(engine)] * THREADS,
}


@pytest.mark.parametrize("queues", QUEUES)
@pytest.mark.parametrize("interface", ["numpy", "pyopencl"])
def test_eight_threads_on_one_primitive(engine, work, interface, queues):
    desc, jobs = work
    primitive = Primitive(desc)  # a new one, so that they also race to build it
    if interface == "pyopencl":
        opencl_queue(engine)

    def task(queue, inputs, expected):
        if interface == "pyopencl":
            inputs = {name: to_device(queue, array) for name, array in inputs.items()}
        for result in [primitive.execute(queue=queue, **inputs) for _ in range(CALLS)]:
            assert_gives(desc, result, expected)

    at_once(task, [(queue, *job) for queue, job in zip(QUEUES[queues](engine), jobs, strict=True)])


@pytest.mark.parametrize("queues", ["one_each", "one_out_of_order"])
def test_calls_that_are_all_released_at_once(engine, work, queues):
    desc, jobs = work
    primitive, gate = Primitive(desc), cl.UserEvent(opencl_queue(engine).context)
    calls = [
        {name: to_device(queue, array) for name, array in inputs.items()}
        for queue, (inputs, _) in zip(QUEUES[queues](engine), jobs, strict=True)
    ]
    try:
        results = [primitive.execute(wait_for=[gate], **arrays) for arrays in calls]
    finally:
        gate.set_status(cl.command_execution_status.COMPLETE)
    for result, (_, expected) in zip(results, jobs, strict=True):
        assert_gives(desc, result, expected)


def test_an_engine_on_an_out_of_order_queue(engine):
    words, params = CASES["forward"]
    check(describe(Engine(out_of_order_queue(engine)), problem(words), params=params))


def test_threads_that_race_to_open_the_device():
    run_code("""
from concurrent.futures import ThreadPoolExecutor
with ThreadPoolExecutor(8) as pool:
    list(pool.map(works, [None] * 8))
""")
