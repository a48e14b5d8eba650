"""The kernels' arguments, listed once: this generates their C declaration and packs their values."""

import struct
from collections.abc import Mapping

from bnorm_ocl.dtypes import DataType

TENSORS = ("src", "dst", "residual", "diff_dst", "diff_src", "diff_residual")
# These may hold the data's 16-bit type instead of floats.
SMALL_ARRAYS = (
    *("scale", "shift", "pre_bias", "mean", "variance", "inv_std", "running_mean", "running_variance"),
    *("diff_scale", "diff_shift", "diff_pre_bias"),
)
POINTERS = (
    *TENSORS,
    *SMALL_ARRAYS,
    "workspace",
    "mask",
    "running_count",
    "partials",
    "scratchpad",
    "mailbox",
)
HEAD = (*POINTERS, "tag")  # what changes from call to call
SLOTS = {name: slot for slot, name in enumerate(HEAD)}
pack_head = struct.Struct(f"<{len(HEAD)}Q").pack

# Those that cl/channel.h's DIVIDE takes.
_DIVISORS = ("ic", "groups", "fold", "tiles", "parts", "lanes", "slices", "period", "duty_width")
_LONGS = (
    *("outer", "inner", "elements"),
    *("rows", "block", "period", "last_rows"),  # see Tiling
    *("line_gap", "line_gap_bytes"),  # along a channel, from one line's padded end to the next; it may wrap
    "stretch",  # rows that a CPU applies in order
    "ahead",  # elements between a CPU's load and its prefetch
    *("partials_at", "statistics_at", "samples_at", "chunks_at"),  # the scratchpad's bookings
)
_SCALARS = ("eps", "alpha", "beta", "gamma", "new_weight", "old_weight")
_INTS = (
    *("batch", "ic", "channels", "groups", "fold"),
    *("ic_block", "samples", "tiles", "parts", "lanes", "height", "slices", "copies", "steps"),
    *(f"{name}_{constant}" for name in _DIVISORS for constant in ("magic", "shift")),
    *("duty_width", "patience", "first_letter", "first_share"),  # of a meeting
    *("wave_groups", "first_late_slab", "late_slabs", "late_ns"),  # of a first wave
    *("early_rows", "residual_rows", "next_rows"),  # that a work-item prefetches
    *("records", "units", "columns", "team", "step", "chunk", "chunks"),  # of a finish kernel
    "defers",  # a later launch sums over the samples
    *("unbiased", "cumulative", "bypass"),
    # Elements from one sample's values to the next one's; 0 where the samples share them.
    *("statistics_stride", "mean_stride", "variance_stride", "scale_stride", "shift_stride"),
    *("pre_bias_stride", "diff_scale_stride", "diff_shift_stride"),
)


def pack_tail(values: Mapping[str, float], real: DataType) -> bytes:
    """A field that is not given is 0."""
    names = _LONGS + _SCALARS + _INTS
    values = dict(values)
    for name in _DIVISORS:
        divisor = int(values.get(name) or 1)
        shift = values[f"{name}_shift"] = (divisor - 1).bit_length()
        values[f"{name}_magic"] = 2**32 * (2**shift - divisor) // divisor + 1
    assert set(values) <= set(names), set(values) - set(names)
    packed = struct.pack(
        f"<{len(_LONGS)}Q{len(_SCALARS)}{real.numpy.char}{len(_INTS)}I",
        *(values.get(name, 0) for name in names),
    )
    return packed + bytes(-len(packed) % 8)


# An OpenCL buffer is no address, so there each pointer is a buffer of its own plus an offset in Args.
_BUFFERS = "".join(f"global uchar *{name}_base, " for name in POINTERS)
_ADD_BUFFERS = "".join(f"whole.{name} += (ulong){name}_base; " for name in POINTERS)
DECLARATION = f"""\
typedef struct {{
    ulong {", ".join(HEAD + _LONGS)};
    scalar {", ".join(_SCALARS)};
    uint {", ".join(_INTS)};
}} Args;
#ifdef __CUDACC_RTC__
#define PARAMETERS const Args given
#define READ_ARGS const Args *const a = &given
#else
#define PARAMETERS {_BUFFERS}const Args given
#define READ_ARGS Args whole = given; {_ADD_BUFFERS}const Args *const a = &whole
#endif
"""
