"""Checks a call's arrays against the signature, before anything is written."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyopencl.array as cl_array

from bnorm_ocl import abi
from bnorm_ocl.problem import Problem
from bnorm_ocl.signature import Argument, signature

# An output may be the very array of one of these inputs: each element is read before it is written.
IN_PLACE = {
    "dst": ("src", "residual"),
    "diff_src": ("diff_dst", "src"),
    "diff_residual": ("diff_dst", "residual"),
}
_ENABLED_BY = {
    "scale": "Flags.SCALE",
    "shift": "Flags.SHIFT",
    "residual": "residual=True",
    "pre_bias": "pre_bias='channel' or 'sample'",
    "mask": "masked=True",
    "mean": "Flags.GIVEN_STATS",
    "variance": "Flags.GIVEN_STATS",
    "running_mean": "running=RunningStats()",
    "running_variance": "running=RunningStats()",
    "running_count": "running=RunningStats()",
    "workspace": "ReLU and prop='training'",
}


class Checked:
    """What follows from the shapes, strides and types of a call's arrays. Like calls share one of these."""

    def __init__(self, problem: Problem, arrays: Mapping[str, Any], scratchpad_size: int) -> None:
        self.on_device = is_on_device(arrays)
        table = signature(problem)
        given = {name: array for name, array in arrays.items() if name != "scratchpad"}
        for name, array in given.items():
            if name not in table:
                raise _unexpected(name, problem, table)
            _check(name, array, table[name], problem)
        for name, argument in table.items():
            if name not in given and argument.role != "out" and not argument.optional:
                raise _missing(name, argument, problem)
        if "scratchpad" in arrays:
            _check_scratchpad(arrays["scratchpad"], scratchpad_size)

        # In one order however the keywords came, since the first, a whole tensor, gives the default queue.
        self.inputs = [name for name in abi.POINTERS if name in given and table[name].role == "in"]
        self.written = [name for name in arrays if name == "scratchpad" or table[name].written]
        self.passed = self.inputs + self.written
        self.host_form: Any = None  # see host_arrays.run
        self.staged = [name for name in self.passed if not _is_dense(arrays[name])]
        self.updated = [name for name in given if table[name].role == "inout"]
        self.absent: dict[str, tuple[tuple[int, ...], np.dtype]] = {}  # outputs to allocate
        for name, argument in table.items():
            if name not in given and argument.role == "out" and not argument.optional:
                self.absent[name] = _gradient_shape(name, given) or argument.shapes[0], argument.dtypes[0]
        self.outputs = [name for name in (*self.written, *self.absent) if name != "scratchpad"]
        self.used = [*self.passed, *self.absent]
        forms = {
            name: (given[name].shape, given[name].dtype) for name in given if table[name].role != "ignored"
        }
        forms |= self.absent
        self.narrow = frozenset(
            name for name, (_, dtype) in forms.items() if name in abi.SMALL_ARRAYS and dtype.itemsize == 2
        )
        self.per_sample = frozenset(
            name for name, (shape, _) in forms.items() if shape != table[name].shapes[0]
        )


def is_on_device(arrays: Mapping[str, Any]) -> bool:
    """Whether the arrays are all pyopencl's rather than all NumPy's."""
    kinds: dict[bool, str] = {}
    for name, array in arrays.items():
        if not isinstance(array, np.ndarray | cl_array.Array) or isinstance(array, np.ma.MaskedArray):
            raise TypeError(
                f"{name}: got {type(array).__name__}, expected a plain NumPy array or a pyopencl Array. "
                "Convert it with np.asarray; for PyTorch tensors use bnorm_ocl.torch, and for a mask use "
                "masked=True."
            )
        kinds.setdefault(isinstance(array, cl_array.Array), name)
    if len(kinds) > 1:
        raise TypeError(
            f"{kinds[False]}: got a NumPy array, but {kinds[True]} is a pyopencl Array. Pass one kind, with "
            "pyopencl.array.to_device or Array.get."
        )
    return True in kinds


def check_spans(call: Checked, spans: list[tuple[int, int, str]]) -> list[str]:
    """Takes each dense array's first byte, end and name. Returns the inputs that an output replaces."""
    spans.sort()
    replaced = []
    reach = 0
    for span in spans:
        start, end, name = span
        if start < reach and start < end:
            for other_start, other_end, other in spans[: spans.index(span)]:
                if start < other_end:
                    first, last = sorted((name, other), key=call.passed.index)
                    if start == other_start and first in IN_PLACE.get(last, ()):
                        replaced.append(first)
                    elif last in call.written:
                        raise overlap_error(last, first)
        if end > reach:
            reach = end
    return replaced


def overlap_error(written: str, other: str) -> ValueError:
    allowed = " or ".join(IN_PLACE.get(written, ()))
    mend = f", or exactly the array of {allowed}" if allowed else ""
    return ValueError(f"{written}: overlaps {other} in memory. Pass an array of its own{mend}.")


def _is_dense(array: Any) -> bool:
    return array.flags.c_contiguous and array.dtype.isnative


def _check_scratchpad(array: Any, nbytes: int) -> None:
    if array.dtype.hasobject:
        raise TypeError(f"scratchpad: got dtype {array.dtype}, expected plain bytes. Pass a uint8 array.")
    if array.nbytes < nbytes:
        raise ValueError(
            f"scratchpad: got {array.nbytes} bytes, expected at least desc.scratchpad_size, {nbytes}. "
            "Pass a larger one, or none."
        )


def _gradient_shape(name: str, given: Mapping[str, Any]) -> tuple[int, ...] | None:
    """A parameter's gradient has the parameter's shape; an absent shift is taken to be as scale."""
    sources = {"diff_scale": ("scale",), "diff_shift": ("shift", "scale")}.get(name, ())
    return next((given[source].shape for source in sources if source in given), None)


def _check(name: str, array: Any, argument: Argument, problem: Problem) -> None:
    if array.shape not in argument.shapes:
        raise ValueError(
            f"{name}: got shape {array.shape}, expected {' or '.join(map(str, argument.shapes))} for "
            f"{problem.layout} data of shape {problem.shape}. Reshape it, or create a descriptor for it."
        )
    native = array.dtype if isinstance(array, cl_array.Array) else array.dtype.newbyteorder("=")
    if native not in argument.dtypes:
        raise TypeError(
            f"{name}: got dtype {array.dtype}, expected {' or '.join(map(str, argument.dtypes))}. "
            "Convert it with astype."
        )


def _unexpected(name: str, problem: Problem, table: Mapping[str, Argument]) -> Exception:
    message = f"{name}: this {problem.direction} primitive takes only {', '.join(table)}. Leave it out"
    if name not in abi.POINTERS or name == "mailbox":
        return TypeError(message + ".")
    enabler = _ENABLED_BY.get(name.removeprefix("diff_"))
    return ValueError(message + (f", or create the descriptor with {enabler}." if enabler else "."))


def _missing(name: str, argument: Argument, problem: Problem) -> ValueError:
    what = f"an array of shape {argument.shapes[0]} and dtype {argument.dtypes[0]}"
    if problem.backward and name != "diff_dst":
        mend = f"Pass forward's {name}"
    elif name == "running_count":
        mend = "A cumulative average needs the number of batches so far; pass np.zeros((), np.int64) at first"
    else:
        mend = "Pass it" + (
            f", or create the descriptor without {_ENABLED_BY[name]}" if name in _ENABLED_BY else ""
        )
    return ValueError(f"{name}: is missing, expected {what}. {mend}.")
