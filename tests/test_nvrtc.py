"""NVRTC compiles the kernels for several generations of NVIDIA's GPUs, which needs none of them."""

from types import SimpleNamespace

import pytest
from helpers import problem
from kernel_tour import MEETINGS, TOUR, Stop
from processes import run_code

from bnorm_ocl import DeviceError
from bnorm_ocl.conf import init_conf
from bnorm_ocl.params import parse_pins
from bnorm_ocl.profiles import hardware_of
from bnorm_ocl.runtime.base import DeviceFacts
from bnorm_ocl.stages import plan, variant_of
from bnorm_ocl.variant import Binding
from bnorm_ocl.view import lower

nvrtc = pytest.importorskip("bnorm_ocl.runtime.nvrtc")

STOPS = TOUR | MEETINGS
STOPS["wide"] = Stop("--tag=axb --dt=bf16 --flags=CHR mb5000000000ic1", "")
STOPS["resnet"] = Stop("--dir=BWD_DW --tag=axb --dt=bf16 --flags=CHA mb32ic256ih56", "")
SOURCE = 'extern "C" __global__ void nothing() {}'


def gpu(architecture):
    facts = DeviceFacts(
        name="a GPU",
        kind="gpu",
        vendor="nvidia",
        driver="CUDA",
        compute_units=80,
        max_work_group=1024,
        max_allocation_bytes=80 << 30,
        vector_width=1,
        fp64=True,
        ptx=architecture,
        shares_slabs=True,
        local_bytes=0,  # the shipped profiles have it
        cache_bytes=20 << 20,
    )
    return hardware_of(SimpleNamespace(name="cuda", facts=facts))


@pytest.mark.parametrize("architecture", [75, 80, 90])
@pytest.mark.parametrize("name", STOPS)
def test_a_variant_compiles(name, architecture):
    stop, hardware = STOPS[name], gpu(architecture)
    lowered = lower(problem(stop.words))
    conf = init_conf(lowered, hardware, False, parse_pins(stop.params))
    variant = variant_of(conf, lowered, hardware)
    cubin = nvrtc.compile_cubin(variant.source(Binding(stop.aligned)), architecture)
    for stage in plan(variant, conf).stages:
        assert f".text.{stage.kernel}\0".encode() in cubin


def test_a_failed_build_gives_the_log():
    with pytest.raises(DeviceError, match="no_such_name"):
        nvrtc.compile_cubin("int x = no_such_name;", 90)


@pytest.fixture
def compiles(monkeypatch, tmp_path):
    """The sources that reach the compiler, with the cache in tmp_path."""
    sources, compile_cubin = [], nvrtc.compile_cubin
    monkeypatch.setattr(nvrtc, "user_cache", lambda: tmp_path)
    monkeypatch.setattr(nvrtc, "compile_cubin", lambda *job: sources.append(job) or compile_cubin(*job))
    return sources


def test_a_corrupt_binary_costs_one_compile(compiles, tmp_path):
    cubin = nvrtc.cached_cubin(SOURCE, 90)
    assert (nvrtc.cached_cubin(SOURCE, 90), len(compiles)) == (cubin, 1)
    (path,) = (tmp_path / "cuda").iterdir()
    stored = path.read_bytes()
    for count, damaged in enumerate([b"", stored[:-1], stored[:99] + b"?" + stored[100:]], start=2):
        path.write_bytes(damaged)
        assert nvrtc.cached_cubin(SOURCE, 90) == nvrtc.cached_cubin(SOURCE, 90) == cubin
        assert len(compiles) == count


def test_a_cache_that_cannot_be_written(compiles, tmp_path):
    (tmp_path / "cuda").touch()  # stops root too, unlike a permission
    assert nvrtc.cached_cubin(SOURCE, 90) == nvrtc.cached_cubin(SOURCE, 90)
    assert len(compiles) == 2


def test_likely_programs_compile_beside_a_needed_one(compiles, monkeypatch):
    monkeypatch.setattr(nvrtc.os, "cpu_count", lambda: 3)
    binaries, (needed, *likely) = nvrtc.Binaries(90), [SOURCE + " " * count for count in range(4)]
    binaries.prepare(needed, ["int x = no_such_name;", needed, *likely])
    assert sorted(source for source, _ in compiles) == sorted([needed, likely[0], "int x = no_such_name;"])
    binaries.prepare(likely[0], likely)
    assert binaries.get(likely[0]).startswith(b"\x7fELF") and len(compiles) == 3


def test_a_thread_that_outlives_the_main_one_still_compiles():
    output = run_code(f"""
import threading
from bnorm_ocl.runtime.nvrtc import Binaries

def late():
    threading.main_thread().join()
    binaries = Binaries(90)
    binaries.prepare({SOURCE!r}, [])
    print(binaries.get({SOURCE!r})[1:4])

threading.Thread(target=late).start()
""")
    assert "ELF" in output
