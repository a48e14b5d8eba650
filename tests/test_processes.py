"""Importing, forking and spawning, and devices that do not work."""

import os
import sys

import pytest
from processes import PRELUDE, output_of, run_code, start

forks = pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork")
linux = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")

# Each call must raise in a forked child, which must then exit. An alarm ends a child that hangs.
REFUSED_AFTER_FORK = """
import faulthandler, signal

def refused_after_fork(*calls, leave=sys.exit):
    if child := os.fork():
        status = os.waitpid(child, 0)[1]
        assert status == 0, status
        return
    faulthandler.enable()
    signal.alarm(60)
    for call in calls:
        try:
            call()
        except DeviceError as error:
            assert "forked" in str(error) and "spawn" in str(error), error
        else:
            sys.exit(f"{call} did not raise")
    leave(0)
"""
# Makes the test kernel wrong on the first `FAULTY` devices that build it.
FAULTY_DEVICES = """
from bnorm_ocl.runtime.opencl import OpenCLRuntime

build, faulty = OpenCLRuntime._build, []

def build_wrongly(self, source, registers):
    if len(faulty) < FAULTY and "factor * 7" in source:
        faulty.append(self.device)
        source = source.replace("factor * 7", FAULT)
    return build(self, source, registers)

OpenCLRuntime._build = build_wrongly
from bnorm_ocl.cli import main
"""


@linux
@pytest.mark.parametrize("variables", [{}, {"POCL_AFFINITY": 0}], ids=["default", "opted_out"])
def test_pocls_threads_get_a_cpu_each(pocl, variables):
    cpus = os.sched_getaffinity(0)
    if not 1 < len(cpus) <= pocl.max_compute_units:
        pytest.skip("needs several CPUs, and a thread of PoCL's for each")
    code = """
works()
masks = [os.sched_getaffinity(int(task)) for task in os.listdir("/proc/self/task")]
print(sorted({cpu for mask in masks if len(mask) == 1 for cpu in mask}), len(os.sched_getaffinity(0)))
"""
    output = run_code(code, **{"POCL_AFFINITY": None} | variables, BN_DEVICE="cpu")
    assert output.endswith(f"{[] if variables else sorted(cpus)} {len(cpus)}\n")


def test_a_build_prints_no_warning(pocl, tmp_path):
    words = "-m bnorm_ocl check --gnorm --dir=BWD_DW --dt=f16 --tag=nc --flags=CHR g32mb2ic98400"
    assert "warning" not in output_of(start(*words.split(), BN_DEVICE="cpu", POCL_CACHE_DIR=tmp_path))


@linux
def test_importing_loads_no_driver_and_no_torch():
    run_code("""
import bnorm_ocl.cli, bnorm_ocl.check
assert not {"torch", "cuda"} & sys.modules.keys()
assert not any(name in open("/proc/self/maps").read() for name in ("libpocl", "libcuda.", "libnvidia-opencl"))
works()
assert "torch" not in sys.modules
""")


@forks
def test_a_forked_child_is_refused_and_the_parent_goes_on():
    run_code(f"""{REFUSED_AFTER_FORK}
from pyopencl.array import to_device
from bnorm_ocl.engine import survey

engine = Engine()
primitive = Primitive(BatchNormDesc(engine, X.shape, "f32", "nc"))
works(), primitive.execute(src=X)
calls = [works, Engine, lambda: primitive.execute(src=X), lambda: batch_norm(X.astype(np.float16))]
if engine.hardware.runtime == "opencl":
    on_device = to_device(engine.queue, X)
    primitive.execute(src=on_device).dst.get()
    calls += [survey, lambda: primitive.execute(src=on_device), lambda: batch_norm(on_device)]
# Under NVIDIA's OpenCL a child crashes at the interpreter's exit, which multiprocessing skips.
crashes = engine.hardware.ptx and engine.hardware.runtime == "opencl"
refused_after_fork(*calls, leave=os._exit if crashes else sys.exit)
works()
""")


@linux
def test_a_child_is_refused_if_the_parent_used_only_pyopencl(pocl):
    run_code(f"""{REFUSED_AFTER_FORK}
platform = next(each for each in cl.get_platforms() if "Portable" in each.name)
queue = cl.CommandQueue(cl.Context(platform.get_devices()))
refused_after_fork(lambda: Engine("cpu"), lambda: Engine(queue))
""")


@forks
def test_a_child_forked_before_the_first_engine_works():
    run_code("""
if child := os.fork():
    assert os.waitpid(child, 0)[1] == 0
works()
""")


def test_spawned_workers_work():
    run_code("""
import multiprocessing
works()
with multiprocessing.get_context("spawn").Pool(2) as pool:
    for result in pool.map(batch_norm, [X, X]):
        np.testing.assert_array_equal(result, batch_norm(X))
""")


@pytest.mark.parametrize(
    ("fault", "reason"),
    [("factor * 9", "gave 54 for 6 × 7"), ("no_such_name", "no_such_name")],
    ids=["wrong", "does_not_build"],
)
def test_a_device_that_fails_its_test_is_passed_over(pocl, fault, reason):
    # PoCL lists a device for each name, so that there is a next one to choose.
    output = run_code(
        f"""FAULTY, FAULT = 1, {fault!r}{FAULTY_DEVICES}
engine = Engine()
assert engine.queue.device != faulty[0]
works(engine)
assert main(["devices"]) == 0
""",
        POCL_DEVICES="pthread cpu pthread cpu",
        BN_DEVICE="cpu",
    )
    assert any("Passed over" in line and reason in line for line in output.splitlines()), output


def test_with_no_working_device_the_error_says_why_and_what_to_install(pocl):
    code = f"FAULTY, FAULT = 99, 'factor'{FAULTY_DEVICES}sys.exit(main(['devices']))"
    output = output_of(start("-c", PRELUDE + code, BN_DEVICE=None), status=2)
    for words in ("No OpenCL device works", "install", "gave 6 for 6 × 7"):
        assert words in output
    assert "Traceback" not in output


@linux
def test_with_no_driver_the_error_says_what_to_install(tmp_path):
    # pyopencl's own loader also looks in PYOPENCL_HOME, for the PoCL wheel.
    code = f"""
os.environ["PYOPENCL_HOME"] = {str(tmp_path)!r}
from bnorm_ocl.cli import main
sys.exit(main(["bench"]))
"""
    hidden = {"OCL_ICD_VENDORS": tmp_path, "OCL_ICD_FILENAMES": None, "BN_DEVICE": None}
    output = output_of(start("-c", PRELUDE + code, **hidden), status=2)
    assert "apt install pocl-opencl-icd" in output
    assert "Traceback" not in output


def test_a_missing_linker_is_an_error_and_no_abort(pocl, tmp_path):
    if not pocl.driver_version.startswith("3."):
        pytest.skip("this PoCL finds its linker without PATH")
    output = run_code(
        """
from bnorm_ocl.runtime.opencl import list_devices
for device in "cpu", cl.CommandQueue(cl.Context(list_devices()[-1:])):
    try:
        works(Engine(device))
    except DeviceError as error:
        print(error)
""",
        PATH=tmp_path,
        POCL_CACHE_DIR=tmp_path,
    )
    assert output.count("needs the linker `ld`") >= 2
    assert output.rstrip().endswith("Install binutils.")
