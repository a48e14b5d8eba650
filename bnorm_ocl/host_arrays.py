"""Runs a primitive on NumPy arrays. A CPU works on dense ones where they lie; all others are staged here."""

import math
from ctypes import c_size_t
from typing import Any

import numpy as np
import pyopencl as cl

from bnorm_ocl.arguments import IN_PLACE, Checked, check_spans, overlap_error
from bnorm_ocl.engine import Engine
from bnorm_ocl.host_pool import empty
from bnorm_ocl.launcher import NULL_HEAD, Launcher, Launchers
from bnorm_ocl.runtime.base import Memory, Runtime
from bnorm_ocl.runtime.opencl import device_errors

_OVERLAP_WORK = 10**6  # NumPy's exact test can take exponential time
_MOST_PLACEMENTS = 64
_DATA_FIELD = object.__basicsize__  # NumPy's ABI puts the data pointer right after the object's header
_word_at = c_size_t.from_address


def address(array: np.ndarray) -> int:
    """Equals `array.ctypes.data`, which builds two objects and takes several times as long."""
    return _word_at(id(array) + _DATA_FIELD).value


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
    starts = tuple([_word_at(id(arrays[name]) + _DATA_FIELD).value for name in call.passed])  # `address`
    replaced, launcher, head = call.placements.get(starts) or _place(runtime, launchers, call, arrays, starts)
    for name, (shape, dtype) in call.absent.items():
        arrays[name] = empty(shape, dtype)
    if head is None:
        _stage(runtime, launcher, call, arrays, queue)
    else:
        head = head.copy()
        for name in call.absent:
            head[launcher.slots[name]] = address(arrays[name])
        _launch(runtime, launcher, queue, head)
    return replaced


def _place(
    runtime: Runtime, launchers: Launchers, call: Checked, arrays: dict[str, Any], starts: tuple[int, ...]
) -> tuple[list[str], Launcher, list[int] | None]:
    """The inputs that an output replaces, the launcher, and its head unless the arrays need staging.

    The arrays' geometry is `call`'s, so all that follows from their addresses, and is kept for the next call.
    """
    named = list(zip(call.passed, starts, strict=True))
    if call.staged:
        replaced = check_outputs(call, arrays)
    else:
        replaced = check_spans(call, [(start, start + arrays[name].nbytes, name) for name, start in named])
    launcher, head = launchers(True, call.narrow, call.per_sample), None
    if runtime.host_pointers and not call.staged and math.gcd(16, *starts) == 16:
        head = NULL_HEAD.copy()
        for name, start in named:
            head[launcher.slots[name]] = start
    if len(call.placements) >= _MOST_PLACEMENTS:
        call.placements.clear()
    call.placements[starts] = placement = replaced, launcher, head
    return placement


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
    for name in (*call.passed, *call.absent):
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
