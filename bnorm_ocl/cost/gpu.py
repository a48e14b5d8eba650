"""A GPU stage takes a fixed wait for each wave of work-groups, plus the slowest of its resources."""

import math

from bnorm_ocl.activations import KINDS
from bnorm_ocl.cost.memory import hit_rate, overfetch
from bnorm_ocl.stages import PARTS_PER_ATOMIC_RECORD, Stage, element_bytes
from bnorm_ocl.tiling import Tiling, duty_width
from bnorm_ocl.variant import Variant
from bnorm_ocl.view import ceil_div, round_up

_WARP, _SECTOR_BYTES, _LINE_BYTES, _PAGE_BYTES = 32, 32, 128, 4096

# Waits, in DRAM latencies.
_FIRST_AND_LAST_ACCESS = 2.5
_ROUND_OF_LOADS = 0.56
_DEPENDENT_INSTRUCTION = 0.011
_MERGE_LEVEL = 0.44
_BARRIER = 0.87  # more for each level, in a work-group of 512
_MEETING_HOP = 3.3
_SKEW = 4.3  # among parts that span the device
_KILOLETTER = 0.022
_FINISH_LAUNCH = 1.9
_FINISH_RECORD = 1.3
_TURNOVER = 1.6  # from one resident work-group to the next
# The share of a later wave's waits that shows, where a neighbour runs meanwhile.
_RESIDENT_WAVE = 0.73
_REDUCE_WAVE = 0.23
_APPLY_WAVE = 0.011

# Instructions of one work-item, in the time of a multiply-add.
_ELEMENT = 0.38
_GRADIENT = 0.44  # more, for an element of backward
_OPERATION = 0.12  # of an activation
_SLOPE_OPERATION = 0.4
_ROW = 23.0
_LINE = 5.1  # more for a row along a channel
_BITS = 5.0  # and for one that shares a byte of the workspace
_START = 180.0
_MERGE = 79.0  # for each level
_COEFFICIENTS = 45.0  # of a channel
_FINISH = 75.0  # of a channel
_EXPOSED = 0.28  # the share of the first wave's work on held rows that no load overlaps

# Bandwidth.
_DRAM_SHARE = 0.83  # the rest of a copy's time is under the other terms here
_UNIT_SHARE = 0.84  # of a lone work-group's copy
_REQUEST = 0.58  # the share of a line's time that a request for less takes
_SHARED_SECTOR = 0.29  # the share of a sector that moves again for another piece of it
_SHARED_LINE = 0.35  # and of a line, for a tile that comes later
_STRAYING = 0.27  # the share of tiles side by side that do come later
_STRAYING_CACHES = 11.0  # half of them after this many cachefuls
_PIECE_BYTES = 6.8  # that each contiguous piece of a stripe costs beyond its own
_CAMPING = 0.022  # for each halving of the share of a page's banks that a wave's pieces fall in
# What work-groups lose by straying from the order of memory, and the steps at which they lose half of that.
_DRIFT = 0.41
_DRIFT_STEPS = 4.3
_RESIDENT_DRIFT = 0.36
_RESIDENT_DRIFT_STEPS = 61.0


