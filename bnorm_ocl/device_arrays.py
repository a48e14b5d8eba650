"""Runs a primitive on pyopencl arrays, with no copy and no wait."""

from collections.abc import Callable
from typing import Any

import pyopencl as cl
import pyopencl.array as cl_array

from bnorm_ocl import abi
from bnorm_ocl.arguments import IN_PLACE, Checked, overlap_error
from bnorm_ocl.engine import Engine
from bnorm_ocl.launcher import Launcher
from bnorm_ocl.runtime.base import Memory
from bnorm_ocl.runtime.opencl import device_errors

_TENSORS = frozenset(abi.TENSORS)


def locate(array: cl_array.Array) -> tuple[int, int]:
    """The allocation that an array lies in, and its first byte there. Shared virtual memory is all one."""
    data: Any = array.base_data
    if data is None:
        return 0, 0
    if isinstance(data, cl.SVMPointer):
        return 0, data.svm_ptr + array.offset
    parent = data.associated_memobject
    if parent is not None:
        return parent.int_ptr, data.offset + array.offset
    return data.int_ptr, array.offset


def run(
    engine: Engine,
    launcher: Callable[[bool], Launcher],
    call: Checked,
    arrays: dict[str, Any],
    queue: Any,
    wait_for: Any,
) -> cl.Event:
    """Adds the outputs that it allocates to `arrays`."""
    context = engine.context
    memory: dict[str, Memory] = {}
    events = set(wait_for or ())
    misalignment = 0
    spans = []
    for name in (*call.inputs, *call.written):
        array = arrays[name]
        allocation, start = locate(array)
        _check(name, array, start, context, name in call.written)
        if name in _TENSORS:
            misalignment |= start
        memory[name] = array.base_data, array.offset
        events.update(array.events)
        if array.size:
            spans.append((allocation, start, start + array.nbytes, name))
    if len({span[0] for span in spans}) < len(spans):
        _check_overlaps(spans, call)
    if call.absent:
        allocator = arrays[call.inputs[0]].allocator
        with device_errors("Cannot allocate the outputs"):
            for name, (shape, dtype) in call.absent.items():
                arrays[name] = array = cl_array.Array(queue, shape, dtype, allocator=allocator)
                memory[name] = array.base_data, 0
    event = launcher(misalignment % 16 == 0).run(queue, memory, list(events) or None)
    for name in (*call.written, *call.absent):
        # The launch waited for the array's earlier events. Array.add_event would block the host at 12.
        arrays[name].events[:] = [event]
    return event


def _check(name: str, array: cl_array.Array, start: int, context: cl.Context, written: bool) -> None:
    if array.context != context:
        raise ValueError(
            f"{name}: belongs to another OpenCL context. Create the engine from its queue: Engine({name}.queue)."
        )
    alignment = 16 if name == "scratchpad" else array.dtype.itemsize
    if start % alignment:
        raise ValueError(
            f"{name}: starts at byte {array.offset}, expected a multiple of {alignment}. Pass a copy."
        )
    data: Any = array.base_data
    if data is not None and array.offset + array.nbytes > data.size:
        raise ValueError(
            f"{name}: needs {array.offset + array.nbytes} bytes, but its buffer has {data.size}."
        )
    if written and isinstance(data, cl.MemoryObjectHolder) and data.flags & cl.mem_flags.READ_ONLY:
        raise ValueError(f"{name}: its buffer is read-only. Pass a writable array, or none.")


def _check_overlaps(spans: list[tuple[int, int, int, str]], call: Checked) -> None:
    for position, (allocation, start, end, name) in enumerate(spans):
        if name in call.written:
            for other_allocation, other_start, other_end, other in spans[:position]:
                overlaps = allocation == other_allocation and start < other_end and other_start < end
                if overlaps and not (start == other_start and other in IN_PLACE.get(name, ())):
                    raise overlap_error(name, other)
