"""The public names, used as the documentation shows them."""

import random
import subprocess
import sys

import ml_dtypes
import numpy as np
import pytest
from helpers import complete_inputs, describe, every_way, outputs_of, problem, problems

from bnorm_ocl import (
    Activation,
    BatchNormDesc,
    Flags,
    GroupNormDesc,
    InstanceNormDesc,
    Primitive,
    batch_norm,
    group_norm,
    instance_norm,
)
from bnorm_ocl.check import compare, make_inputs
from bnorm_ocl.check.random_problems import random_kind, random_shape
from bnorm_ocl.view import lower

SHAPE = (3, 7, 5, 21)
SIZES = "mb3ic21ih7iw5eps1e-5"


def test_importing_opens_no_device():
    code = "import pyopencl; del pyopencl.get_platforms; import bnorm_ocl, bnorm_ocl.cli"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_training_step(engine):
    backward = problem(f"--dir=BWD_DW --tag=axb --flags=CHR {SIZES}")
    inputs = make_inputs(backward)
    x, dy, scale, shift = (inputs[name] for name in ("src", "diff_dst", "scale", "shift"))

    desc = BatchNormDesc(engine, x.shape, x.dtype, "nhwc", flags=Flags.SCALE | Flags.SHIFT | Flags.RELU)
    out = Primitive(desc).execute(src=x, scale=scale, shift=shift, residual=None)
    saved = {"mean": out.mean, "variance": out.variance, "workspace": out.workspace}
    grads = Primitive(desc.backward()).execute(src=x, diff_dst=dy, scale=scale, shift=shift, **saved)

    compare(backward.forward(), inputs, saved | {"dst": out.dst, "inv_std": out.inv_std})
    compare(
        backward, inputs, {name: getattr(grads, name) for name in ("diff_src", "diff_scale", "diff_shift")}
    )
    assert out.mean.dtype == grads.diff_scale.dtype == np.float32
    data_only = Primitive(desc.backward(data_only=True)).execute(src=x, diff_dst=dy, scale=scale, **saved)
    assert data_only.diff_scale is data_only.diff_shift is None
    compare(backward, inputs, {"diff_src": data_only.diff_src})


@pytest.mark.parametrize(
    ("kind", "dtype", "keywords", "words"),
    [
        (
            BatchNormDesc,
            np.float16,
            {"flags": "GCH", "prop": "inference"},
            "--dt=f16 --flags=GCH --dir=FWD_I ",
        ),
        (BatchNormDesc, ml_dtypes.bfloat16, {"flags": "A"}, "--dt=bf16 --flags=A "),
        (BatchNormDesc, ">f4", {"activation": "relu", "residual": True}, "--flags=A "),
        (BatchNormDesc, "f32", {"per_activation": True}, "--per-activation=true "),
        (GroupNormDesc, "f32", {"groups": 7, "pre_bias": "sample"}, "--gnorm --pre-bias=sample g7"),
        (InstanceNormDesc, "f32", {"activation": Activation("elu", 2)}, "--inorm --activation=elu:2 "),
    ],
)
def test_keywords_say_what_they_mean(engine, kind, dtype, keywords, words):
    assert kind(engine, list(SHAPE), dtype, "nhwc", **keywords).problem == problem(
        f"--tag=axb {words}{SIZES}"
    )


def test_params_round_trip_with_conf(engine):
    for desc in every_way(engine, problem(f"--tag=axb {SIZES}")):
        for params in (desc.conf, str(desc.conf)):
            again = BatchNormDesc(engine, SHAPE, "f32", "nhwc", deterministic=False, params=params)
            assert again.conf == desc.conf
            assert set(again.conf.sources.values()) == {"params"}


def test_scratchpad_bound(engine):
    """1% of the tensor, 2 MiB, and 32 bytes (64 for f64) for each channel of each batch of the view."""
    rng, max_elements = random.Random(0), min(2**29, engine.hardware.max_allocation_bytes // 64)
    for _ in range(300):
        drawn = random_shape(rng, random_kind(rng, engine.hardware.fp64), max_elements)
        view = lower(drawn).view
        limit = drawn.nbytes / 100 + 2**21 + 8 * drawn.dtype.real.size * view.batch * view.ic
        assert describe(engine, drawn, deterministic=rng.random() < 0.5).scratchpad_size <= limit, drawn


@pytest.mark.parametrize("direction", ["FWD_D", "BWD_DW"])
def test_a_callers_dirty_scratchpad(engine, direction):
    chosen = problem(f"--dir={direction} --tag=axb --flags=CH mb9ic48ih32iw24")
    inputs = complete_inputs(engine, chosen)
    descs = [desc for desc in every_way(engine, chosen) if desc.scratchpad_size]
    assert descs
    for desc in descs:
        memory = np.full(desc.scratchpad_size + 64, 0xFF, np.uint8)
        for _ in range(2):
            result = Primitive(desc).execute(**inputs, scratchpad=memory[:-64])
            compare(chosen, inputs, outputs_of(chosen, result))
        assert (memory[-64:] == 0xFF).all()
        with pytest.raises(ValueError, match="scratchpad"):
            Primitive(desc).execute(**inputs, scratchpad=memory[:-65])


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (batch_norm, "--bnorm "),
        (lambda x, *arrays, **keywords: group_norm(x, 3, *arrays, **keywords), "--gnorm g3"),
        (instance_norm, "--inorm "),
    ],
    ids=["batch", "group", "instance"],
)
@pytest.mark.parametrize(
    "options",
    [
        "--tag=abx",
        "--tag=axb --flags=GCH",
        "--tag=axb --flags=CH --pre-bias=channel,sample --residual=true --masked=true --activation=silu",
    ],
)
def test_one_call(engine, function, words, options):
    for each in problems(f"--dir=FWD_I {options} {words}mb3ic21ih7iw5"):
        inputs = make_inputs(each)
        keywords = dict(inputs, layout=each.layout, eps=each.eps, activation=each.activation, engine=engine)
        dst = function(
            keywords.pop("src"), keywords.pop("scale", None), keywords.pop("shift", None), **keywords
        )
        compare(each, inputs, {"dst": dst})


def test_one_call_guesses_no_layout(engine):
    np.testing.assert_allclose(batch_norm(np.float32([[1, 5], [3, 1]]), eps=0), [[-1, 1], [1, -1]], 1e-6)
    with pytest.raises((ValueError, TypeError), match="layout"):
        batch_norm(np.ones(SHAPE, np.float32), engine=engine)
    with pytest.raises((ValueError, TypeError), match="variance"):
        batch_norm(np.ones((2, 2), np.float32), mean=np.ones(2, np.float32), engine=engine)
