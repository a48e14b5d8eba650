/* Every norm, forward and backward, on src[batch][outer][ic][inner], in three phases:
 *
 *   reduce   sweeps the data and makes a partial for each channel and part
 *   finish   merges partials into statistics, coefficients and parameter gradients
 *   apply    sweeps the data and writes the output
 *
 * The host defines the upper-case options (bnorm_ocl/variant.py) and generates arguments.h
 * (bnorm_ocl/abi.py). A traversal gives `sweep_tile` and the kernel `norm_resident`.
 */
#include "dialect.h"
#include "arguments.h"
#include "data.h"
#include "activations.h"
#include "element.h"
#include "partial.h"
#include "channel.h"
#include "records.h"

/* A work-group's share: up to ic_block channels, from sample b on, and one part of their positions. */
typedef struct {
    uint b, c, channels, part;
} Tile;

INLINE Tile tile_of(const Args *a, uint slab, uint part) {
    const uint row = DIVIDE(slab, tiles), b = row * a->samples, c = (slab - row * a->tiles) * a->ic_block;
    const Tile tile = {b, c, MIN(a->ic_block, MIN(a->samples, a->batch - b) * a->ic - c), part};
    return tile;
}

/* Neighbouring work-groups take neighbouring memory. */
INLINE Tile group_tile(const Args *a, uint group) {
    const uint row = DIVIDE(group, tiles), b = DIVIDE(row, parts);
    return tile_of(a, b * a->tiles + (group - row * a->tiles), row - b * a->parts);
}

#if CPU
#include "cpu/vector.h"
#include "group_lines.h"
#include "cpu/sweep.h"
#include "cpu/kernels.cl"
#else
/* After a reduce launch, apply runs from the far end, which is still in the cache. */
INLINE Tile staged_tile(const int phase, const Args *a) {
    return group_tile(a, phase == APPLY && REDUCES ? GROUPS - 1 - GROUP_ID : GROUP_ID);
}

#include "gpu/pack.h"
#include "group_lines.h"
#include "gpu/tree.h"
#include "gpu/sweep.h"
#include "gpu/exchange.h"
#include "gpu/meeting.h"
#include "gpu/kernels.cl"
#endif
#include "finish.cl"
#if BACKWARD && REDUCES
#include "gradients.cl"
#endif

#if !RESIDENT
#if REDUCES && BACKWARD
TILE_KERNEL(calc_diff_stats, CALC_STATS)
#elif REDUCES && PASSES == 2
TILE_KERNEL(calc_mean, CALC_MEAN)
TILE_KERNEL(calc_variance, CALC_VARIANCE)
#elif REDUCES
TILE_KERNEL(calc_stats, CALC_STATS)
#endif
TILE_KERNEL(norm_apply, APPLY)
#endif
