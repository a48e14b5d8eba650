"""The run-time half of a plan: how a view is cut into tiles. Changing it never recompiles."""

from typing import NamedTuple

from bnorm_ocl.variant import Variant
from bnorm_ocl.view import ceil_div, round_up

LETTERS = 4  # that a work-item gathers in a meeting
LETTER_BYTES = 16


class Tiling(NamedTuple):
    """A channel's positions are numbered as rows. Along a channel, a row is a GPU's pack or a CPU's element."""

    ic_block: int
    tiles: int  # across the channels
    parts: int  # across the rows
    rows: int
    block: int  # rows in a part
    period: int  # rows in a line; with a workspace, padded to whole bytes of it
    lanes: int  # work-items side by side in memory
    height: int  # work-items that share a channel
    slices: int  # work-items that merge a channel
    steps: int  # rows for each work-item


def tile(variant: Variant, ic_block: int, sp_block: int) -> Tiling:
    """Parts come out equal, so one may be smaller than sp_block."""
    lowered, view = variant.lowered, variant.lowered.view
    ic_block = min(ic_block, view.ic)
    elements = 1 if variant.cpu else variant.vect
    byte = 8 // elements if lowered.workspace else 1  # accesses that share a byte of the workspace
    period = round_up(view.inner // elements, byte) if view.along else 1
    rows, lanes, slices = view.outer * period, 1, 1
    block = max(1, ceil_div(rows, max(1, ceil_div(view.sp, sp_block))))
    if view.along:
        # Parts start on a whole vector or a whole memory sector where the lines do.
        block = round_up(block, 16 if variant.cpu else max(byte, 2))
    if variant.cpu:
        height = 1
    elif view.along:
        unit = max(byte, 1 + (variant.work_group >= 2 * ic_block))
        lanes = height = max(unit, min(variant.work_group // ic_block, round_up(block, unit)) // unit * unit)
    else:
        lanes = round_up(ceil_div(ic_block, elements), byte)
        height = max(1, min(variant.work_group // lanes, block))
        slices = max(1, min(variant.work_group // (lanes * elements), height))
    tiles, parts = ceil_div(view.ic, ic_block), max(1, ceil_div(rows, block))
    return Tiling(ic_block, tiles, parts, rows, block, period, lanes, height, slices, ceil_div(block, height))


def duty_width(tiling: Tiling, work_group: int) -> int:
    """Channels that each part merges in a meeting: all of them, if that takes one round of loads."""
    if ceil_div(tiling.parts, LETTERS) * tiling.ic_block <= work_group:
        return tiling.ic_block
    return ceil_div(tiling.ic_block, tiling.parts)


def mailbox_bytes(variant: Variant, tiling: Tiling) -> int:
    if not variant.resident or tiling.parts == 1:
        return 0
    return variant.lowered.view.batch * tiling.tiles * (tiling.parts + 1) * tiling.ic_block * LETTER_BYTES
