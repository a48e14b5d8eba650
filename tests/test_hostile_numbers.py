"""Hostile values and extreme shapes, in every norm, layout and reduction."""

import random
from dataclasses import replace

import numpy as np
import pytest
from helpers import check, describe, every_way, problem, problems, through_pyopencl

from bnorm_ocl import Primitive
from bnorm_ocl.activations import KINDS
from bnorm_ocl.check import compare, expected, make_inputs, run
from bnorm_ocl.check.hard_cases import HARD_CASES, OUTLIER, fill
from bnorm_ocl.check.random_problems import random_activation

SIZES = "mb2ic48ih32iw24"


@pytest.fixture(params=["--bnorm {}", "--gnorm g3{}", "--inorm {}"], ids=["batch", "group", "instance"])
def norm(request):
    return request.param


@pytest.fixture(params=["axb", "abx"])
def tag(request):
    return request.param


@pytest.fixture
def make(norm, tag):
    def make(options="", sizes=SIZES):
        return problem(f"--tag={tag} --flags=CH {options} {norm.format(sizes + 'eps1e-5')}")

    return make


def channels_last(problem, array):
    return np.moveaxis(array, problem.channel_axis, -1)


def plain_inputs(problem, src):
    ones = np.ones(problem.channels, problem.dtype.real.numpy)
    return {"src": src, "scale": ones, "shift": 0 * ones}


@pytest.mark.parametrize("dtype", ["f32", "bf16"])
@pytest.mark.parametrize("case", HARD_CASES)
def test_hard_series(engine, make, dtype, case):
    backward = make(f"--dir=BWD_DW --dt={dtype}")
    inputs = make_inputs(backward) | {"src": fill(backward, HARD_CASES[case])}
    for desc in every_way(engine, backward.forward()):
        saved = check(desc, inputs)
    for desc in every_way(engine, backward):
        check(desc, inputs | saved)


def test_hard_series_on_pyopencl_arrays(engine, make):
    forward = make()
    for series in HARD_CASES.values():
        inputs = make_inputs(forward) | {"src": fill(forward, series)}
        compare(forward, inputs, through_pyopencl(describe(engine, forward), inputs))


def test_an_outlier_first_in_every_block(engine, make):
    forward = make()
    for desc in every_way(engine, forward):
        src = fill(forward, lambda index, noise, at=desc.conf.sp_block: np.where(index % at, noise, OUTLIER))
        check(desc, make_inputs(forward) | {"src": src})


@pytest.mark.parametrize(
    ("case", "sizes"), [("9999 and 10001 in turn", SIZES), ("100 and 102 in turn", "mb1ic3iw1000000")]
)
def test_two_values_in_turn_give_plus_and_minus_one(engine, make, case, sizes):
    forward = replace(make(sizes=sizes), eps=0.0)
    src = fill(forward, HARD_CASES[case])
    for desc in every_way(engine, forward):
        dst = run(desc, plain_inputs(forward, src))["dst"]
        assert abs(dst - (src - src.min() - 1)).max() < 1e-5


@pytest.mark.parametrize(
    "words",
    [
        "mb50000000ic1",
        pytest.param("--tag=axb mb50000000ic2", marks=pytest.mark.slow),
        pytest.param("--tag=abx mb1000ic2iw50000", marks=pytest.mark.slow),
        pytest.param("--gnorm --tag=axb g1mb1ic50iw1000000", marks=pytest.mark.slow),
        pytest.param("--gnorm --tag=abx g1mb1ic50iw1000000", marks=pytest.mark.slow),
    ],
)
def test_fifty_million_positive_values_do_not_drift(engine, words):
    """Every statistic sees one series many times over, so the series alone gives its exact value."""
    forward = problem(f"--flags=CH {words}")
    series = np.random.default_rng(0).uniform(1, 2, 625).astype(np.float32)
    mean, variance = series.mean(dtype=float), series.var(dtype=float)
    src = np.resize(series, forward.shape)
    for desc in every_way(engine, forward):
        out = Primitive(desc).execute(**plain_inputs(forward, src))
        np.testing.assert_allclose(out.variance, variance, rtol=1e-5)
        np.testing.assert_allclose(out.mean, mean, rtol=0, atol=2**-23 * (2 * mean + 32 * variance**0.5))
        last = out.dst.reshape(-1)[-len(series) :]
        np.testing.assert_allclose(last, (series - mean) / np.sqrt(variance + forward.eps), atol=1e-5)


