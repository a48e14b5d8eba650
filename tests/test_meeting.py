"""The one-launch kernel, where work-groups share a slab (cl/gpu/meeting.h).

These run on an NVIDIA engine. test_oclgrind.py also runs them on Oclgrind with one work-group at a time, so
that every wait ends with a stand-in.
"""

import struct
import time
from dataclasses import replace

import numpy as np
import pytest
from helpers import check, complete_inputs, describe, problem
from processes import another_queue

from bnorm_ocl import Engine
from bnorm_ocl.check.verification import run
from bnorm_ocl.runtime.base import Lane, Launch
from bnorm_ocl.tiling import duty_width, mailbox

PARTS = {"one_hop": 5, "two_hops": 11}
ROWS = 16  # of a part
KINDS = {
    "across": "--tag=axb --flags=CHR mb1",
    "along": "--gnorm --tag=abx --dt=f16 --flags=CH g2mb1",
    "backward": "--dir=BWD_DW --tag=abx --flags=CH mb1",
    "tickets": "--gnorm --dir=BWD_DW --tag=axb --flags=CH g2mb3",
}


@pytest.fixture(scope="module")
def sharing(engine):
    if "Oclgrind" in engine.hardware.name:
        # The long latency makes a wait only a few polls, which no one would answer anyway.
        return Engine(hardware=replace(engine.hardware, shares_slabs=True, compute_units=16, latency_us=30))
    if not engine.hardware.shares_slabs or engine.hardware.kind == "cpu":
        pytest.skip("needs a GPU whose work-groups can share a slab")
    return engine


@pytest.fixture(scope="module")
def nvidia(sharing):
    if not sharing.hardware.ptx:
        pytest.skip("needs an NVIDIA GPU")
    return sharing


def shared(engine, kind, parts):
    """A descriptor whose slabs have that many parts."""
    size = 256 if engine.hardware.ptx else 32
    words = f"{KINDS[kind]}ic{size // 2}iw{parts * ROWS}"
    desc = describe(engine, problem(words), params=f"red=resident wg={size} icb={size // 2} sspb={ROWS}")
    (stage,) = desc.stages
    assert stage.tiling.parts == parts or (kind == "along" and stage.tiling.parts > 1)
    return desc


def inputs_for(desc, seed):
    """Each seed has another mean, so that a letter left by an earlier call would show."""
    return complete_inputs(desc.engine, desc.problem, seed=seed, mean=3.0 * seed)


def assert_same_bits(outputs, expected):
    for name, array in expected.items():
        np.testing.assert_array_equal(outputs[name].view(np.uint8), array.view(np.uint8), name)


def lane_of(engine):
    with engine.runtime.lock:
        return engine.runtime.lane(engine.queue)


@pytest.mark.parametrize("hops", PARTS)
@pytest.mark.parametrize("kind", KINDS)
def test_right_and_the_same_in_place(sharing, kind, hops):
    desc = shared(sharing, kind, PARTS[hops])
    tiling = desc.stages[0].tiling
    assert (duty_width(tiling, desc.conf.work_group) == tiling.ic_block) == (hops == "one_hop")
    assert bool(mailbox(desc.variant, tiling).first_share) == (kind == "tickets")
    inputs = inputs_for(desc, PARTS[hops])
    expected = check(desc, inputs)
    for _ in range(20 if sharing.hardware.ptx else 1):
        assert_same_bits(run(desc, inputs, inplace=True), expected)


def test_tickets_come_back_for_another_number_of_samples(sharing):
    for samples in (2, 5, 3):
        words = f"--gnorm --dir=BWD_DW --tag=axb --flags=CH g2mb{samples}ic16iw8"
        desc = describe(sharing, problem(words), params="red=resident wg=32 sspb=8")
        assert mailbox(desc.variant, desc.stages[0].tiling).first_share
        check(desc, inputs_for(desc, samples))


@pytest.mark.parametrize("kind", ["across", "tickets"])
def test_tags_wrap(sharing, kind):
    small, large = (shared(sharing, kind, parts) for parts in (2, 5))
    calls = [(desc, inputs_for(desc, seed)) for seed, desc in enumerate([large, small, large] * 2)]
    lane = lane_of(sharing)
    for number, (desc, inputs) in enumerate(calls):  # the second round meets the first one's tags again
        if number % 3 == 0:
            lane.tag = Lane.LAST_TAG - 1
        check(desc, inputs)
        assert lane.tag == (Lane.LAST_TAG, 1, 2)[number % 3]


