"""A call made ready for its device, so that repeating it costs a lookup, allocations and a launch."""

import os
import threading
from collections.abc import Iterable
from functools import cached_property

import torch
from torch import Tensor, empty, is_grad_enabled, uint8
from torch._C import _increment_version

from bnorm_ocl.abi import SLOTS
from bnorm_ocl.launcher import NULL_HEAD
from bnorm_ocl.problem import Problem
from bnorm_ocl.signature import signature
from bnorm_ocl.torch import devices, outputs
from bnorm_ocl.torch.call import RESIDUAL_AT, SRC_AT, Fields, Spec, Tensors, real_type, recomputing
from bnorm_ocl.torch.collectives import gather
from bnorm_ocl.torch.devices import Step
from bnorm_ocl.torch.guards import Guard
from bnorm_ocl.torch.layout import arrange, is_lazy
from bnorm_ocl.torch.outline import GRAD_AT, Gradients, Outline, wanted_grads

MAX_PLANS = 2048
_NAMES = Tensors._fields
_NARROW = (torch.float16, torch.bfloat16)
_SRC, _DST, _RESIDUAL, _DIFF_DST, _PARTIALS = map(
    SLOTS.__getitem__, ("src", "dst", "residual", "diff_dst", "partials")
)


def _places(names: Iterable[tuple[str, int]]) -> list[tuple[int, int]]:
    return [(SLOTS[name], place) for name, place in names]


class Plan(Outline):
    def __init__(self, spec: Spec, tensors: Tensors, grads: int) -> None:
        super().__init__(spec, tensors, grads)
        self.device, self.strides = tensors.src.device, tensors.src.stride()
        self.empty_like, self.empty = outputs.allocators(self.device, self.problem.nbytes)
        self.real = real_type(tensors.src.dtype)
        self.tracks = tensors.running_mean is not None
        inputs = [(name, index) for index, name in enumerate(_NAMES) if tensors[index] is not None]
        # Each of these pairs an argument's slot with its place in a tuple of tensors, or in the notes.
        self.inputs, self.noted = _places(inputs), _places(self.offsets.items())
        self.read_backward = _places(
            [*((_NAMES[index], index) for index in self.kept), ("diff_dst", GRAD_AT)]
        )
        self.full_size = [index for _, index in self.read_backward if index in (SRC_AT, RESIDUAL_AT, GRAD_AT)]
        self.gradients = [(SLOTS["diff_" + _NAMES[index]], index, model) for index, model in self.writes]
        # PyTorch's batch norm marks only its counter as changed, and its instance norm the statistics.
        changed = slice(8, 10) if spec.norm == "instance" else slice(10, 11)
        self.changed = changed if self.tracks and tensors[changed.start] is not None else None
        small = [(name, index) for name, index in inputs if index not in (SRC_AT, RESIDUAL_AT)]
        narrow = [name for name, index in small if tensors[index].dtype in _NARROW]  # type: ignore[union-attr]
        self.narrow = frozenset(narrow + ["diff_" + name for name in narrow])

    def _steps(self, problem: Problem, *later: Problem) -> list[Step]:
        return devices.steps(problem, self.device, self.spec.ranks, self.narrow, later)

    @cached_property
    def _forward_steps(self) -> list[Step]:
        return self._steps(self.problem, *[self.backward_problem] * bool(self.grads))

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
            partials = empty(shape, dtype=self.real, device=self.device)
            addresses[_PARTIALS] = partials.data_ptr()
            steps[0].run(addresses.copy(), aligned)
            partials = gather(partials, self.spec)
            addresses[_PARTIALS] = partials.data_ptr()
        steps[-1].run(addresses, aligned)

    def forward(self, tensors: Fields) -> tuple[Tensor, Tensor | None]:
        if self.tracks and recomputing():
            tensors = Tensors(*tensors[:8])
            return obtain(self.spec, tensors, self.grads).forward(tensors)
        addresses = NULL_HEAD.copy()
        for slot, index in self.inputs:
            addresses[slot] = tensors[index].data_ptr()
        dst = self.empty_like(tensors[SRC_AT])
        addresses[_DST] = dst.data_ptr()
        notes = self.empty(self.notes_size, dtype=uint8, device=self.device) if self.offsets else None
        self._run(self._forward_steps, addresses, notes)
        if self.changed:
            _increment_version(tensors[self.changed])
        return dst, notes

    def backward(self, grad: Tensor, kept: Fields, notes: Tensor | None) -> Gradients:
        tensors, addresses = [*kept, grad], NULL_HEAD.copy()
        for index in self.full_size:  # save_on_cpu, for one, gives tensors back in another layout
            if tensors[index].stride() != self.strides:
                tensors[index] = arrange(tensors[index], self.channels_last)
        for slot, index in self.read_backward:
            addresses[slot] = tensors[index].data_ptr()
        gradients: Gradients = [None] * 5
        for slot, index, model in self.gradients:
            gradients[index] = gradient = self.empty_like(tensors[model])
            addresses[slot] = gradient.data_ptr()
        self._run(self._backward_steps, addresses, notes)
        return gradients


_plans: dict[tuple, Plan] = {}
_guarded: dict[tuple, list[tuple[Guard, Plan]]] = {}  # a quicker way to some of those
_lock = threading.Lock()


def _key(spec: Spec, tensors: Tensors, grads: int) -> tuple:
    traits = [
        x if x is None else (type(x), x.shape, x.stride(), x.dtype, x.device, x.requires_grad, is_lazy(x))
        for x in tensors
    ]
    return spec, grads, *traits


def lookup(spec: Spec, tensors: Tensors, grads: int) -> Plan | None:
    """Needs no check before it, because only a call that passed them all has a plan."""
    return _plans.get(_key(spec, tensors, grads))


def recall(spec: Fields, tensors: Fields) -> Plan | None:
    """As `lookup`, for the gradients that are wanted now, and quicker for a call that comes again."""
    src = tensors[SRC_AT]
    adds_src = tensors[RESIDUAL_AT] is src
    key = spec, src.shape, adds_src, is_grad_enabled(), *map(type, tensors)
    for guard, found in _guarded.get(key, ()):
        if guard.passes(tensors):
            return found
    named = Tensors(*tensors)
    plan = lookup(Spec(*spec), named, wanted_grads(named))
    if plan is not None:
        places = [index for _, index in plan.inputs if not (adds_src and index == RESIDUAL_AT)]
        if (guard := Guard(tensors, places)).passes(tensors):
            _guarded.setdefault(key, []).append((guard, plan))
    return plan


def obtain(spec: Spec, tensors: Tensors, grads: int) -> Plan:
    """Takes dense tensors that suit the kernels."""
    key = _key(spec, tensors, grads)
    plan = _plans.get(key)
    if plan is None:
        plan = Plan(spec, tensors, grads)
        with _lock:
            if len(_plans) >= MAX_PLANS:
                del _plans[next(iter(_plans))]
                _guarded.clear()
            _plans[key] = plan
    return plan


def _forget() -> None:
    global _lock
    _lock = threading.Lock()
    _plans.clear()
    _guarded.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget)
