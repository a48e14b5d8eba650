"""Lists the parameter choices that are worth pricing."""

import itertools
import math
from collections.abc import Iterable, Iterator

from bnorm_ocl import validity
from bnorm_ocl.hardware import Hardware
from bnorm_ocl.params import REDUCTIONS, Conf, Pins
from bnorm_ocl.variant import Variant
from bnorm_ocl.view import WORKSPACE_BAND, Lowered, ceil_div, round_up

_SECTOR_BYTES = 32
_GPU_LINE_BYTES = 128
_CACHE_LINE_BYTES = 64
_CROWD, _TINY_ELEMENTS, _SMALL_GROUP = 4, 1024, 64


def variants(
    lowered: Lowered, hardware: Hardware, pins: Pins, atomics: bool, exhaustive: bool
) -> Iterator[Variant]:
    """Unless `exhaustive`, one for each reduction, so that new shapes seldom compile."""
    cpu = hardware.kind == "cpu"
    largest = pins.get("vect", 16)
    vects = [vect for vect in validity.vects(lowered, hardware) if vect <= largest]
    if largest & (largest - 1):
        vects = [largest]  # for the check to refuse
    sizes = validity.work_groups(hardware)
    usual_size = next(size for size in sizes if size <= 256)

    view = lowered.view
    # Thousands of tiny samples, each a work-group of its own, run more at once in small ones.
    crowded = view.batch > _CROWD * hardware.compute_units and view.sp * view.fold <= _TINY_ELEMENTS
    usual_sizes = [usual_size] + [_SMALL_GROUP] * (crowded and _SMALL_GROUP in sizes)

    def choices(name: str, usual: list[int], others: Iterable[int]) -> list[int]:
        return (
            [pins[name]] if name in pins else list(dict.fromkeys([*usual, *(others if exhaustive else ())]))
        )

    for reduction in _reductions(lowered, pins, atomics):
        two_passes = lowered.reduces and not lowered.backward
        usual_passes = 2 if reduction == "atomic" and two_passes else 1
        for vect in vects[: 1 + (exhaustive and "vect" not in pins)]:
            for passes, unroll, size in itertools.product(
                choices("passes", [usual_passes], [2] * (reduction == "regular" and two_passes)),
                choices("unroll", [_usual_unroll(lowered, cpu, vect)], (2, 4, 8)),
                choices("work_group", usual_sizes, [size for size in sizes if size >= 128]),
            ):
                yield Variant(lowered, hardware, reduction, passes, vect, unroll, size)


def _reductions(lowered: Lowered, pins: Pins, atomics: bool) -> list[str]:
    if "reduction" in pins:
        return [pins["reduction"]]
    if pins.get("atomics"):
        return ["atomic"]
    if not lowered.reduces:
        return ["regular"]
    return [each for each in REDUCTIONS if each != "atomic" or (atomics and "atomics" not in pins)]


def _usual_unroll(lowered: Lowered, cpu: bool, vect: int) -> int:
    if cpu:
        return 1 if lowered.view.along else 2
    return 8 if vect == 1 else 4 if lowered.reduces else 2


def blockings(variant: Variant, pins: Pins, exhaustive: bool) -> Iterator[Conf]:
    sp = max(1, variant.lowered.view.sp)
    for ic_block in [pins["ic_block"]] if "ic_block" in pins else _ic_blocks(variant, exhaustive):
        cuts = dict.fromkeys(ceil_div(sp, parts) for parts in _parts(variant, ic_block, exhaustive))
        if variant.resident:
            pinned = [pins[name] for name in ("sp_block", "update_sp_block") if name in pins]
            pairs = [(pinned[0], pinned[-1])] if pinned else [(cut, cut) for cut in cuts]
        else:
            pairs = [(pins.get("sp_block", cut), pins.get("update_sp_block", cut)) for cut in cuts]
        for sp_block, update_sp_block in dict.fromkeys(pairs):
            yield Conf(
                variant.reduction, variant.passes, variant.vect, ic_block, sp_block, update_sp_block,
                variant.unroll, variant.work_group,
            )  # fmt: skip


def _ic_blocks(variant: Variant, exhaustive: bool) -> list[int]:
    """Powers of two, moved to the nearest sizes that cut the channels evenly."""
    view, size = variant.lowered.view, variant.lowered.dtype.size
    unit, most = validity.ic_block_limits(variant)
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
    if view.ic <= most:
        found.add(view.ic)
    widest = sorted(found, reverse=True)
    # Only a slab gains from being narrow; other tiles need only be enough to go round.
    return widest if variant.resident or exhaustive else widest[:: max(1, (len(widest) - 1) // 2)]


def _parts(variant: Variant, ic_block: int, exhaustive: bool) -> list[int]:
    """Part counts that fill the device a whole number of times, or make a tile fit on chip."""
    view, units = variant.lowered.view, variant.hardware.compute_units
    ic_block = min(ic_block, view.ic)
    slabs = max(1, view.batch) * ceil_div(view.ic, ic_block)
    capacity = units * variant.residents
    if variant.resident and not variant.shares_slabs:
        return [1]
    if variant.cpu and variant.resident:
        counts = [units // slabs, units // 2 // slabs, *((units, 2 * units) if exhaustive else ())]
    elif variant.cpu:
        counts = [
            ceil_div(waves * capacity, slabs) for waves in ((1, 2, 4, 8, 16, 64) if exhaustive else (1, 4))
        ]
    elif not variant.resident:
        counts = [waves * capacity // slabs for waves in ((1, 2, 4, 8, 16, 64) if exhaustive else (1, 2, 8))]
        counts.append(units // slabs)
        if not variant.lowered.reduces:  # short work-groups, as a copy has
            stripe = variant.work_group * variant.vect
            counts += [ceil_div(view.sp * ic_block, rounds * variant.unroll * stripe) for rounds in (1, 2, 3)]
    else:
        to_fit = ceil_div(view.sp * ic_block, variant.keep * variant.work_group * variant.vect)
        counts = [capacity // slabs, units // slabs, units // 2 // slabs, min(8, units // slabs)]
        # Some slabs at a time: wholly on chip, or with the cache's help.
        for least in (to_fit, ceil_div(to_fit, 2), ceil_div(to_fit, 3)):
            if least <= capacity < least * slabs:
                counts.append(capacity // (capacity // least))
        if exhaustive:
            counts += [2, 4, 16, 3 * units // 2 // slabs]
            counts += [capacity // ceil_div(slabs, waves) for waves in (2, 3, 4, 8)]
    most = max(1, view.sp // 8)
    return sorted({1, *(max(1, min(count, most)) for count in counts)})