@pytest.mark.parametrize("after", [False, True], ids=["before", "after"])
@pytest.mark.parametrize("step", ["zero", "enqueue"])
def test_after_an_interrupted_call(sharing, monkeypatch, step, after):
    desc = shared(sharing, "tickets", 2)
    first, second, third = (inputs_for(desc, seed) for seed in range(3))
    lane, original = lane_of(sharing), getattr(sharing.runtime, step)
    lane.tag = Lane.LAST_TAG
    run(desc, first)
    lane.tag = Lane.LAST_TAG  # so that the call must clear the letters of the first

    def interrupt(*arguments):
        if after:
            original(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(sharing.runtime, step, interrupt)
        run(desc, second)
    check(desc, third)


@pytest.mark.parametrize("kind", ["across", "backward", "tickets"])
def test_more_parts_than_can_run_at_once(nvidia, kind):
    units = nvidia.hardware.compute_units
    overstated = Engine(hardware=replace(nvidia.hardware, compute_units=8 * units))
    parts = units * shared(nvidia, kind, 2).variant.residents * 3 // 2
    desc = shared(overstated, kind, parts)
    inputs = inputs_for(desc, 1)
    expected = check(desc, inputs)
    for inplace in (False, True, True):
        assert_same_bits(run(desc, inputs, inplace), expected)


# Holds its compute unit until flag[0] is 0, or else gives up and sets flag[1].
HOLD = """
    do {
        asm volatile("mov.u32 %0, %%globaltimer_lo;" : "=r"(now));
        if (!start) start = now;
    } while (flag[0] && now - start < limit_ns);
    if (flag[0]) flag[1] = 1;
"""
HOGS = {
    "cuda": """struct Args { volatile unsigned *flag; unsigned long long limit_ns; };
        extern "C" __global__ void hog(Args a) {
            volatile unsigned *flag = a.flag;
            unsigned start = 0, now, limit_ns = a.limit_ns;
            HOLD
        }""",
    "opencl": """kernel void hog(volatile global uint *flag, ulong limit_ns) {
            volatile local uint room[LOCAL_BYTES / 4];
            uint start = 0, now;
            room[flag[0]] = 0;
            HOLD
            flag[2] = room[flag[1]];
        }""",
}


@pytest.mark.parametrize("kind", ["across", "tickets"])
def test_while_another_kernel_holds_most_of_the_gpu(nvidia, monkeypatch, kind):
    runtime, hardware = nvidia.runtime, nvidia.hardware
    cuda, local_bytes = hardware.runtime == "cuda", hardware.local_bytes - (8 << 10)
    source = HOGS[hardware.runtime].replace("HOLD", HOLD).replace("LOCAL_BYTES", str(local_bytes))
    hog = Launch(
        runtime.kernel(source, "hog", 0, local_bytes), hardware.compute_units - 2, 32, local_bytes, b""
    )
    desc = shared(nvidia, kind, 33)
    inputs = inputs_for(desc, 1)
    expected = check(desc, inputs)

    flag, state, other = runtime.allocate(16), np.array([1, 0, 0, 0], np.uint32), another_queue(nvidia)
    runtime.upload(nvidia.queue, flag, state)
    head = struct.pack("QQ", flag[1], 3 * 10**9) if cuda else struct.pack("Q", 10**9)
    enqueue = runtime.enqueue

    def enqueue_beside_the_hog(queue, *arguments):
        enqueue(other, [hog], [flag[0]], head)
        if not cuda:
            other.flush()
        time.sleep(0.05)
        event = enqueue(queue, *arguments)
        runtime.finish(queue)
        runtime.zero(queue, flag, 4)
        runtime.finish(queue)
        runtime.finish(other)
        return event

    with monkeypatch.context() as patch:
        patch.setattr(runtime, "enqueue", enqueue_beside_the_hog)
        assert_same_bits(run(desc, inputs, inplace=True), expected)
    runtime.download(nvidia.queue, state, flag)
    # OpenCL does not promise that a running kernel sees another queue's write.
    assert not (cuda and state[1]), "the kernel waited for the whole GPU"
