"""Runs a primitive on NumPy arrays. A CPU works on dense ones where they lie; all others are staged here."""

import math
import sys
from collections.abc import Callable, Iterable
from ctypes import c_char
from operator import add, itemgetter
from typing import Any

import numpy as np
import pyopencl as cl

from bnorm_ocl.arguments import IN_PLACE, Checked, check_spans, overlap_error
from bnorm_ocl.engine import Engine
from bnorm_ocl.host_pool import empty
from bnorm_ocl.launcher import Launcher, Launchers
from bnorm_ocl.runtime.base import Memory, Runtime
from bnorm_ocl.runtime.opencl import device_errors

_OVERLAP_WORK = 10**6  # NumPy's exact test can take exponential time
# NumPy's ABI puts the data pointer right after the object's header. This is all memory, shifted by as much.
_DATA_POINTERS = (
    memoryview((c_char * (sys.maxsize - 7)).from_address(object.__basicsize__)).cast("B").cast("Q")
)


def addresses(arrays: Iterable[Any]) -> list[int]:
    """Each `array.ctypes.data`, which builds two objects and takes ten times as long."""
    return [_DATA_POINTERS[id(array) >> 3] for array in arrays]


def address(array: np.ndarray) -> int:
    return addresses([array])[0]


def same_array(a: np.ndarray, b: np.ndarray) -> bool:
    return a is b or (address(a), a.strides, a.dtype) == (address(b), b.strides, b.dtype)


def run(
    engine: Engine, launchers: Launchers, call: Checked, arrays: dict[str, Any], queue: Any, wait_for: Any
) -> list[str]:
    """Adds the outputs that it allocates to `arrays`. Returns the inputs that an output replaced."""
    runtime = engine.runtime
    if wait_for:  # they may still be writing arrays that the host is about to copy
        with device_errors("An event of wait_for failed"):
            cl.wait_for_events(list(wait_for))
    for name in call.written:
        if not arrays[name].flags.writeable:
            raise _read_only_error(name)
    if call.host_form is None:
        call.host_form = _form(launchers, call, arrays)
    launcher, sizes, pick_head = call.host_form
    for name, (shape, dtype) in call.absent.items():
        arrays[name] = empty(shape, dtype)
    starts = addresses(map(arrays.get, call.used))
    if call.staged:
        replaced = check_outputs(call, arrays)
    elif call.written and _any_overlap(starts, sizes):
        replaced = check_spans(call, list(zip(starts, map(add, starts, sizes), call.passed)))  # noqa: B905
    else:
        replaced = []
    if runtime.host_pointers and not call.staged and math.gcd(16, *starts) == 16:
        _launch(runtime, launcher, queue, [*pick_head([0, *starts])])
    else:
        _stage(runtime, launcher, call, arrays, queue)
    return replaced


def _form(
    launchers: Launchers, call: Checked, arrays: dict[str, Any]
) -> tuple[Launcher, list[int], Callable[[list[int]], Any]]:
    """What like calls share: the launcher, the passed arrays' bytes, and what turns a null and then the used
    arrays' addresses into a head."""
    launcher = launchers(True, call.narrow, call.per_sample)
    numbered = {name: (None, place) for place, name in enumerate(call.used, start=1)}
    return (
        launcher,
        [arrays[name].nbytes for name in call.passed],
        itemgetter(*launcher.pointers(numbered)[0]),
    )


def _any_overlap(starts: list[int], sizes: list[int]) -> bool:
    """Takes half the time that `check_spans` does to find none."""
    reach = 0
    for start, size in sorted(zip(starts, sizes)):  # noqa: B905
        if start < reach:
            return True
        reach = start + size
    return False


def _launch(runtime: Runtime, launcher: Launcher, queue: Any, head: list[int], *buffers: Any) -> None:
    if runtime.caller:
        runtime.finish(queue)  # earlier work on it may write the arrays
        if launcher.call(head):
            return
    try:
        launcher.run_at(queue, head, *buffers)
    finally:
        runtime.finish(queue)  # also after an interrupt, since the kernels hold bare addresses


def _stage(runtime: Runtime, launcher: Launcher, call: Checked, arrays: dict[str, Any], queue: Any) -> None:
    """Copies only the arrays that the device cannot use where they lie."""
    memory: dict[str, Memory] = {}
    dense: dict[str, np.ndarray] = {}
    for name in call.used:
        array = arrays[name]
        if name == "scratchpad" and (name in call.staged or address(array) % 16 or not runtime.host_pointers):
            continue  # the library's own serves instead
        if name in call.staged or not array.flags.aligned:
            array = np.array(array, array.dtype.newbyteorder("="), order="C")
        dense[name] = array
        if runtime.host_pointers:
            memory[name] = None, address(array)
        else:
            memory[name] = runtime.allocate(array.nbytes)
            if name in call.inputs or name in call.updated:
                runtime.upload(queue, memory[name], array)
    _launch(runtime, launcher, queue, *launcher.pointers(memory))
    for name in call.outputs:
        if not runtime.host_pointers:
            runtime.download(queue, dense[name], memory[name])
        if dense[name] is not arrays[name]:
            arrays[name][...] = dense[name]


def _read_only_error(name: str) -> ValueError:
    return ValueError(f"{name}: is read-only. Pass a writable array, or none.")


def check_outputs(call: Checked, arrays: dict[str, np.ndarray]) -> list[str]:
    """As `check_spans`, for any strides."""
    replaced = []
    for position, name in enumerate(call.written):
        array = arrays[name]
        flags = array.flags
        if not flags.writeable:
            raise _read_only_error(name)
        if not flags.forc and _overlaps_itself(array):
            raise ValueError(f"{name}: its elements overlap each other in memory. Pass an array of its own.")
        for other in (*call.inputs, *call.written[:position]):
            if np.may_share_memory(array, arrays[other]):
                if other in IN_PLACE.get(name, ()) and same_array(array, arrays[other]):
                    replaced.append(other)
                elif _shares_memory(array, arrays[other]):
                    raise overlap_error(name, other)
    return replaced


def _shares_memory(a: np.ndarray, b: np.ndarray) -> bool:
    try:
        return np.shares_memory(a, b, _OVERLAP_WORK)  # type: ignore[arg-type]  # the stub lacks limits
    except np.exceptions.TooHardError:
        return True


def _overlaps_itself(array: np.ndarray) -> bool:
    reach = array.itemsize
    for stride, size in sorted(zip(map(abs, array.strides), array.shape, strict=True)):
        if size > 1 and stride < reach:
            return True
        reach += stride * (size - 1)
    return False
