"""Runs a primitive on NumPy arrays. A CPU works on dense ones where they lie; all others are staged here."""

from collections.abc import Callable
from typing import Any

import numpy as np

from bnorm_ocl.arguments import IN_PLACE, Checked, overlap_error
from bnorm_ocl.engine import Engine
from bnorm_ocl.host_pool import empty
from bnorm_ocl.launcher import Launcher
from bnorm_ocl.runtime.base import Memory

_OVERLAP_WORK = 10**6  # NumPy's exact test can take exponential time


def same_array(a: np.ndarray, b: np.ndarray) -> bool:
    return a is b or (a.ctypes.data, a.strides, a.dtype) == (b.ctypes.data, b.strides, b.dtype)


def run(
    engine: Engine,
    launcher: Callable[[bool], Launcher],
    call: Checked,
    arrays: dict[str, Any],
    queue: Any,
    wait_for: Any,
) -> Any:
    """Adds the outputs that it allocates to `arrays`."""
    check_outputs(call, arrays)
    for name, (shape, dtype) in call.absent.items():
        arrays[name] = empty(shape, dtype)
    runtime = engine.runtime
    memory: dict[str, Memory] = {}
    dense: dict[str, np.ndarray] = {}
    for name in (*call.inputs, *call.written, *call.absent):
        array = arrays[name]
        flags = array.flags
        if name == "scratchpad" and not (
            runtime.host_pointers and flags.c_contiguous and array.ctypes.data % 16 == 0
        ):
            continue  # the library's own serves instead
        if not (flags.c_contiguous and flags.aligned and array.dtype.isnative):
            array = np.array(array, array.dtype.newbyteorder("="), order="C")
        dense[name] = array
        if runtime.host_pointers:
            memory[name] = None, array.ctypes.data
        else:
            memory[name] = runtime.allocate(array.nbytes)
            if name in call.inputs or name in call.updated:
                runtime.upload(queue, memory[name], array)
    try:
        event = launcher(True).run(queue, memory, wait_for)
    finally:
        runtime.finish(queue)  # also after an interrupt, since the kernels hold bare addresses
    for name in call.outputs:
        if not runtime.host_pointers:
            runtime.download(queue, dense[name], memory[name])
        if dense[name] is not arrays[name]:
            arrays[name][...] = dense[name]
    return event


def check_outputs(call: Checked, arrays: dict[str, np.ndarray]) -> None:
    for position, name in enumerate(call.written):
        array = arrays[name]
        flags = array.flags
        if not flags.writeable:
            raise ValueError(f"{name}: is read-only. Pass a writable array, or none.")
        if not flags.forc and _overlaps_itself(array):
            raise ValueError(f"{name}: its elements overlap each other in memory. Pass an array of its own.")
        for other in (*call.inputs, *call.written[:position]):
            if np.may_share_memory(array, arrays[other]):
                if other in IN_PLACE.get(name, ()) and same_array(array, arrays[other]):
                    continue
                if _shares_memory(array, arrays[other]):
                    raise overlap_error(name, other)


def _shares_memory(a: np.ndarray, b: np.ndarray) -> bool:
    try:
        return np.shares_memory(a, b, _OVERLAP_WORK)
    except np.exceptions.TooHardError:
        return True


def _overlaps_itself(array: np.ndarray) -> bool:
    reach = array.itemsize
    for stride, size in sorted(zip(map(abs, array.strides), array.shape, strict=True)):
        if size > 1 and stride < reach:
            return True
        reach += stride * (size - 1)
    return False
