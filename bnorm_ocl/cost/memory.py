"""Two facts about memory that hold on any device."""

import math


def overfetch(run_bytes: int, pitch_bytes: int, granule_bytes: int) -> float:
    """The extra share that is moved when runs, one every pitch, are fetched in aligned granules."""
    return (granule_bytes - math.gcd(run_bytes, pitch_bytes, granule_bytes)) / run_bytes


def hit_rate(live_bytes: float, cache_bytes: float) -> float:
    """The share of a second reading that a cache serves: all while it fits, then a cacheful."""
    return (1 + (live_bytes / cache_bytes) ** 4) ** -0.25
