"""Builds a plan's kernels and enqueues them. Nothing here checks an array."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

from bnorm_ocl import abi
from bnorm_ocl.descriptor import Descriptor
from bnorm_ocl.kernel_values import problem_arguments, stage_arguments
from bnorm_ocl.runtime.base import Launch, Memory
from bnorm_ocl.runtime.direct import Tasks, Team
from bnorm_ocl.tiling import mailbox
from bnorm_ocl.variant import Binding

_SCRATCHPAD, _MAILBOX, _TAG = abi.SLOTS["scratchpad"], abi.SLOTS["mailbox"], abi.SLOTS["tag"]
_GIVEN = {"running_mean": "mean", "running_variance": "variance"}
NULL_HEAD = [0] * len(abi.HEAD)
_NO_BUFFERS: list[Any] = [None] * len(abi.POINTERS)


class Launcher:
    def __init__(self, desc: Descriptor, binding: Binding) -> None:
        self._runtime = desc.engine.runtime
        self.slots = abi.SLOTS
        if desc.problem.reads_running:  # to the kernels they are given statistics that all samples share
            self.slots = abi.SLOTS | {name: abi.SLOTS[given] for name, given in _GIVEN.items()}
            binding = replace(binding, narrow=frozenset(_GIVEN.get(name, name) for name in binding.narrow))
        variant, stages, scratchpad, common = desc.plan(binding)
        source, values = variant.source(binding), problem_arguments(desc, binding) | common
        if desc.problem.phase == "merged":
            values["records"] = desc.problem.ranks
        self.scratchpad_size = scratchpad.size
        self._mailbox_bytes = max(
            (mailbox(variant, stage.tiling).nbytes for stage in stages if stage.tiling), default=0
        )
        self._launches = [
            Launch(
                self._runtime.kernel(source, stage.kernel, variant.registers, variant.local_bytes),
                stage.groups,
                variant.work_group,
                variant.local_bytes if stage.tiling else min(variant.local_bytes, variant.commons_bytes),
                abi.pack_tail(values | stage_arguments(stage, variant), desc.problem.dtype.real),
            )
            for stage in stages
        ]

    def pointers(self, memory: Mapping[str, Memory]) -> tuple[list[int], list[Any]]:
        """The `head` and `buffers` of `run_at`. An array that `memory` does not name is null."""
        head, buffers = NULL_HEAD.copy(), _NO_BUFFERS.copy()
        for name, (buffer, offset) in memory.items():
            slot = self.slots[name]
            head[slot], buffers[slot] = offset, buffer
        return head, buffers

    def run(self, queue: Any, memory: Mapping[str, Memory]) -> Any:
        """Returns an event under OpenCL."""
        return self.run_at(queue, *self.pointers(memory))

    def run_at(
        self, queue: Any, head: list[int], buffers: list[Any] = _NO_BUFFERS, wait_for: Any = None
    ) -> Any:
        """Takes plain addresses, or offsets into `buffers`, in the order of `abi.HEAD`. May change `head`."""
        runtime = self._runtime
        if runtime.forked:
            runtime.check_process()
        lends_scratchpad = self.scratchpad_size and buffers[_SCRATCHPAD] is None and not head[_SCRATCHPAD]
        with runtime.lock:
            if lends_scratchpad or self._mailbox_bytes:
                lane, buffers = runtime.lane(queue), buffers.copy()
                if lends_scratchpad:
                    buffers[_SCRATCHPAD], head[_SCRATCHPAD] = lane.scratchpad(self.scratchpad_size)
                if self._mailbox_bytes:
                    (buffers[_MAILBOX], head[_MAILBOX]), head[_TAG] = lane.mailbox(queue, self._mailbox_bytes)
            return runtime.enqueue(queue, self._launches, buffers, abi.pack_head(*head), wait_for)

    def call(self, head: list[int], team: Team | None = None) -> bool:
        """Runs to the end on this thread or on a team, with no queue. Returns False if it cannot."""
        caller = self._runtime.caller
        if caller is None or (lane := caller.thread.lane) is None:
            return False
        if self.scratchpad_size and not head[_SCRATCHPAD]:
            head[_SCRATCHPAD] = lane.scratchpad(self.scratchpad_size)[1]
        if self._mailbox_bytes:
            (_, head[_MAILBOX]), head[_TAG] = lane.mailbox(None, self._mailbox_bytes)
        groups = self._tasks.groups
        tasks = abi.pack_head(*head).join(self._tasks.pieces)  # a new object, in which the threads count
        if groups < 2:
            caller.run(tasks)
        elif team:
            team(caller.runner, tasks)
        else:
            caller.crew.run(tasks, groups)
        return True

    @cached_property
    def _tasks(self) -> Tasks:
        return Tasks(self._runtime.caller, self._launches, len(abi.pack_head(*NULL_HEAD)))


Launchers = Callable[[bool, frozenset[str], frozenset[str]], Launcher]  # as Primitive.launcher