@pytest.mark.parametrize("dtype", ["f32", "bf16"])
def test_a_constant_gives_exactly_the_shift(engine, make, dtype):
    forward = make(f"--dt={dtype}")
    inputs = make_inputs(forward)
    for desc in every_way(engine, forward):
        for value in (0, 1e-30, 1e-10, 0.1, -1 / 3, 12345.678, 1.2e10):
            out = check(desc, inputs | {"src": np.full(forward.shape, value, forward.dtype.numpy)})
            assert not out["variance"].any()
            assert (channels_last(forward, out["dst"]) == inputs["shift"].astype(forward.dtype.numpy)).all()


def test_any_eps(engine, make):
    for eps, std in ((0.0, 1), (1e-30, 1e-12), (1e3, 1), (-0.25, 1)):
        backward = replace(make("--dir=BWD_DW"), eps=eps)
        assert np.isfinite(
            check(describe(engine, backward), make_inputs(backward, std=std))["diff_src"]
        ).all()
    for eps, std in ((0.0, 0), (-4.0, 1)):
        forward = replace(make(), eps=eps)
        assert np.isnan(run(describe(engine, forward), make_inputs(forward, std=std))["dst"]).all()


def test_f16_sums_and_squares_past_its_range(engine, make):
    backward = make("--dir=BWD_DW --dt=f16")
    inputs = make_inputs(backward, mean=30000, std=5000)
    inputs["diff_dst"] *= 5000
    for desc in every_way(engine, backward.forward()):
        saved = check(desc, inputs)
    for desc in every_way(engine, backward):
        gradients = check(desc, inputs | saved)
        assert gradients["diff_shift"].min() > 65504
        assert np.isfinite(gradients["diff_src"]).all()


@pytest.mark.parametrize(
    ("mean", "std"), [(1e30, 0), (1e30, 1e24), (0, 1e30), (0, 1e19), (0, 1e18), (3e38, 0)]
)
def test_huge_values_are_right_or_nan(engine, make, mean, std):
    forward = make()
    inputs = make_inputs(forward, mean=mean, std=std)
    right = expected(forward, inputs)["dst"]
    for desc in every_way(engine, forward):
        dst = run(desc, inputs)["dst"]
        compare(forward, inputs, {"dst": np.where(np.isnan(dst), right, dst)})


