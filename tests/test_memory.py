"""Memory stays flat, and running out of it leaves the engine working."""

import sys
from contextlib import suppress

import numpy as np
import pytest
from helpers import check, describe, opencl_queue, problem
from processes import run_code

from bnorm_ocl import DeviceError, Primitive

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
slow = pytest.mark.slow
SMALL = "--tag=axb mb5ic3"

# In a process of its own, where no memory that other tests freed can hide a leak.
GROWTH = """
import gc, resource
from pyopencl.array import to_device

def resident_bytes():
    gc.collect()
    return int(open("/proc/self/statm").read().split()[1]) * resource.getpagesize()

def print_growth(call, warm_up, count):
    for number in range(warm_up + count):
        if number == warm_up:
            before = resident_bytes()
        call(number)
    print(resident_bytes() - before)

engine = Engine()
"""


def growth_bytes(code):
    return int(run_code(GROWTH + code).split()[-1])


@pytest.mark.parametrize("calls", [10_000, pytest.param(100_000, marks=slow)])
@pytest.mark.parametrize("interface", ["numpy", "pyopencl"])
def test_flat_over_calls(engine, interface, calls):
    call = "primitive.execute(src=X)"
    if interface == "pyopencl":
        opencl_queue(engine)
        call = "primitive.execute(src=to_device(engine.queue, X)).dst.get()"
    code = f"""
primitive = Primitive(BatchNormDesc(engine, X.shape, "f32", "nc", params="red=regular"))
print_growth(lambda _: {call}, 2000, {calls})
"""
    assert growth_bytes(code) < 1 << 20


@pytest.mark.parametrize("shapes", [1000, pytest.param(10_000, marks=slow)])
def test_flat_over_shapes(shapes):
    # The warm-up fills the bounded caches. Shapes differ in their samples, so that few kernels serve them.
    code = f"""
x = np.ones((20_000, 4), np.float32)
rows = np.random.default_rng(0).permutation(len(x)) + 1
print_growth(lambda number: batch_norm(x[: rows[number]], engine=engine), 1500, {shapes})
"""
    assert growth_bytes(code) < 4 << 20


def test_an_allocation_past_the_limit(engine):
    nbytes = 2 * engine.hardware.max_allocation_bytes + (1 << 40)
    with pytest.raises(DeviceError, match=rf"{nbytes} bytes .* has \d+"):
        memory = engine.runtime.allocate(nbytes)
        engine.runtime.upload(engine.queue, memory, np.zeros(1))  # a driver may allocate on first use
    check(describe(engine, problem(SMALL)))


def test_out_of_host_memory(pocl):
    output = run_code(
        """
import resource
works()
x = np.zeros((1 << 26, 4), np.float32)
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + x.nbytes // 2, resource.RLIM_INFINITY))
try:
    batch_norm(x)
except MemoryError as error:
    print(error)
works()
""",
        BN_DEVICE="cpu",
    )
    assert "1.00 GiB" in output


@slow
def test_out_of_device_memory(engine):
    """Takes all of the GPU's memory, so nothing else should run beside it."""
    if engine.hardware.kind != "gpu":
        pytest.skip("a CPU's memory is the host's")
    runtime, src, held = engine.runtime, np.zeros((1 << 27, 4), np.float32), []
    primitive = Primitive(describe(engine, problem(f"--tag=axb mb{len(src)}ic4")))
    primitive.launcher()
    with suppress(DeviceError):
        for _ in range(1024):
            held.append(runtime.allocate(src.nbytes // 2))
            runtime.zero(engine.queue, held[-1], 4)
            runtime.finish(engine.queue)
    with pytest.raises(DeviceError, match=r"\d+ bytes .* has \d+"):
        primitive.execute(src=src)
    held.clear()
    check(describe(engine, problem(SMALL)))
