"""A primitive builds a descriptor's kernels and runs them on arrays."""

import sys
import weakref
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pyopencl as cl

from bnorm_ocl import device_arrays, environment, host_arrays, strided
from bnorm_ocl.arguments import Checked, is_on_device
from bnorm_ocl.benchdnn import format_problem
from bnorm_ocl.descriptor import Descriptor
from bnorm_ocl.launcher import Launcher
from bnorm_ocl.variant import Binding

_NONE: frozenset[str] = frozenset()
_MOST_CALL_FORMS = 64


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
        self._forms: dict[tuple[Any, ...], tuple[Checked, bool, Callable[[bool], Launcher]]] = {}
        if environment.read().verbose:
            sources = ", ".join(sorted(set(desc.conf.sources.values())))
            print(f"bnorm_ocl: {format_problem(desc.problem)} # {desc.conf} ({sources})", file=sys.stderr)

    def launcher(
        self, aligned: bool = True, narrow: frozenset[str] = _NONE, per_sample: frozenset[str] = _NONE
    ) -> Launcher:
        """The unchecked way to run, for callers that hold addresses. See `Binding`."""
        key = aligned, narrow, per_sample
        if key not in self._launchers:
            self._launchers[key] = Launcher(self.desc, Binding(*key))
        return self._launchers[key]

    def execute(
        self, *, queue: Any = None, wait_for: Sequence[cl.Event] | None = None, **given: Any
    ) -> Result:
        """Runs on the arrays that docs/api.md names. None means absent, and absent outputs are allocated."""
        engine = self.desc.engine
        engine.runtime.check_process()
        arrays = {name: array for name, array in given.items() if array is not None}
        call, on_device, launcher = self._check(arrays)
        if queue is None and on_device:
            queue = arrays[call.inputs[0]].queue
        queue = engine.queue if queue is None else self._check_queue(queue, call)
        if wait_for and not all(
            isinstance(event, cl.Event) and engine.runtime.name == "opencl" for event in wait_for
        ):
            raise TypeError(
                f"wait_for: got {wait_for!r}, expected a list of pyopencl events on an OpenCL engine."
            )
        if (
            _overwritten
            and self.desc.problem.backward
            and "src" in call.inputs
            and _place(arrays["src"]) in _overwritten
        ):
            raise ValueError(
                "src: forward ran in place and overwrote this array, but backward needs the original. "
                "Run forward with a dst of its own, or pass a copy made before it."
            )
        event = (strided if on_device else host_arrays).run(engine, launcher, call, arrays, queue, wait_for)
        if "dst" in arrays and (_overwritten or "dst" in call.written):
            _note_overwrite(arrays["src"], arrays["dst"])
        result = Result()
        vars(result).update({name: arrays[name] for name in call.outputs})
        if on_device:
            result.event = event
        return result

    def _check(self, arrays: dict[str, Any]) -> tuple[Checked, bool, Callable[[bool], Launcher]]:
        try:
            form = tuple([(name, type(array), array.shape, array.dtype) for name, array in arrays.items()])
            return self._forms[form]
        except (AttributeError, KeyError, TypeError):
            pass
        on_device = is_on_device(arrays)
        if on_device and self.desc.engine.runtime.name != "opencl":
            raise TypeError(
                f"{next(iter(arrays))}: a CUDA engine takes no pyopencl Array. Use Engine('gpu')."
            )
        call = Checked(self.desc.problem, arrays, self.desc.scratchpad_size)
        if len(self._forms) >= _MOST_CALL_FORMS:
            self._forms.clear()
        launcher = partial(self.launcher, narrow=call.narrow, per_sample=call.per_sample)
        checked = self._forms[form] = call, on_device, launcher
        return checked

    def _check_queue(self, queue: Any, call: Checked) -> Any:
        own = self.desc.engine.queue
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


# The arrays that forward last wrote over their own src, by where they lie. Entries go with the arrays.
_overwritten: weakref.WeakValueDictionary[tuple[int, int], Any] = weakref.WeakValueDictionary()


def _place(array: Any) -> tuple[int, int]:
    return (0, array.ctypes.data) if isinstance(array, np.ndarray) else device_arrays.locate(array)


def _note_overwrite(src: Any, dst: Any) -> None:
    place = _place(src)
    if src.size and (dst is src or _place(dst) == place):
        _overwritten[place] = src
    elif _overwritten:
        _overwritten.pop(place, None)
