"""A CPU stage takes as long as its busiest core, which computes while it waits for memory.

Launches and wake-ups are priced as on the driver's queue. A direct call (runtime/direct.py) pays less for
them, but takes the same parameters, so that every interface gives the same bits.
"""

import math

from bnorm_ocl.activations import KINDS
from bnorm_ocl.cost.memory import hit_rate, overfetch
from bnorm_ocl.finishing import Stage
from bnorm_ocl.stages import element_bytes
from bnorm_ocl.tiling import Tiling
from bnorm_ocl.variant import Variant
from bnorm_ocl.view import ceil_div

_LINE_BYTES, _PAGE_BYTES = 64, 4096

# Work, in the time of one vector multiply-add.
_VECTOR_ACCESS = 1.2
_ACTIVATION = 1.1  # for each of its operations
_STEP = 4.0  # a row of a tile, across channels
_LINE = 5.9  # along a channel
_CHANNEL = 22.0  # its coefficients or its partial
_JOINED_CHANNEL = 3.9  # the same, where forward takes a group's channels together
_MERGE = 10.0  # a channel of one part, in a shared slab
_RECORD = 24.0  # of a finish kernel
_UNIT = 3.9  # the same
_TASK = 600.0  # a work-group

_WAKE_LAUNCHES = 2.1  # to bring in the other cores
_LATE_LAUNCHES = 6.1  # by which the last of them may start after the first
_READ_RATE = 1.4  # of a sweep that only reads, as a multiple of a plain copy's
_WRITE_RATE = 1.7  # of one whose stores go round the cache
_STRIDE_COST = 1.2  # the extra share for the shortest runs, which the hardware's prefetcher cannot follow
_RAMP_BYTES = 300.0  # the run that bears half of that
_CACHED_COST = 0.3  # of a byte from the shared cache, against one from DRAM
_CACHE_SHARE = 0.4  # that keeps data between two sweeps


def finish_us(stage: Stage, variant: Variant) -> float:
    work = stage.bytes / variant.record_bytes * _RECORD + stage.arguments.get("units", 0) * _UNIT
    return _start_us(stage, variant) + work * _share(stage, variant) * _operation_us(variant)


def sweep_us(stage: Stage, tiling: Tiling, variant: Variant) -> float:
    view = variant.lowered.view
    share = _share(stage, variant) * tiling.tiles * tiling.ic_block / view.ic
    # Every thread that shares a slab merges all of its parts.
    finishing = view.batch * view.ic * tiling.parts * (tiling.parts - 1) * _MERGE
    whole_us = variant.resident * finishing * _operation_us(variant)
    for applies in (False, True) if variant.resident else (stage.kernel == "norm_apply",):
        compute_us = _work(tiling, variant, applies) * _operation_us(variant)
        whole_us += math.hypot(compute_us, _memory_us(stage, tiling, variant, applies))
    return _start_us(stage, variant) + share * whole_us + _late_us(stage, variant, whole_us)


def _share(stage: Stage, variant: Variant) -> float:
    """Of the stage, for the busiest core."""
    return ceil_div(stage.groups, variant.hardware.compute_units) / stage.groups


def _late_us(stage: Stage, variant: Variant, whole_us: float) -> float:
    """A core that wakes late holds up the end, unless the others can take over its work-groups."""
    if min(stage.groups, variant.hardware.compute_units) == 1:
        return 0
    late_us, group_us = _LATE_LAUNCHES * variant.hardware.launch_us, whole_us / stage.groups
    return late_us * group_us / (late_us + group_us)


def _operation_us(variant: Variant) -> float:
    return variant.hardware.vector_width / variant.hardware.unit_gops / 1e3


def _start_us(stage: Stage, variant: Variant) -> float:
    turns = ceil_div(stage.groups, variant.hardware.compute_units)
    wake_us = (stage.groups > turns) * _WAKE_LAUNCHES * variant.hardware.launch_us
    return wake_us + turns * _TASK * _operation_us(variant)


def _work(tiling: Tiling, variant: Variant, applies: bool) -> float:
    lowered, view = variant.lowered, variant.lowered.view
    if view.along:
        lines = view.batch * view.ic * max(view.outer, tiling.parts)
        vectors, loops = view.size / view.inner * ceil_div(view.inner, variant.vect), lines * _LINE
    else:
        rows = view.batch * view.outer * tiling.tiles / tiling.copies
        vectors = rows * ceil_div(tiling.ic_block * tiling.copies, variant.vect)
        loops = rows * _STEP / variant.unroll
    reduced, read, written = element_bytes(lowered)
    accesses = (read + written if applies else reduced) / lowered.dtype.size
    activates = lowered.recomputes if lowered.backward else applies
    vector = accesses * _VECTOR_ACCESS + activates * KINDS[lowered.activation].operations * _ACTIVATION
    channel = _CHANNEL if lowered.backward else _JOINED_CHANNEL + (_CHANNEL - _JOINED_CHANNEL) / view.fold
    return vectors * vector + loops + view.batch * view.ic * tiling.parts * tiling.copies * channel


def _memory_us(stage: Stage, tiling: Tiling, variant: Variant, applies: bool) -> float:
    """For one core, were it to move all of a sweep at its share of the bandwidth."""
    hardware, lowered, view = variant.hardware, variant.lowered, variant.lowered.view
    busy = min(stage.groups, hardware.compute_units)
    nbytes, read, written = (view.size * each for each in element_bytes(lowered))
    run, pitch = (count * view.inner * lowered.dtype.size for count in (tiling.ic_block, view.ic))
    strided = tiling.tiles > 1 and view.outer > 1
    if applies:
        # The second reading comes from the core's own cache, the shared one, or DRAM. Short runs that lie a
        # power of two apart fall in few of a cache's sets.
        again = nbytes * lowered.reduces
        live = again * busy / stage.groups if variant.resident else again
        live *= max(1, math.gcd(pitch, _PAGE_BYTES) / run) if variant.resident and strided else 1
        missed = 1 - variant.resident * hit_rate(live / busy, _CACHE_SHARE * hardware.local_bytes)
        cached = hit_rate(live, _CACHE_SHARE * hardware.cache_bytes)
        nbytes = read + written - again + again * missed * (1 - cached * (1 - _CACHED_COST))
    if strided:
        nbytes *= 1 + overfetch(run, pitch, _LINE_BYTES) + _STRIDE_COST / (1 + run / _RAMP_BYTES)
    rate = min(hardware.unit_gbps, hardware.dram_gbps / busy) * (_WRITE_RATE if applies else _READ_RATE)
    return nbytes / rate / 1e3
