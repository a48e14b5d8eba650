/* The GPU's kernels over tiles. */

/* One phase as a launch of its own.
 *
 * Split:  a work-group takes one tile: ic_block channels and `block` rows.
 * Reads:  each input once.
 * Writes: a record for each channel and part; or, to apply, each output once.
 */
INLINE void sweep_tile(const int phase, const Args *a, LOCAL Commons *commons) {
    const Tile tile = staged_tile(phase, a);
    const Walk w = walk_of(a, tile, phase == APPLY);
    State state;
    if (NEEDS_COEFFICIENTS(phase)) { /* the first rows travel while the coefficients do */
        const uint first = phase == APPLY && REDUCES ? MAX((int)a->steps - UNROLL, 0) : 0;
        if (LOCAL_ID < tile.channels) warm_channel(a, tile.b, tile.c + LOCAL_ID);
        warm_rows(true, READS_RESIDUAL(phase), a, &w, first, first + UNROLL);
    }
    await_previous_launch();
    if (NEEDS_COEFFICIENTS(phase)) {
        scalar k[COEFFICIENTS];
        if (LOCAL_ID < tile.channels) load_coefficients(phase, a, tile.b, tile.c + LOCAL_ID, k);
        share_coefficients(tile, &w, k, &state, commons);
    }
    start_reduction(phase, &state);
    sweep(phase, false, a, &w, 0, a->steps, &state, commons, 0);
    if (phase == APPLY) return;
    const Record partial = merge_tile(a, tile, &w, &state, commons);
    if (LOCAL_ID < tile.channels) store_partial(a, tile.b, tile.part, tile.c + LOCAL_ID, partial);
}

#define TILE_KERNEL(name, phase)          \
    KERNEL void name(PARAMETERS) {        \
        READ_ARGS;                        \
        LOCAL_VARIABLE(Commons, commons); \
        sweep_tile(phase, a, commons);    \
    }

#if RESIDENT
/* Slabs that start together reach their meetings together, and memory idles. So half of the first wave
 * starts late, and from then on one half moves data while the other merges. */
INLINE void stagger(const Args *a, uint slab) {
#if PTX
    if (slab - a->first_late_slab >= a->late_slabs) return;
    uint start, now;
    asm volatile("mov.u32 %0, %%globaltimer_lo;" : "=r"(start));
    do asm volatile("mov.u32 %0, %%globaltimer_lo;" : "=r"(now));
    while (now - start < a->late_ns);
#endif
}

/* Keeps memory busy during the merges, with the residual's rows that apply takes first, and with the first rows
 * of the work-group that will take this one's place. */
INLINE void warm_what_follows(const Args *a, const Walk *w) {
    if (!BACKWARD && RESIDUAL) warm_rows(false, true, a, w, a->steps - a->residual_rows, a->steps);
    const uint next = GROUP_ID + a->wave_groups, slab = DIVIDE(next, parts);
    if (next >= GROUPS) return;
    const Walk ahead = walk_of(a, tile_of(a, slab, next - slab * a->parts), false);
    warm_rows(true, false, a, &ahead, 0, a->next_rows);
}

typedef struct {
    Hold hold;
    Commons commons;
} Arena;
typedef char arena_fits_what_the_host_reserves[sizeof(Arena) <= ARENA_BYTES ? 1 : -1];

/* All three phases in one launch.
 *
 * Split:  a slab is ic_block channels of one sample, or a few small samples: its statistics depend on nothing
 *         else. `parts` consecutive work-groups share its rows and meet between the two sweeps.
 * Reads:  once the KEEP rows that each work-item holds on chip, and twice the rest.
 * Needs:  ic_block is a multiple of fold, and at most WG.
 */
