"""Runs a problem on the memory of PyTorch's tensors, with no copy, or says why a device cannot."""

import ctypes
import functools
import math
import os
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from bnorm_ocl.abi import SLOTS
from bnorm_ocl.descriptor import Descriptor
from bnorm_ocl.engine import Engine, default_engine
from bnorm_ocl.errors import DeviceError
from bnorm_ocl.primitive import Primitive
from bnorm_ocl.problem import Problem
from bnorm_ocl.signature import signature
from bnorm_ocl.torch import openmp, warming
from bnorm_ocl.variant import Binding

_announced: set[str] = set()


def _engine(device: torch.device) -> Engine:
    return default_engine("cpu" if device.type == "cpu" else f"cuda:{device.index}")


@functools.cache
def why_unusable(device: torch.device) -> str | None:
    if device.type == "cuda" and torch.version.hip:
        return "There is no runtime for ROCm."
    if device.type not in ("cpu", "cuda"):
        return "There is no runtime for it."
    try:
        _engine(device).runtime.check_process()
    except DeviceError as error:
        return str(error)
    return None


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=why_unusable.cache_clear)


@torch.compiler.assume_constant_result
def usable(device: torch.device) -> bool:
    """Says once why a device is not."""
    if device.type == "meta":
        return False
    reason = why_unusable(device)
    if reason is not None and device.type not in _announced:
        _announced.add(device.type)
        warnings.warn(f"bnorm_ocl runs PyTorch's own operators on {device.type}. {reason}", stacklevel=2)
    return reason is None


class Step:
    """One descriptor, ready to run. `narrow` names the small arrays that have the data's 16-bit type."""

    def __init__(self, desc: Descriptor, device: torch.device, narrow: frozenset[str]) -> None:
        self.desc, self.device, self.narrow = desc, device, narrow
        self.primitive, self._index = Primitive(desc), device.index

    def run(self, addresses: list[int], aligned: bool) -> None:
        raise NotImplementedError


class CudaStep(Step):
    def run(self, addresses: list[int], aligned: bool) -> None:
        launcher = self.primitive.launcher(aligned, self.narrow)
        if launcher.scratchpad_size:
            # The allocator hands this out again only to later work on the same stream.
            scratchpad = torch.empty(launcher.scratchpad_size, dtype=torch.uint8, device=self.device)
            addresses[SLOTS["scratchpad"]] = scratchpad.data_ptr()
        launcher.run_at(torch._C._cuda_getCurrentRawStream(self._index), addresses)


class HostStep(Step):
    def run(self, addresses: list[int], aligned: bool) -> None:
        launcher, elements = self.primitive.launcher(aligned, self.narrow), self.desc.lowered.view.size
        if (team := openmp.team_for(elements)) and launcher.call(addresses, team):
            return
        queue = self.desc.engine.queue
        try:
            launcher.run_at(queue, addresses)
        finally:  # or an interrupt would free tensors that a kernel still writes
            openmp.finish(queue, elements)


class NumpyStep(Step):
    """For a CPU driver whose kernels cannot take a host address."""

    def run(self, addresses: list[int], aligned: bool) -> None:
        arrays: dict[str, Any] = {}
        for name, argument in signature(self.desc.problem).items():
            if addresses[SLOTS[name]] or not math.prod(argument.shapes[0]):
                shape, dtype = argument.shapes[0], argument.dtypes[-1 if name in self.narrow else 0]
                room = (ctypes.c_char * (math.prod(shape) * dtype.itemsize)).from_address(
                    addresses[SLOTS[name]]
                )
                arrays[name] = np.frombuffer(memoryview(room), dtype).reshape(shape)
        self.primitive.execute(**arrays)


def _step_type(engine: Engine, device: torch.device) -> type[Step]:
    return CudaStep if device.type == "cuda" else HostStep if engine.runtime.host_pointers else NumpyStep


def steps(
    problem: Problem, device: torch.device, ranks: int, narrow: frozenset[str], later: Sequence[Problem]
) -> list[Step]:
    """The whole problem, or its halves around the ranks' exchange of partials. `later` ones will follow."""
    engine = _engine(device)
    desc = Descriptor(engine, problem)
    if device.type == "cuda" and ranks == 1:
        warming.compile_with_others(desc, later, Binding(narrow=narrow))
    return [
        _step_type(engine, device)(part, device, narrow)
        for part in (desc.split(ranks) if ranks > 1 else [desc])
    ]
