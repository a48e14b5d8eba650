"""Runs a primitive on pyopencl arrays, with no copy and no wait."""

import weakref
from collections.abc import Iterable
from functools import lru_cache, partial
from operator import attrgetter
from typing import Any

import numpy as np
import pyopencl as cl
import pyopencl.array as cl_array

from bnorm_ocl import abi
from bnorm_ocl.arguments import Checked, check_spans
from bnorm_ocl.engine import Engine
from bnorm_ocl.errors import DeviceError
from bnorm_ocl.launcher import Launchers
from bnorm_ocl.runtime.base import Memory
from bnorm_ocl.runtime.opencl import is_in_order

_TENSORS = frozenset(abi.TENSORS)
_MOST_RECENT_CALLS = 1024
_NO_QUEUE = object()  # not None, which is a user event's queue
_READ_ONLY = cl.mem_flags.READ_ONLY
_new_array = partial(object.__new__, cl_array.Array)
_describe = attrgetter("base_data", "offset", "shape", "strides", "dtype", "queue")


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


class DenseCall:
    """A call on dense arrays, with all that the driver had to be asked. It holds their buffers, not them."""

    def __init__(
        self, engine: Engine, launchers: Launchers, call: Checked, arrays: dict[str, Any], queue: Any
    ) -> None:
        context = engine.context
        memory: dict[str, Memory] = {}
        misalignment = 0
        spans = []
        for name in call.passed:
            array = arrays[name]
            allocation, start = locate(array)
            _check(name, array, start, context, name in call.written)
            if name in _TENSORS:
                misalignment |= start
            memory[name] = array.base_data, array.offset
            start += allocation << 64
            spans.append((start, start + array.nbytes, name))
        self.replaced = check_spans(call, spans)
        self.call, self._queue, self._lock = call, queue, engine.runtime.lock
        self._ordered_queue = queue if is_in_order(queue) else _NO_QUEUE
        self._launcher = launchers(misalignment % 16 == 0, call.narrow, call.per_sample)
        self._head, self._buffers = self._launcher.pointers(memory)
        slots = self._launcher.slots
        self._absent = [(name, slots[name], _pattern(context, *form)) for name, form in call.absent.items()]
        self._new_buffer = partial(cl.Buffer, context, cl.mem_flags.READ_WRITE)
        # A pool hands out memory that work on its own queue may still be using.
        own_queue = arrays[call.inputs[0]].queue
        self._shares_allocator = own_queue is None or own_queue == queue

    def run(self, arrays: dict[str, Any], wait_for: Any) -> cl.Event:
        """Adds the outputs that it allocates to `arrays`."""
        buffers = self._allocate(arrays) if self._absent else self._buffers
        with self._lock:  # views share their events, and another thread's must not be lost
            event = self._launcher.run_at(
                self._queue, self._head.copy(), buffers, self._earlier(arrays, wait_for)
            )
            record(event, arrays, self.call.written)
        for name in self.call.absent:
            arrays[name].events.append(event)
        return event

    def _allocate(self, arrays: dict[str, Any]) -> list[Any]:
        allocator = arrays[self.call.inputs[0]].allocator if self._shares_allocator else None
        allocate, buffers = self._new_buffer if allocator is None else allocator, self._buffers.copy()
        try:
            for name, slot, pattern in self._absent:
                # A copy of the pattern, since even `empty_like` takes several times as long as the driver.
                arrays[name] = array = _new_array()
                array.__dict__ = pattern.copy()
                array.queue, array.allocator, array.events = self._queue, allocator, []
                array.base_data = buffers[slot] = allocate(array.nbytes) if array.nbytes else None
        except cl.Error as error:
            raise DeviceError(f"Cannot allocate the outputs: {error}") from error
        return buffers

    def _earlier(self, arrays: dict[str, Any], wait_for: Any) -> list[cl.Event] | None:
        """The events to wait for. The driver charges for each, and an in-order queue's own are implied."""
        earlier = list(wait_for) if wait_for else []
        last, ordered_queue = None, self._ordered_queue
        for name in self.call.passed:
            for event in arrays[name].events:
                if event is not last:
                    last = event
                    if event.command_queue != ordered_queue:
                        earlier.append(event)
        return earlier or None


class RecentCalls:
    """Finds the DenseCall of arrays that come again. It forgets one as soon as any of its arrays dies."""

    def __init__(self) -> None:
        self._calls: dict[tuple[Any, ...], tuple[DenseCall, list[Any], object]] = {}

    def find(self, arrays: dict[str, Any], queue: Any) -> DenseCall | None:
        entry = self._calls and self._calls.get(_identify(arrays, queue))
        # An Array's attributes can be assigned, as in swapping two buffers.
        return entry[0] if entry and entry[1] == [*map(_describe, arrays.values())] else None

    def add(self, arrays: dict[str, Any], queue: Any, dense: DenseCall) -> None:
        if len(self._calls) >= _MOST_RECENT_CALLS:
            self._calls.clear()
        key = _identify(arrays, queue)
        forget = partial(self._calls.pop, key)  # the dead reference becomes pop's default
        watches = [weakref.ref(array, forget) for array in arrays.values()]
        self._calls[key] = dense, [*map(_describe, arrays.values())], watches

    def __del__(self) -> None:
        self._calls.clear()  # the entries refer back to the dictionary


def _identify(arrays: dict[str, Any], queue: Any) -> tuple[Any, ...]:
    """The identities stay unique: a DenseCall holds its queue, and is forgotten with its arrays."""
    return id(queue), *arrays, *map(id, arrays.values())


def record(event: cl.Event, arrays: dict[str, Any], names: Iterable[str]) -> None:
    """Replaces the arrays' events by one that follows them. Array.add_event would block the host at 12."""
    for name in names:
        events = arrays[name].events
        if len(events) == 1 and type(events[0]) is cl.Event:
            events[0] = event
        else:
            events[:] = *filter(_blocks_if_dropped, events), event


def _blocks_if_dropped(event: cl.Event) -> bool:
    """A transfer's event guards host memory, so its destructor waits for the transfer."""
    return (
        isinstance(event, cl.NannyEvent)
        and event.command_execution_status > cl.command_execution_status.COMPLETE
    )


@lru_cache(256)
def _pattern(context: cl.Context, shape: tuple[int, ...], dtype: np.dtype) -> dict[str, Any]:
    """The attributes of an array without memory."""
    return vars(cl_array.Array(context, shape, dtype, data=object()))


def _check(name: str, array: cl_array.Array, start: int, context: cl.Context, written: bool) -> None:
    if array.context != context:
        raise ValueError(
            f"{name}: belongs to another OpenCL context. "
            f"Create the engine from its queue: Engine({name}.queue)."
        )
    alignment = 16 if name == "scratchpad" else array.dtype.itemsize
    if start % alignment:
        raise ValueError(
            f"{name}: starts at byte {array.offset}, expected a multiple of {alignment}. Pass a copy."
        )
    data: Any = array.base_data
    if data is not None and not 0 <= array.offset <= data.size - array.nbytes:
        raise bounds_error(name, array.offset, array.offset + array.nbytes, data.size)
    if written and is_read_only(data):
        raise ValueError(f"{name}: its buffer is read-only. Pass a writable array, or none.")


def is_read_only(data: Any) -> bool:
    return isinstance(data, cl.MemoryObjectHolder) and bool(data.flags & _READ_ONLY)


def bounds_error(name: str, low: int, high: int, size: int) -> ValueError:
    return ValueError(f"{name}: reaches from byte {low} to {high}, but its buffer has {size}.")
