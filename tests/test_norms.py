"""Every flag, direction, type, reduction and fusion against the float64 reference."""

import random
from dataclasses import replace

import numpy as np
import pytest
from helpers import check, describe, every_way, problem, problems

from bnorm_ocl.activations import KINDS, Activation
from bnorm_ocl.check import make_inputs
from bnorm_ocl.check.random_problems import random_activation
from bnorm_ocl.check.trials import FAR
from bnorm_ocl.params import REDUCTIONS

# Two values a channel; odd sizes throughout; and enough rows for many blocks.
SHAPES = "mb2ic1iw1 mb1ic3iw2 mb3ic17ih7iw5 mb5ic67ih23iw19"
ALIGNED_SHAPES = "mb1ic16iw16 mb3ic96ih8iw6 mb9ic48ih32iw24"
NORMS = {"batch": "--bnorm {}", "group": "--gnorm g3{}", "instance": "--inorm {}"}
ALL_FLAGS = ",".join(
    given + scale + shift + relu
    for given in ("", "G")
    for scale in ("", "C")
    for shift in ("", "H")
    for relu in ("", "R", "A")
)

directions = pytest.mark.parametrize("direction", ["FWD_D", "FWD_I", "BWD_D", "BWD_DW"])
training = pytest.mark.parametrize("direction", ["FWD_D", "BWD_DW"])
tags = pytest.mark.parametrize("tag", ["axb", "abx"])
floats = pytest.mark.parametrize("dtype", ["f32", "f16", "bf16", "f64"])


def all_norms(options, sizes):
    return [each for words in NORMS.values() for each in problems(f"{options} {words.format(sizes)}")]


@directions
def test_every_flag(engine, direction):
    for each in problems(f"--dir={direction} --tag=axb --flags={ALL_FLAGS} mb3ic17ih7iw5"):
        for inplace in (False, True):
            check(describe(engine, each), inplace=inplace)


@training
@tags
@floats
@pytest.mark.parametrize("reduction", REDUCTIONS)
def test_every_type_and_reduction(engine, direction, tag, dtype, reduction):
    shapes = f"{SHAPES} {ALIGNED_SHAPES}" if dtype in ("f32", "bf16") else "mb3ic17ih7iw5"
    for each in problems(f"--dir={direction} --tag={tag} --dt={dtype} --flags=CH {shapes}"):
        desc = describe(engine, each, deterministic=False, params={"reduction": reduction})
        assert desc.conf.reduction == reduction
        check(desc)
        for mean, std in FAR if each.dtype.size >= 4 else [(100, 4)]:
            check(desc, make_inputs(each, mean=mean, std=std), inplace=True)


@pytest.mark.slow
@directions
@tags
@floats
def test_every_flag_type_and_reduction_crossed(engine, direction, tag, dtype):
    for each in problems(f"--dir={direction} --tag={tag} --dt={dtype} --flags={ALL_FLAGS} mb5ic67ih23iw19"):
        for desc in every_way(engine, each):
            check(desc)


@training
@tags
@pytest.mark.parametrize(
    "words",
    [
        "--gnorm g1mb2ic1001iw3 g3mb3ic21ih7 g7mb1ic7iw5 g2mb5ic6 g32mb2ic320ih12 g1mb2ic3id3ih5iw7",
        "--inorm mb3ic5ih7 mb2ic64ih16 mb4ic1iw33",
        "--per-activation=true mb7ic3ih5iw3 mb33ic4ih4",
    ],
    ids=["group", "instance", "per_activation"],
)
def test_other_norms(engine, direction, tag, words):
    for each in problems(f"--dir={direction} --tag={tag} --flags=CH {words}"):
        for desc in every_way(engine, each):
            check(desc, make_inputs(each, mean=1e4, std=0.01))
            check(desc, make_inputs(each, other_shapes=True), inplace=True)


@directions
@tags
def test_group_and_instance_flags(engine, direction, tag):
    options = f"--dir={direction} --tag={tag} --flags=,C,H,G,GCH"
    for each in problems(f"{options} --gnorm g3mb3ic21ih7 --inorm mb3ic21ih7"):
        for other_shapes in (False, True):
            check(describe(engine, each), make_inputs(each, other_shapes=other_shapes))


@training
@pytest.mark.parametrize("dtype", ["f16", "bf16"])
def test_small_arrays_in_the_datas_type(engine, direction, dtype):
    options = f"--dir={direction} --dt={dtype} --tag=axb --pre-bias=channel"
    for each in problems(f"{options} --flags=GCH mb3ic17ih7 --flags=CH --running=torch:0.1 mb3ic17ih7"):
        check(describe(engine, each), make_inputs(each, narrow=True))


