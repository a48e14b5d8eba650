"""A primitive builds a descriptor's kernels and runs them on arrays."""

import sys
from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import Any

import pyopencl as cl

from bnorm_ocl import environment, host_arrays, overwritten, strided
from bnorm_ocl.arguments import Checked, is_on_device
from bnorm_ocl.benchdnn import format_problem
from bnorm_ocl.descriptor import Descriptor
from bnorm_ocl.device_arrays import DenseCall, RecentCalls
from bnorm_ocl.launcher import Launcher
from bnorm_ocl.variant import Binding

_NONE: frozenset[str] = frozenset()
_MOST_CALL_FORMS = 64
_form = attrgetter("__class__", "shape", "strides", "dtype")


class Result:
    """The outputs of one call, by name. One that the primitive does not give is None."""

    dst: Any = None
    mean: Any = None
    variance: Any = None
    inv_std: Any = None
    workspace: Any = None
    running_mean: Any = None
    running_variance: Any = None
    running_count: Any = None
    diff_src: Any = None
    diff_residual: Any = None
    diff_scale: Any = None
    diff_shift: Any = None
    diff_pre_bias: Any = None
    partials: Any = None
    event: cl.Event | None = None  # completes when pyopencl outputs are written

    def __repr__(self) -> str:
        return f"<Result with {', '.join(vars(self))}>"


class Primitive:
    """Threads may share one."""

    def __init__(self, desc: Descriptor) -> None:
        if not isinstance(desc, Descriptor):
            raise TypeError(f"desc: got {desc!r}, expected a descriptor such as BatchNormDesc(...).")
        self.desc = desc
        self._launchers: dict[tuple[bool, frozenset[str], frozenset[str]], Launcher] = {}
        self._forms: dict[tuple[Any, ...], Checked] = {}
        self._recent = RecentCalls()
        self._backward = desc.problem.backward
        if environment.read().verbose:
            sources = ", ".join(sorted(set(desc.conf.sources.values())))
            print(f"bnorm_ocl: {format_problem(desc.problem)} # {desc.conf} ({sources})", file=sys.stderr)

    def launcher(
        self, aligned: bool = True, narrow: frozenset[str] = _NONE, per_sample: frozenset[str] = _NONE
    ) -> Launcher:
        """The unchecked way to run, for callers that hold addresses. See `Binding`."""
        key = aligned, narrow, per_sample
        launcher = self._launchers.get(key)
        if launcher is None:
            launcher = self._launchers[key] = Launcher(self.desc, Binding(*key))
        return launcher

    def execute(
        self, *, queue: Any = None, wait_for: Sequence[cl.Event] | None = None, **arrays: Any
    ) -> Result:
        """Runs on the arrays that docs/api.md names. None means absent, and absent outputs are allocated."""
        engine = self.desc.engine
        engine.runtime.check_process()
        for array in arrays.values():
            if array is None:
                arrays = {name: array for name, array in arrays.items() if array is not None}
                break
        dense = self._recent.find(arrays, queue)
        call = dense.call if dense else self._check(arrays)
        if wait_for is not None:
            wait_for = self._check_events(wait_for)
        if self._backward:
            overwritten.check_backward(call, arrays)
        if not dense:
            chosen = self._choose_queue(queue, call, arrays)
            if call.on_device and not call.staged:
                dense = DenseCall(engine, self.launcher, call, arrays, chosen)
                self._recent.add(arrays, queue, dense)

        result = Result()
        if dense:
            result.event, replaced = dense.run(arrays, wait_for), dense.replaced
        elif call.on_device:
            result.event, replaced = strided.run(engine, self.launcher, call, arrays, chosen, wait_for)
        else:
            replaced = host_arrays.run(engine, self.launcher, call, arrays, chosen, wait_for)
        if not self._backward:
            overwritten.note_forward(call, arrays, replaced)
        for name in call.outputs:
            setattr(result, name, arrays[name])
        return result

    def _check(self, arrays: dict[str, Any]) -> Checked:
        try:
            form = (*arrays, *map(_form, arrays.values()))
            return self._forms[form]
        except (AttributeError, KeyError, TypeError):
            pass
        if is_on_device(arrays) and self.desc.engine.runtime.name != "opencl":
            raise TypeError(
                f"{next(iter(arrays))}: a CUDA engine takes no pyopencl Array. Use Engine('gpu')."
            )
        if len(self._forms) >= _MOST_CALL_FORMS:
            self._forms.clear()
        call = self._forms[form] = Checked(self.desc.problem, arrays, self.desc.scratchpad_size)
        return call

    def _check_events(self, wait_for: Any) -> list[cl.Event]:
        events: list[Any] = list(wait_for) if isinstance(wait_for, Iterable) else [None]
        if not all(
            isinstance(event, cl.Event) and self.desc.engine.runtime.name == "opencl" for event in events
        ):
            raise TypeError(
                f"wait_for: got {wait_for!r}, expected a list of pyopencl events on an OpenCL engine."
            )
        return events

    def _choose_queue(self, queue: Any, call: Checked, arrays: dict[str, Any]) -> Any:
        own = self.desc.engine.queue
        if queue is None and call.on_device:
            queue = arrays[call.inputs[0]].queue
        if queue is None:
            return own
        if queue is own or (isinstance(own, int) and isinstance(queue, int)):
            return queue
        if not (isinstance(queue, cl.CommandQueue) and isinstance(own, cl.CommandQueue)):
            raise TypeError(
                f"queue: got {queue!r}, expected a pyopencl queue, or on a CUDA engine a stream's handle."
            )
        if queue.context != own.context or queue.device != own.device:
            raise ValueError(
                f"queue: it, or the queue of {call.inputs[0]}, belongs to another OpenCL context or device. "
                "Create the engine from it: Engine(queue)."
            )
        return queue
