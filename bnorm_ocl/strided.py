"""Runs a primitive on pyopencl arrays that are not dense, through dense copies on the device."""

import math
from types import SimpleNamespace
from typing import Any

import numpy as np
import pyopencl as cl
import pyopencl.array as cl_array

from bnorm_ocl import device_arrays, host_arrays
from bnorm_ocl.arguments import Checked
from bnorm_ocl.engine import Engine
from bnorm_ocl.launcher import Launchers
from bnorm_ocl.runtime.base import Launch
from bnorm_ocl.runtime.source import assemble
from bnorm_ocl.view import ceil_div

_AXES = 6  # an array's five, and the units of an element
_GROUP_SIZE = 128
_ALLOCATION_SPAN = 2**56  # further than any address, so that two allocations never seem to meet


def run(
    engine: Engine, launchers: Launchers, call: Checked, arrays: dict[str, Any], queue: Any, wait_for: Any
) -> tuple[cl.Event, list[str]]:
    """Adds the outputs that it allocates to `arrays`. Also returns the inputs that an output replaced."""
    allocations = [device_arrays.locate(arrays[name])[0] for name in call.passed]
    phantoms = {name: _phantom(name, arrays[name], allocations, engine.context) for name in call.passed}
    replaced = host_arrays.check_outputs(call, phantoms)

    staged = arrays | {name: _dense_twin(engine, queue, arrays[name]) for name in call.staged}
    dense_call = device_arrays.DenseCall(engine, launchers, call, staged, queue)
    for name in call.staged:
        if name in call.inputs or name in call.updated:
            earlier = [*arrays[name].events, *(wait_for or ())]
            staged[name].add_event(_copy(engine, queue, staged[name], arrays[name], True, earlier))
    event = dense_call.run(staged, wait_for)
    for name in call.staged:
        if name in call.outputs:
            event = _copy(engine, queue, staged[name], arrays[name], False, [*arrays[name].events, event])
            device_arrays.record(event, arrays, [name])
    arrays.update({name: staged[name] for name in call.absent})
    return event, replaced


def _dense_twin(engine: Engine, queue: Any, array: cl_array.Array) -> cl_array.Array:
    """It dies while kernels use it, which only a plain buffer allows: a pool would lend it out again."""
    buffer, _ = engine.runtime.allocate(array.nbytes)
    allocator = array.allocator if array.queue in (None, queue) else None  # for the outputs
    return cl_array.Array(queue, array.shape, array.dtype, allocator=allocator, data=buffer)


def _phantom(name: str, array: cl_array.Array, allocations: list[int], context: cl.Context) -> np.ndarray:
    """A NumPy array of the same geometry, for NumPy's exact overlap test. Its memory is never touched."""
    if array.context != context:
        raise ValueError(f"{name}: belongs to another OpenCL context. Use Engine({name}.queue).")
    allocation, start = device_arrays.locate(array)
    data: Any = array.base_data
    address = (allocations.index(allocation) + 1) * _ALLOCATION_SPAN + start
    interface: dict[str, Any] = {
        "shape": array.shape,
        "strides": array.strides,
        "typestr": f"<u{array.dtype.itemsize}",
    }
    interface |= {"data": (address, device_arrays.is_read_only(data)), "version": 3}
    phantom = np.asarray(SimpleNamespace(__array_interface__=interface))
    low, high = (array.offset + bound - address for bound in np.lib.array_utils.byte_bounds(phantom))
    if array.size and not 0 <= low < high <= data.size:
        raise device_arrays.bounds_error(name, low, high, data.size)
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
