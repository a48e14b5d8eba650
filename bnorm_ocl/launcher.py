"""Builds a plan's kernels and enqueues them. Nothing here checks an array."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from bnorm_ocl import abi
from bnorm_ocl.descriptor import Descriptor
from bnorm_ocl.runtime.base import Launch, Memory
from bnorm_ocl.stages import Stage
from bnorm_ocl.tiling import duty_width, mailbox_bytes
from bnorm_ocl.variant import Binding, Variant

_SLOTS = {name: slot for slot, name in enumerate(abi.HEAD)}
_SCRATCHPAD, _MAILBOX, _TAG = _SLOTS["scratchpad"], _SLOTS["mailbox"], _SLOTS["tag"]
_GIVEN = {"running_mean": "mean", "running_variance": "variance"}
_PREFETCH_BYTES = 2048
_LEAST_PATIENCE_US = 30


class Launcher:
    def __init__(self, desc: Descriptor, binding: Binding) -> None:
        self._runtime = desc.engine.runtime
        self._slots = _SLOTS
        if desc.problem.reads_running:  # to the kernels they are given statistics that all samples share
            self._slots = _SLOTS | {name: _SLOTS[given] for name, given in _GIVEN.items()}
            binding = replace(binding, narrow=frozenset(_GIVEN.get(name, name) for name in binding.narrow))
        variant, stages, scratchpad, common = desc.plan(binding)
        source, values = variant.source(binding), _problem_arguments(desc, binding) | common
        if desc.problem.phase == "merged":
            values["records"] = desc.problem.ranks
        self.scratchpad_size = scratchpad.size
        self._mailbox_bytes = max(
            (mailbox_bytes(variant, stage.tiling) for stage in stages if stage.tiling), default=0
        )
        self._launches = [
            Launch(
                self._runtime.kernel(source, stage.kernel, variant.registers, variant.local_bytes),
                stage.groups,
                variant.work_group,
                variant.local_bytes if stage.tiling else min(variant.local_bytes, variant.commons_bytes),
                abi.pack_tail(values | _stage_arguments(stage, variant), desc.problem.dtype.real),
            )
            for stage in stages
        ]

    def run(self, queue: Any, memory: Mapping[str, Memory], wait_for: Any = None) -> Any:
        """Returns an event under OpenCL. An array that `memory` does not name is null."""
        runtime, slots = self._runtime, self._slots
        buffers: list[Any] = [None] * _TAG
        head = [0] * (_TAG + 1)
        for name, (buffer, offset) in memory.items():
            slot = slots[name]
            buffers[slot] = buffer
            head[slot] = offset
        lends_scratchpad = self.scratchpad_size and "scratchpad" not in memory
        if runtime.forked:
            runtime.check_process()
        with runtime.lock:
            if lends_scratchpad or self._mailbox_bytes:
                lane = runtime.lane(queue)
                if lends_scratchpad:
                    buffers[_SCRATCHPAD], head[_SCRATCHPAD] = lane.scratchpad(self.scratchpad_size)
                if self._mailbox_bytes:
                    (buffers[_MAILBOX], head[_MAILBOX]), head[_TAG] = lane.mailbox(queue, self._mailbox_bytes)
            return runtime.enqueue(queue, self._launches, buffers, abi.pack_head(*head), wait_for)


def _problem_arguments(desc: Descriptor, binding: Binding) -> dict[str, Any]:
    problem, view = desc.problem, desc.lowered.view
    activation, running = problem.activation, problem.running
    weight = (running and running.new_weight) or 0.0
    scalars = {
        "eps": problem.eps,
        "alpha": activation.alpha,
        "beta": activation.beta,
        "gamma": activation.gamma,
    }
    scalars |= {"new_weight": weight, "old_weight": 1 - weight}
    with np.errstate(over="ignore"):
        values: dict[str, Any] = {
            name: problem.dtype.real.numpy.type(value) for name, value in scalars.items()
        }
    statistics_stride = 0 if view.spanned else view.ic // view.fold
    for name in ("mean", "variance"):
        values[f"{name}_stride"] = (
            0 if problem.reads_running or name in binding.per_sample else statistics_stride
        )
    for name in ("scale", "shift", "diff_scale", "diff_shift"):
        values[f"{name}_stride"] = view.ic * (name in binding.per_sample)
    return values | {
        "batch": view.batch,
        "outer": view.outer,
        "ic": view.ic,
        "inner": view.inner,
        "fold": view.fold,
        "elements": view.size,
        "statistics_stride": statistics_stride,
        "pre_bias_stride": view.ic * (problem.pre_bias == "sample"),
        "unbiased": bool(running and running.unbiased),
        "cumulative": bool(running and running.momentum is None),
    }


def _stage_arguments(stage: Stage, variant: Variant) -> dict[str, int]:
    tiling, hardware, view = stage.tiling, variant.hardware, variant.lowered.view
    if tiling is None:
        return stage.arguments
    values = tiling._asdict() | stage.arguments
    size = variant.lowered.dtype.size
    if variant.cpu:
        # Fetch what the same tile reads next: further on in a long line, or else a few lines down.
        pitch, run = view.ic * view.inner, tiling.ic_block * view.inner
        strided = view.outer > 1 and tiling.tiles > 1 and run * size < 4 * _PREFETCH_BYTES
        values["ahead"] = _PREFETCH_BYTES // size
        if strided or not view.along:
            values["ahead"] = pitch * max(1 if view.along else 8, _PREFETCH_BYTES // (run * size))
        # Output that the cache cannot keep goes round it, if its lines allow.
        values["bypass"] = (
            stage.bytes > hardware.cache_bytes
            and view.line * size % 16 == 0
            and (view.along or tiling.ic_block * size % 16 == 0)
        )
        return values
    if tiling.period < 2**31:
        shift = (max(1, tiling.period) - 1).bit_length()
        values |= {
            "period_shift": shift,
            "period_magic": (2**32 * (2**shift - tiling.period)) // tiling.period + 1,
        }
    # A part may have to wait for a whole wave of work-groups to end before the rest of its slab starts.
    wave_us = (
        stage.bytes
        / hardware.dram_gbps
        / 1e3
        * min(1, hardware.compute_units * variant.residents / stage.groups)
    )
    values["patience"] = int((_LEAST_PATIENCE_US + 2 * wave_us) / hardware.latency_us * 2)
    values["duty_width"] = duty_width(tiling, variant.work_group)
    return values
