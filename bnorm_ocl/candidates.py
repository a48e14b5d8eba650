"""Lists the parameter choices that are worth pricing."""

import itertools
import math
from collections.abc import Iterable, Iterator

from bnorm_ocl import validity
from bnorm_ocl.hardware import Hardware
from bnorm_ocl.params import REDUCTIONS, Conf, Pins
from bnorm_ocl.tiling import ic_block_limits, most_samples, tile
from bnorm_ocl.variant import Variant
from bnorm_ocl.view import WORKSPACE_BAND, Lowered, ceil_div, round_up

_SECTOR_BYTES = 32
_GPU_LINE_BYTES = 128
_CACHE_LINE_BYTES = 64
_FEW_ROWS = 16
_COALESCED_LANES = 8


def variants(
    lowered: Lowered, hardware: Hardware, pins: Pins, atomics: bool, exhaustive: bool
) -> Iterator[Variant]:
    """Unless `exhaustive`, so few that all shapes of one kind need at most eight programs."""
    cpu = hardware.kind == "cpu"
    largest = pins.get("vect", 16)
    vects = [vect for vect in validity.vects(lowered, hardware) if vect <= largest]
    if largest & (largest - 1):
        vects = [largest]  # for the check to refuse
    sizes = validity.work_groups(hardware)
    usual_size = next(size for size in sizes if size <= 256)

    def choices(name: str, usual: list[int], others: Iterable[int]) -> list[int]:
        return (
            [pins[name]] if name in pins else list(dict.fromkeys([*usual, *(others if exhaustive else ())]))
        )

    def full(vect: int) -> bool:
        return vect * lowered.dtype.size == 16

    unrolls = (2, 4, 8) if not cpu else () if lowered.view.along else (1, 2, 4)  # others repeat these
    # With few values to a channel the finish phase is most of the work, and it takes a channel at a time.
    scalar = not cpu and lowered.reduces and not lowered.view.along and lowered.view.sp <= _FEW_ROWS
    for reduction in _reductions(lowered, pins, atomics):
        two_passes = lowered.reduces and not lowered.backward
        usual_passes = 2 if reduction == "atomic" and two_passes else 1
        # The program that a larger resident work-group needs is spared where it gains least: on a pair.
        spared = not cpu and lowered.reduces and reduction != "resident" and vects[0] == 2 and not full(2)
        usual_vects = [1 if spared else vects[0]] + [1] * scalar
        for vect in vects[:1] if "vect" in pins else choices("vect", usual_vects, vects[:2]):
            usual_sizes = [usual_size] + sizes[:1] * (reduction == "resident" and full(vect))
            usual_unroll = _usual_unroll(lowered, hardware, reduction, vect)
            for passes, unroll, size in itertools.product(
                choices("passes", [usual_passes], [2] * (reduction == "regular" and two_passes)),
                choices("unroll", [usual_unroll], unrolls),
                choices("work_group", usual_sizes, [size for size in sizes if size >= 128]),
            ):
                usual = (vect, unroll, size) == (vects[0], usual_unroll, usual_size)
                if usual or passes == usual_passes or "passes" in pins:  # a second pass seldom pays
                    yield Variant(lowered, hardware, reduction, passes, vect, unroll, size)


def _reductions(lowered: Lowered, pins: Pins, atomics: bool) -> list[str]:
    if "reduction" in pins:
        return [pins["reduction"]]
    if pins.get("atomics"):
        return ["atomic"]
    if not lowered.reduces:
        return ["regular"]
    return [each for each in REDUCTIONS if each != "atomic" or (atomics and "atomics" not in pins)]


def _usual_unroll(lowered: Lowered, hardware: Hardware, reduction: str, vect: int) -> int:
    if hardware.kind == "cpu":  # where a cache line takes several registers, more rows would spill them
        return 1 if lowered.view.along or hardware.vector_width < 16 else 2
    if not lowered.reduces and lowered.view.size <= 2 * hardware.compute_units * hardware.resident_work_items:
        return 2  # the rest of a longer round would be empty, and skipping it takes a fifth of such a launch
    return 8 if vect == 1 and reduction != "resident" else 4 if lowered.reduces else 2


def blockings(variant: Variant, pins: Pins, exhaustive: bool, leader: Conf | None = None) -> Iterator[Conf]:
    """`leader` is this reduction's best so far. A larger work-group is tried only on tiles like it."""
    ic_blocks = [pins["ic_block"]] if "ic_block" in pins else _ic_blocks(variant, exhaustive)
    if leader and not exhaustive and leader.vect == variant.vect:
        ic_blocks = [each for each in ic_blocks if leader.ic_block <= each < 3 * leader.ic_block]
    for ic_block in ic_blocks:
        cuts = _cuts(variant, ic_block, exhaustive)
        pinned = [pins[name] for name in ("sp_block", "update_sp_block") if name in pins]
        if variant.resident and pinned:
            cuts = [(pinned[0], pinned[-1])]
        elif pinned:
            cuts = [(pins.get("sp_block", one), pins.get("update_sp_block", other)) for one, other in cuts]
        for sp_block, update_sp_block in dict.fromkeys(cuts):
            yield Conf(
                variant.reduction, variant.passes, variant.vect, ic_block, sp_block, update_sp_block,
                variant.unroll, variant.work_group,
            )  # fmt: skip


