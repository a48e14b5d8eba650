"""Calls of PoCL's kernels on the host's own threads (bnorm_ocl/runtime/direct.py)."""

import os

import pyopencl as cl
import pytest
from helpers import check, complete_inputs, describe, outputs_of, problem
from processes import run_code
from pyopencl.array import to_device

from bnorm_ocl import Engine, Primitive
from bnorm_ocl.runtime import opencl
from bnorm_ocl.runtime.pocl import may_lend_kernels

STEP = "--gnorm --dir=BWD_DW --tag=axb --flags=CH --activation=silu g4mb3ic32iw300"
WAYS = ["red=regular sspb=7", "red=resident sspb=100"]

# Defines `same()`, which raises unless a call of many work-groups and launches gives the first one's bits.
SAME = """
x = np.random.default_rng(0).standard_normal((4000, 2048))
primitive = Primitive(BatchNormDesc(Engine("cpu"), x.shape, "f64", "nc", params="red=regular sspb=250"))
expected = primitive.execute(src=x).dst.tobytes()

def same():
    assert primitive.execute(src=x).dst.tobytes() == expected
"""


@pytest.fixture(autouse=True)
def _needs_a_lender(pocl):
    if not may_lend_kernels(pocl):
        pytest.skip("this PoCL does not lend its kernels")


def own_engine(device):
    return Engine(cl.CommandQueue(cl.Context([device])))


@pytest.mark.parametrize("params", WAYS)
def test_numpy_arrays_need_no_launch_and_get_a_launchs_bits(params, monkeypatch):
    engine = Engine("cpu")
    desc = describe(engine, problem(STEP), params=params)
    primitive, inputs = Primitive(desc), complete_inputs(engine, desc.problem)
    check(desc, inputs)
    launched = primitive.execute(**{name: to_device(engine.queue, each) for name, each in inputs.items()})
    primitive.execute(**inputs)
    monkeypatch.setattr(engine.runtime, "enqueue", None)
    for name, array in outputs_of(desc.problem, primitive.execute(**inputs)).items():
        assert array.tobytes() == getattr(launched, name).get().tobytes()


@pytest.mark.parametrize("params", WAYS)
def test_another_driver_never_sees_a_pointer_to_a_function(pocl, params, monkeypatch):
    monkeypatch.setattr(opencl.pocl, "may_lend_kernels", lambda _: False)
    build, seen = cl.Program.build, []
    monkeypatch.setattr(cl.Program, "build", lambda *given: seen.extend(given[1]) or build(*given))
    engine = own_engine(pocl)
    check(describe(engine, problem(STEP), params=params))
    assert engine.runtime.caller is None
    assert set(seen) == {"-w"}


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("a->factor * group", "a->factor"),
        ("a->factor * group", "no_such_name"),
        ("found[0], loan", "0x0, 0 & loan"),
    ],
    ids=["wrong", "does_not_build", "no_library"],
)
def test_a_failed_self_test_leaves_the_queue(pocl, monkeypatch, right, wrong):
    build = opencl.OpenCLRuntime._build
    monkeypatch.setattr(
        opencl.OpenCLRuntime,
        "_build",
        lambda self, source, *rest: build(self, source.replace(right, wrong), *rest),
    )
    engine = own_engine(pocl)
    assert engine.runtime.caller is None
    check(describe(engine, problem("--tag=axb mb5ic3")))


def test_earlier_work_on_the_queue_comes_first():
    run_code("""
import threading
from pyopencl.array import to_device
engine = Engine("cpu")
works(engine)
src, gate = np.zeros_like(X), cl.UserEvent(engine.context)
late = to_device(engine.queue, X)
arrival = cl.enqueue_copy(engine.queue, src, late.data, is_blocking=False, wait_for=[gate])
threading.Timer(0.2, gate.set_status, [cl.command_execution_status.COMPLETE]).start()
np.testing.assert_array_equal(batch_norm(src, engine=engine), batch_norm(X, engine=engine))
""")


def test_a_kernel_stays_loaded_only_while_a_primitive_has_it():
    """PoCL may close a kernel's library when 128 others have run since. Here the test does so for it."""
    run_code(f"""{SAME}
import _ctypes, gc, re
def loaded():
    return re.search(r"/.*/norm_apply.so", open("/proc/self/maps").read())

library = _ctypes.dlopen(loaded()[0], os.RTLD_NOLOAD)
_ctypes.dlclose(library), _ctypes.dlclose(library)
same()
assert loaded()
del primitive
gc.collect()
assert not loaded()
""")


def test_a_thread_with_a_small_stack():
    run_code(f"""{SAME}
import threading
from concurrent.futures import ThreadPoolExecutor
for nbytes in 128 << 10, 1 << 20:
    threading.stack_size(nbytes)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(same).result()
""")


def test_the_callers_rounding_mode_changes_no_bit_and_is_kept():
    run_code(f"""{SAME}
import ctypes
libm, upward = ctypes.CDLL("libm.so.6"), 0x800
libm.fesetround(upward)
same()
assert float(len(X)) + 1e-30 > len(X)
""")


def test_calls_go_on_after_interrupts():
    run_code(f"""{SAME}
import signal
signal.signal(signal.SIGALRM, signal.default_int_handler)
for delay in np.geomspace(1e-5, 2e-2, 40):
    try:
        signal.setitimer(signal.ITIMER_REAL, delay)
        while True:
            primitive.execute(src=x)
    except KeyboardInterrupt:
        same()
""")


def test_the_interpreter_exits_while_a_daemon_calls():
    run_code(f"""{SAME}
import threading, time
threading.Thread(target=lambda: [same() for _ in range(10**6)], daemon=True).start()
time.sleep(0.2)
""")


def test_helpers_are_shared_sleep_when_idle_and_leave_the_callers_cpu():
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("needs several CPUs")
    run_code(
        f"""
import time
def threads():
    return set(map(int, os.listdir("/proc/self/task")))

works(Engine("cpu"))
before = threads()
{SAME}
helpers, cpus = threads() - before, os.sched_getaffinity(0)
assert len(helpers) == len(cpus) - 1
for cpu in sorted(cpus)[:2]:
    os.sched_setaffinity(0, {{cpu}})
    same()
    assert set().union(*map(os.sched_getaffinity, helpers)) == cpus - {{cpu}}
os.sched_setaffinity(0, cpus)
other = Engine(cl.CommandQueue(Engine("cpu").context))
Primitive(BatchNormDesc(other, x.shape, "f64", "nc", params=primitive.desc.conf)).execute(src=x)
assert threads() == before | helpers
while not all("(sleeping)" in open(f"/proc/self/task/{{each}}/status").read() for each in helpers):
    time.sleep(0.01)
""",
        POCL_AFFINITY=None,
        POCL_MAX_PTHREAD_COUNT=None,
    )
