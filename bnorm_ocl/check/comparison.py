"""Compares results with the reference, a block at a time."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bnorm_ocl.check.blocks import TENSORS, Block, arrange, arrange_all, cut, precise
from bnorm_ocl.check.bounds import Bounds
from bnorm_ocl.check.reference import Reference
from bnorm_ocl.check.running import Estimate, update_running
from bnorm_ocl.problem import Problem
from bnorm_ocl.signature import signature

Arrays = Mapping[str, np.ndarray]
RUNNING = ("running_mean", "running_variance")


class Mismatch(AssertionError):
    """A result is outside its bound."""


class _Piece(NamedTuple):
    name: str
    block: Block
    estimate: Estimate


def compare(
    problem: Problem,
    inputs: Arrays,
    outputs: Mapping[str, np.ndarray | None],
    max_elements: int | None = None,
) -> dict[str, float]:
    """Raises Mismatch unless every array in `outputs` is within its bound.

    `inputs` are as they were before the run. Of a problem larger than `max_elements`, a sample of whole
    channels or groups is compared. Returns each 32- or 64-bit output's worst error, as a share of its bound.
    """
    results = {name: np.asarray(array) for name, array in outputs.items() if array is not None}
    _check_shapes(problem, inputs, results)
    if "running_count" in results and results["running_count"] != inputs["running_count"] + 1:
        raise Mismatch(f"running_count: got {results['running_count']}, after {inputs['running_count']}.")
    arranged = arrange_all(problem, results)
    shares: dict[str, float] = {}
    with np.errstate(all="ignore"):
        for piece in _pieces(problem, inputs, arranged, max_elements):
            got = piece.block.of(arranged[piece.name])
            if (share := _judge(problem, piece, got)) is not None:
                shares[piece.name] = max(shares.get(piece.name, 0.0), share)
    return shares


def expected(problem: Problem, inputs: Arrays) -> dict[str, np.ndarray]:
    """The reference's results, unrounded, in the shapes that `execute` gives them."""
    results = {
        name: np.zeros(shape, precise(problem))
        for name, shape in output_shapes(problem, inputs).items()
        if name not in ("workspace", "running_count")
    }
    arranged = arrange_all(problem, results)
    with np.errstate(all="ignore"):
        for name, block, estimate in _pieces(problem, inputs, arranged, None):
            block.of(arranged[name])[...] = estimate.value
    return results


def output_shapes(problem: Problem, inputs: Arrays) -> dict[str, tuple[int, ...]]:
    """A gradient has the shape of its parameter. The halves of a split problem count as the whole."""
    shapes = {}
    for name, argument in signature(replace(problem, phase="whole")).items():
        if argument.written:
            like = inputs.get(name.removeprefix("diff_")) if argument.role == "out" else inputs.get(name)
            shapes[name] = argument.shapes[0] if like is None else like.shape
    return shapes


def _check_shapes(problem: Problem, inputs: Arrays, results: Arrays) -> None:
    shapes = output_shapes(problem, inputs)
    if not results or not results.keys() <= shapes.keys():
        raise ValueError(f"outputs: got {list(results)}, expected some of {list(shapes)}.")
    for name, array in results.items():
        if array.shape != shapes[name]:
            raise Mismatch(f"{name}: got shape {array.shape}, expected {shapes[name]}.")


def _pieces(problem: Problem, inputs: Arrays, outputs: Arrays, max_elements: int | None) -> Iterator[_Piece]:
    """Full-size results come block by block. Small ones gather every block's share, and come last."""
    arranged = arrange_all(problem, {name: inputs[name] for name in _input_names(problem, inputs)})
    small = {name: array.shape for name, array in outputs.items() if name not in (*TENSORS, *RUNNING)}
    tracks = any(name in outputs for name in RUNNING)
    if tracks:
        small |= dict.fromkeys(
            ("mean", "variance"), arrange(problem, "mean", np.empty(problem.stats_shape)).shape
        )
    sums = {name: Estimate(*np.zeros((2, *shape), precise(problem))) for name, shape in small.items()}
    blocks = cut(problem, max_elements)
    for block in blocks:
        reference = Reference(problem, arranged, block)
        bounds = Bounds(reference)
        for name in filter(outputs.__contains__, TENSORS):
            yield _Piece(name, block, Estimate(getattr(reference, name), getattr(bounds, name)))
        for name, total in sums.items():
            block.of(total.value)[...] += getattr(reference, name)
            block.of(total.bound)[...] += getattr(bounds, name)
    if tracks:
        batches = int(np.sum(inputs.get("running_count", 0)))
        sums |= update_running(problem, arranged, batches, sums["mean"], sums["variance"])
    for block in (Block(slice(0, None), each.groups) for each in blocks if each.samples.start == 0):
        for name in filter(outputs.__contains__, sums):
            yield _Piece(name, block, Estimate(*map(block.of, sums[name])))


def _input_names(problem: Problem, inputs: Arrays) -> Collection[str]:
    """Backward's reference takes the statistics from src, and can do without the workspace."""
    arguments = signature(replace(problem, phase="whole"))
    derived = ("workspace", *(("mean", "variance") if problem.computes_stats else ()))
    read = [name for name, argument in arguments.items() if argument.role != "out"]
    missing = [name for name in read if not (name in inputs or name in derived or arguments[name].optional)]
    if missing:
        raise ValueError(f"inputs: {', '.join(missing)} missing.")
    return [name for name in read if name in inputs]


def _judge(problem: Problem, piece: _Piece, got: np.ndarray) -> float | None:
    """Where the reference is not finite, the result must not be. A bound that is NaN allows anything."""
    value, bound = piece.estimate
    bound = bound + np.finfo(problem.dtype.real.numpy).tiny  # a device may flush subnormals
    result, share = got.astype(value.dtype, order="C"), None
    if got.itemsize >= 4:
        share = float(np.max(abs(result - value) / bound, initial=0))
        if share <= 1:
            return share
    low, high = value - bound, value + bound
    if piece.name != "workspace":
        low, high = _stored(low, got.dtype), _stored(high, got.dtype)
    wrong = ~((low <= result) & (result <= high))
    if wrong.any():
        wrong &= np.where(np.isfinite(value), np.isfinite(bound), np.isfinite(result))
    if wrong.any():
        raise Mismatch(_describe(piece, result, wrong))
    return None


def _stored(values: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """Rounds to nearest even, as a narrow store does. A wide one matters only where it overflows."""
    if dtype == np.int8:
        return np.clip(np.rint(values), -128, 127)
    if dtype.itemsize == 2:
        return values.astype(np.float32).astype(dtype).astype(np.float32)
    return np.where(abs(values) > np.finfo(dtype).max, values * np.inf, values)


def _describe(piece: _Piece, result: np.ndarray, wrong: np.ndarray) -> str:
    index = np.unravel_index(np.argmax(wrong), wrong.shape)
    value, bound = (np.broadcast_to(each, wrong.shape)[index] for each in piece.estimate)
    sample, group, channel, position = index
    return (
        f"{piece.name}: got {result[index]:.9g}, expected {value:.9g} ± {bound:.3g}, at sample "
        f"{piece.block.samples.start + sample}, channel or group {piece.block.groups.start + group}"
        f"{f' (its channel {channel})' if wrong.shape[2] > 1 else ''}, position {position}. "
        f"{np.count_nonzero(wrong)} of the {wrong.size} values in that block are wrong."
    )
