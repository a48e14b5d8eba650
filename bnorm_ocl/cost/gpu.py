"""A GPU stage takes a fixed wait for each wave of work-groups, plus the slowest of its resources."""

import math

from bnorm_ocl.activations import KINDS
from bnorm_ocl.cost.memory import hit_rate, overfetch
from bnorm_ocl.stages import PARTS_PER_ATOMIC_RECORD, Stage, element_bytes
from bnorm_ocl.tiling import Tiling, duty_width
from bnorm_ocl.variant import Variant
from bnorm_ocl.view import ceil_div, round_up

_WARP, _SECTOR_BYTES, _LINE_BYTES = 32, 32, 128

# Waits, in DRAM latencies.
_FIRST_AND_LAST_ACCESS = 6.8
_ROUND_OF_LOADS = 1.15
_DEPENDENT_INSTRUCTION = 0.008
_MERGE_LEVEL = 0.99  # on a full compute unit
_MEETING_HOP = 2.96
_SKEW = 2.7  # among parts that span the device
_KILOLETTER = 0.011

_HIDDEN_BY_NEIGHBOUR = {True: 0.14, False: 0.57}  # of a later wave's waits, with and without a resident slab
_ROW_INSTRUCTIONS = 12
_BIT_INSTRUCTIONS = 8  # more, where neighbours along a channel share a byte of the workspace
_SHARED_LINE = 0.46  # the share of a line that is fetched again for a tile that comes later
_DRIFT_CACHES = 16  # tiles side by side fall out of step within this many cachefuls
# Where there is no reduce phase.
_PLAIN_WAVE = 0.02  # the share of a later wave's waits that shows
_PLAIN_DRIFT = 0.12  # the bandwidth that long work-groups lose by straying from the order of memory
_PLAIN_DRIFT_STEPS = 10.0  # at which half of that is lost
_PLAIN_PIECE_BYTES = 3.0  # that each contiguous piece of a stripe costs beyond its own

_UNIT_SHARE = 0.65  # of a lone work-group's copy
_DRAM_SHARE = 0.9  # the rest of a copy's time is under the other resources here


