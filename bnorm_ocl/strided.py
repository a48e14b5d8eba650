"""Runs a primitive on pyopencl arrays that are not dense, through dense copies on the device."""

import math
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np
import pyopencl as cl
import pyopencl.array as cl_array

from bnorm_ocl import device_arrays, host_arrays
from bnorm_ocl.arguments import Checked
from bnorm_ocl.engine import Engine
from bnorm_ocl.launcher import Launcher
from bnorm_ocl.runtime.base import Launch
from bnorm_ocl.runtime.opencl import device_errors
from bnorm_ocl.runtime.source import assemble
from bnorm_ocl.view import ceil_div

_AXES = 6  # an array's five, and the units of an element
_GROUP_SIZE = 128
_ALLOCATION_SPAN = 2**56  # further than any address, so that two allocations never seem to meet


def run(
    engine: Engine,
    launcher: Callable[[bool], Launcher],
    call: Checked,
    arrays: dict[str, Any],
    queue: Any,
    wait_for: Any,
) -> cl.Event:
    """As `device_arrays.run`, for any strides."""
    used = {name: arrays[name] for name in (*call.inputs, *call.written)}
    spread = {name: array for name, array in used.items() if not array.flags.c_contiguous}
    if not spread:
        return device_arrays.run(engine, launcher, call, arrays, queue, wait_for)
    allocations = [device_arrays.locate(array)[0] for array in used.values()]
    phantoms = {name: _phantom(name, array, allocations, engine.context) for name, array in used.items()}
    host_arrays.check_outputs(call, phantoms)

    with device_errors("Cannot allocate dense copies"):
        dense = {
            name: cl_array.Array(queue, array.shape, array.dtype, allocator=array.allocator)
            for name, array in spread.items()
        }
    for name in spread.keys() & (*call.inputs, *call.updated):
        earlier = [*spread[name].events, *(wait_for or ())]
        dense[name].add_event(_copy(engine, queue, dense[name], spread[name], True, earlier))
    staged = arrays | dense
    event = device_arrays.run(engine, launcher, call, staged, queue, wait_for)
    for name in spread.keys() & call.outputs:
        event = _copy(engine, queue, dense[name], spread[name], False, [*spread[name].events, event])
        spread[name].events[:] = [event]
    arrays.update({name: staged[name] for name in call.absent})
    return event


def _phantom(name: str, array: cl_array.Array, allocations: list[int], context: cl.Context) -> np.ndarray:
    """A NumPy array of the same geometry, for NumPy's exact overlap test. Its memory is never touched."""
    if array.context != context:
        raise ValueError(f"{name}: belongs to another OpenCL context. Use Engine({name}.queue).")
    allocation, start = device_arrays.locate(array)
    data: Any = array.base_data
    address = (allocations.index(allocation) + 1) * _ALLOCATION_SPAN + start
    read_only = isinstance(data, cl.MemoryObjectHolder) and bool(data.flags & cl.mem_flags.READ_ONLY)
    interface: dict[str, Any] = {
        "shape": array.shape,
        "strides": array.strides,
        "typestr": f"<u{array.dtype.itemsize}",
    }
    interface |= {"data": (address, read_only), "version": 3}
    phantom = np.asarray(SimpleNamespace(__array_interface__=interface))
    low, high = (array.offset + bound - address for bound in np.lib.array_utils.byte_bounds(phantom))
    if array.size and not 0 <= low < high <= data.size:
        raise ValueError(f"{name}: reaches from byte {low} to {high}, but its buffer has {data.size}.")
    return phantom


def _copy(
    engine: Engine, queue: Any, dense: cl_array.Array, spread: cl_array.Array, gathers: bool, wait_for: Any
) -> cl.Event:
    runtime, size = engine.runtime, spread.dtype.itemsize
    unit = math.gcd(size, spread.offset, *spread.strides)
    padding = _AXES - 1 - spread.ndim
    sizes = [size // unit, *reversed(spread.shape), *[1] * padding]
    strides = [1, *(stride // unit for stride in reversed(spread.strides)), *[0] * padding]
    count = math.prod(sizes)
    geometry = np.array([gathers, count, spread.offset // unit, *sizes, *strides], np.int64).tobytes()
    kernel = runtime.kernel(assemble("strided.cl", {"UNIT": unit, "AXES": _AXES}), "copy_strided")
    group_size = min(_GROUP_SIZE, engine.hardware.max_work_group)
    launches = [Launch(kernel, ceil_div(count, group_size), group_size, 0, b"")] if count else []
    with runtime.lock:
        return runtime.enqueue(
            queue, launches, [dense.base_data, spread.base_data], geometry, wait_for or None
        )
