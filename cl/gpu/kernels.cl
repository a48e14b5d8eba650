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
    merge_tile(a, tile, &w, &state, commons);
    if (LOCAL_ID < tile.channels) store_partial(a, tile.b, tile.part, tile.c + LOCAL_ID, commons->u.cells[LOCAL_ID]);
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
    if (GROUP_ID < a->early_groups) {
        if (t < tile.channels) warm_channel(a, b, c);
        warm_rows(true, BACKWARD && READS_RESIDUAL(CALC_STATS), a, &w, 0, a->early_rows);
    }
    await_previous_launch();
    stagger(a, slab);

    ROLLED for (;;) {
        ch = load_channel(a, b, c);
        hold_rows(a, &w, kept, &memory->hold);
        if (BACKWARD) {
            find_coefficients(a, ch, s, k);
            share_coefficients(tile, &w, k, &state, commons);
        }
        start_reduction(CALC_STATS, &state);
        sweep(CALC_STATS, true, a, &w, 0, kept, &state, commons, &memory->hold);
        sweep(CALC_STATS, false, a, &w, kept, a->steps, &state, commons, 0);
        if (!BACKWARD && RESIDUAL && kept == a->steps) warm_rows(false, true, a, &w, 0, kept);
        if (BACKWARD) ch = load_channel(a, b, c); /* again, as its sweeps need every register */
        merge_tile(a, tile, &w, &state, commons);
        own = to_record(no_values());
#if SHARES_SLABS
        if (a->parts > 1) {
            post_part(a, &meeting, part, commons);
            part = meet(a, &meeting, &duty, &own, commons);
            if (part == NONE) break;
            stood_in = true;
            w = walk_of(a, tile_of(a, slab, part), false);
            continue;
        }
#endif
        if (t < tile.channels) own = commons->u.cells[t];
        break;
    }
    if (stood_in) w = walk_of(a, tile, false), kept = 0; /* the rows on chip are another part's */

    Partial total = weigh(from_record(own), ch);
    if (COMPUTES_STATS && a->fold > 1) {
        const uint group = group_of(a, t), row = t < tile.channels ? t - group * a->fold : WG;
        merge_columns(commons->u.cells, to_record(total), row, group, a->fold, group_of(a, a->ic_block), true);
        if (t < tile.channels) total = from_record(commons->u.cells[group]);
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
