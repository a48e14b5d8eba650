"""Fusion plans."""

import itertools

import pytest
from helpers import complete_inputs, describe, outputs_of, problem

from bnorm_ocl import FusionPlan, RunningStats
from bnorm_ocl.check import compare

SHAPE = (3, 7, 5, 21)
# Each step of a plan, and the same in benchdnn's words.
STEPS = [
    (lambda plan: plan.bias("sample"), "--pre-bias=sample"),
    (lambda plan: plan.instance_norm("CH"), "--inorm --flags=CH"),
    (lambda plan: plan.add(), "--residual=true"),
    (lambda plan: plan.activation("silu"), "--activation=silu"),
]
DIRECTIONS = {"training": "FWD_D", "inference": "FWD_I", "backward": "BWD_DW", "backward_data": "BWD_D"}


def start(engine):
    return FusionPlan(engine, SHAPE, "f32", "nhwc")


def meaning(words, groups=""):
    return problem(f"--nonorm --tag=axb {words} {groups}mb3ic21ih7iw5eps1e-5")


@pytest.mark.parametrize("prop", DIRECTIONS)
def test_any_step_may_be_left_out(engine, prop):
    for steps in (each for count in range(1, 5) for each in itertools.combinations(STEPS, count)):
        plan = start(engine)
        for step, _ in steps:
            plan = step(plan)
        words = " ".join(words for _, words in steps)
        assert plan.compile(prop).desc.problem == meaning(f"--dir={DIRECTIONS[prop]} {words}")


@pytest.mark.parametrize("prop", ["training", "inference", "backward"])
@pytest.mark.parametrize(
    ("build", "words", "groups"),
    [
        (
            lambda plan: plan.bias().batch_norm().add().activation("silu"),
            "--bnorm --pre-bias=channel --residual=true --activation=silu",
            "",
        ),
        (
            lambda plan: plan.bias("sample").group_norm(3, "CH", masked=True),
            "--gnorm --pre-bias=sample --flags=CH --masked=true",
            "g3",
        ),
        (
            lambda plan: plan.batch_norm("CH", running=RunningStats()).activation("relu"),
            "--bnorm --flags=CHR --running=torch:0.1",
            "",
        ),
        (
            lambda plan: plan.bias().activation("leaky_relu", alpha=0.2),
            "--pre-bias=channel --activation=leaky_relu:0.2",
            "",
        ),
        (lambda plan: plan.add(), "--residual=true", ""),
    ],
    ids=["all", "time_embedding", "running", "after_a_convolution", "add"],
)
def test_results(engine, prop, build, words, groups):
    primitive, meant = (
        build(start(engine)).compile(prop),
        meaning(f"--dir={DIRECTIONS[prop]} {words}", groups),
    )
    inputs = complete_inputs(engine, meant)
    result = primitive.execute(**{name: array.copy() for name, array in inputs.items()})
    assert (result.diff_pre_bias is not None) == (prop == "backward" and "pre-bias" in words)
    compare(meant, inputs, outputs_of(meant, result))


def test_no_launch_beyond_the_norms_own(engine):
    params = {"reduction": "regular"}
    fused = start(engine).bias().batch_norm("CH").add().activation("silu").compile(params=params)
    plain = describe(engine, meaning("--bnorm --flags=CH"), params=params)
    assert [stage.name for stage in fused.desc.stages] == [stage.name for stage in plain.stages]
    assert len(start(engine).bias().activation("relu").compile().desc.stages) == 1


@pytest.mark.parametrize(
    ("build", "reason"),
    [
        (lambda plan: plan.batch_norm().bias(), "bias: cannot be fused after norm"),
        (lambda plan: plan.activation("relu").add(), "add: cannot be fused after activation"),
        (lambda plan: plan.batch_norm().group_norm(3), "at most once"),
        (lambda plan: plan.bias("position"), "pre_bias"),
        (lambda plan: plan, "empty"),
    ],
)
def test_an_order_that_cannot_be_fused(engine, build, reason):
    with pytest.raises(ValueError, match=reason):
        build(start(engine)).compile()
