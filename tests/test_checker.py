"""The checker itself, with no device: its reference is right, and it fails what is wrong."""

import random
from dataclasses import replace

import numpy as np
import pytest
from helpers import problem

from bnorm_ocl.activations import KINDS
from bnorm_ocl.benchdnn import format_problem
from bnorm_ocl.check import Mismatch, blocks, compare, expected, make_inputs
from bnorm_ocl.check.formulas import formula
from bnorm_ocl.check.random_problems import random_activation, random_kind, random_shape
from bnorm_ocl.dtypes import DataType


def stored(problem, results):
    """The results as a faultless device would store them."""
    tensors = ("dst", "diff_src", "diff_residual")
    return {
        name: values.astype(problem.dtype.numpy if name in tensors else problem.dtype.real.numpy)
        for name, values in results.items()
    }


@pytest.mark.parametrize(
    ("words", "grouped", "axes"),
    [
        ("--tag=axb mb3ic6iw5", (3, 5, 6), (0, 1)),
        ("--tag=abx mb3ic6iw5", (3, 6, 5), (0, 2)),
        ("--tag=abx --per-activation=true mb3ic6iw5", (3, 6, 5), (0,)),
        ("--inorm --tag=axb mb3ic6iw5", (3, 5, 6), (1,)),
        ("--gnorm --tag=axb g2mb3ic6iw5", (3, 5, 2, 3), (1, 3)),
        ("--gnorm --tag=abx g2mb3ic6iw5", (3, 2, 3, 5), (2, 3)),
    ],
)
def test_forward_is_the_textbook_formula(words, grouped, axes):
    forward = problem(f"--flags=CHA {words}")
    inputs = make_inputs(forward, mean=3)
    x = inputs["src"].astype(float).reshape(grouped)
    normalized = (x - x.mean(axes, keepdims=True)) / np.sqrt(x.var(axes, keepdims=True) + forward.eps)
    scale, shift = inputs["scale"], inputs["shift"]
    if forward.layout == "ncw" and not forward.per_activation:
        scale, shift = scale[:, None], shift[:, None]
    results = expected(forward, inputs)
    dst = np.maximum(normalized.reshape(forward.shape) * scale + shift + inputs["residual"], 0)
    np.testing.assert_allclose(results["dst"], dst, atol=1e-13)
    np.testing.assert_allclose(results["mean"], x.mean(axes))
    np.testing.assert_allclose(results["variance"], x.var(axes))


def test_a_mask_is_the_same_as_leaving_rows_out():
    masked = problem("--masked=true --flags=CH --running=torch:0.1 mb20ic3")
    inputs = make_inputs(masked)
    mask = inputs.pop("mask")
    kept = expected(
        replace(masked, masked=False, shape=(int(mask.sum()), 3)), inputs | {"src": inputs["src"][mask]}
    )
    results = expected(masked, inputs | {"mask": mask})
    assert not results["dst"][~mask].any()
    for name, values in (results | {"dst": results["dst"][mask]}).items():
        np.testing.assert_allclose(values, kept[name])


@pytest.mark.parametrize("name", KINDS)
def test_activations_are_pytorchs(name):
    f = pytest.importorskip("torch.nn.functional")  # "torch" alone would find the folder beside this file
    torch = pytest.importorskip("torch")
    activation = random_activation(random.Random(1), name)
    a, b, c = activation.alpha, activation.beta, activation.gamma
    theirs = {
        "identity": torch.clone,
        "logistic": torch.sigmoid,
        "tanh": lambda z: b * torch.tanh(a * z),
        "abs": torch.abs,
        "power": lambda z: (a + b * z) ** c,
        "clipped_relu": lambda z: f.hardtanh(z, 0, a),
        "leaky_relu": lambda z: f.leaky_relu(z, a),
        "elu": lambda z: f.elu(z, a),
        "clamp": lambda z: f.hardtanh(z, a, b),
        "gelu_tanh": lambda z: f.gelu(z, approximate="tanh"),
    }.get(name) or getattr(f, name)
    points = np.append(np.linspace(-8, 8, 1000), [0, a, b])
    z = torch.tensor(points, requires_grad=True)
    theirs(z).sum().backward()
    value, slope, peaks = formula(activation)
    np.testing.assert_allclose(value(points), theirs(z).detach(), atol=1e-12)
    np.testing.assert_allclose(slope(points), z.grad, atol=1e-12)
    extremes = slope(np.array([-8, 8, *peaks], float))
    assert extremes.min() - 1e-8 <= z.grad.min() <= z.grad.max() <= extremes.max() + 1e-8


@pytest.mark.parametrize("seed", range(100))
def test_gradients_match_finite_differences(seed):
    rng = random.Random(seed)
    kind = replace(random_kind(rng), dtype=DataType.F64, direction="backward")
    backward = random_shape(rng, kind, 200)
    inputs = make_inputs(backward, seed, mean=0.5, other_shapes=rng.random() < 0.5)
    diff_dst = np.nan_to_num(inputs["diff_dst"])

    def loss(name, step):
        return np.sum(expected(backward.forward(), inputs | {name: inputs[name] + step})["dst"] * diff_dst)

    gradients = expected(backward, inputs)
    assert "diff_src" in gradients
    for gradient, values in gradients.items():
        name = gradient.removeprefix("diff_")
        step = 1e-7 * np.random.default_rng(seed).standard_normal(values.shape)
        slope = (loss(name, step) - loss(name, -step)) / 2
        assert np.sum(values * step) == pytest.approx(slope, rel=1e-5, abs=1e-12), format_problem(backward)


