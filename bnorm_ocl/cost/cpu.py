"""A CPU stage takes as long as its busiest core."""

from bnorm_ocl.activations import KINDS
from bnorm_ocl.stages import Stage, element_bytes
from bnorm_ocl.tiling import Tiling
from bnorm_ocl.variant import Variant
from bnorm_ocl.view import ceil_div


def finish_us(stage: Stage, variant: Variant) -> float:
    return stage.bytes / variant.record_bytes * 0.015 / min(stage.groups, variant.hardware.compute_units)


def sweep_us(stage: Stage, t: Tiling, variant: Variant) -> float:
    hw, lowered, view = variant.hardware, variant.lowered, variant.lowered.view
    reduced, read, written = element_bytes(lowered)
    per_unit = ceil_div(stage.groups, hw.compute_units)
    share = per_unit / stage.groups
    row = t.ic_block * lowered.dtype.size * view.inner
    waste = 1 if t.tiles == 1 or (view.along and view.outer == 1) else 1 + 128 / row
    ops = 8 + KINDS[lowered.activation].operations
    dram: float = stage.bytes
    if variant.resident:
        slab = view.size * reduced / stage.groups
        dram += (
            view.size
            * reduced
            * (0 if slab < hw.local_bytes / 2 else 0.4 if slab * hw.compute_units < hw.cache_bytes / 2 else 1)
        )
    rate = hw.cache_gbps if view.size * (read + written) < hw.cache_bytes else hw.dram_gbps
    return (
        max(dram * waste / rate, dram * share / hw.unit_gbps, view.size * ops * share / hw.unit_gops) / 1e3
        + per_unit * t.ic_block * 0.01
    )
