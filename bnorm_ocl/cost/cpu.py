"""A CPU stage takes as long as its busiest core, which computes while it waits for memory."""

import math

from bnorm_ocl.activations import KINDS
from bnorm_ocl.cost.memory import hit_rate, overfetch
from bnorm_ocl.finishing import Stage
from bnorm_ocl.stages import element_bytes
from bnorm_ocl.tiling import Tiling
from bnorm_ocl.variant import Variant
from bnorm_ocl.view import ceil_div

_LINE_BYTES = 64

# Work, in the time of one vector multiply-add.
_VECTOR_ACCESS = 2.5
_ACTIVATION = 0.8  # for each of its operations
_STEP = 6.0  # a row of a tile, across channels
_LINE = 25.0  # along a channel
_CHANNEL = 40.0  # its coefficients or its partial
_FINISH = 40.0  # a statistic's or a gradient's, in a resident kernel
_RECORD = 40.0
_UNIT = 60.0  # of a finish kernel

_WAKE_LAUNCHES = 5.0  # to bring in the other cores
_READ_RATE = 1.3  # of a sweep that only reads, as a multiple of a plain copy's
_WRITE_RATE = 1.7  # of one whose stores go round the cache
_BREAK_BYTES = 300.0  # that a core could have read while the prefetcher finds a new run
_CACHED_COST = 0.3  # of a byte from the shared cache, against one from DRAM
_CACHE_SHARE = 0.5  # that keeps a slab between its two sweeps


def finish_us(stage: Stage, variant: Variant) -> float:
    entries = stage.bytes / variant.record_bytes
    work = entries * _RECORD + stage.arguments.get("units", 0) * _UNIT
    return _wake_us(stage, variant) + work * _share(stage, variant) * _operation_us(variant)


def sweep_us(stage: Stage, tiling: Tiling, variant: Variant) -> float:
    share = _share(stage, variant) * tiling.tiles * tiling.ic_block / variant.lowered.view.ic
    compute_us = _work(stage, tiling, variant) * share * _operation_us(variant)
    return _wake_us(stage, variant) + math.hypot(compute_us, _memory_us(stage, tiling, variant, share))


def _share(stage: Stage, variant: Variant) -> float:
    """Of the stage, for the busiest core."""
    return ceil_div(stage.groups, variant.hardware.compute_units) / stage.groups


def _operation_us(variant: Variant) -> float:
    return variant.hardware.vector_width / variant.hardware.unit_gops / 1e3


def _wake_us(stage: Stage, variant: Variant) -> float:
    return (stage.groups > 1) * _WAKE_LAUNCHES * variant.hardware.launch_us


def _work(stage: Stage, tiling: Tiling, variant: Variant) -> float:
    lowered, view = variant.lowered, variant.lowered.view
    sweeps, applies = 1 + variant.resident, stage.kernel in ("norm_resident", "norm_apply")
    if view.along:
        lines = view.batch * view.ic * max(view.outer, tiling.parts)
        vectors, loops = view.size / view.inner * ceil_div(view.inner, variant.vect), lines * _LINE
    else:
        rows = view.batch * view.outer * tiling.tiles / tiling.copies
        vectors, loops = (
            rows * ceil_div(tiling.ic_block * tiling.copies, variant.vect),
            rows * _STEP / variant.unroll,
        )
    reduced, read, written = element_bytes(lowered)
    accesses = (reduced * (stage.kernel != "norm_apply") + (read + written) * applies) / lowered.dtype.size
    activations = sweeps * lowered.recomputes if lowered.backward else applies
    vector = accesses * _VECTOR_ACCESS + activations * KINDS[lowered.activation].operations * _ACTIVATION
    channels = view.batch * view.ic * tiling.parts
    return (
        vectors * vector + sweeps * loops + channels * (_CHANNEL * tiling.copies + variant.resident * _FINISH)
    )


def _memory_us(stage: Stage, tiling: Tiling, variant: Variant, share: float) -> float:
    hardware, lowered, view = variant.hardware, variant.lowered, variant.lowered.view
    busy = min(stage.groups, hardware.compute_units)
    applies = stage.kernel in ("norm_resident", "norm_apply")
    reduced = view.size * element_bytes(lowered)[0]
    again = reduced * (applies and lowered.reduces)
    once = stage.bytes - (0 if variant.resident else again)

    # A second reading comes from the core's own cache, the shared one, or DRAM.
    live = again * busy / stage.groups if variant.resident else again
    missed = 1 - variant.resident * hit_rate(live / busy, _CACHE_SHARE * hardware.local_bytes)
    cached = hit_rate(live, _CACHE_SHARE * hardware.cache_bytes)
    nbytes = once + again * missed * (1 - cached * (1 - _CACHED_COST))

    run, pitch = (count * view.inner * lowered.dtype.size for count in (tiling.ic_block, view.ic))
    if tiling.tiles > 1 and view.outer > 1:
        nbytes *= 1 + overfetch(run, pitch, _LINE_BYTES) + _BREAK_BYTES / run
    rate = min(hardware.unit_gbps, hardware.dram_gbps / busy) * (_WRITE_RATE if applies else _READ_RATE)
    return nbytes * share / rate / 1e3