def finish_us(stage: Stage, variant: Variant) -> float:
    hardware, team = variant.hardware, stage.arguments.get("team", 1)
    records = ceil_div(stage.bytes // variant.record_bytes, stage.arguments.get("units", 1) * team)
    waves = max(1, stage.groups / (2 * hardware.compute_units * variant.residents))
    return hardware.latency_us * (1.9 + 0.87 * records * waves + _MERGE_LEVEL * _levels(team))


def sweep_us(stage: Stage, tiling: Tiling, variant: Variant) -> float:
    hardware, lowered, view = variant.hardware, variant.lowered, variant.lowered.view
    resident, applies = variant.resident, stage.kernel in ("norm_resident", "norm_apply")
    reduces = stage.kernel != "norm_apply"

    # Occupancy. The parts of a slab run together, and a last wave that is not full still takes half its time.
    capacity = hardware.compute_units * variant.residents
    together = tiling.parts if resident else 1
    whole_waves = ceil_div(stage.groups // together, max(1, capacity // together))
    waves = max(1, (whole_waves + stage.groups / capacity) / 2)
    busiest = (
        ceil_div(stage.groups, hardware.compute_units) if whole_waves == 1 else waves * variant.residents
    )

    # Bytes, and where they live.
    reduced, read, _ = (view.size * each for each in element_bytes(lowered))
    streamed = max(0, 1 - variant.keep / tiling.steps) if resident else 1
    again = reduced * streamed * (applies and lowered.reduces)
    once = stage.bytes - (0 if resident else again)
    cached = again * hit_rate(again / waves if resident else again, hardware.cache_bytes)
    waste, requests = _waste(tiling, variant, once, apart=resident and capacity < tiling.parts * tiling.tiles)
    if not lowered.reduces:
        waste += _plain_waste(tiling, variant)
    dram_ns = _DRAM_SHARE * (
        (once + again - cached) * (1 + waste) / hardware.dram_gbps + cached / hardware.cache_gbps
    )
    share = busiest / stage.groups * tiling.tiles * tiling.ic_block / tiling.samples / view.ic
    unit_ns = (once + again) * share * (1 + requests) / (_UNIT_SHARE * hardware.unit_gbps)

    # Instructions: all that a compute unit issues, and the chain of one work-item's.
    activation = KINDS[lowered.activation].operations * (0.55 if lowered.backward else 0.27)
    row = variant.vect * (1 + lowered.backward + activation) + _ROW_INSTRUCTIONS
    row += _BIT_INSTRUCTIONS * (lowered.workspace and view.along and variant.vect < 8)
    instructions = tiling.steps * row * (1 + resident)
    work_items = round_up(tiling.lanes * (tiling.ic_block if view.along else tiling.height), _WARP)
    issue_ns = busiest * work_items * instructions / hardware.unit_gops
    rounds = tiling.steps / variant.unroll * streamed * (1 + resident)
    if resident and (read > reduced or not variant.fetches):  # held rows that still wait on a load
        rounds += tiling.steps / variant.unroll * (1 - streamed)
    chain_us = (
        waves * (rounds * _ROUND_OF_LOADS + instructions * _DEPENDENT_INSTRUCTION) * hardware.latency_us
    )

    waits = _FIRST_AND_LAST_ACCESS + reduces * _merges(
        stage, tiling, variant, min(busiest, variant.residents)
    )
    hidden = _HIDDEN_BY_NEIGHBOUR[resident] * (capacity >= 2 * together and variant.residents > 1)
    if not lowered.reduces and variant.residents > 1:
        hidden = 1 - _PLAIN_WAVE
    wait_us = waits * (1 + (waves - 1) * (1 - hidden)) * hardware.latency_us
    # Nothing overlaps the first wave's work on rows that are held.
    exposed_us = 0.64 * issue_ns / 1e3 * (1 - streamed * resident) / waves
    return (
        wait_us
        + exposed_us
        + math.hypot(dram_ns / 1e3, unit_ns / 1e3, issue_ns / 1e3, chain_us)
        + _atomics_us(stage, variant)
    )


def _waste(tiling: Tiling, variant: Variant, nbytes: float, apart: bool) -> tuple[float, float]:
    """The extra shares of DRAM traffic and of cache requests that a narrow tile causes."""
    view, size = variant.lowered.view, variant.lowered.dtype.size
    if view.along:
        piece, pitch = min(tiling.lanes * variant.vect, view.inner) * size, view.inner * size
    elif tiling.tiles > 1:
        piece, pitch = tiling.ic_block * size, view.ic * size
    else:
        return 0, 0
    waste = overfetch(piece, pitch, _SECTOR_BYTES)
    if tiling.tiles > 1 and (view.outer > 1 or not view.along):
        late = 1 if apart else 0.73 * min(1, nbytes / (_DRIFT_CACHES * variant.hardware.cache_bytes))
        run, rows_apart = tiling.ic_block * view.inner * size, view.ic * view.inner * size
        waste += late * _SHARED_LINE * overfetch(run, rows_apart, _LINE_BYTES)
    return waste, 0.41 * overfetch(piece, pitch, _LINE_BYTES)


def _plain_waste(tiling: Tiling, variant: Variant) -> float:
    view = variant.lowered.view
    piece = min(tiling.lanes * variant.vect, view.line) * variant.lowered.dtype.size
    scattered = _PLAIN_PIECE_BYTES / piece if tiling.tiles > 1 else 0
    return scattered + _PLAIN_DRIFT * tiling.steps / (tiling.steps + _PLAIN_DRIFT_STEPS)


def _levels(rows: int) -> int:
    """Of `merge_columns` in cl/gpu/tree.h."""
    return (rows > 1) + (rows > 12) + (rows > 96)


def _merges(stage: Stage, tiling: Tiling, variant: Variant, neighbours: float) -> float:
    """The waits between a tile's two sweeps, in latencies."""
    view, hardware = variant.lowered.view, variant.hardware
    if view.along and tiling.height % _WARP == 0 and hardware.ptx:
        levels = 1 + _levels(tiling.height // _WARP)
    elif not view.along and variant.vect > 1:
        levels = 1 + _levels(tiling.slices)
    else:
        levels = _levels(tiling.height)
    crowding = (neighbours * variant.work_group / variant.work_items) ** 2
    waits = _MERGE_LEVEL * crowding * (levels + variant.resident * _levels(view.fold))
    if variant.resident and tiling.parts > 1:
        hops = 1 if duty_width(tiling, variant.work_group) == tiling.ic_block else 2
        waits += _MEETING_HOP * hops + _SKEW * tiling.parts / hardware.compute_units
        waits += _KILOLETTER * stage.groups * tiling.ic_block / 1024
    return waits


def _atomics_us(stage: Stage, variant: Variant) -> float:
    if variant.reduction != "atomic" or stage.kernel == "norm_apply" or stage.tiling is None:
        return 0
    return 3 * min(stage.tiling.parts, PARTS_PER_ATOMIC_RECORD) * variant.hardware.atomic_ns / 1e3
