"""Shapes with one very short axis, which the kernels take in ways of their own."""

import itertools

import numpy as np
import pytest
from helpers import check, describe, every_way, problem, problems

from bnorm_ocl.check import make_inputs
from bnorm_ocl.check.hard_cases import HARD_CASES, fill


@pytest.mark.parametrize(
    "features", ["--flags=CH", "--flags=CHA --dt=bf16 --masked=true", "--flags=CHR --recompute=true --dt=f16"]
)
def test_group_norm_of_a_matrix(engine, features):
    for each in problems(f"--gnorm --dir=BWD_DW --tag=nc {features} g3mb70ic36 g1mb3ic4001 g2mb2100ic6"):
        assert describe(engine, each).lowered.view.groups == each.groups
        for per_sample in (False, True):
            inputs = make_inputs(each, mean=5, other_shapes=per_sample)
            for desc in every_way(engine, each.forward()):
                saved = check(desc, inputs)
            for desc in every_way(engine, each):
                check(desc, inputs | saved, inplace=True)


def test_a_long_group_is_cut_into_parts(engine):
    each = problem("--gnorm --dir=BWD_DW --tag=nc --dt=f16 --flags=CHA g2mb3ic2048")
    desc = describe(engine, each, params="mv=4 icb=2 sspb=256")
    assert next(stage.tiling.parts for stage in desc.stages if stage.tiling) == 4
    check(desc, inplace=True)


@pytest.mark.parametrize("case", HARD_CASES)
@pytest.mark.parametrize(
    "words", ["--gnorm g2mb3ic3000", "--bnorm mb9001ic3", "--inorm --tag=axb mb2ic17iw4099"]
)
def test_hard_series(engine, words, case):
    backward = problem(f"--dir=BWD_DW --tag=nc --flags=CH {words}")
    check(describe(engine, backward), make_inputs(backward) | {"src": fill(backward, HARD_CASES[case])})


@pytest.mark.parametrize("words", ["--flags=CH mb{}ic3", "--flags=CHA mb{}ic8", "--flags=CHA mb{}ic40"])
def test_every_remainder_of_rows_that_share_a_vector(engine, words):
    for rows in range(200, 214):
        each = problem(f"--dir=BWD_DW --tag=nc {words.format(rows)}")
        inputs = make_inputs(each, mean=7)
        saved = check(describe(engine, each.forward()), inputs)
        check(describe(engine, each), inputs | saved)


def test_a_nan_stays_in_its_channel_when_rows_share_a_vector(engine):
    each = problem("--tag=nc --flags=CH mb1003ic3")
    inputs = make_inputs(each)
    inputs["src"][-1, 1] = np.nan
    for desc in every_way(engine, each):
        assert np.isnan(check(desc, inputs)["mean"]).tolist() == [False, True, False]


@pytest.mark.parametrize("tag", ["axb", "abx"])
def test_many_tiny_samples(engine, tag):
    each = problem(f"--gnorm --dir=BWD_DW --tag={tag} --flags=CH --pre-bias=sample g1mb4099ic3iw5")
    for desc in every_way(engine, each):
        assert "sum_chunks" in [stage.kernel for stage in desc.stages]
        check(desc)


@pytest.mark.parametrize("tag", ["axb", "abx"])
@pytest.mark.parametrize(
    "words",
    [
        "--gnorm --flags=CH --pre-bias=sample --masked=true g1mb{}ic3iw5",
        "--gnorm --flags=CHA --dt=bf16 g2mb{}ic8iw12",
        "--inorm --flags=CH --running=torch:0.1 mb{}ic4iw49",
    ],
)
def test_a_tile_of_several_samples(engine, tag, words):
    for samples, direction in itertools.product((7, 23), ("FWD_D", "BWD_DW")):
        each = problem(f"--dir={direction} --tag={tag} {words.format(samples)}")
        params = {"reduction": "resident", "ic_block": 3 * each.channels, "sp_block": 49}
        desc = describe(engine, each, params=params)
        assert desc.stages[0].tiling.samples == (3 if engine.hardware.kind == "gpu" else 1)
        check(desc, make_inputs(each, mean=5, other_shapes=samples == 7), inplace=True)
