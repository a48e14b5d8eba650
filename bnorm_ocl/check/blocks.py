"""Gives every array the axes (sample, group, channel in the group, position), and cuts them into blocks.

A block holds whole statistics, so it can be checked alone, in cache. Batch norm has one channel a group.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from bnorm_ocl.dtypes import DataType
from bnorm_ocl.problem import Problem
from bnorm_ocl.view import View, ceil_div, view_of

SAMPLE, GROUP, CHANNEL, POSITION = range(4)
TENSORS = ("src", "dst", "residual", "diff_dst", "diff_src", "diff_residual", "workspace")
STATISTICS = ("mean", "variance", "inv_std")
BLOCK_ELEMENTS = 2**16


class Block(NamedTuple):
    samples: slice
    groups: slice

    def of(self, array: np.ndarray) -> np.ndarray:
        """An axis of length 1 is shared by every block."""
        cuts = (cut if size != 1 else slice(None) for cut, size in zip(self, array.shape, strict=False))
        return array[tuple(cuts)]


def precise(problem: Problem) -> type[np.floating]:
    """float64 cannot judge float64 to a few ulps, so f64 problems get the host's long double."""
    return np.longdouble if problem.dtype is DataType.F64 else np.float64


def extents(problem: Problem) -> tuple[int, int, int, int]:
    channels = math.prod(problem.channel_shape)
    groups = problem.groups or channels
    return (
        problem.samples,
        groups,
        channels // groups,
        1 if problem.per_activation else math.prod(problem.spatial),
    )


def arrange(problem: Problem, name: str, array: np.ndarray) -> np.ndarray:
    """A view of a dense array, so that writing to it fills the array."""
    samples, groups, fold, positions = extents(problem)
    if name == "mask":
        return array.reshape(samples, 1, 1, positions)
    if name not in TENSORS:
        rows = samples if array.ndim > len(problem.channel_shape) else 1
        return array.reshape(rows, groups, 1 if name in STATISTICS else fold, 1)
    if problem.layout.endswith("c"):
        return array.reshape(samples, positions, groups, fold).transpose(0, 2, 3, 1)
    return array.reshape(samples, groups, fold, positions)


def arrange_all(problem: Problem, arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {
        name: arrange(problem, name, _unpack(problem, array) if name == "workspace" else array)
        for name, array in arrays.items()
        if name != "running_count"
    }


def _bands(view: View) -> list[slice]:
    """The bytes of each line that the workspace stores together."""
    pitch = ceil_div(view.line, 8)
    return [slice(pitch)] if view.along else [slice(start, start + 8) for start in range(0, pitch, 8)]


def pack_workspace(problem: Problem, bits: np.ndarray) -> np.ndarray:
    view = view_of(problem)
    lines = np.packbits(bits.reshape(-1, view.line), axis=1, bitorder="little")
    return np.concatenate([lines[:, band].ravel() for band in _bands(view)])


def _unpack(problem: Problem, workspace: np.ndarray) -> np.ndarray:
    view, start = view_of(problem), 0
    lines = np.empty((problem.size // view.line, ceil_div(view.line, 8)), np.uint8)
    for band in _bands(view):
        part = lines[:, band]
        part[...] = workspace[start : start + part.size].reshape(part.shape)
        start += part.size
    return np.unpackbits(lines, axis=1, count=view.line, bitorder="little")


def cut(problem: Problem, max_elements: int | None = None) -> list[Block]:
    """Past `max_elements`, only some groups are kept, spread evenly from the first to the last."""
    samples, groups, fold, positions = extents(problem)
    group_step = max(1, BLOCK_ELEMENTS // max(1, samples * fold * positions))
    group_starts = list(range(0, groups, group_step))
    if max_elements is not None and problem.size > max_elements:
        kept = max(2, len(group_starts) * max_elements // problem.size)
        group_starts = sorted({group_starts[i * (len(group_starts) - 1) // (kept - 1)] for i in range(kept)})
    spanned = problem.norm == "batch" and problem.computes_stats
    sample_step = max(1, samples if spanned else BLOCK_ELEMENTS // max(1, fold * positions))
    return [
        Block(slice(sample, sample + sample_step), slice(group, group + group_step))
        for group in group_starts
        for sample in range(0, max(samples, 1), sample_step)
    ]
