"""The one check that parameters pass, whether they come from the caller, a table or the model."""

import math

from bnorm_ocl.hardware import Hardware
from bnorm_ocl.params import Conf
from bnorm_ocl.runtime.base import Lane
from bnorm_ocl.stages import variant_of
from bnorm_ocl.tiling import CPU_PARTS, CPU_SHARED_SLABS, duty_width, mailbox, tile
from bnorm_ocl.variant import CPU_MAX_IC_BLOCK, LETTERS, Variant
from bnorm_ocl.view import Lowered, ceil_div

UNROLLS = (1, 2, 4, 8, 16)
_MOST_GROUPS = 2**31 - 1
_MOST_PER_ATOMIC_PART = 2**27  # so that a record's count fits 32 bits


def vects(lowered: Lowered, hardware: Hardware) -> list[int]:
    """The vector widths that can run, widest first. A CPU's must fit a register.

    A GPU's must divide the line and fit 16 bytes.
    """
    if hardware.kind == "cpu":
        most = max(1, hardware.vector_width * 4 // lowered.dtype.real.size)
        return [vect for vect in (16, 8, 4, 2, 1) if vect <= most]
    return [
        vect for vect in (8, 4, 2, 1) if vect * lowered.dtype.size <= 16 and lowered.view.line % vect == 0
    ]


def work_groups(hardware: Hardware) -> list[int]:
    if hardware.kind == "cpu":
        return [1]
    most = min(hardware.max_work_group, 512 if hardware.ptx else 256)
    return [size for size in (512, 256, 128, 64, 32) if size <= most]


def ic_block_limits(variant: Variant) -> tuple[int, int]:
    """What ic_block must be a multiple of unless it takes all channels, and its largest value."""
    lowered, view = variant.lowered, variant.lowered.view
    unit = view.fold if variant.resident and lowered.computes_stats else 1
    if not view.along:
        unit = math.lcm(
            unit, 1 if variant.cpu else variant.vect, max(8, variant.vect) if lowered.workspace else 1
        )
    if variant.cpu:
        return unit, CPU_MAX_IC_BLOCK
    return unit, variant.work_group // (8 // variant.vect if view.along and lowered.workspace else 1)


def why_invalid(conf: Conf, lowered: Lowered, hardware: Hardware) -> str | None:
    variant = variant_of(conf, lowered, hardware)
    return why_not_built(variant) or why_not_tiled(variant, conf)


def why_not_built(variant: Variant) -> str | None:
    lowered, hardware = variant.lowered, variant.hardware
    for name, value, valid in (
        ("mv", variant.vect, vects(lowered, hardware)),
        ("uspu", variant.unroll, UNROLLS),
        ("wg", variant.work_group, work_groups(hardware)),
    ):
        if value not in valid:
            return f"{name}={value} is not among {', '.join(map(str, valid))}"
    if lowered.reduces and not lowered.backward and variant.reduction != "regular":
        needed = 2 if variant.reduction == "atomic" else 1
        if variant.passes != needed:
            return f"red={variant.reduction} needs pass={needed}"
    if variant.resident and lowered.computes_stats and (lowered.view.spanned or lowered.phase != "whole"):
        return (
            "red=resident cannot take statistics that span samples or ranks; red=regular and red=atomic can"
        )
    if not variant.cpu and variant.local_bytes > variant.local_limit_bytes:
        return f"wg={variant.work_group} needs more than the device's local memory; a smaller one may fit"
    return None


def why_not_tiled(variant: Variant, conf: Conf) -> str | None:
    view = variant.lowered.view
    unit, most = ic_block_limits(variant)
    ic_block = min(conf.ic_block, view.ic)
    if ic_block > most or (ic_block < view.ic and ic_block % unit):
        if unit > most:
            return f"red=resident would need icb={unit}, above the limit of {most}; red=regular can run"
        return f"icb={conf.ic_block} is not a multiple of {unit} that is at most {most}"
    tiling = tile(variant, ic_block, conf.sp_block)
    for key, sp_block in (("sspb", conf.sp_block), ("uspb", conf.update_sp_block)):
        if 2 * view.batch * view.ic * ceil_div(view.sp, sp_block) > _MOST_GROUPS and sp_block < view.sp:
            return f"{key}={sp_block} makes too many parts; use a larger one"
    if variant.reduction == "atomic" and min(conf.sp_block, view.sp) > _MOST_PER_ATOMIC_PART:
        return f"red=atomic needs sspb of at most {_MOST_PER_ATOMIC_PART}"
    if not variant.resident:
        return None
    if min(conf.sp_block, view.sp) != min(conf.update_sp_block, view.sp):
        return "red=resident needs uspb equal to sspb"
    if tiling.parts == 1:
        return None
    if not variant.shares_slabs:
        return f"red=resident needs sspb of at least {view.sp} here, as work-groups cannot share a slab"
    if variant.cpu:
        crowded = tiling.parts > CPU_PARTS or view.batch * tiling.tiles > CPU_SHARED_SLABS
    else:
        gatherers = ceil_div(tiling.parts, LETTERS) * duty_width(tiling, variant.work_group)
        crowded = (
            tiling.parts > variant.hardware.compute_units * variant.residents
            or gatherers > variant.work_group
        )
    if crowded or mailbox(variant, tiling).nbytes > Lane.MAILBOX_BYTES:
        return (
            f"red=resident cannot gather the {tiling.parts} parts of sspb={conf.sp_block}; use a larger one"
        )
    return None
