"""The run-time half of a plan: how a view is cut into tiles. Changing it never recompiles."""

import math
from typing import NamedTuple

from bnorm_ocl.variant import CPU_MAX_IC_BLOCK, LETTERS, Variant
from bnorm_ocl.view import WORKSPACE_BAND, ceil_div, round_up

LETTER_BYTES = 16
_TICKETS = 4096
CPU_SHARED_SLABS, CPU_PARTS = _TICKETS * 4 // 64, 64  # at most, as cl/cpu/meeting.h counts them
_MOST_SHARES = 16  # one work-item sums them, so for more a launch is quicker
_SHORT_ROW, _ROWS_A_COPY = 128, 32


class Tiling(NamedTuple):
    """A channel's positions are numbered as rows. Along a channel, a row is a GPU's pack of them."""

    ic_block: int
    tiles: int  # across the channels
    parts: int  # across the rows
    rows: int
    period: int  # rows in a line; with a workspace, padded to whole bytes of it
    steps: int  # rows for each work-item
    lanes: int = 1  # work-items side by side in memory
    height: int = 1  # work-items that share a channel
    slices: int = 1  # work-items that merge a channel
    copies: int = 1  # rows that a CPU takes as one
    samples: int = 1  # in a tile, whose ic_block counts the channels of them all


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


def most_samples(variant: Variant) -> int:
    """That one tile can hold. Across channels, a byte of the workspace cannot span two."""
    lowered, view = variant.lowered, variant.lowered.view
    if variant.cpu or not variant.resident or (lowered.workspace and not view.along and view.ic % 8):
        return 1
    return max(1, min(view.batch, ic_block_limits(variant)[1] // view.ic))


def tile(variant: Variant, ic_block: int, sp_block: int) -> Tiling:
    """Parts come out equal, so may be smaller than sp_block. An ic_block above ic takes whole samples."""
    lowered, view = variant.lowered, variant.lowered.view
    several = ic_block > view.ic and sp_block >= view.sp
    samples = min(ic_block // view.ic, most_samples(variant)) if several else 1
    ic_block = min(ic_block, samples * view.ic)
    tiles, parts = ceil_div(view.ic, ic_block), max(1, ceil_div(view.sp, sp_block))
    elements = 1 if variant.cpu else variant.vect
    byte = 8 // elements if lowered.workspace else 1  # accesses that share a byte of the workspace
    period = round_up(view.inner // elements, byte) if view.along else 1
    rows = view.outer * period
    block = max(1, ceil_div(rows, parts))
    if variant.cpu:
        block = round_up(block, 16 if view.along else 1)  # parts start on a whole vector where lines do
        parts, copies = max(1, ceil_div(rows, block)), _copies(variant, block) if tiles == 1 else 1
        return Tiling(ic_block, tiles, parts, rows, period, block, copies=copies)
    if view.along:
        unit = max(byte, 1 + (variant.work_group >= 2 * ic_block))  # pairs fill a sector of memory
        lanes = height = min(variant.work_group // ic_block, round_up(block, unit)) // unit * unit
        slices = 1
    else:
        lanes = round_up(ceil_div(ic_block, elements), byte)
        slices = variant.work_group // (lanes * elements)
        height = min(
            variant.work_group // lanes, slices * (elements + elements // 2), block
        )  # few rows to a slice
        slices = min(slices, ceil_div(height, elements))
    parts = max(1, min(parts, ceil_div(rows, height)))
    steps = max(1, ceil_div(rows, parts * height))
    return Tiling(ic_block, tiles, parts, rows, period, steps, lanes, height, slices, samples=samples)


def _copies(variant: Variant, rows: int) -> int:
    """Enough to fill whole vectors and to pay for a step, if the rows pay for merging them."""
    lowered, ic = variant.lowered, variant.lowered.view.ic
    gaps = lowered.workspace and (ic % 8 or ic > WORKSPACE_BAND)  # between the bits of one row and the next
    if lowered.view.along or lowered.masked or gaps or ic >= _SHORT_ROW:
        return 1
    filling = round_up(ceil_div(_SHORT_ROW, ic), variant.vect // math.gcd(ic, variant.vect))
    return max(1, min(filling, rows // _ROWS_A_COPY))


def duty_width(tiling: Tiling, work_group: int) -> int:
    """Channels that each part merges in a meeting: all of them, if that takes one round of loads."""
    if ceil_div(tiling.parts, LETTERS) * tiling.ic_block <= work_group:
        return tiling.ic_block
    return ceil_div(tiling.ic_block, tiling.parts)


class Mailbox(NamedTuple):
    """Tickets, then the slabs' letters, then the samples' shares of the parameters' gradients."""

    first_letter: int
    first_share: int  # 0 if a later launch sums the gradients
    nbytes: int


def mailbox(variant: Variant, tiling: Tiling) -> Mailbox:
    lowered, view = variant.lowered, variant.lowered.view
    if not (variant.resident and variant.shares_slabs):
        return Mailbox(0, 0, 0)
    first = _TICKETS * 4 // LETTER_BYTES
    if variant.cpu:  # counters in place of tickets, and whole records
        records = view.batch * tiling.tiles * tiling.parts * tiling.ic_block
        return Mailbox(first, 0, (tiling.parts > 1) * (first * LETTER_BYTES + records * variant.record_bytes))
    end = first + (tiling.parts > 1) * view.batch * tiling.tiles * (tiling.parts + 1) * tiling.ic_block
    shares = lowered.param_grads and 1 < view.batch <= _MOST_SHARES and view.ic <= _TICKETS
    if shares:
        return Mailbox(first, end, (end + view.batch * view.ic) * LETTER_BYTES)
    return Mailbox(first, 0, (tiling.parts > 1) * end * LETTER_BYTES)
