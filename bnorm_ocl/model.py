"""Prices a plan from its bytes, where they live, its occupancy and its launches, and ranks the plans."""

from bnorm_ocl import candidates, validity
from bnorm_ocl.activations import KINDS
from bnorm_ocl.hardware import Hardware
from bnorm_ocl.params import Conf, Pins
from bnorm_ocl.stages import Stage, element_bytes, plan, variant_of
from bnorm_ocl.tiling import duty_width
from bnorm_ocl.variant import Variant
from bnorm_ocl.view import Lowered, ceil_div


def rank(
    lowered: Lowered,
    hardware: Hardware,
    pins: Pins | None = None,
    deterministic: bool = True,
    exhaustive: bool = False,
) -> list[tuple[float, Conf]]:
    """Valid choices with their times in µs, cheapest first. Raises ValueError if the pins leave none."""
    pins = pins or {}
    priced: list[tuple[bool, float, Conf]] = []
    reasons: dict[str, None] = {}
    for variant in candidates.variants(lowered, hardware, pins, not deterministic, exhaustive):
        if reason := validity.why_not_built(variant):
            reasons[reason] = None
            continue
        for conf in candidates.blockings(variant, pins, exhaustive):
            if reason := validity.why_not_tiled(variant, conf):
                reasons[reason] = None
                continue
            planned = plan(variant, conf)
            time_us = sum(price(stage, variant) for stage in planned.stages)
            priced.append((planned.scratchpad.size > scratchpad_budget(lowered), time_us, conf))
    if not priced:
        raise ValueError(f"these parameters cannot run this problem: {'; '.join(list(reasons)[:3])}.")
    priced.sort(key=lambda entry: entry[:2])
    return [(time_us, conf) for greedy, time_us, conf in priced if greedy == priced[0][0]]


def scratchpad_budget(lowered: Lowered) -> int:
    view = lowered.view
    return (
        view.size * lowered.dtype.size // 100 + (2 << 20) + 8 * lowered.dtype.real.size * view.batch * view.ic
    )


def explain(conf: Conf, lowered: Lowered, hardware: Hardware) -> list[tuple[Stage, float]]:
    variant = variant_of(conf, lowered, hardware)
    return [(stage, price(stage, variant)) for stage in plan(variant, conf).stages]


def price(stage: Stage, variant: Variant) -> float:
    hw, lowered, view = variant.hardware, variant.lowered, variant.lowered.view
    t = stage.tiling
    if t is None:
        entries = stage.bytes / variant.record_bytes
        if variant.cpu:
            return hw.launch_us + entries * 0.015 / min(stage.groups, hw.compute_units)
        return hw.launch_us + 2 * hw.latency_us + entries / max(1, stage.groups * variant.work_group) * 0.3
    reduced, read, written = element_bytes(lowered)
    per_unit = ceil_div(stage.groups, hw.compute_units)
    share = per_unit / stage.groups
    row = (
        t.ic_block
        * lowered.dtype.size
        * (min(view.inner, t.steps * t.height * variant.vect) if view.along else 1)
    )
    whole = t.tiles == 1 or (view.along and view.outer == 1)
    waste = 1 if whole else 1 + (128 if variant.cpu else 16) / row
    ops = 8 + KINDS[lowered.activation].operations
    again = (
        view.size * reduced if variant.resident or (stage.kernel == "norm_apply" and lowered.reduces) else 0
    )
    if variant.cpu:
        dram = stage.bytes
        if variant.resident:
            slab = again / stage.groups
            dram += again * (
                0 if slab < hw.local_bytes / 2 else 0.4 if slab * hw.compute_units < hw.cache_bytes / 2 else 1
            )
        rate = hw.cache_gbps if view.size * (read + written) < hw.cache_bytes else hw.dram_gbps
        return (
            hw.launch_us
            + max(dram * waste / rate, dram * share / hw.unit_gbps, view.size * ops * share / hw.unit_gops)
            / 1e3
            + per_unit * t.ic_block * 0.01
        )
    capacity = hw.compute_units * variant.residents
    waves = ceil_div(stage.groups, capacity)
    fixed, moved, dram = hw.latency_us, stage.bytes, stage.bytes
    rounds = t.steps / variant.unroll
    if variant.resident:
        streamed = max(0, t.steps - variant.keep)
        again *= streamed / t.steps
        moved += again
        dram += max(0, again - waves * hw.cache_bytes * 0.6)
        rounds = 2 * streamed / variant.unroll
        fixed += 1.5 + (
            0 if t.parts == 1 else 1.2 if duty_width(t, variant.work_group) == t.ic_block else 2.2
        )
    elif stage.kernel != "norm_apply":
        fixed += 1
    memory = max(dram * waste / hw.dram_gbps, moved * share / hw.unit_gbps) / 1e3
    compute = (
        per_unit
        * t.steps
        * variant.work_group
        * (variant.vect * ops + 20)
        * (1 + variant.resident)
        / hw.unit_gops
        / 1e3
    )
    return (
        hw.launch_us
        + fixed * (1 + 0.7 * (waves - 1))
        + (memory**3 + (waves * rounds * hw.latency_us) ** 3 + compute**3) ** (1 / 3)
    )