def _cuts(variant: Variant, ic_block: int, exhaustive: bool) -> list[tuple[int, int]]:
    """Pairs of sp_block and update_sp_block."""
    view, reduces = variant.lowered.view, variant.lowered.reduces
    sp = max(1, view.sp)
    cuts = [ceil_div(sp, max(1, min(parts, sp // 8))) for parts in _parts(variant, ic_block, exhaustive)]
    pairs = [(cut, cut) for cut in cuts]
    if variant.cpu or variant.resident or min(ic_block, view.ic) > ic_block_limits(variant)[1]:
        return pairs
    # A GPU applies fastest in short work-groups, as it copies: a few rounds of loads each.
    stripe = tile(variant, ic_block, sp).height * (variant.vect if view.along else 1)
    for rounds in (1, 2, 3) if exhaustive or not reduces else (1,):
        if (short := rounds * variant.unroll * stripe) < sp:
            pairs += [(cut, short) for cut in cuts[: 1 + exhaustive]] if reduces else [(short, short)]
    return pairs


def _ic_blocks(variant: Variant, exhaustive: bool) -> list[int]:
    """Powers of two, moved to the nearest sizes that cut the channels evenly."""
    view, size = variant.lowered.view, variant.lowered.dtype.size
    unit, most = ic_block_limits(variant)
    if unit > most:
        return [min(unit, view.ic)]
    # Tiles should not share lines of memory, or failing that sectors, nor split a CPU's vector.
    sizes = [] if view.along else [_CACHE_LINE_BYTES] if variant.cpu else [_GPU_LINE_BYTES, _SECTOR_BYTES]
    band = WORKSPACE_BAND if variant.cpu and variant.lowered.workspace else 1
    steps = [math.lcm(unit, variant.vect, band, nbytes // size) for nbytes in sizes]
    steps = [step for step in steps if step <= most]
    if not steps or exhaustive or view.fold > 1:
        steps.append(unit)
    found, coarser = set(), most + 1
    for step in steps:
        top = most // step * step
        targets = [min(step << power, top) for power in range(most.bit_length())]
        if exhaustive:
            targets += [min(step * odd, top) for odd in (3, 5, 6, 7, 10, 12)]
        for target in targets:
            if target < coarser:
                found.add(min(view.ic, round_up(ceil_div(view.ic, ceil_div(view.ic, target)), step)))
        coarser = step * (1 + exhaustive)
    if variant.resident and not variant.cpu:  # the narrowest whose slabs all run at once
        for room in {1, variant.residents}:
            tiles = room * variant.hardware.compute_units // max(1, view.batch)
            if tiles and (filling := round_up(ceil_div(view.ic, tiles), steps[-1])) <= min(most, view.ic):
                found.add(filling)
    if view.ic <= most:
        found.add(view.ic)
    samples = min(most_samples(variant), 2 * view.batch // variant.hardware.compute_units)
    found.update(view.ic * (samples >> power) for power in range(samples.bit_length() - 1))
    widest = sorted(found, reverse=True)
    if variant.resident or exhaustive:
        return widest
    # Only a slab gains from being narrow; other tiles need only be enough to go round.
    if view.along and not variant.cpu:
        lanes = min(_COALESCED_LANES, view.inner // variant.vect)
        widest = [each for each in widest if each * lanes <= variant.work_group]
    return widest[:: max(1, (len(widest) - 1) // 2)]


def _parts(variant: Variant, ic_block: int, exhaustive: bool) -> list[int]:
    """Part counts that fill the device a whole number of times, or make a tile fit on chip."""
    view, units = variant.lowered.view, variant.hardware.compute_units
    if ic_block > view.ic and most_samples(variant) > 1:
        return [1]
    ic_block = min(ic_block, view.ic)
    slabs = max(1, view.batch) * ceil_div(view.ic, ic_block)
    capacity = units * variant.residents
    if variant.resident and not variant.shares_slabs:
        return [1]
    to_fit = ceil_div(view.sp * ic_block, variant.keep * variant.work_group * variant.vect)
    if variant.cpu and variant.resident:
        counts = [units // slabs, units // 2 // slabs, *((units, 2 * units) if exhaustive else ())]
    elif variant.cpu:
        counts = [
            ceil_div(waves * capacity, slabs) for waves in ((1, 2, 4, 8, 16, 64) if exhaustive else (1, 4))
        ]
    elif not variant.resident:
        counts = [waves * capacity // slabs for waves in ((1, 2, 4, 8, 16, 64) if exhaustive else (1,))]
    else:
        counts = [capacity // slabs]
        # Some slabs at a time: wholly on chip, or with the cache's help.
        for least in (to_fit, ceil_div(to_fit, 2), ceil_div(to_fit, 3)):
            if least <= capacity < least * slabs:
                counts.append(capacity // (capacity // least))
        if exhaustive:
            counts += [2, 4, 16, 3 * units // 2 // slabs]
            counts += [capacity // ceil_div(slabs, waves) for waves in (2, 3, 4, 8)]
    if variant.cpu or exhaustive:
        counts.append(1)
    if not variant.cpu:  # A small problem may gain more from a short meeting than from a full device.
        fewer = [units // slabs, *((units // 2 // slabs, min(8, units // slabs), 1) * variant.resident)]
        counts += [count for count in fewer if exhaustive or 2 * max(1, count) >= to_fit]
    return counts
