"""Running statistics, and a batch norm split over ranks."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import check, describe, every_way, outputs_of, problem, problems

from bnorm_ocl import BatchNormDesc, InstanceNormDesc, Primitive, RunningStats
from bnorm_ocl.check import compare, make_inputs
from bnorm_ocl.signature import signature

BATCH = np.float32([[1], [2], [6]])  # mean 3; variance 14/3, or 7 unbiased


def running_arrays(mean, variance):
    return {"running_mean": np.float32([mean]), "running_variance": np.float32([variance])}


def values(arrays):
    return [arrays[name].item() for name in ("running_mean", "running_variance")]


@pytest.mark.parametrize(
    ("running", "src", "after"),
    [
        (RunningStats(0.25), BATCH, [8.25, 16.75]),
        (RunningStats(0.25, "onnx"), BATCH, [4.75, 8.5]),
        (RunningStats(0.25), BATCH[:1], [7.75, 15]),
        (RunningStats(0.25), BATCH[:0], [10, 20]),
        (RunningStats(0.25), BATCH * np.float32([[1], [np.inf], [1]]), [10, 20]),
        (RunningStats(0.25), BATCH * 1e30, [10, 20]),
    ],
    ids=["torch", "onnx", "one_value", "no_value", "infinity", "overflow"],
)
def test_one_update(engine, running, src, after):
    arrays = running_arrays(10, 20)
    Primitive(BatchNormDesc(engine, src.shape, "f32", "nc", running=running)).execute(src=src, **arrays)
    assert values(arrays) == pytest.approx(after)


def test_the_cumulative_average(engine):
    primitive = Primitive(BatchNormDesc(engine, BATCH.shape, "f32", "nc", running=RunningStats(None)))
    arrays = running_arrays(10, 20) | {"running_count": np.zeros((), np.int64)}
    for gain in (1, 2, 3):
        primitive.execute(src=gain * BATCH, **arrays)
    assert values(arrays) == pytest.approx([6, 7 * 14 / 3])
    assert arrays["running_count"] == 3


def test_instance_norm_averages_the_samples_that_have_values(engine):
    src = np.stack([BATCH, 3 * BATCH, 100 * BATCH])
    mask = np.array([[True] * 3, [True] * 3, [False] * 3])
    arrays = running_arrays(10, 20)
    desc = InstanceNormDesc(engine, src.shape, "f32", "nwc", running=RunningStats(1), masked=True)
    Primitive(desc).execute(src=src, mask=mask, **arrays)
    assert values(arrays) == pytest.approx([6, 35])


@pytest.mark.parametrize("tag", ["axb", "abx"])
@pytest.mark.parametrize("norm", ["--bnorm", "--bnorm --pre-bias=sample", "--inorm", "--inorm --masked=true"])
def test_every_convention_in_every_reduction(engine, tag, norm):
    conventions = "--running=torch:0.1,onnx:0.9,torch:cumulative"
    for each in problems(f"{norm} --tag={tag} --flags=CH {conventions} mb3ic21ih7iw5 mb2ic9ih37iw29"):
        for desc in every_way(engine, each):
            check(desc, make_inputs(each, mean=5))


@pytest.mark.parametrize("norm", ["--bnorm", "--inorm"])
def test_inference_reads_them(engine, norm):
    for each in problems(
        f"{norm} --dir=FWD_I,BWD_DW_I --tag=axb --flags=CH --running=torch:0.1 mb3ic21ih7iw5"
    ):
        inputs = make_inputs(each, mean=5)
        inputs["running_mean"].flags.writeable = inputs["running_variance"].flags.writeable = False
        check(describe(engine, each), inputs)


def run_split(engine, whole, inputs, cuts):
    """Gives each rank some of the samples, and joins the results as data-parallel training does."""
    per_sample = inputs.keys() & {"src", "residual", "diff_dst", "mask"}
    shares = [
        inputs
        | {name: inputs[name][start:stop] for name in per_sample}
        | {name: array.copy() for name, array in inputs.items() if name.startswith("running")}
        for start, stop in zip((0, *cuts), (*cuts, whole.samples), strict=True)
    ]
    halves = [
        describe(engine, replace(whole, shape=share["src"].shape)).split(len(shares)) for share in shares
    ]
    firsts = [execute(local, share) for (local, _), share in zip(halves, shares, strict=True)]
    partials = np.stack([first.pop("partials") for first in firsts])
    seconds = [
        execute(merged, share | {"partials": partials})
        for (_, merged), share in zip(halves, shares, strict=True)
    ]
    results = {name: sum(first[name] for first in firsts) for name in firsts[0]}
    for name in seconds[0]:
        parts = [second[name] for second in seconds]
        if name in ("dst", "diff_src", "diff_residual"):
            results[name] = np.concatenate(parts)
        else:
            assert all(part.tobytes() == parts[0].tobytes() for part in parts), f"the ranks' {name} differ"
            results[name] = parts[0]
    return results


def execute(desc, arrays):
    taken = {name: arrays[name] for name in signature(desc.problem).keys() & arrays.keys()}
    return outputs_of(desc.problem, Primitive(desc).execute(**taken))


@pytest.mark.parametrize("tag", ["axb", "abx"])
@pytest.mark.parametrize(
    "options", ["--running=torch:0.1", "--masked=true --residual=true --activation=silu"]
)
@pytest.mark.parametrize("cuts", [(), (3,), (1, 1, 5)], ids=["one_rank", "even", "uneven_and_empty"])
def test_ranks_together_give_the_whole_batchs_result(engine, tag, options, cuts):
    backward = problem(f"--dir=BWD_DW --tag={tag} --flags=CH {options} mb6ic21ih7iw5")
    inputs = make_inputs(backward, mean=1e6)
    inputs["src"][:2] += 3  # so that the spread between the ranks' means counts
    saved = run_split(engine, backward.forward(), inputs, cuts)
    compare(backward.forward(), inputs, saved)
    inputs |= {name: saved[name] for name in ("mean", "variance")}
    gradients = run_split(engine, backward, inputs, cuts)
    assert gradients.keys() >= {"diff_src", "diff_scale", "diff_shift"}
    compare(backward, inputs, gradients)


def test_only_batch_statistics_split(engine):
    for each in problems("--flags=G mb2ic4 --reset --inorm mb2ic4iw3"):
        with pytest.raises(ValueError, match="split"):
            describe(engine, each).split(2)