KERNEL void norm_resident(PARAMETERS) {
    READ_ARGS;
    LOCAL_VARIABLE(Arena, memory);
    LOCAL Commons *commons = &memory->commons;
    const uint slab = DIVIDE(GROUP_ID, parts), t = LOCAL_ID;
    const Tile tile = tile_of(a, slab, GROUP_ID - slab * a->parts);
    Walk w = walk_of(a, tile, false);
    uint kept = MIN(a->steps, KEEP), part = tile.part;
    const Place place = place_of(a, tile, MIN(t, tile.channels - 1));
    const uint b = place.b, c = place.c;
    Channel ch;
    State state;
    Statistic s = {0, 0};
    Record own;
    scalar k[COEFFICIENTS];
    bool stood_in = false;
#if SHARES_SLABS
    Meeting meeting = {ARRAY(uint4, mailbox) + a->first_letter + slab * (a->parts + 1) * a->ic_block, part,
                       tile.channels, a->patience};
    uint duty = a->duty_width == a->ic_block ? 0 : part;
#endif
    if (GROUP_ID < a->wave_groups && a->early_rows) {
        if (t < tile.channels) warm_channel(a, b, c);
        warm_rows(true, BACKWARD && READS_RESIDUAL(CALC_STATS), a, &w, 0, a->early_rows);
    }
    await_previous_launch();
    stagger(a, slab);

    ROLLED for (;;) {
        if (BACKWARD) ch = load_channel(a, b, c); /* loads come back in order, and the sweep needs these first */
        hold_rows(a, &w, kept, &memory->hold);
        if (BACKWARD) {
            find_coefficients(a, ch, s, k);
            share_coefficients(tile, &w, k, &state, commons);
        } else {
            ch = load_channel(a, b, c);
        }
        start_reduction(CALC_STATS, &state);
        sweep(CALC_STATS, true, a, &w, 0, kept, &state, commons, &memory->hold);
        sweep(CALC_STATS, false, a, &w, kept, a->steps, &state, commons, 0);
        warm_what_follows(a, &w);
        if (BACKWARD) ch = load_channel(a, b, c); /* again, as its sweeps need every register */
        own = merge_tile(a, tile, &w, &state, commons);
#if SHARES_SLABS
        if (a->parts > 1) {
            if (t < tile.channels) post_part(a, &meeting, part, own);
            part = meet(a, &meeting, &duty, &own, commons);
            if (part == NONE) break;
            stood_in = true;
            w = walk_of(a, tile_of(a, slab, part), false);
            continue;
        }
#endif
        break;
    }
    if (stood_in) w = walk_of(a, tile, false), kept = 0; /* the rows on chip are another part's */

    Partial total = weigh(from_record(own), ch);
    if (COMPUTES_STATS && a->fold > 1) {
        const uint first = t < tile.channels ? group_of(a, t) * a->fold : 0, row = t < tile.channels ? t - first : WG;
        LOCAL Record *cells = commons->u.cells;
        SYNC();
        const Record merged = merge_columns(cells + t, 1, to_record(total), row, a->fold, true);
        total = from_record(column_total(cells + t, merged, row, cells + first));
    }
    s = conclude(total);
    find_coefficients(a, ch, s, k);
    share_coefficients(tile, &w, k, &state, commons);
    const bool reports = tile.part == a->parts - 1 && t < tile.channels;
#if SHARES_SLABS && BACKWARD
    uint ticket = NONE;
    if (reports && a->first_share) {
        const Partial gradients = parameter_gradients(a, ch, from_record(own), s);
        ticket = post_share(a, ch, gradients);
        write_gradients(a, b, c, gradients, PER_SAMPLE);
    } else
#endif
        if (reports) report(a, ch, from_record(own), s, total.count);

    sweep(APPLY, false, a, &w, kept, a->steps, &state, commons, 0);
    sweep(APPLY, true, a, &w, 0, kept, &state, commons, &memory->hold);
#if SHARES_SLABS && BACKWARD
    if (ticket == a->batch - 1) write_gradients(a, 0, c, sum_shares(a, c), SHARED);
#endif
}
#endif
