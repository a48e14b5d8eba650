"""A bad argument is refused by name, before anything is written."""

import numpy as np
import pytest
from helpers import check, complete_inputs, describe, outputs_of, problem

from bnorm_ocl import (
    Activation,
    BatchNormDesc,
    DeviceError,
    Engine,
    GroupNormDesc,
    InstanceNormDesc,
    Primitive,
    RunningStats,
)
from bnorm_ocl.check import compare

SHAPE = (3, 7, 5, 17)
FORWARD = "--tag=axb --flags=CHA --running=torch:0.1 --masked=true mb3ic17ih7iw5"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("shape", (3, -1, 5, 17)),
        ("shape", (3, 7, 5, 0)),
        ("shape", (3, 7.5, 5, 17)),
        ("shape", 17),
        ("shape", (1, 1, 1, 2**31)),
        ("dtype", np.int32),
        ("dtype", "f8_e5m2"),
        ("dtype", None),
        ("dtype", "s8"),
        ("layout", "nwc"),
        ("layout", "NHWC"),
        ("layout", "nChw16c"),
        ("flags", "CS"),
        ("flags", 3),
        ("eps", float("nan")),
        ("eps", "1e-5"),
        ("prop", "train"),
        ("activation", "swish"),
        ("activation", np.tanh),
        ("residual", np.ones(SHAPE)),
        ("pre_bias", True),
        ("masked", "yes"),
        ("running", 0.1),
        ("params", "icb=0"),
        ("params", {"block": 4}),
        ("params", {"vect": 3}),
        ("engine", "cpu"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_descriptor_arguments(engine, name, value):
    arguments = {"engine": engine, "shape": SHAPE, "dtype": "f32", "layout": "nhwc"} | {name: value}
    with pytest.raises((ValueError, TypeError), match=name):
        BatchNormDesc(**arguments)


@pytest.mark.parametrize(
    ("kind", "keywords", "name"),
    [
        (GroupNormDesc, {"groups": 4}, "groups"),
        (GroupNormDesc, {"groups": 0}, "groups"),
        (GroupNormDesc, {"groups": 1.0}, "groups"),
        (GroupNormDesc, {"groups": 1, "running": RunningStats()}, "running"),
        (InstanceNormDesc, {"per_activation": True}, "per_activation"),
        (BatchNormDesc, {"flags": "G", "running": RunningStats()}, "running"),
        (BatchNormDesc, {"flags": "R", "activation": "silu"}, "activation"),
        (BatchNormDesc, {"per_activation": True, "masked": True}, "masked"),
    ],
)
def test_features_that_do_not_go_together(engine, kind, keywords, name):
    with pytest.raises((ValueError, TypeError), match=name):
        kind(engine, SHAPE, "f32", "nhwc", **keywords)


@pytest.mark.parametrize(
    ("make", "name"),
    [
        (lambda: Activation("relu", alpha=0.1), "alpha"),
        (lambda: Activation("clamp", 2, 1), "floor"),
        (lambda: RunningStats(0.1, "keras"), "convention"),
        (lambda: RunningStats(float("inf")), "momentum"),
        (lambda: Engine("tpu"), "device"),
        (lambda: Primitive("batch_norm"), "desc"),
    ],
)
def test_other_constructors(make, name):
    with pytest.raises((ValueError, TypeError), match=name):
        make()


def read_only(array):
    array.flags.writeable = False
    return array


def overlapping(arrays):
    both = np.ones(arrays["src"].size + 1, np.float32)
    return {"src": both[:-1].reshape(SHAPE), "dst": both[1:].reshape(SHAPE)}


FAULTS = {
    "src of another shape": ("src", lambda a: {"src": a["src"][:2]}),
    "src transposed": ("src", lambda a: {"src": a["src"].transpose(0, 3, 1, 2)}),
    "src of another type": ("src", lambda a: {"src": a["src"].astype(np.float64)}),
    "src as a list": ("src", lambda a: {"src": a["src"].tolist()}),
    "no src": ("src", lambda a: {"src": None}),
    "no scale": ("scale", lambda a: {"scale": None}),
    "no residual": ("residual", lambda a: {"residual": None}),
    "no mask": ("mask", lambda a: {"mask": None}),
    "no running variance": ("running_variance", lambda a: {"running_variance": None}),
    "short scale": ("scale", lambda a: {"scale": a["scale"][1:]}),
    "float64 shift": ("shift", lambda a: {"shift": a["shift"].astype(np.float64)}),
    "float mask": ("mask", lambda a: {"mask": a["mask"].astype(np.float32)}),
    "short workspace": ("workspace", lambda a: {"workspace": a["workspace"][1:]}),
    "f16 dst": ("dst", lambda a: {"dst": a["dst"].astype(np.float16)}),
    "read-only dst": ("dst", lambda a: {"dst": read_only(a["dst"])}),
    "read-only running mean": ("running_mean", lambda a: {"running_mean": read_only(a["running_mean"])}),
    "broadcast dst": ("dst", lambda a: {"dst": np.lib.stride_tricks.as_strided(a["dst"], strides=(0,) * 4)}),
    "dst partly over src": ("dst", overlapping),
    "dst is src reversed": ("dst", lambda a: {"dst": a["src"][::-1]}),
    "two outputs in one array": ("variance", lambda a: {"variance": a["mean"]}),
    "an output over a parameter": ("mean", lambda a: {"mean": a["scale"]}),
    "an array that the flags do not use": ("pre_bias", lambda a: {"pre_bias": a["shift"]}),
    "backward's array": ("diff_dst", lambda a: {"diff_dst": a["src"]}),
    "a misspelling": ("weight", lambda a: {"weight": a["scale"]}),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_execute_arguments(engine, fault):
    forward = problem(FORWARD)
    primitive, inputs = Primitive(describe(engine, forward)), complete_inputs(engine, forward)
    outputs = check(describe(engine, forward), inputs)
    arrays = {name: np.full_like(array, 7) for name, array in outputs.items()} | inputs
    name, change = FAULTS[fault]
    arrays |= change(arrays)
    before = {name: np.asarray(array).tobytes() for name, array in arrays.items() if array is not None}

    with pytest.raises((ValueError, TypeError), match=name):
        primitive.execute(**arrays)

    assert {name: np.asarray(arrays[name]).tobytes() for name in before} == before
    result = primitive.execute(**{name: array.copy() for name, array in inputs.items()})
    compare(forward, inputs, outputs_of(forward, result))


@pytest.mark.parametrize("name", ["src", "diff_dst", "scale", "mean", "variance", "workspace", "mask"])
def test_backward_requires_what_it_depends_on(engine, name):
    backward = problem(f"--dir=BWD_DW {FORWARD}")
    with pytest.raises((ValueError, TypeError), match=name):
        Primitive(describe(engine, backward)).execute(**complete_inputs(engine, backward) | {name: None})


@pytest.mark.parametrize(
    ("words", "names"),
    [
        ("--dir=BWD_DW --flags=CHA", ("shift", "residual")),
        ("--dir=BWD_D --flags=GCH", ("src", "mean", "shift")),
    ],
)
def test_backward_does_without_the_rest(engine, words, names):
    backward = problem(f"--tag=axb {words} mb3ic17ih7iw5")
    inputs = complete_inputs(engine, backward)
    result = Primitive(describe(engine, backward)).execute(**inputs | dict.fromkeys(names))
    compare(backward, inputs, outputs_of(backward, result))


def test_backward_refuses_a_src_that_forward_overwrote(engine):
    desc = BatchNormDesc(engine, SHAPE, "f32", "nhwc")
    original = np.random.default_rng(0).standard_normal(SHAPE, np.float32)
    x = original.copy()
    out = Primitive(desc).execute(src=x, dst=x)
    saved = {"diff_dst": original, "mean": out.mean, "variance": out.variance}
    with pytest.raises(ValueError, match="src"):
        Primitive(desc.backward()).execute(src=x, **saved)
    compare(
        desc.backward().problem,
        {"src": original} | saved,
        {"diff_src": Primitive(desc.backward()).execute(src=original, **saved).diff_src},
    )


def test_execute_takes_keywords_only(engine):
    with pytest.raises(TypeError):
        Primitive(BatchNormDesc(engine, SHAPE, "f32", "nhwc")).execute(np.ones(SHAPE, np.float32))


def test_past_the_largest_allocation(engine):
    limit = engine.hardware.max_allocation_bytes
    shape = (2**52, 64)
    with pytest.raises(DeviceError) as caught:
        src = np.broadcast_to(np.float32(1), shape)
        Primitive(BatchNormDesc(engine, shape, "f32", "nc")).execute(src=src)
    assert str(2**60) in str(caught.value)
    assert str(limit) in str(caught.value)
    check(describe(engine, problem(FORWARD)))
