"""The stages whose kernels work on units, not tiles: those of cl/finish.cl and cl/gradients.cl."""

from typing import NamedTuple

from bnorm_ocl.scratchpad import Scratchpad
from bnorm_ocl.tiling import Tiling
from bnorm_ocl.variant import Variant
from bnorm_ocl.view import ceil_div

SHARED, PER_SAMPLE = 1, 2  # shapes of a parameter's gradient, as in cl/channel.h
_CPU_ENTRIES_PER_TASK = 2048
_CHUNK_SAMPLES = 1024  # a record for fewer would outgrow the scratchpad's budget
_COALESCED = 32  # work-items side by side
_WAVES = 4


class Stage(NamedTuple):
    name: str  # oneDNN's, where it has one
    kernel: str
    groups: int
    bytes: int  # that it must move at the least
    tiling: Tiling | None  # for a stage that sweeps the data
    arguments: dict[str, int]


def finish(
    variant: Variant, kernel: str, units: int, entries: int, side_by_side: int = 1, **more: int
) -> Stage:
    """A team of work-items shares each unit's entries, and a work-group takes `columns` units."""
    team = 1
    while team * side_by_side < variant.work_group and 4 * team < entries:
        team *= 2
    columns = max(1, _CPU_ENTRIES_PER_TASK // max(1, entries)) if variant.cpu else variant.work_group // team
    arguments = more | {"units": units, "team": team, "columns": columns}
    return Stage(
        kernel, kernel, ceil_div(units, columns), units * entries * variant.record_bytes, None, arguments
    )


def gradients_from_records(
    variant: Variant, shapes: int, records: int, scratchpad: Scratchpad
) -> list[Stage]:
    view, stages = variant.lowered.view, []
    if shapes & SHARED:
        enough = ceil_div(_WAVES * variant.hardware.compute_units, view.ic)
        cut, summing = _chunks(variant, view.batch, min(enough, view.batch // _CHUNK_SAMPLES), scratchpad)
        units, entries = cut["chunks"] * view.ic, cut["chunk"] * records
        stages += [finish(variant, "reduce_params", units, entries, step=SHARED, **cut), *summing]
    if shapes & PER_SAMPLE:
        stages.append(
            finish(variant, "reduce_params", view.batch * view.ic, records, step=PER_SAMPLE, chunk=1)
        )
    return stages


def gradients_from_tensors(variant: Variant, shapes: int, nbytes: int, scratchpad: Scratchpad) -> list[Stage]:
    """For a view whose lines are groups."""
    view, hardware = variant.lowered.view, variant.hardware
    samples = view.ic // view.groups
    if variant.cpu:  # a chunk's rows stay in the cache from one unit to the next
        across, wanted = view.groups * ceil_div(view.inner, variant.vect), samples // _CHUNK_SAMPLES
    else:
        teams = _WAVES * hardware.compute_units * hardware.resident_work_items * _COALESCED // 256
        across, wanted = view.channels, min(teams // view.channels, samples // _COALESCED)
    cut, summing = _chunks(variant, samples, wanted, scratchpad)
    stage = finish(
        variant, "calc_diff_params", cut["chunks"] * across, cut["chunk"], _COALESCED, step=shapes, **cut
    )
    return [stage._replace(bytes=nbytes), *summing]


def _chunks(
    variant: Variant, samples: int, wanted: int, scratchpad: Scratchpad
) -> tuple[dict[str, int], list[Stage]]:
    """The arguments that cut the samples, and the stage that then sums the chunks, if there are several."""
    chunk = max(1, ceil_div(samples, max(1, wanted)))
    chunks, channels = max(1, ceil_div(samples, chunk)), variant.lowered.view.channels
    cut = {"chunk": chunk, "chunks": chunks}
    if chunks == 1:
        return cut, []
    cut["chunks_at"] = scratchpad.book("chunks", chunks * channels * variant.record_bytes)
    return cut, [finish(variant, "sum_chunks", channels, chunks, **cut)]
