/* The CPU's kernels over tiles. A work-group is one work-item, so there is no barrier. */
#include "cpu/entry.h"

INLINE void set_coefficients(State *state, uint i, const scalar *k) {
    EACH_COEFFICIENT COEFFICIENT(state, j, i) = k[j];
}

/* Repeats the coefficients for each copy. Spare lanes get zeros, since stray denormals would slow the arithmetic. */
INLINE void spread_coefficients(const Args *a, Tile tile, State *state) {
    const uint end = tile.channels * a->copies;
    if (ALONG) return;
    ROLLED for (uint i = tile.channels; i < end; i++)
        EACH_COEFFICIENT COEFFICIENT(state, j, i) = COEFFICIENT(state, j, i - tile.channels);
    EACH_COEFFICIENT {
        real *last = state->coefficients[j] + end / VECT;
        *last = keep_lanes(*last, FIRST_LANES(end % VECT));
    }
}

INLINE void load_tile_coefficients(const int phase, const Args *a, Tile tile, State *state) {
    if (!NEEDS_COEFFICIENTS(phase)) return;
    for (uint i = 0; i < tile.channels; i++) {
        scalar k[COEFFICIENTS];
        load_coefficients(phase, a, tile.b, tile.c + i, k);
        if (phase != APPLY && !RECOMPUTES) k[K_GAIN] = k[K_OFFSET] = k[K_TILT] = 0; /* spares a root */
        set_coefficients(state, i, k);
    }
    spread_coefficients(a, tile, state);
}

/* One phase as a launch of its own.
 *
 * Split:  a work-item takes one tile: ic_block channels and `block` positions.
 * Reads:  each input once.
 * Writes: a record for each channel and part; or, to apply, each output once.
 */
INLINE void sweep_tile(const int phase, const Args *a, uint group) {
    Tile tile = group_tile(a, group);
    if (phase == APPLY && REDUCES) tile.part = a->parts - 1 - tile.part; /* the last reduced are still cached */
    State state;
    Record records[MAX_IC_BLOCK];
    load_tile_coefficients(phase, a, tile, &state);
    if (phase == APPLY) apply_tile(a, tile, &state);
    if (phase == APPLY) return;
    reduce_tile(phase, a, tile, &state, records);
    for (uint i = 0; i < tile.channels; i++) store_partial(a, tile.b, tile.part, tile.c + i, records[i]);
}

#define TILE_KERNEL(name, phase) \
    GROUP_KERNEL(name) { sweep_tile(phase, a, group); }

#if SHARES_SLABS
#include "cpu/meeting.h"
#endif

#if RESIDENT
/* From a slab's records to its coefficients and reports. Several short loops, unlike one long one, let the core
 * overlap the divisions and roots of many channels. */
INLINE void finish_slab(const Args *a, Tile tile, const uint fold, const Record *records, bool reports, State *state) {
#define EACH_GROUP for (uint first = 0; first < tile.channels; first += fold)
#define CHANNEL(i) load_channel(a, tile.b, tile.c + first + (i))
#define PARTIAL(i) from_record(records[first + (i)])
    Statistic found[MAX_IC_BLOCK];
    count_t counts[MAX_IC_BLOCK];
    EACH_GROUP {
        Partial total = weigh(PARTIAL(0), CHANNEL(0));
        for (uint i = 1; i < fold; i++)
            if (!JOINS || PARTIAL(i).count) total = merge(total, weigh(PARTIAL(i), CHANNEL(i)));
        found[first] = conclude(total), counts[first] = total.count;
    }
    EACH_GROUP {
        const Channel lead = CHANNEL(0);
        for (uint i = 0; i < fold; i++) {
            scalar k[COEFFICIENTS];
            Channel ch = CHANNEL(i);
            ch.variance = lead.variance; /* which it is, and so one root serves the group */
            find_coefficients(a, ch, found[first], k);
            set_coefficients(state, first + i, k);
        }
    }
    if (!reports) return;
    EACH_GROUP {
        for (uint i = 0; i < (BACKWARD ? fold : 1); i++) report(a, CHANNEL(i), PARTIAL(i), found[first], counts[first]);
    }
}

/* All three phases in one launch.
 *
 * Split:  a slab is ic_block channels of one sample. Up to `parts` threads share its positions, and each
 *         applies the parts that it reduced.
 * Reads:  each input twice, the second time from the cache if the slab fits.
 * Needs:  ic_block is a multiple of fold, and there are at most 64 parts.
 */
GROUP_KERNEL(norm_resident) {
    const uint slab = group / a->parts, fold = COMPUTES_STATS ? a->fold : 1;
    Tile tile = tile_of(a, slab, 0);
    ulong own = 0; /* a bit for each part */
    State state;
    Record records[MAX_IC_BLOCK];
    load_tile_coefficients(CALC_STATS, a, tile, &state);
    do {
#if SHARES_SLABS
        if (a->parts > 1 && (tile.part = claim_part(a, slab)) >= a->parts) break;
#endif
        own |= 1ul << tile.part;
        reduce_tile(CALC_STATS, a, tile, &state, records);
#if SHARES_SLABS
        if (a->parts > 1) post_part(a, slab, tile, records);
#endif
    } while (a->parts > 1);
#if SHARES_SLABS
    if (a->parts > 1) meet(a, slab, tile, own != 0, records);
#endif
    if (!own) return;
    if (fold == 1) finish_slab(a, tile, 1, records, own & 1, &state); /* a copy without the inner loops */
    if (fold != 1) finish_slab(a, tile, fold, records, own & 1, &state);
    spread_coefficients(a, tile, &state);
    for (tile.part = 0; tile.part < a->parts; tile.part++)
        if (own >> tile.part & 1) apply_tile(a, tile, &state);
}
#endif