def finish_us(stage: Stage, variant: Variant) -> float:
    hardware, team = variant.hardware, stage.arguments.get("team", 1)
    records = ceil_div(stage.bytes // variant.record_bytes, stage.arguments.get("units", 1) * team)
    waves = max(1, stage.groups / (2 * hardware.compute_units * variant.residents))
    return hardware.latency_us * (
        _FINISH_LAUNCH + _FINISH_RECORD * records * waves + _MERGE_LEVEL * _levels(team)
    )


def sweep_us(stage: Stage, tiling: Tiling, variant: Variant) -> float:
    hardware, lowered, view = variant.hardware, variant.lowered, variant.lowered.view
    resident, reduces = variant.resident, stage.kernel != "norm_apply"

    # Occupancy. The parts of a slab run together, and a last wave that is not full still takes half its time.
    capacity = hardware.compute_units * variant.residents
    together = tiling.parts if resident else 1
    whole_waves = ceil_div(stage.groups // together, max(1, capacity // together))
    waves = max(1, (whole_waves + stage.groups / capacity) / 2)
    busiest = (
        ceil_div(stage.groups, hardware.compute_units) if whole_waves == 1 else waves * variant.residents
    )

    # Bytes, and where they live.
    reduced, read, _ = element_bytes(lowered)
    streamed = max(0, 1 - variant.keep / tiling.steps) if resident else 1
    again = view.size * reduced * streamed * (resident or (lowered.reduces and not reduces))
    moved = stage.bytes + again * resident
    cached = again * hit_rate(again / waves if resident else again, hardware.cache_bytes)
    waste, requests = _waste(stage, tiling, variant, apart=resident and capacity < together * tiling.tiles)
    if resident or not reduces:
        steps = tiling.steps * streamed
        most, half_steps = (_RESIDENT_DRIFT, _RESIDENT_DRIFT_STEPS) if resident else (_DRIFT, _DRIFT_STEPS)
        waste += most * steps / (steps + half_steps)
    dram_ns = _DRAM_SHARE * (
        (moved - cached) * (1 + waste) / hardware.dram_gbps + cached / hardware.cache_gbps
    )
    share = busiest / stage.groups * tiling.tiles * tiling.ic_block / tiling.samples / view.ic
    unit_ns = moved * share * (1 + requests) / (_UNIT_SHARE * hardware.unit_gbps)

    # Instructions: all that a compute unit issues, and the chain of one work-item's.
    levels = _merge_levels(tiling, variant) if reduces else 0
    rows = tiling.steps * _row_instructions(variant) * (1 + resident)
    work_items = round_up(tiling.lanes * (tiling.ic_block if view.along else tiling.height), _WARP)
    fixed = variant.work_group * (_START + levels * _MERGE)
    fixed += round_up(tiling.ic_block, _WARP) * (_COEFFICIENTS + reduces * _FINISH)
    issue_ns = busiest * (work_items * rows + fixed) / hardware.unit_gops
    rounds: float = ceil_div(math.ceil(tiling.steps * streamed), variant.unroll) * (1 + resident)
    if resident and (read > reduced or not variant.fetches):  # held rows that still wait on a load
        rounds += tiling.steps / variant.unroll * (1 - streamed)
    chain_us = waves * (rounds * _ROUND_OF_LOADS + rows * _DEPENDENT_INSTRUCTION) * hardware.latency_us

    waits = (
        _FIRST_AND_LAST_ACCESS
        + levels * (_MERGE_LEVEL + _BARRIER * variant.work_group / 512)
        + _meeting(stage, tiling, variant)
    )
    shown = _RESIDENT_WAVE if resident else _REDUCE_WAVE if reduces else _APPLY_WAVE
    if capacity < 2 * together or variant.residents == 1:
        shown = 1
    wait_us = (waits + (waves - 1) * (waits * shown + resident * _TURNOVER)) * hardware.latency_us
    exposed_us = _EXPOSED * issue_ns / 1e3 * (1 - streamed * resident) / waves
    resources_us = math.hypot(dram_ns / 1e3, unit_ns / 1e3, issue_ns / 1e3, chain_us)
    return wait_us + exposed_us + resources_us + _atomics_us(stage, variant)


def _row_instructions(variant: Variant) -> float:
    lowered = variant.lowered
    activation = KINDS[lowered.activation].operations * (_SLOPE_OPERATION if lowered.backward else _OPERATION)
    row = _ROW + _LINE * lowered.view.along + _BITS * (lowered.workspace and variant.vect < 8)
    return row + variant.vect * (_ELEMENT + _GRADIENT * lowered.backward + activation)


def _waste(stage: Stage, tiling: Tiling, variant: Variant, apart: bool) -> tuple[float, float]:
    """The extra shares of DRAM traffic and of cache requests that a narrow tile causes."""
    view, size = variant.lowered.view, variant.lowered.dtype.size
    if view.along:
        piece, pitch = min(tiling.lanes * variant.vect, view.inner) * size, view.inner * size
    elif tiling.tiles > 1:
        piece, pitch = tiling.ic_block * size, view.ic * size
    elif tiling.samples > 1:
        piece = pitch = view.ic * size
    else:
        return 0, 0
    waste = _SHARED_SECTOR * overfetch(piece, pitch, _SECTOR_BYTES)
    if tiling.tiles > 1:
        waste += _PIECE_BYTES / piece
        if view.outer > 1:
            caches = stage.bytes / variant.hardware.cache_bytes
            late = 1 if apart else _STRAYING * caches / (caches + _STRAYING_CACHES)
            run, rows_apart = tiling.ic_block * view.inner * size, view.ic * view.inner * size
            waste += late * _SHARED_LINE * overfetch(run, rows_apart, _LINE_BYTES)
            if apart:
                waste += _CAMPING * math.log2(max(1, math.gcd(rows_apart, _PAGE_BYTES) / run))
    return waste, _REQUEST * overfetch(piece, pitch, _LINE_BYTES)


def _levels(rows: int) -> int:
    """Of `merge_columns` in cl/gpu/tree.h."""
    return (rows > 1) + (rows > 12) + (rows > 96)


def _merge_levels(tiling: Tiling, variant: Variant) -> int:
    view = variant.lowered.view
    if view.along and tiling.height % _WARP == 0 and variant.hardware.ptx:
        levels = 1 + _levels(tiling.height // _WARP)
    elif not view.along and variant.vect > 1:
        levels = 1 + _levels(tiling.slices)
    else:
        levels = _levels(tiling.height)
    return levels + variant.resident * _levels(view.fold)


def _meeting(stage: Stage, tiling: Tiling, variant: Variant) -> float:
    if not variant.resident or tiling.parts == 1:
        return 0
    hops = 1 if duty_width(tiling, variant.work_group) == tiling.ic_block else 2
    letters = stage.groups * tiling.ic_block / 1024
    return _MEETING_HOP * hops + _SKEW * tiling.parts / variant.hardware.compute_units + _KILOLETTER * letters


def _atomics_us(stage: Stage, variant: Variant) -> float:
    if variant.reduction != "atomic" or stage.kernel == "norm_apply" or stage.tiling is None:
        return 0
    return 3 * min(stage.tiling.parts, PARTS_PER_ATOMIC_RECORD) * variant.hardware.atomic_ns / 1e3
