"""A call made ready for its device, so that repeating it costs a lookup, allocations and a launch."""

import os
import threading
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from bnorm_ocl.abi import SLOTS
from bnorm_ocl.problem import Problem
from bnorm_ocl.signature import signature
from bnorm_ocl.torch import devices
from bnorm_ocl.torch.call import Spec, Tensors, real_type, recomputing
from bnorm_ocl.torch.collectives import gather
from bnorm_ocl.torch.devices import Step
from bnorm_ocl.torch.layout import arrange
from bnorm_ocl.torch.outline import Gradients, Outline

MAX_PLANS = 2048
_NAMES = Tensors._fields
_NARROW = (torch.float16, torch.bfloat16)
_SRC, _DST, _RESIDUAL, _DIFF_DST, _PARTIALS = map(
    SLOTS.__getitem__, ("src", "dst", "residual", "diff_dst", "partials")
)


def _places(names: Iterable[tuple[str, int]]) -> list[tuple[int, int]]:
    return [(SLOTS[name], place) for name, place in names]


def _add_addresses(addresses: list[int], places: list[tuple[int, int]], tensors: Sequence[Any]) -> None:
    for slot, index in places:
        addresses[slot] = tensors[index].data_ptr()


class Plan(Outline):
    def __init__(self, spec: Spec, tensors: Tensors, grads: int) -> None:
        super().__init__(spec, tensors, grads)
        self.device, self.strides = tensors.src.device, tensors.src.stride()
        self.real = real_type(tensors.src.dtype)
        self.tracks = tensors.running_mean is not None
        inputs = [(name, index) for index, name in enumerate(_NAMES) if tensors[index] is not None]
        dropped = {"src": not self.keeps_src, "residual": not self.keeps_residual}
        # Each of these pairs an argument's slot with its place in a tuple of tensors, or in the notes.
        self.inputs, self.noted = _places(inputs), _places(self.offsets.items())
        self.kept = _places((name, index) for name, index in inputs if index < 8 and not dropped.get(name))
        self.gradients = _places(("diff_" + _NAMES[index], index) for index in range(5) if self.writes[index])
        small = [(name, index) for name, index in inputs if name not in dropped]
        narrow = [name for name, index in small if tensors[index].dtype in _NARROW]  # type: ignore[union-attr]
        self.narrow = frozenset(narrow + ["diff_" + name for name in narrow])

    def _steps(self, problem: Problem) -> list[Step]:
        return devices.steps(problem, self.device, self.spec.ranks, self.narrow)

    @cached_property
    def _forward_steps(self) -> list[Step]:
        return self._steps(self.problem)

    @cached_property
    def _backward_steps(self) -> list[Step]:
        return self._steps(self.backward_problem)

    def _run(self, steps: list[Step], addresses: list[int], notes: Tensor | None) -> None:
        if notes is not None:
            base = notes.data_ptr()
            for slot, offset in self.noted:
                addresses[slot] = base + offset
        aligned = (addresses[_SRC] | addresses[_RESIDUAL] | addresses[_DIFF_DST]) & 15 == 0
        if len(steps) > 1:
            shape = signature(steps[0].desc.problem)["partials"].shapes[0]
            partials = torch.empty(shape, dtype=self.real, device=self.device)
            addresses[_PARTIALS] = partials.data_ptr()
            steps[0].run(addresses.copy(), aligned)
            partials = gather(partials, self.spec)
            addresses[_PARTIALS] = partials.data_ptr()
        steps[-1].run(addresses, aligned)

    def _laid_out(self, x: Any) -> Any:
        return x if x is None or x.stride() == self.strides else arrange(x, self.channels_last)

    def forward(self, tensors: Tensors) -> tuple[Tensor, Tensor | None]:
        if self.tracks and recomputing():
            tensors = tensors.untracked()
            return obtain(self.spec, tensors, self.grads).forward(tensors)
        addresses = [0] * len(SLOTS)
        _add_addresses(addresses, self.inputs, tensors)
        dst = torch.empty_like(tensors.src)
        addresses[_DST] = dst.data_ptr()
        notes = torch.empty(self.notes_size, dtype=torch.uint8, device=self.device) if self.offsets else None
        self._run(self._forward_steps, addresses, notes)
        if self.tracks:
            # PyTorch's batch norm marks only its counter as changed, and its instance norm the statistics.
            changed = tensors[8:10] if self.spec.norm == "instance" else tensors.running_count
            if changed is not None:
                torch.autograd.graph.increment_version(changed)  # type: ignore[arg-type]
        return dst, notes

    def backward(self, grad: Tensor, kept: Tensors, notes: Tensor | None) -> Gradients:
        grad = self._laid_out(grad)
        src, residual = self._laid_out(kept.src), self._laid_out(kept.residual)
        if src is not kept.src or residual is not kept.residual:  # as save_on_cpu gives them back
            kept = kept._replace(src=src, residual=residual)
        addresses, gradients = [0] * len(SLOTS), self.empty_gradients(grad, kept)
        addresses[_DIFF_DST] = grad.data_ptr()
        _add_addresses(addresses, self.kept, kept)
        _add_addresses(addresses, self.gradients, gradients)
        self._run(self._backward_steps, addresses, notes)
        return gradients


_plans: dict[tuple, Plan] = {}
_lock = threading.Lock()


def _key(spec: Spec, tensors: Tensors, grads: int) -> tuple:
    traits = [
        x if x is None else (type(x), x.shape, x.stride(), x.dtype, x.device, x.requires_grad)
        for x in tensors
    ]
    return spec, grads, *traits


def lookup(spec: Spec, tensors: Tensors, grads: int) -> Plan | None:
    """Needs no check before it, because only a call that passed them all has a plan."""
    return _plans.get(_key(spec, tensors, grads))


def obtain(spec: Spec, tensors: Tensors, grads: int) -> Plan:
    """Takes dense tensors that suit the kernels."""
    key = _key(spec, tensors, grads)
    plan = _plans.get(key)
    if plan is None:
        plan = Plan(spec, tensors, grads)
        with _lock:
            if len(_plans) >= MAX_PLANS:
                del _plans[next(iter(_plans))]
            _plans[key] = plan
    return plan


def _forget() -> None:
    global _lock
    _lock = threading.Lock()
    _plans.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget)
