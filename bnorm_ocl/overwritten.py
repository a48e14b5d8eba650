"""Remembers the inputs that forward replaced in place, so that backward can refuse them."""

import weakref
from typing import Any

import numpy as np

from bnorm_ocl import device_arrays, host_arrays
from bnorm_ocl.arguments import IN_PLACE, Checked

_arrays: dict[tuple[int, int], weakref.ref[Any]] = {}  # by where they lie; entries go with the arrays


def note_forward(call: Checked, arrays: dict[str, Any], replaced: list[str]) -> None:
    """An input that this forward left alone is again fit for a backward."""
    if replaced or _arrays:
        for name in IN_PLACE["dst"]:
            if name in call.inputs and arrays[name].size:
                _note(arrays[name], name in replaced)


def check_backward(call: Checked, arrays: dict[str, Any]) -> None:
    if _arrays:
        for name in IN_PLACE["dst"]:
            if name in call.inputs and _place(arrays[name]) in _arrays:
                raise ValueError(
                    f"{name}: forward ran in place and overwrote this array, but backward needs the "
                    "original. Run forward with a dst of its own, or pass a copy made before it."
                )


def _note(array: Any, replaced: bool) -> None:
    place, forget = _place(array), _arrays.pop
    if replaced:
        _arrays[place] = weakref.ref(array, lambda _: forget(place, None))
    else:
        forget(place, None)


def _place(array: Any) -> tuple[int, int]:
    return (0, host_arrays.address(array)) if isinstance(array, np.ndarray) else device_arrays.locate(array)
