"""The values of the kernels' arguments that stay the same from call to call."""

from typing import Any

import numpy as np

from bnorm_ocl.descriptor import Descriptor
from bnorm_ocl.finishing import Stage
from bnorm_ocl.tiling import Tiling, duty_width, mailbox
from bnorm_ocl.variant import Binding, Variant
from bnorm_ocl.view import ceil_div

_PREFETCH_BYTES = 3072
_STRETCH_BYTES = 128 << 10
_LEAST_PATIENCE_US = 30
_EARLY_ROWS = 4  # more delay the loads that follow
_RESIDUAL_ROWS = 4


def problem_arguments(desc: Descriptor, binding: Binding) -> dict[str, Any]:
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
        values[f"{name}_stride"] = view.channels * (name in binding.per_sample)
    return values | {
        "batch": view.batch,
        "outer": view.outer,
        "ic": view.ic,
        "inner": view.inner,
        "channels": view.channels,
        "groups": view.groups,
        "fold": view.fold,
        "elements": view.size,
        "statistics_stride": statistics_stride,
        "pre_bias_stride": view.ic * (problem.pre_bias == "sample"),
        "unbiased": bool(running and running.unbiased),
        "cumulative": bool(running and running.momentum is None),
    }


def stage_arguments(stage: Stage, variant: Variant) -> dict[str, int]:
    if stage.tiling is None:
        return stage.arguments
    traversal = _cpu_arguments if variant.cpu else _gpu_arguments
    return stage.tiling._asdict() | traversal(stage, stage.tiling, variant) | stage.arguments


def _cpu_arguments(stage: Stage, tiling: Tiling, variant: Variant) -> dict[str, int]:
    view, size = variant.lowered.view, variant.lowered.dtype.size
    # Fetch what the same tile reads next: further on in a long run, or else a few rows down.
    run_bytes, ahead = tiling.ic_block * view.inner * size, _PREFETCH_BYTES // size
    if view.outer > 1 and tiling.tiles > 1 and run_bytes < 4 * _PREFETCH_BYTES:
        ahead = view.ic * view.inner * max(1, _PREFETCH_BYTES // run_bytes)
    # A large output goes round the cache, which saves reading it first, if every vector starts on 16 bytes.
    aligned = view.line * size % 16 == 0 and (view.along or tiling.ic_block * size % 16 == 0)
    bypass = aligned and stage.bytes > variant.hardware.cache_bytes / 8
    stretch = (
        max(1, _STRETCH_BYTES // run_bytes // tiling.copies) if variant.lowered.reduces else tiling.steps
    )
    return {
        "first_letter": mailbox(variant, tiling).first_letter,
        "steps": 0,
        "block": tiling.steps,
        "ahead": ahead,
        "bypass": bypass,
        "stretch": stretch,
    }


def _gpu_arguments(stage: Stage, tiling: Tiling, variant: Variant) -> dict[str, int]:
    hardware, view = variant.hardware, variant.lowered.view
    capacity = hardware.compute_units * variant.residents
    wave_bytes = stage.bytes * min(1, capacity / stage.groups)
    letters = mailbox(variant, tiling)
    values = {
        "line_gap": (view.ic * view.inner - tiling.period * variant.vect) % 2**64,
        "line_gap_bytes": (view.ic - 1) * ceil_div(view.inner, 8),
        "last_rows": tiling.rows - (tiling.steps - 1) * tiling.parts * tiling.height,
        # Marking lines as done with pays where the cache is short but can still keep a fair share.
        "bypass": variant.resident and 2 * stage.bytes > hardware.cache_bytes > wave_bytes / 8,
        "duty_width": duty_width(tiling, variant.work_group),
        "first_letter": letters.first_letter,
        "first_share": letters.first_share,
        # A part may have to wait for a whole wave to end before the rest of its slab starts.
        "patience": int(
            2 * (_LEAST_PATIENCE_US + 2e-3 * wave_bytes / hardware.dram_gbps) / hardware.latency_us
        ),
    }
    values |= {"wave_groups": capacity} | _prefetched_rows(tiling, variant)
    late = min(stage.groups, capacity) // tiling.parts // 2
    streams = stage.groups <= capacity and tiling.steps > 4 * variant.keep  # one meeting, a small part of it
    if variant.resident and late and stage.groups > hardware.compute_units and not streams:
        early = min(stage.groups, capacity) // tiling.parts - late
        held_bytes = min(tiling.steps, variant.keep) * variant.row_bytes * tiling.parts * early
        late_ns = int(held_bytes / hardware.dram_gbps)
        values |= {"first_late_slab": early, "late_slabs": late, "late_ns": late_ns}
    return values


def _prefetched_rows(tiling: Tiling, variant: Variant) -> dict[str, int]:
    """Fewer where not all rows are held on chip, since the cache must keep the others."""
    held = tiling.steps <= variant.keep
    return {
        "early_rows": min(tiling.steps, variant.keep, _EARLY_ROWS) * variant.hardware.overlaps_launches,
        "residual_rows": tiling.steps if held else min(tiling.steps, _RESIDUAL_ROWS),
        "next_rows": (4 if held else 2) if variant.lowered.backward else 8,
    }
