"""Reads a list of layers, such as layers.csv."""

import csv
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from bnorm_ocl.activations import Activation
from bnorm_ocl.dtypes import DataType
from bnorm_ocl.problem import LAYOUTS, Problem
from bnorm_ocl.running import RunningStats

HEADLINE = Path(__file__).parent.parent / "layers.csv"


class Layer(NamedTuple):
    network: str
    problem: Problem  # its training forward


def read_layers(path: Path = HEADLINE) -> list[Layer]:
    with path.open(newline="", encoding="utf-8-sig") as file:
        return [Layer(row["network"], _problem(row)) for row in csv.DictReader(file)]


def _problem(row: dict[str, str]) -> Problem:
    return layer_problem(
        row["norm"],
        tuple(map(int, row["shape"].split("x"))),
        {"channels_last": True, "channels_first": False}[row["layout"]],
        row["dtype"],
        groups=int(row["groups"]) if row["groups"] else None,
        activation=row["activation"] or None,
        residual=bool(row["residual"]),
    )


def layer_problem(
    norm: str,
    sizes: tuple[int, ...],
    channels_last: bool,
    dtype: str,
    groups: int | None = None,
    activation: str | None = None,
    residual: bool = False,
    masked: bool = False,
) -> Problem:
    """A layer with scale, shift and batch norm's running statistics. Sizes are N, C, ... in any layout."""
    samples, channels, *spatial = sizes
    shape = (samples, *spatial, channels) if channels_last else sizes
    layouts = [name for name in LAYOUTS if len(name) == len(shape)]
    return Problem(
        norm,
        shape,
        DataType.parse(dtype),
        layouts[0 if channels_last else -1],
        groups,
        scale=True,
        shift=True,
        activation=Activation.parse(activation),
        residual=residual,
        masked=masked,
        running=RunningStats() if norm == "batch" else None,
    )


def with_batch(problem: Problem, samples: int) -> Problem:
    return replace(problem, shape=(samples, *problem.shape[1:]))


def shrunk(problem: Problem, max_bytes: float) -> Problem:
    """Halves the batch, and after that the longest side, until the tensor fits."""
    while problem.nbytes > max_bytes and problem.size > problem.channels:
        shape = list(problem.shape)
        sides = [axis for axis in range(1, len(shape)) if axis != problem.channel_axis]
        shape[0 if shape[0] > 1 else max(sides, key=shape.__getitem__)] //= 2
        problem = replace(problem, shape=tuple(shape))
    return problem
