"""The GPU traversal on Oclgrind, a simulator that reports races and stray accesses. It has the portable
baseline's limits here, and so stands in for the GPUs that were never tested."""

import re
import shutil
from pathlib import Path

import pytest
from kernel_tour import TOUR
from processes import PRELUDE, TESTS, output_of, start

from bnorm_ocl.resources import KERNELS

# Edits every source on its way to the compiler, and then runs one case.
PLANT = """
from bnorm_ocl.runtime.opencl import OpenCLRuntime
sys.path.insert(0, {tests!r})
import contextlib, kernel_tour, re

build = OpenCLRuntime._build
OpenCLRuntime._build = lambda self, source, *rest: build(self, re.sub({old!r}, {new!r}, source), *rest)
with contextlib.suppress(AssertionError):  # the result may be wrong too
    kernel_tour.main(["one_pass"])
"""


@pytest.fixture
def simulate(tmp_path):
    """Runs Python on Oclgrind, and gives its output and Oclgrind's log. The exit status shows no finding."""
    program = shutil.which("oclgrind") or pytest.skip("Oclgrind is not installed")
    (library,) = Path(program).resolve().parents[1].glob("lib/**/liboclgrind-rt-icd.so")
    (tmp_path / "oclgrind.icd").write_text(f"{library}\n")
    log = tmp_path / "log"

    def run(*words, **variables):
        process = start(
            *words,
            OCL_ICD_VENDORS=tmp_path,
            OCL_ICD_FILENAMES=None,
            BN_DEVICE="gpu",
            PYOPENCL_NO_CACHE=1,
            OCLGRIND_LOG=log,
            OCLGRIND_MAX_WGSIZE=256,
            OCLGRIND_LOCAL_MEM_SIZE=32 << 10,
            **variables,
        )
        return output_of(process), log.read_text()

    return run


def test_every_kernel_is_clean(simulate):
    output, log = simulate(TESTS / "kernel_tour.py", OCLGRIND_DATA_RACES=1)
    assert log == ""
    assert output.count("on Oclgrind") == len(TOUR)
    source = "".join(
        (KERNELS / name).read_text() for name in ("norm.cl", "finish.cl", "gradients.cl", "gpu/kernels.cl")
    )
    kernels = set(re.findall(r"^(?:KERNEL void |\w+_KERNEL\()(\w+)", source, re.M))
    assert {"norm_resident", "norm_apply", "reduce_stats"} <= kernels <= set(output.split())


@pytest.mark.parametrize(
    ("old", "new", "finding"),
    [
        (r"barrier\(CLK_LOCAL_MEM_FENCE\)", "(void)0", "data race"),
        (r"(if \(LOCAL_ID) < (tile.channels\) load_coefficients)", r"\1 <= \2", "Invalid read"),
    ],
    ids=["no_barrier", "one_channel_too_many"],
)
def test_a_planted_fault_is_found(simulate, old, new, finding):
    _, log = simulate("-c", PRELUDE + PLANT.format(tests=str(TESTS), old=old, new=new), OCLGRIND_DATA_RACES=1)
    assert finding in log


def test_meetings_with_one_work_group_at_a_time(simulate):
    """Letters are races by design, so only stray accesses and divergent barriers are looked for."""
    words = "-m", "pytest", "-q", "--tb=short", "-p", "no:cacheprovider", TESTS / "test_meeting.py"
    output, log = simulate(*words, OCLGRIND_NUM_THREADS=1)
    assert log == ""
    assert re.search(r"\d+ passed", output)
