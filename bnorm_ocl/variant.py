"""The compile-time half of a plan: all that forces a build. No size is among it."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

from bnorm_ocl import abi
from bnorm_ocl.dtypes import DataType
from bnorm_ocl.hardware import Hardware
from bnorm_ocl.runtime.source import assemble
from bnorm_ocl.view import Lowered

CPU_MAX_IC_BLOCK = 2048  # a task's sums and coefficients live on its stack
PORTABLE_LOCAL_BYTES = 32 << 10
_MOST_KEPT_ROWS = 32
_RESERVED_LOCAL_BYTES = {"cuda": 1024, "opencl": 1152}  # that NVIDIA's driver may take for each work-group
LETTERS = 4  # that a work-item gathers in a meeting


@dataclass(frozen=True)
class Binding:
    """How one call's arrays differ from the default. Each is built on first need."""

    aligned: bool = True  # every tensor starts on a 16-byte boundary
    narrow: frozenset[str] = frozenset()  # small arrays of the data's 16-bit type
    per_sample: frozenset[str] = frozenset()  # arrays with the second shape of their signature


@dataclass(frozen=True)
class Variant:
    lowered: Lowered
    hardware: Hardware
    reduction: str
    passes: int
    vect: int
    unroll: int
    work_group: int

    @cached_property
    def cpu(self) -> bool:
        return self.hardware.kind == "cpu"

    @cached_property
    def resident(self) -> bool:
        return self.reduction == "resident" and self.lowered.reduces

    @cached_property
    def wide_count(self) -> bool:
        view = self.lowered.view
        return view.size >= 2**31 * max(view.statistics, 1) or self.lowered.phase != "whole"

    @cached_property
    def record_bytes(self) -> int:
        real = self.lowered.dtype.real
        return 32 if real is DataType.F64 else 24 if self.wide_count else 16

    @cached_property
    def shares_slabs(self) -> bool:
        """A GPU's letter has room for three floats, and for no count."""
        lowered = self.lowered
        uneven = lowered.masked or (lowered.workspace and lowered.view.along and lowered.view.inner % 8)
        return self.hardware.shares_slabs and (self.cpu or not (uneven or lowered.dtype is DataType.F64))

    @cached_property
    def fetches(self) -> bool:
        """Whether rows come on chip without passing through registers, as in cl/gpu/pack.h."""
        return self.hardware.ptx >= 80 and self.vect * self.lowered.dtype.size >= 4

    @cached_property
    def work_items(self) -> int:
        """That a compute unit runs at once. One channel and a short pack need half the registers."""
        dtype = self.lowered.dtype
        narrow = self.vect == 1 or (self.lowered.view.along and self.vect * dtype.size < 16)
        return self.hardware.resident_work_items * (2 if narrow and dtype is not DataType.F64 else 1)

    @cached_property
    def residents(self) -> int:
        """Work-groups that a compute unit runs at once."""
        if self.cpu:
            return 1
        room = self.hardware.local_bytes // (
            self.commons_bytes + self.row_bytes + _RESERVED_LOCAL_BYTES["opencl"]
        )
        return max(1, min(self.work_items // self.work_group, room))

    @cached_property
    def registers(self) -> int:
        return 0 if self.cpu else min(255, 65536 // (self.residents * self.work_group) // 8 * 8)

    @cached_property
    def commons_bytes(self) -> int:
        """The size of gpu/sweep.h's Commons."""
        lowered, real = self.lowered, self.lowered.dtype.real.size
        fields = 2 if lowered.backward and not lowered.pre_bias else 3
        largest = max(fields * real * (1 if lowered.view.along else self.vect), self.record_bytes, 6 * real)
        return self.work_group * (largest + 4)

    @cached_property
    def row_bytes(self) -> int:
        lowered = self.lowered
        packs = (lowered.reads_src + lowered.backward) * self.vect * lowered.dtype.size
        return self.work_group * (packs + (lowered.backward and lowered.workspace))

    @cached_property
    def local_limit_bytes(self) -> int:
        if not self.hardware.ptx:
            return min(self.hardware.local_bytes, PORTABLE_LOCAL_BYTES)
        return self.hardware.local_bytes // self.residents - _RESERVED_LOCAL_BYTES[self.hardware.runtime]

    @cached_property
    def keep(self) -> int:
        """Rows that each work-item of a resident kernel holds on chip."""
        rows = (self.local_limit_bytes - self.commons_bytes) // self.row_bytes
        return 1 if self.cpu else max(1, min(_MOST_KEPT_ROWS, rows))

    @cached_property
    def local_bytes(self) -> int:
        return 0 if self.cpu else self.commons_bytes + self.resident * self.keep * self.row_bytes

    def source(self, binding: Binding) -> str:
        lowered, view = self.lowered, self.lowered.view
        reduces = lowered.computes_stats or lowered.param_grads
        options = {
            "CPU": self.cpu,
            "PTX": self.hardware.ptx,
            "CONVERTS_BF16": self.hardware.converts_bf16,
            f"DT_{lowered.dtype.name}": True,
            f"ACTIVATION_{lowered.activation.upper()}": True,
            "ACTIVATION_RELU": lowered.activation == "relu",
            "BACKWARD": lowered.backward,
            "COMPUTES_STATS": lowered.computes_stats,
            "REDUCES": reduces,
            "READS_SRC": lowered.reads_src,
            "RECOMPUTES": lowered.recomputes,
            "RESIDUAL": lowered.residual,
            "PRE_BIAS": lowered.pre_bias,
            "MASKED": lowered.masked,
            "WORKSPACE": lowered.workspace,
            "ALONG": view.along,
            "GROUP_LINES": view.groups > 0,
            # Padding to whole bytes and tiles stays far below the spare factor of two.
            "WIDE": self.cpu or max(view.size, 8 * view.workspace_size * lowered.workspace) >= 2**31,
            "WIDE_COUNT": self.wide_count,
            "RESIDENT": self.resident,
            "ATOMIC": self.reduction == "atomic" and lowered.reduces,
            "PASSES": self.passes if lowered.reduces and not lowered.backward else 1,
            "VECT": self.vect,
            "UNROLL": self.unroll,
            "WG": self.work_group,
            "RESIDENTS": self.residents,
            "KEEP": self.keep if self.resident else 1,
            "ARENA_BYTES": self.local_bytes,
            "LETTERS": LETTERS,
            "SHARES_SLABS": self.resident and self.shares_slabs,
            "MAX_IC_BLOCK": CPU_MAX_IC_BLOCK,
            "ALIGNED": binding.aligned or self.cpu or self.vect == 1,
        }
        unset = {f"DT_{dtype.name}": False for dtype in DataType}
        narrow = {f"NARROW_{name}": name in binding.narrow for name in abi.SMALL_ARRAYS}
        return _source(self.hardware.kind, tuple((unset | options | narrow).items()))


@lru_cache(256)
def _source(kind: str, options: tuple[tuple[str, int], ...]) -> str:
    return assemble("norm.cl", dict(options), {"arguments.h": abi.DECLARATION}, kind)