@pytest.mark.parametrize("fault", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("where", [0, -1], ids=["first", "last"])
def test_a_non_finite_value_harms_only_its_own_statistic(engine, make, norm, fault, where):
    backward = make("--dir=BWD_DW" + " --running=torch:0.1" * ("gnorm" not in norm))
    inputs = make_inputs(backward)
    inputs["src"].flat[where] = fault
    for desc in every_way(engine, backward.forward()):
        saved = check(desc, inputs)
        assert np.isnan(saved["dst"]).sum() == backward.size // saved["mean"].size
        for name in ("running_mean", "running_variance") if backward.running else ():
            assert np.flatnonzero(saved[name] == inputs[name]).tolist() == [where % backward.channels]
    for desc in every_way(engine, backward):
        gradients = check(desc, inputs | saved)
        assert np.isnan(gradients["diff_src"]).sum() == backward.size // saved["mean"].size


@pytest.mark.parametrize("name", KINDS)
def test_nan_survives_the_activation(engine, name):
    forward = problem("--tag=axb --flags=CH --residual=true mb3ic9ih7iw5")
    forward = replace(forward, activation=random_activation(random.Random(0), name))
    inputs = make_inputs(forward)
    inputs["src"][1, 2, 3, 4] = np.nan
    nans = np.isnan(check(describe(engine, forward), inputs)["dst"])
    assert nans[..., 4].all()
    assert nans.sum() == nans[..., 4].size


@pytest.mark.parametrize("dtype", ["f32", "f64"])
@pytest.mark.parametrize("name", sorted(set(KINDS) - {"power"}))
def test_an_activation_is_accurate_where_it_flattens(engine, name, dtype):
    """There 1 − logistic(z) has lost its digits, and a slope multiplies it by z or z³."""
    backward = problem(f"--nonorm --dir=BWD_D --dt={dtype} --residual=true --tag=axb mb4096ic64iw1")
    backward = replace(backward, activation=random_activation(random.Random(0), name))
    inputs = make_inputs(backward)
    inputs["src"].flat = np.linspace(-45, 45, backward.size)
    inputs["src"][::64] *= 30  # where e^z overflows
    inputs |= check(describe(engine, backward.forward()), inputs)
    check(describe(engine, backward), inputs)


@pytest.mark.parametrize(
    "words",
    [
        "mb5ic1ih7 --gnorm g1mb5ic1ih7",
        "mb2ic100003iw2 --gnorm g1mb2ic100003iw2 --inorm mb1ic100003iw3",
        "mb2000000ic1iw1",
    ],
    ids=["one_channel", "100003_channels", "two_million_rows"],
)
def test_extreme_shapes(engine, tag, words):
    for each in problems(f"--tag={tag} --flags=CH --dir=FWD_D,BWD_DW {words}"):
        for desc in every_way(engine, each):
            check(desc)


def test_one_value_a_channel_gives_the_shift(engine, tag):
    for backward in problems(f"--tag={tag} --flags=CH --dir=BWD_DW mb1ic5iw1 --inorm mb3ic5iw1"):
        inputs = make_inputs(backward)
        dst = check(describe(engine, backward.forward()), inputs)["dst"]
        assert (channels_last(backward, dst) == inputs["shift"]).all()
        check(describe(engine, backward), inputs)


@pytest.mark.parametrize("sizes", ["mb0ic6iw5", "mb2ic6iw0"])
def test_no_values(engine, make, norm, sizes):
    backward = make("--dir=BWD_DW" + " --running=torch:0.1" * ("gnorm" not in norm), sizes)
    gradients = check(describe(engine, backward))
    assert gradients["diff_src"].shape == backward.shape
    assert gradients["diff_scale"].tolist() == gradients["diff_shift"].tolist() == [0] * 6


@pytest.mark.slow
@pytest.mark.parametrize("elements", [2**31, 2**32])
def test_more_elements_than_32_bits_count(engine, tag, elements):
    """Samples repeat, but for the last, so that a wrapped offset or count shows in the result."""
    samples = elements // (64 * 4096) + 1
    backward = problem(f"--dir=BWD_DW --dt=f16 --tag={tag} --flags=CH mb{samples}ic64iw4096eps0")
    if engine.hardware.kind == "cpu" and elements > 2**31:
        pytest.skip("needs 26 GB of host memory")
    if backward.nbytes > engine.hardware.max_allocation_bytes:
        pytest.skip("larger than the device's largest allocation")
    src = np.empty(backward.shape, np.float16)
    signs = np.resize(np.float16([-1, 1]), (64, 4096)).T
    src[:] = np.ascontiguousarray(signs if tag == "axb" else signs.T)
    src[-1] *= 64
    variance = (samples - 1 + 64**2) / samples
    inputs = plain_inputs(backward, src)

    out = Primitive(describe(engine, backward.forward())).execute(**inputs)
    np.testing.assert_allclose(out.variance, variance, rtol=1e-5)
    for sample in (0, samples // 2, -2, -1):
        np.testing.assert_allclose(out.dst[sample], src[sample].astype(float) / variance**0.5, rtol=1e-3)

    inputs |= {"mean": out.mean, "variance": out.variance, "diff_src": out.dst}
    gradients = Primitive(describe(engine, backward)).execute(diff_dst=src, **inputs)
    np.testing.assert_allclose(gradients.diff_scale, samples * 4096 * variance**0.5, rtol=2e-5)
    for sample in (0, samples // 2, -2, -1):  # a gradient along src itself is projected out
        assert abs(gradients.diff_src[sample]).max() < 2e-3
