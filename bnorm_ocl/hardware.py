"""What the model and the kernels know of a device: plain data, from queries and from profiles."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Hardware:
    name: str
    kind: str  # "gpu" or "cpu": which traversal runs
    vendor: str  # "nvidia", "amd", "intel", "apple" or "other"
    runtime: str  # "opencl" or "cuda"
    driver: str
    compute_units: int
    max_work_group: int
    max_allocation_bytes: int
    vector_width: int  # floats in a CPU register; 1 on a GPU
    fp64: bool
    ptx: int  # NVIDIA's compute capability, as 90 for 9.0; otherwise 0
    shares_slabs: bool  # work-groups can pass each other results inside a launch
    local_bytes: int  # of one compute unit: a GPU's local memory, a CPU core's own cache
    resident_work_items: int  # that one compute unit runs at once, at these kernels' register use
    cache_bytes: int  # of the shared cache, as much as a stream of reads can count on
    dram_gbps: float  # a large copy, counting bytes read and written
    cache_gbps: float
    unit_gbps: float  # the most that one compute unit can move
    unit_gops: float  # one compute unit's arithmetic, in element operations a nanosecond
    latency_us: float  # of a load from DRAM
    launch_us: float  # what one more dependent launch adds
    atomic_ns: float  # one contended atomic addition
    converts_bf16: bool = False  # a CPU has AVX-512's instruction for it

    @property
    def overlaps_launches(self) -> bool:
        """Whether a launch starts while the one before it drains. See `await_previous_launch`."""
        return self.runtime == "cuda" and self.ptx >= 90
