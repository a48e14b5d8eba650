"""Measures the rates that the model prices with, using cl/calibrate.cl."""

import statistics
import struct

from bnorm_ocl.engine import Engine
from bnorm_ocl.hardware import Hardware
from bnorm_ocl.runtime.base import Launch
from bnorm_ocl.runtime.source import assemble
from bnorm_ocl.validity import work_groups
from bnorm_ocl.view import round_up

_MEMORY_BYTES = 512 << 20  # far more than any cache
_MOVED_BYTES_A_UNIT = 32 << 20  # in one timing
_MOST_LAUNCHES = 200
_IN_FLIGHT = 8
_CHAINS = 12  # enough to fill two pipelines of four or five stages


def calibrate(engine: Engine) -> dict[str, float]:
    """Values for some of Hardware's fields."""
    probe = _Probe(engine)
    dram_gbps = probe.stream_gbps(probe.nbytes)
    measured = {
        "dram_gbps": dram_gbps,
        **_cache(probe, dram_gbps),
        "unit_gbps": probe.unit_gbps(),
        "unit_gops": probe.unit_gops(),
        "latency_us": probe.latency_us(),
        "launch_us": probe.launch_us(),
        "atomic_ns": probe.atomic_ns(),
    }
    return {
        name: value if isinstance(value, int) else float(f"{value:.3g}") for name, value in measured.items()
    }


def calibration_source(hardware: Hardware, group_size: int) -> str:
    defines = {"CPU": hardware.kind == "cpu", "PTX": hardware.ptx, "VECT": hardware.vector_width}
    defines |= {"WG": group_size, "RESIDENTS": 1, "IN_FLIGHT": _IN_FLIGHT, "CHAINS": _CHAINS}
    return assemble("calibrate.cl", defines, folder=hardware.kind)


def _cache(probe: "_Probe", dram_gbps: float) -> dict[str, float]:
    """The cache holds the sizes whose time for a byte is nearer to the best than to DRAM's."""
    hardware = probe.hardware
    # Below this, a CPU core's own cache serves, and a GPU's time is mostly the launch.
    least = (
        2 * hardware.compute_units * hardware.local_bytes if hardware.kind == "cpu" else 4 * probe.grain_bytes
    )
    sizes = {round_up(int(2 ** (20 + half / 2)), probe.grain_bytes) for half in range(17)}
    rates = {size: probe.stream_gbps(size) for size in sizes if least <= size < probe.nbytes}
    best = max(rates.values(), default=0)
    if best < 1.15 * dram_gbps:  # no shared cache stands out from the noise
        return {}
    held = {size: rate for size, rate in rates.items() if rate > statistics.harmonic_mean([best, dram_gbps])}
    return {"cache_bytes": max(held), "cache_gbps": statistics.median(held.values())}


class _Probe:
    def __init__(self, engine: Engine) -> None:
        self.hardware = hardware = engine.hardware
        self.nbytes = min(_MEMORY_BYTES, hardware.max_allocation_bytes // 4 * 4)
        self._runtime, self._queue = engine.runtime, engine.queue
        self._memory = self._runtime.allocate(self.nbytes)
        self._runtime.zero(self._queue, self._memory, self.nbytes)
        self._group_size = work_groups(hardware)[0]
        self._source = calibration_source(hardware, self._group_size)
        self._groups = max(hardware.compute_units * hardware.resident_work_items // self._group_size, 1)
        self._chunk_bytes = 64 if hardware.kind == "cpu" else 16
        self.grain_bytes = 2 * self._groups * self._group_size * self._chunk_bytes  # of a footprint

    def stream_gbps(self, footprint: int, groups: int = 0) -> float:
        """Counts the bytes read and those written, as `footprint` does, and not the time of a bare launch."""
        groups = groups or self._groups
        step_bytes = 2 * groups * self._group_size * self._chunk_bytes
        steps = footprint // step_bytes
        launches = min(groups, self.hardware.compute_units) * _MOVED_BYTES_A_UNIT // footprint
        launches = min(max(launches, 1), _MOST_LAUNCHES)
        whole_us, bare_us = (self._time_us("stream", groups, count, 0, launches) for count in (steps, 1))
        return launches * (steps - 1) * step_bytes / max(whole_us - bare_us, whole_us / 4) / 1e3

    def unit_gbps(self) -> float:
        units = max(self._group_size / self.hardware.resident_work_items, 1)  # that one work-group spans
        return self.stream_gbps(self.nbytes, groups=1) / units

    def unit_gops(self) -> float:
        laps = 1 << 22 if self.hardware.kind == "cpu" else 1 << 14
        operations = self._groups * self._group_size * self.hardware.vector_width * _CHAINS * laps
        return (
            operations
            / self._time_us("arithmetic", self._groups, 0, laps)
            / 1e3
            / self.hardware.compute_units
        )

    def latency_us(self) -> float:
        laps = 8192
        return self._time_us("chase", 1, self.nbytes // 4, laps) / laps

    def launch_us(self) -> float:
        return self._time_us("contend", self.hardware.compute_units, 0, 0, _MOST_LAUNCHES) / _MOST_LAUNCHES

    def atomic_ns(self) -> float:
        laps = (1 << 19) // self._groups
        return self._time_us("contend", self._groups, 0, laps) * 1e3 / (laps * self._groups)

    def _time_us(self, name: str, groups: int, count: int, laps: int, launches: int = 1) -> float:
        runtime, (buffer, address) = self._runtime, self._memory
        launch = Launch(runtime.kernel(self._source, name), groups, self._group_size, 0, b"")
        job = struct.pack("=QII", address, count, laps)

        def work() -> None:
            with runtime.lock:
                runtime.enqueue(self._queue, [launch] * launches, [buffer], job)

        # Other users of the machine can only slow a run down.
        return min(runtime.time_us(self._queue, work, repeats=1) for _ in range(3))
