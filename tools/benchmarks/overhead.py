"""The host's own time in a call, apart from the driver's time to launch."""

import time
import timeit
from contextlib import ExitStack
from functools import partial
from unittest import mock

import pyopencl as cl

from benchmarks.array_contenders import host_sets, one_call_function, pyopencl_sets
from benchmarks.job import Job, Work
from bnorm_ocl.descriptor import Descriptor
from bnorm_ocl.engine import default_engine
from bnorm_ocl.primitive import Primitive


def host_overhead_us(job: Job) -> dict[str, float]:
    """Times each call without its launches or calls of kernels, whose cost and jitter would hide it."""
    engine = default_engine(job.opencl)
    execute = Primitive(Descriptor(engine, job.forward)).execute
    on_device = pyopencl_sets(job)[0]
    inputs = host_sets(job)[0]
    device_inputs = {name: on_device[name] for name in inputs}
    calls: dict[str, Work] = {
        "execute, pyopencl arrays, outputs passed": partial(execute, **on_device),
        "execute, pyopencl arrays": partial(execute, **device_inputs),
        "one-call function, pyopencl arrays": one_call_function(job, device_inputs),
    }
    if engine.runtime.host_pointers:
        result = execute(**inputs)
        outputs = {name: getattr(result, name) for name in on_device.keys() - inputs.keys()}
        calls |= {
            "execute, NumPy arrays, outputs passed": partial(execute, **inputs, **outputs),
            "execute, NumPy arrays": partial(execute, **inputs),
            "one-call function, NumPy arrays": one_call_function(job, inputs),
        }
    for call in calls.values():  # a first call borrows its kernels, by launching them
        call()
    done = cl.enqueue_marker(engine.queue)
    engine.queue.finish()
    with ExitStack() as patches:
        patches.enter_context(mock.patch.object(engine.runtime, "enqueue", lambda *_, **__: done))
        if caller := engine.runtime.caller:
            patches.enter_context(mock.patch.object(caller, "run", lambda *_: None))
            patches.enter_context(mock.patch.object(caller.crew, "lead", lambda *_: None))
        return {
            name: min(timeit.repeat(call, timer=time.thread_time, number=200, repeat=10)) / 200 * 1e6
            for name, call in calls.items()
        }
