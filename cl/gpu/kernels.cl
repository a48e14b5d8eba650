/* The GPU's kernels over tiles. */

/* One phase as a launch of its own.
 *
 * Split:  a work-group takes one tile: ic_block channels and `block` rows.
 * Reads:  each input once.
 * Writes: a record for each channel and part; or, to apply, each output once.
 */
INLINE void sweep_tile(const int phase, const Args *a, LOCAL Commons *commons) {
    const Tile tile = staged_tile(phase, a);
    const Walk w = walk_of(a, tile);
    State state;
    await_previous_launch();
    if (NEEDS_COEFFICIENTS(phase)) {
        scalar k[COEFFICIENTS];
        EACH(u, UNROLL) { /* the first rows travel while the coefficients do */
            const Spot spot = locate(a, &w, phase == APPLY && REDUCES ? w.steps - 1 - u : u, w.steps);
            if (spot.valid) warm_cache((BACKWARD ? ARRAY(data_t, diff_dst) : ARRAY(data_t, src)) + spot.at);
        }
        if (LOCAL_ID < tile.channels) load_coefficients(phase, a, tile.b, tile.c + LOCAL_ID, k);
        share_coefficients(tile, &w, k, &state, commons);
    }
    start_reduction(phase, &state);
    sweep(phase, false, a, &w, 0, w.steps, &state, commons, 0);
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
typedef struct {
    Hold hold;
    Commons commons;
} Arena;
typedef char arena_fits_what_the_host_reserves[sizeof(Arena) <= ARENA_BYTES ? 1 : -1];

/* All three phases in one launch.
 *
 * Split:  a slab is ic_block channels of one sample, whose statistics depend on nothing else. `parts`
 *         consecutive work-groups share its rows and meet between the two sweeps.
 * Reads:  once the KEEP rows that each work-item holds on chip, and twice the rest.
 * Needs:  ic_block is a multiple of fold, and at most WG.
 */
KERNEL void norm_resident(PARAMETERS) {
    READ_ARGS;
    LOCAL_VARIABLE(Arena, memory);
    LOCAL Commons *commons = &memory->commons;
    const uint slab = GROUP_ID / a->parts, t = LOCAL_ID;
    const Tile tile = tile_of(a, slab, GROUP_ID - slab * a->parts);
    Walk w = walk_of(a, tile);
    uint kept = MIN(w.steps, KEEP), part = tile.part;
    State state;
    Statistic s = {0, 0};
    Record own = to_record(no_values());
    scalar k[COEFFICIENTS];
    bool stood_in = false;
#if SHARES_SLABS
    Meeting meeting = {ARRAY(uint4, mailbox) + slab * (a->parts + 1) * a->ic_block, part, tile.channels, a->patience};
    uint duty = a->duty_width == a->ic_block ? 0 : part;
    if (t == 0) commons->missing = 0;
#endif
    await_previous_launch();
    const Channel ch = load_channel(a, tile.b, tile.c + MIN(t, tile.channels - 1));

    ROLLED for (;;) {
        hold_rows(a, &w, kept, &memory->hold);
        if (BACKWARD) {
            find_coefficients(a, ch, s, k);
            share_coefficients(tile, &w, k, &state, commons);
        }
        start_reduction(CALC_STATS, &state);
        sweep(CALC_STATS, false, a, &w, kept, w.steps, &state, commons, 0);
        sweep(CALC_STATS, true, a, &w, 0, kept, &state, commons, &memory->hold);
        if (!BACKWARD && RESIDUAL && kept == w.steps) ROLLED for (uint step = 0; step < kept; step++) {
            const Spot spot = locate(a, &w, step, kept);
            if (spot.valid) warm_cache(ARRAY(data_t, residual) + spot.at);
        }
        merge_tile(a, tile, &w, &state, commons);
#if SHARES_SLABS
        if (a->parts > 1) {
            post_part(a, &meeting, part, commons);
            part = meet(a, &meeting, &duty, &own, commons);
            if (part == NONE) break;
            stood_in = true;
            w = walk_of(a, tile_of(a, slab, part));
            continue;
        }
#endif
        if (t < tile.channels) own = commons->u.cells[t];
        break;
    }
    if (stood_in) w = walk_of(a, tile), kept = 0; /* the rows on chip are another part's */

    Partial total = weigh(from_record(own), ch);
    if (COMPUTES_STATS && a->fold > 1) {
        const uint group = t / a->fold, row = t < tile.channels ? t - group * a->fold : WG;
        merge_columns(commons->u.cells, total, row, group, a->fold, a->ic_block / a->fold);
        if (t < tile.channels) total = from_record(commons->u.cells[group]);
    }
    s = conclude(total);
    find_coefficients(a, ch, s, k);
    share_coefficients(tile, &w, k, &state, commons);
    if (tile.part == a->parts - 1 && t < tile.channels) report(a, ch, from_record(own), s, total.count);

    sweep(APPLY, false, a, &w, kept, w.steps, &state, commons, 0);
    sweep(APPLY, true, a, &w, 0, kept, &state, commons, &memory->hold);
}
#endif
