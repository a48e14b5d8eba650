"""Ranks the valid ways to run a problem by the price of their stages."""

import math

from bnorm_ocl import candidates, validity
from bnorm_ocl.cost import price_us
from bnorm_ocl.hardware import Hardware
from bnorm_ocl.params import Conf, Pins
from bnorm_ocl.stages import Stage, plan, variant_of
from bnorm_ocl.view import Lowered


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
    leaders: dict[str, tuple[float, Conf]] = {}
    budget = scratchpad_budget(lowered)
    for variant in candidates.variants(lowered, hardware, pins, not deterministic, exhaustive):
        if reason := validity.why_not_built(variant):
            reasons[reason] = None
            continue
        least_us, leader = leaders.get(variant.reduction, (math.inf, None))
        for conf in candidates.blockings(variant, pins, exhaustive, leader):
            if reason := validity.why_not_tiled(variant, conf):
                reasons[reason] = None
                continue
            planned = plan(variant, conf)
            time_us = sum(price_us(stage, variant) for stage in planned.stages)
            priced.append((planned.scratchpad.size > budget, time_us, conf))
            if time_us < least_us:
                least_us, _ = leaders[variant.reduction] = time_us, conf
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
    return [(stage, price_us(stage, variant)) for stage in plan(variant, conf).stages]
