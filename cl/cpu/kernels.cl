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
    for (uint first = 0; first < tile.channels; first += fold) {
#define CHANNEL(i) load_channel(a, tile.b, tile.c + (i))
        Partial total = weigh(from_record(records[first]), CHANNEL(first));
        for (uint i = first + 1; i < first + fold; i++)
            if (!JOINS || records[i].count) total = merge(total, weigh(from_record(records[i]), CHANNEL(i)));
        const Statistic s = conclude(total);
        for (uint i = first; i < first + fold; i++) {
            scalar k[COEFFICIENTS];
            const Channel ch = CHANNEL(i);
            find_coefficients(a, ch, s, k);
            set_coefficients(&state, i, k);
            if (own & 1 && (BACKWARD || i == first)) report(a, ch, from_record(records[i]), s, total.count);
        }
    }
    spread_coefficients(a, tile, &state);
    for (tile.part = 0; tile.part < a->parts; tile.part++)
        if (own >> tile.part & 1) apply_tile(a, tile, &state);
}
#endif