@pytest.mark.parametrize("seed", range(40))
def test_blocks_do_not_change_the_reference(seed, monkeypatch):
    rng = random.Random(seed)
    drawn = random_shape(rng, random_kind(rng), 2000)
    inputs = make_inputs(drawn, seed, other_shapes=seed % 2 == 0)
    whole = expected(drawn, inputs)
    monkeypatch.setattr(blocks, "BLOCK_ELEMENTS", 7)
    for name, values in expected(drawn, inputs).items():
        np.testing.assert_allclose(values, whole[name], rtol=1e-9, atol=1e-11, equal_nan=False)


@pytest.mark.parametrize("dtype", ["f32", "f64"])
@pytest.mark.parametrize("direction", ["FWD_D", "BWD_DW"])
@pytest.mark.parametrize(
    "words",
    [
        "--flags=CHA --running=torch:0.1 mb4ic6iw9",
        "--gnorm --flags=CH --pre-bias=sample --residual=true --activation=silu --masked=true g2mb4ic6iw9",
        "--nonorm --pre-bias=channel --activation=gelu mb4ic6iw9",
    ],
)
def test_one_wrong_element_of_any_output_fails(dtype, direction, words):
    checked = problem(f"--dt={dtype} --dir={direction} {words}")
    inputs = make_inputs(checked)
    right = stored(checked, expected(checked, inputs))
    assert max(compare(checked, inputs, right).values()) < 0.5
    nudge = {"f32": 0.02, "f64": 1e-10}[dtype]
    for name, values in right.items():
        for fault in (values.flat[-1] + nudge, np.nan, np.inf):
            wrong = values.copy()
            wrong.flat[-1] = fault
            with pytest.raises(Mismatch, match=f"^{name}: .* 1 of the"):
                compare(checked, inputs, right | {name: wrong})


def test_a_count_that_is_off_by_one_fails():
    checked = problem("mb5000ic3")
    inputs = make_inputs(checked)
    x = inputs["src"].astype(float)
    variance = x.var(0, ddof=1)
    for name, values in {
        "variance": variance,
        "dst": (x - x.mean(0)) / np.sqrt(variance + checked.eps),
    }.items():
        with pytest.raises(Mismatch, match=name):
            compare(checked, inputs, {name: values.astype(np.float32)})


def test_raw_moments_fail_on_a_far_mean():
    checked = problem("mb64ic3")
    inputs = make_inputs(checked, mean=100)
    x = inputs["src"]
    with pytest.raises(Mismatch, match="variance"):
        compare(checked, inputs, {"variance": (x * x).mean(0) - x.mean(0) ** 2})


@pytest.mark.parametrize("dtype", ["bf16", "f16", "s8"])
def test_rounding_passes_and_truncation_fails(dtype):
    checked = problem(f"--dt={dtype} --dir=FWD_I --flags=GCH mb64ic8")
    inputs = make_inputs(checked)
    exact = expected(checked, inputs)["dst"]
    if dtype == "s8":
        rounded, truncated = (np.clip(each(exact), -128, 127) for each in (np.rint, np.trunc))
    else:
        kept = 0xFFFF0000 if dtype == "bf16" else 0xFFFFE000
        rounded, truncated = exact, (exact.astype(np.float32).view(np.uint32) & kept).view(np.float32)
    compare(checked, inputs, {"dst": rounded.astype(checked.dtype.numpy)})
    with pytest.raises(Mismatch, match="dst"):
        compare(checked, inputs, {"dst": truncated.astype(checked.dtype.numpy)})


def test_a_wrong_workspace_bit_fails():
    checked = problem("--flags=R mb4ic11")
    inputs = make_inputs(checked)
    workspace = np.packbits(expected(checked, inputs)["dst"] > 0, axis=1, bitorder="little").ravel()
    compare(checked, inputs, {"workspace": workspace})
    workspace[3] ^= 4
    with pytest.raises(Mismatch, match=r"workspace.*sample 1, channel or group 10"):
        compare(checked, inputs, {"workspace": workspace})


def test_a_nan_that_was_lost_fails():
    checked = problem("--flags=R mb4ic3")
    inputs = make_inputs(checked)
    inputs["src"][0, 1] = np.nan
    dst = stored(checked, expected(checked, inputs))["dst"]
    compare(checked, inputs, {"dst": dst})
    with pytest.raises(Mismatch, match="expected nan"):
        compare(checked, inputs, {"dst": np.nan_to_num(dst)})


@pytest.mark.parametrize("channel", [0, 15])
def test_a_sample_holds_the_first_and_the_last_channel(channel):
    checked = problem("--flags=C --dir=BWD_DW mb70000ic16")
    inputs = make_inputs(checked)
    results = stored(checked, expected(checked, inputs))
    assert len(blocks.cut(checked, max_elements=300_000)) == 4
    compare(checked, inputs, results, max_elements=300_000)
    results["diff_scale"][channel] *= 1.001
    with pytest.raises(Mismatch, match=f"diff_scale.*group {channel},"):
        compare(checked, inputs, results, max_elements=300_000)


def test_comparing_nothing_is_an_error():
    checked = problem("mb4ic3")
    with pytest.raises(ValueError, match="outputs"):
        compare(checked, make_inputs(checked), {"dst": None})
