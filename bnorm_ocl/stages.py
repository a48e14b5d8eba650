"""A plan is a list of stages. The model prices that list, the tuner times it and the primitive runs it."""

from typing import NamedTuple

from bnorm_ocl import finishing
from bnorm_ocl.finishing import SHARED, Stage
from bnorm_ocl.hardware import Hardware
from bnorm_ocl.params import Conf
from bnorm_ocl.scratchpad import Scratchpad
from bnorm_ocl.tiling import Tiling, mailbox, tile
from bnorm_ocl.variant import Variant
from bnorm_ocl.view import Lowered, ceil_div

PARTS_PER_ATOMIC_RECORD = 16  # a float that takes many more additions drifts
_WHOLE, _MEAN, _EXPORT, _IMPORT = range(4)  # steps of reduce_stats, as in cl/finish.cl


class Plan(NamedTuple):
    variant: Variant
    stages: list[Stage]
    scratchpad: Scratchpad
    arguments: dict[str, int]  # of every stage


def variant_of(conf: Conf, lowered: Lowered, hardware: Hardware) -> Variant:
    return Variant(lowered, hardware, conf.reduction, conf.passes, conf.vect, conf.unroll, conf.work_group)


def element_bytes(lowered: Lowered) -> tuple[float, float, float]:
    """For one element: what reduce reads, what apply reads, and what apply writes."""
    size, bit = lowered.dtype.size, lowered.workspace / 8
    if lowered.backward:
        read = size * (lowered.reads_src + 1 + (lowered.residual and lowered.recomputes)) + bit
        return read, read, size * (1 + lowered.residual)
    return size, size * (1 + lowered.residual), size + bit


def plan(variant: Variant, conf: Conf, gradients: int = SHARED, running: str | None = None) -> Plan:
    """`gradients` has the shapes among the parameters' gradients. `running` is "momentum" or "cumulative"."""
    lowered, view = variant.lowered, variant.lowered.view
    reduced, read, written = [int(view.size * each) for each in element_bytes(lowered)]
    scratchpad, stages = Scratchpad(), []
    tiling = tile(variant, conf.ic_block, conf.sp_block)
    atomic = conf.reduction == "atomic"
    records = ceil_div(tiling.parts, PARTS_PER_ATOMIC_RECORD) if atomic else tiling.parts
    if variant.resident:
        records = 1
    records_bytes = view.batch * records * view.ic * variant.record_bytes
    pairs_bytes = view.statistics * 2 * lowered.dtype.real.size

    def sweep(name: str, kernel: str, nbytes: int, cut: Tiling, **arguments: int) -> None:
        groups = ceil_div(view.batch, cut.samples) * cut.tiles * cut.parts
        stages.append(Stage(name, kernel, groups, nbytes, cut, arguments))

    def finish(name: str, kernel: str, units: int, entries: int, **arguments: int) -> None:
        stages.append(finishing.finish(variant, kernel, units, entries, **arguments)._replace(name=name))

    # Sums over samples, and all that a team of reduce_stats does not hold, need a launch of their own.
    if lowered.backward:
        sums_samples = view.batch != 1 and gradients & SHARED and not mailbox(variant, tiling).first_share
        defers = lowered.param_grads and bool(
            sums_samples or (not variant.resident and (view.fold > 1 or view.spanned))
        )
    else:
        defers = running is not None and view.batch != 1 and not view.spanned
    common = {"records": records, "defers": int(defers)}
    if lowered.computes_stats and (
        not variant.resident or (defers and lowered.backward and lowered.pre_bias)
    ):
        common["statistics_at"] = scratchpad.book("statistics", pairs_bytes)
    if defers and not lowered.backward:
        common["samples_at"] = scratchpad.book("samples", pairs_bytes)

    if view.groups and lowered.param_grads:
        stages += finishing.gradients_from_tensors(variant, gradients, reduced, scratchpad)
    entries = (view.batch if view.spanned else 1) * records * view.fold
    if variant.resident:
        if defers and lowered.backward:
            common["partials_at"] = scratchpad.book("partials", records_bytes)
        sweep("resident", "norm_resident", read + written, tiling)
    elif lowered.reduces:
        two_passes = conf.passes == 2 and not lowered.backward
        sets = 2 if atomic and two_passes else 1  # so that one launch zeroes the records of both passes
        at = common["partials_at"] = scratchpad.book("partials", sets * records_bytes)
        merge = "aux_finalize" if atomic else "reduce_stats"
        if atomic:
            finish("aux_init", "aux_init", view.statistics, sets * entries, records=sets * records)
        if two_passes:
            first = {"partials_at": at + (sets - 1) * records_bytes}
            sweep("calc_mean", "calc_mean", reduced, tiling, **first)
            finish(merge, "reduce_stats", view.statistics, entries, step=_MEAN, **first)
        last = "calc_diff_stats" if lowered.backward else "calc_variance" if two_passes else "calc_stats"
        sweep(last, last, reduced, tiling)
        if lowered.computes_stats or not defers:
            finish(
                merge,
                "reduce_stats",
                view.statistics,
                entries,
                step=_EXPORT if lowered.phase == "local" else _WHOLE,
            )
    elif lowered.phase == "merged":
        finish("merge_ranks", "reduce_stats", view.statistics, 8, step=_IMPORT)

    if defers and lowered.backward:
        stages += finishing.gradients_from_records(variant, gradients, records, scratchpad)
    elif defers:
        finish("reduce_running", "reduce_running", view.ic, view.batch)
    if not variant.resident and lowered.phase != "local" and view.size:
        same = conf.update_sp_block == conf.sp_block
        update = tiling if same else tile(variant, conf.ic_block, conf.update_sp_block)
        sweep("norm_backward" if lowered.backward else "norm_forward", "norm_apply", read + written, update)
    if running == "cumulative":
        stages.append(Stage("count_batch", "count_batch", 1, 8, None, {}))
    return Plan(variant, [stage for stage in stages if stage.groups], scratchpad, common)
