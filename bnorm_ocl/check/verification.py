"""Runs a descriptor on poisoned outputs, and compares what it wrote with the reference."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from bnorm_ocl.arguments import Checked
from bnorm_ocl.check.comparison import Arrays, Mismatch, compare, output_shapes
from bnorm_ocl.check.inputs import make_inputs
from bnorm_ocl.descriptor import Descriptor
from bnorm_ocl.primitive import Primitive
from bnorm_ocl.runtime.base import Memory
from bnorm_ocl.signature import signature

POISON = 0xFFF5  # repeated, a NaN in every floating type, and one that no arithmetic produces
GUARD_BYTES = 64  # of poison on either side of an output
SAVED = {"mean", "variance", "workspace"}  # forward's outputs that backward reads


def verify(
    desc: Descriptor,
    inputs: Arrays | None = None,
    inplace: bool = False,
    max_elements: int | None = None,
    aligned: bool = True,
) -> dict[str, np.ndarray]:
    """Raises Mismatch if an output is wrong, and otherwise returns the outputs. `inputs` are not changed.

    A backward descriptor's forward is verified first, unless `inputs` holds what it would save.
    Past `max_elements` a sample of channels or groups is compared, and the rest must only be written.
    """
    problem = desc.problem
    inputs = dict(make_inputs(problem) if inputs is None else inputs)
    if problem.backward and (lacking := (SAVED & signature(problem).keys()) - inputs.keys()):
        forward = Descriptor(desc.engine, replace(problem, direction="forward", phase="whole", ranks=1))
        saved = verify(forward, inputs, max_elements=max_elements)
        inputs |= {name: saved[name] for name in lacking}
    outputs = run(desc, inputs, inplace, aligned)
    compare(problem, inputs, outputs, max_elements)
    return outputs


def run(
    desc: Descriptor, inputs: Arrays, inplace: bool = False, aligned: bool = True
) -> dict[str, np.ndarray]:
    """Executes `desc`, and raises Mismatch if it leaves an output unwritten or writes beside one.

    Unless `aligned`, every array starts at an odd element. A half of a split problem runs with its other
    half, as if every rank held these inputs.
    """
    problem = desc.problem
    if problem.phase == "whole":
        return _execute(desc, inputs, inplace, aligned)
    local, merged = (
        desc if phase == problem.phase else Descriptor(desc.engine, replace(problem, phase=phase))
        for phase in ("local", "merged")
    )
    outputs = _execute(local, inputs, False, aligned)
    partials = np.stack([outputs.pop("partials")] * problem.ranks)
    return outputs | _execute(merged, {**inputs, "partials": partials}, inplace, aligned)


def _poison(nbytes: int) -> np.ndarray:
    return np.full((nbytes + 1) // 2, POISON, np.uint16).view(np.uint8)[:nbytes]


class _Guarded:
    """A poisoned array between poisoned guards."""

    def __init__(self, shape: tuple[int, ...], dtype: np.dtype, aligned: bool) -> None:
        self.offset = GUARD_BYTES + (0 if aligned else dtype.itemsize)
        self.bytes = _poison(self.offset + math.prod(shape) * dtype.itemsize + GUARD_BYTES)
        self.array = self.bytes[self.offset : -GUARD_BYTES].view(dtype).reshape(shape)
        self._guards = self._read_guards()

    def _read_guards(self) -> bytes:
        return self.bytes[: self.offset].tobytes() + self.bytes[-GUARD_BYTES:].tobytes()

    def inspect(self, name: str) -> None:
        if self._read_guards() != self._guards:
            raise Mismatch(f"{name}: a byte beside the array was written.")
        size = self.array.itemsize
        if size > 1 and name != "partials":  # bytes have no spare value, and a record holds raw bits
            unwritten = self.array.view(f"u{size}") == _poison(size).view(f"u{size}")[0]
            if unwritten.any():
                first = tuple(map(int, np.unravel_index(np.argmax(unwritten), unwritten.shape)))
                raise Mismatch(f"{name}: {unwritten.sum()} elements were never written, from {first}.")


def _execute(desc: Descriptor, inputs: Arrays, inplace: bool, aligned: bool) -> dict[str, np.ndarray]:
    problem, arguments = desc.problem, signature(desc.problem)
    shapes = output_shapes(problem, inputs)
    given = {name: inputs[name] for name in arguments if name in inputs and arguments[name].role != "out"}
    guarded = {}
    for name, argument in arguments.items():
        if argument.role == "out":
            like = given.get(name.removeprefix("diff_"))
            dtype = argument.dtypes[0] if like is None else like.dtype
            guarded[name] = _Guarded(shapes.get(name, argument.shapes[0]), dtype, aligned)
        elif name in given and (argument.written or not aligned):
            guarded[name] = _Guarded(given[name].shape, given[name].dtype, aligned)
            guarded[name].array[...] = given[name]
    if inplace:
        source, target = ("diff_dst", "diff_src") if problem.backward else ("src", "dst")
        guarded[target].array[...] = given[source]
        guarded[source] = guarded[target]
    _launch(desc, given | {name: each.array for name, each in guarded.items()}, guarded, aligned)
    outputs = {name: each for name, each in guarded.items() if arguments[name].written}
    for name, each in outputs.items():
        each.inspect(name)
    return {name: each.array for name, each in outputs.items()}


def _launch(desc: Descriptor, arrays: dict[str, Any], guarded: dict[str, _Guarded], aligned: bool) -> None:
    """`execute` would stage each array apart on a GPU: without its poison or guards, and never in place."""
    primitive, runtime, queue = Primitive(desc), desc.engine.runtime, desc.engine.queue
    if runtime.host_pointers:
        primitive.execute(**arrays)
        return

    def upload(array: np.ndarray) -> Memory:
        place = runtime.allocate(array.nbytes)
        runtime.upload(queue, place, np.ascontiguousarray(array))
        return place

    call = Checked(desc.problem, arrays, desc.scratchpad_size)
    places = {each: upload(each.bytes) for each in set(guarded.values())}
    memory = {name: upload(arrays[name]) for name in call.inputs if name not in guarded}
    for name in guarded.keys() & (*call.inputs, *call.written):
        buffer, start = places[guarded[name]]
        memory[name] = buffer, start + guarded[name].offset
    primitive.launcher(aligned, call.narrow, call.per_sample).run(queue, memory)
    for each, place in places.items():
        runtime.download(queue, each.bytes, place)
