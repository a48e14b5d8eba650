"""The one-launch kernel, where a CPU's threads share a slab (cl/cpu/meeting.h)."""

import pytest
from helpers import check, complete_inputs, describe, problem
from processes import TESTS, output_of, start

from bnorm_ocl import Engine
from bnorm_ocl.check import run

KINDS = {
    "across": "--tag=axb --flags=CHA --running=torch:0.1 mb1ic72iw640",
    "masked_along": "--dir=BWD_DW --tag=abx --flags=CH --masked=true --dt=f64 mb5ic3iw128",
    "groups": "--gnorm --dir=BWD_DW --tag=axb --flags=CH --pre-bias=sample g2mb3ic6iw640",
}


@pytest.mark.parametrize("kind", KINDS)
def test_right_and_the_same_whoever_takes_a_part(pocl, kind):
    engine = Engine("cpu")
    for seed, parts in enumerate((2, 40, 5)):
        desc = describe(engine, problem(KINDS[kind]), params=f"red=resident sspb={640 // parts}")
        assert desc.stages[0].tiling.parts == parts
        inputs = complete_inputs(engine, desc.problem, seed=seed, mean=3.0 * seed)
        expected = check(desc, inputs)
        for _ in range(20):
            outputs = run(desc, inputs, inplace=True)
            assert all(outputs[name].tobytes() == array.tobytes() for name, array in expected.items())


@pytest.mark.parametrize("threads", [1, 7])
def test_with_one_thread_and_with_more_than_the_cores(pocl, threads):
    words = "-m", "pytest", "-q", "-p", "no:cacheprovider", TESTS / "test_cpu_meeting.py", "-k", "whoever"
    assert "3 passed" in output_of(start(*words, POCL_MAX_PTHREAD_COUNT=threads))


def test_too_many_parts_are_refused(pocl):
    with pytest.raises(ValueError, match="cannot gather the 128 parts"):
        describe(Engine("cpu"), problem("--tag=axb mb1ic8iw1280"), params="red=resident sspb=10")
