"""Whatever the dispatcher or the tuner may choose is right, and new shapes seldom compile."""

import math
import random
from dataclasses import replace
from types import SimpleNamespace

import pytest
from helpers import check, describe, problem

from bnorm_ocl import model, profiles
from bnorm_ocl.conf import init_conf
from bnorm_ocl.runtime.base import DeviceFacts
from bnorm_ocl.stages import variant_of
from bnorm_ocl.tuning.calibration import calibration_source
from bnorm_ocl.variant import Binding
from bnorm_ocl.view import lower

H100 = DeviceFacts("NVIDIA H100", "gpu", "nvidia", "", 132, 1024, 80 << 30, 1, True, 90, True, 0, 0)
KINDS = [
    "--tag=nhwc --dt=bf16 --flags=CHR mb3ic72ih9iw11",
    "--tag=nhwc --dt=f32 --flags=CHA --dir=BWD_DW mb3ic72ih9iw11",
    "--gnorm --tag=nchw --dt=f16 --flags=CH --activation=silu g4mb3ic20ih12iw14",
    "--gnorm --tag=nchw --dt=f32 --flags=CH --dir=BWD_DW g4mb3ic20ih7iw7",
]


@pytest.fixture(scope="module")
def h100():
    """As plain data, which is all that choosing parameters needs."""
    return profiles.hardware_of(SimpleNamespace(name="cuda", facts=H100))


def random_shape(rng, kind):
    """Under 2³¹ elements, past which a GPU has other programs, with 64-bit indices."""
    sizes = {axis: int(2 ** rng.uniform(0, 7)) for axis in "nhw"} | {"c": int(2 ** rng.uniform(1, 11))}
    sizes["c"] *= rng.choice((1, 8))
    sizes["w"] += 1  # a 1×1 image is channels-last in any layout
    groups = kind.groups and math.gcd(sizes["c"], 32)
    drawn = replace(kind, shape=tuple(sizes[axis] for axis in kind.layout), groups=groups)
    return drawn if drawn.size < 2**31 else random_shape(rng, kind)


@pytest.mark.parametrize("device", ["this", "h100"])
@pytest.mark.parametrize("kind", [*KINDS, "--tag=nchw --dt=f32 --flags=CHR mb3ic72ih9iw11"])
def test_200_shapes_need_at_most_8_programs(engine, h100, device, kind):
    hardware, rng, programs = h100 if device == "h100" else engine.hardware, random.Random(0), set()
    for _ in range(200):
        lowered = lower(random_shape(rng, problem(kind)))
        conf = init_conf(lowered, hardware, True, {})
        programs.add(variant_of(conf, lowered, hardware).source(Binding()))
    assert len(programs) <= 8


def test_a_pinned_tile_that_is_too_wide_for_some_kernels(h100):
    lowered = lower(problem("--tag=nhwc --flags=CH mb8ic1024ih7iw7"))
    assert init_conf(lowered, h100, True, {"ic_block": 512}).work_group == 512
    with pytest.raises(ValueError, match=r"icb=1024 .* at most"):
        init_conf(lowered, h100, True, {"ic_block": 1024})


def test_other_blocks_do_not_compile(engine):
    first = describe(engine, problem(KINDS[0]), params="red=regular")
    check(first)
    compiles = engine.runtime.compiles
    check(describe(engine, problem(KINDS[0].replace("mb3", "mb5")), params=replace(first.conf, sp_block=17)))
    assert engine.runtime.compiles == compiles


def by_variant(engine, kind):
    lowered, groups = lower(problem(kind)), {}
    for _, conf in model.rank(lowered, engine.hardware, deterministic=False, exhaustive=True):
        groups.setdefault(variant_of(conf, lowered, engine.hardware), []).append(conf)
    return list(groups.values())


@pytest.mark.parametrize("kind", KINDS)
def test_a_sample_of_the_candidates_is_right(engine, kind):
    rng = random.Random(kind)
    for confs in rng.sample(by_variant(engine, kind), 3):
        for conf in rng.sample(confs, min(len(confs), 12)):
            check(describe(engine, problem(kind), params=conf))


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_every_candidate_is_right(engine, kind):
    for confs in by_variant(engine, kind):
        for conf in confs:
            check(describe(engine, problem(kind), params=conf))


def test_nvrtc_compiles_the_calibration_kernels(h100):
    nvrtc = pytest.importorskip("bnorm_ocl.runtime.nvrtc")
    assert b"contend" in nvrtc.compile_cubin(calibration_source(h100, 512), h100.ptx)
