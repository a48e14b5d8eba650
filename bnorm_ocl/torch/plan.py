"""A call made ready for its device, so that repeating it costs a dictionary lookup, allocations and a launch."""

import os
import threading
from functools import cached_property

import torch
from torch import Tensor

from bnorm_ocl.problem import Problem
from bnorm_ocl.signature import signature
from bnorm_ocl.torch import devices
from bnorm_ocl.torch.call import Spec, Tensors, real_type, recomputing
from bnorm_ocl.torch.collectives import gather
from bnorm_ocl.torch.devices import Memory, Step
from bnorm_ocl.torch.layout import arrange
from bnorm_ocl.torch.outline import Gradients, Outline

MAX_PLANS = 2048
_NAMES = Tensors._fields
_GRADIENTS = tuple("diff_" + name for name in _NAMES[:5])


class Plan(Outline):
    def __init__(self, spec: Spec, tensors: Tensors, grads: int) -> None:
        super().__init__(spec, tensors, grads)
        self.device, self.strides = tensors.src.device, tensors.src.stride()
        self.real = real_type(tensors.src.dtype)
        self.tracks = tensors.running_mean is not None
        narrow = [
            name
            for name, x in zip(_NAMES, tensors, strict=True)
            if name not in ("src", "residual")
            and x is not None
            and x.dtype in (torch.float16, torch.bfloat16)
        ]
        self.narrow = frozenset(narrow + ["diff_" + name for name in narrow])

    def _steps(self, problem: Problem) -> list[Step]:
        return devices.steps(problem, self.device, self.spec.ranks, self.narrow)

    @cached_property
    def _forward_steps(self) -> list[Step]:
        return self._steps(self.problem)

    @cached_property
    def _backward_steps(self) -> list[Step]:
        return self._steps(self.backward_problem)

    def _run(self, steps: list[Step], memory: Memory, notes: Tensor | None, starts: int) -> None:
        """`starts` is the bitwise or of the addresses of the full-size inputs."""
        if notes is not None:
            base = notes.data_ptr()
            for name, offset in self.offsets.items():
                memory[name] = (None, base + offset)
        aligned = starts & 15 == 0
        if len(steps) > 1:
            shape = signature(steps[0].desc.problem)["partials"].shapes[0]
            partials = torch.empty(shape, dtype=self.real, device=self.device)
            steps[0].run({**memory, "partials": (None, partials.data_ptr())}, aligned)
            partials = gather(partials, self.spec)
            memory["partials"] = (None, partials.data_ptr())
        steps[-1].run(memory, aligned)

    def forward(self, tensors: Tensors) -> tuple[Tensor, Tensor | None]:
        if self.tracks and recomputing():
            tensors = tensors.untracked()
            return obtain(self.spec, tensors, self.grads).forward(tensors)
        memory, starts = _addresses(tensors)
        dst = torch.empty_like(tensors.src)
        memory["dst"] = (None, dst.data_ptr())
        notes = torch.empty(self.notes_size, dtype=torch.uint8, device=self.device) if self.offsets else None
        self._run(self._forward_steps, memory, notes, starts)
        if self.tracks:
            # PyTorch's batch norm marks only its counter as changed, and its instance norm the statistics.
            changed = tensors[8:10] if self.spec.norm == "instance" else tensors.running_count
            if changed is not None:
                torch.autograd.graph.increment_version(changed)  # type: ignore[arg-type]
        return dst, notes

    def backward(self, grad: Tensor, kept: Tensors, notes: Tensor | None) -> Gradients:
        if grad.stride() != self.strides:
            grad = arrange(grad, self.channels_last)
        memory, starts = _addresses(kept)
        address = grad.data_ptr()
        memory["diff_dst"] = (None, address)
        gradients = self.empty_gradients(grad, kept)
        for name, x in zip(_GRADIENTS, gradients, strict=True):
            if x is not None:
                memory[name] = (None, x.data_ptr())
        self._run(self._backward_steps, memory, notes, starts | address)
        return gradients


def _addresses(tensors: Tensors) -> tuple[Memory, int]:
    memory = {name: (None, x.data_ptr()) for name, x in zip(_NAMES, tensors, strict=True) if x is not None}
    return memory, memory.get("src", (None, 0))[1] | memory.get("residual", (None, 0))[1]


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