@tags
def test_s8_rounds_to_even_and_saturates(engine, tag):
    for each in all_norms(f"--dir=FWD_I --dt=s8 --tag={tag} --flags=GCH,GCHA", "mb3ic33ih7"):
        check(describe(engine, each))
    halving = problem(f"--dir=FWD_I --dt=s8 --tag={tag} --flags=GCH mb1ic3iw7eps0")
    src = np.repeat(np.array([[[1, 3, 5, -1, -3, 127, -128]]], np.int8), 3, axis=1)
    small = {"mean": [0] * 3, "variance": [1] * 3, "scale": [0.5, 2, -2], "shift": [0] * 3}
    inputs = {name: np.array(values, np.float32) for name, values in small.items()}
    inputs["src"] = np.ascontiguousarray(np.moveaxis(src, 1, halving.channel_axis))
    dst = np.moveaxis(check(describe(engine, halving), inputs)["dst"], halving.channel_axis, 1)
    assert dst[0].tolist() == [
        [0, 2, 2, 0, -2, 64, -64],
        [2, 6, 10, -2, -6, 127, -128],
        [-2, -6, -10, 2, 6, -128, 127],
    ]


@pytest.mark.parametrize("name", KINDS)
def test_every_activation_with_any_scale(engine, name):
    """The scales are positive, negative, zero, and large enough to reach both tails."""
    activation = random_activation(random.Random(0), name)
    for each in all_norms("--dir=BWD_DW --tag=axb --flags=CH --residual=true", "mb3ic9ih7iw5"):
        backward = replace(each, activation=activation)
        inputs = make_inputs(backward)
        inputs["scale"][:5] = 0, 0, -2, 40, -1e3
        inputs["shift"][0] = inputs["residual"][..., 0] = 0  # exactly on the kink
        check(describe(engine, backward), inputs)


def test_activation_constants_are_their_own_for_each_primitive(engine):
    for alpha in (0.01, -1, 3):
        each = replace(problem("--tag=axb mb3ic9ih7iw5"), activation=Activation("leaky_relu", alpha))
        check(describe(engine, each))


@tags
def test_backward_takes_the_side_of_the_kink_that_forward_took(engine, tag):
    """The residual cancels the norm, so that rounding alone decides each sign."""
    backward = problem(f"--dir=BWD_DW --tag={tag} --flags=CHA --recompute=true mb5ic17ih23iw19")
    inputs = make_inputs(backward, mean=3)
    plain = replace(backward.forward(), activation=Activation("identity"), residual=False)
    inputs["residual"] = -check(describe(engine, plain), inputs)["dst"]
    inputs["residual"] *= np.random.default_rng(0).uniform(1 - 1e-7, 1 + 1e-7, backward.shape)
    forward = check(describe(engine, backward.forward()), inputs)
    gradients = check(describe(engine, backward), inputs | forward)
    assert 0.05 < np.mean(forward["dst"] > 0) < 0.95
    np.testing.assert_array_equal(gradients["diff_residual"] != 0, forward["dst"] > 0)


@training
@tags
@pytest.mark.parametrize("feature", ["--pre-bias=channel,sample", "--masked=true"])
def test_bias_and_mask(engine, direction, tag, feature):
    options = f"--dir={direction} --tag={tag} {feature} --flags=CH"
    for each in all_norms(options, "mb3ic21ih7iw5") + all_norms(options, "mb2ic9ih37iw29"):
        for desc in every_way(engine, each):
            check(desc, make_inputs(each, mean=30))


@training
@tags
def test_masks_that_leave_no_value_or_one(engine, direction, tag):
    for each in all_norms(f"--dir={direction} --tag={tag} --masked=true --flags=CH", "mb3ic21ih7iw5"):
        inputs = make_inputs(replace(each, masked=False))
        for kept in ((), (-1,), (0, 34, 36)):
            mask = np.zeros(each.mask_shape, bool)
            mask.flat[list(kept)] = True
            for desc in every_way(engine, each):
                check(desc, inputs | {"mask": mask})


@training
@tags
def test_the_same_bits_every_time(engine, direction, tag):
    each = problem(f"--dir={direction} --tag={tag} --flags=CH mb9ic48ih32iw24")
    first, *others = (check(describe(engine, each)) for _ in range(4))
    for outputs in others:
        assert all(outputs[name].tobytes() == first[name].tobytes() for name in first)
