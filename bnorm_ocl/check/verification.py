"""Runs a descriptor on poisoned outputs, and compares what it wrote with the reference."""

import math
from dataclasses import replace

import numpy as np

from bnorm_ocl.check.comparison import Arrays, Mismatch, compare, output_shapes
from bnorm_ocl.check.inputs import make_inputs
from bnorm_ocl.descriptor import Descriptor
from bnorm_ocl.primitive import Primitive
from bnorm_ocl.signature import signature

POISON = 0xFFF5  # repeated, a NaN in every floating type, and one that no arithmetic produces
GUARD_BYTES = 64  # of poison on either side of an output
SAVED = ("mean", "variance", "workspace")  # forward's outputs that backward reads


def verify(
    desc: Descriptor, inputs: Arrays | None = None, inplace: bool = False, max_elements: int | None = None
) -> dict[str, np.ndarray]:
    """Raises Mismatch if an output is wrong, and otherwise returns the outputs. `inputs` are not changed.

    A backward descriptor's forward is verified first, unless `inputs` holds what it would save.
    Past `max_elements` a sample of channels or groups is compared, and the rest must only be written.
    """
    problem = desc.problem
    inputs = dict(make_inputs(problem) if inputs is None else inputs)
    if problem.backward and (
        lacking := [name for name in SAVED if name in signature(problem).keys() - inputs]
    ):
        forward = Descriptor(desc.engine, replace(problem, direction="forward", phase="whole", ranks=1))
        saved = verify(forward, inputs, max_elements=max_elements)
        inputs |= {name: saved[name] for name in lacking}
    outputs = run(desc, inputs, inplace)
    compare(problem, inputs, outputs, max_elements)
    return outputs


def run(desc: Descriptor, inputs: Arrays, inplace: bool = False) -> dict[str, np.ndarray]:
    """Executes `desc`, and raises Mismatch if it leaves an output unwritten or writes beside one.

    A half of a split problem runs with its other half, as if every rank held these inputs.
    """
    problem = desc.problem
    if problem.phase == "whole":
        return _execute(desc, inputs, inplace)
    local, merged = (
        desc if phase == problem.phase else Descriptor(desc.engine, replace(problem, phase=phase))
        for phase in ("local", "merged")
    )
    outputs = _execute(local, inputs, inplace=False)
    partials = np.stack([outputs.pop("partials")] * problem.ranks)
    return outputs | _execute(merged, {**inputs, "partials": partials}, inplace)


def _execute(desc: Descriptor, inputs: Arrays, inplace: bool) -> dict[str, np.ndarray]:
    problem, arguments = desc.problem, signature(desc.problem)
    shapes = output_shapes(problem, inputs)
    outputs = {}
    for name, argument in arguments.items():
        if argument.role == "out" or (argument.role == "inout" and name in inputs):
            like = inputs.get(name.removeprefix("diff_")) if name not in SAVED else None
            dtype = argument.dtypes[0] if like is None else like.dtype
            outputs[name] = _Guarded(shapes.get(name, argument.shapes[0]), dtype)
            if argument.role == "inout":
                outputs[name].array[...] = inputs[name]
    arrays = {name: each.array for name, each in outputs.items()}
    passed = {name: inputs[name] for name in arguments.keys() & inputs.keys()} | arrays
    if inplace:
        source, target = ("diff_dst", "diff_src") if problem.backward else ("src", "dst")
        arrays[target][...] = inputs[source]
        passed[source] = arrays[target]
    Primitive(desc).execute(**passed)
    for name, each in outputs.items():
        each.inspect(name)
    return arrays


def _poison(nbytes: int) -> np.ndarray:
    return np.full((nbytes + 1) // 2, POISON, np.uint16).view(np.uint8)[:nbytes]


class _Guarded:
    def __init__(self, shape: tuple[int, ...], dtype: np.dtype) -> None:
        self._bytes = _poison(math.prod(shape) * dtype.itemsize + 2 * GUARD_BYTES)
        self.array = self._bytes[GUARD_BYTES:-GUARD_BYTES].view(dtype).reshape(shape)
        self._guards = self._read_guards()

    def _read_guards(self) -> bytes:
        return self._bytes[:GUARD_BYTES].tobytes() + self._bytes[-GUARD_BYTES:].tobytes()

    def inspect(self, name: str) -> None:
        if self._read_guards() != self._guards:
            raise Mismatch(f"{name}: a byte beside the array was written.")
        size = self.array.itemsize
        if size > 1 and name != "partials":  # bytes have no spare value, and a record holds raw bits
            unwritten = self.array.view(f"u{size}") == _poison(size).view(f"u{size}")[0]
            if unwritten.any():
                first = tuple(map(int, np.unravel_index(np.argmax(unwritten), unwritten.shape)))
                raise Mismatch(
                    f"{name}: {unwritten.sum()} elements were never written, the first at {first}."
                )
