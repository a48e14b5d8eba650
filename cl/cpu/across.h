/* Across channels (inner == 1): the lanes are VECT channels.
 *
 * The tile's rows are cut into a few runs, and a step takes one row of each. They share the loads of sums and
 * coefficients, and each run is read in order, which the hardware's prefetcher needs: neighbouring rows instead were
 * half as fast on a Zen 4. Where channels are few, `copies` rows count as one, so that the vectors are full.
 * Needs: with a workspace, a tile starts on a whole byte of it, and for `copies` it has one band and no padding.
 */
#define RUNS MIN(2 * UNROLL, 8) /* to reduce; apply has half as many, as its stores need buffers too */

/* The rows of one step: `count` of them from `first`, each `apart` rows after the one before. */
typedef struct {
    index_t first, apart;
    uint count;
} Rows;

INLINE bool is_live(const Args *a, Rows rows, uint u) {
    return !MASKED || ARRAY(uchar, mask)[rows.first + u * rows.apart];
}

INLINE void sweep_pack(const int phase, const bool bypass, const Args *a, State *state, uint slot, const Rows rows,
                       index_t c, const int vectors, const uint n) {
    Coefficients coefficients[PACK];
    Sums sums[PACK];
    EACH_VECTOR coefficients[v] = coefficients_of(state, slot + v), sums[v] = state->sums[slot + v];
    Spot spots[RUNS], spot = locate(a, rows.first, c);
    Output out[RUNS][PACK];
    EACH(u, RUNS) if (u < rows.count) {
        uint live[PACK];
        EACH_VECTOR live[v] = is_live(a, rows, u) ? FIRST_LANES(n) : 0;
        if (live[0] || phase == APPLY) visit_pack(phase, a, coefficients, sums, spot, vectors, n, live, out[u]);
        spots[u] = spot;
        spot.at += rows.apart * a->ic, spot.bits += rows.apart * workspace_pitch(a, a->copies > 1 ? 0 : c);
    }
    /* After every load, since the runs may lie whole pages apart: see `shadows`. */
    if (phase == APPLY) EACH(u, RUNS) if (u < rows.count) store_pack(bypass, a, spots[u], vectors, n, out[u]);
    if (phase != APPLY) EACH_VECTOR EACH(i, SUMS) state->sums[slot + v].recent[i] = sums[v].recent[i];
}

INLINE void sweep_step(const int phase, const bool bypass, const Args *a, Tile tile, const Rows rows, State *state) {
    const index_t whole = tile.channels / VECT, rest = tile.channels % VECT;
    index_t i = 0;
#define TAKE(vectors, n) sweep_pack(phase, bypass, a, state, i, rows, tile.c + i * VECT, vectors, n)
    const bool packs = !WORKSPACE || PACK == 1 || tile.c % (PACK * VECT) == 0; /* none may span two bands */
    if (packs) ROLLED for (; i + PACK <= whole; i += PACK) TAKE(PACK, VECT);
    ROLLED for (; PACK > 1 && i < whole; i++) TAKE(1, VECT);
    if (rest) TAKE(1, rest);
    if (phase == APPLY || state->longer) return;
    EACH(u, RUNS) state->count += u < rows.count && is_live(a, rows, u);
    if (state->count < state->due) return;
    for (uint i = 0; i * VECT < tile.channels; i++) settle(state->sums + i, state->count);
    state->due = next_settling(state->count, 1);
}

INLINE void sweep_rows(const int phase, const bool bypass, const Args *a, Tile tile, State *state) {
    const index_t end = tile.b * a->outer + end_row(a, tile);
    index_t row = tile.b * a->outer + first_row(a, tile);
    state->count = 0, state->due = next_settling(0, 1);
    state->copies = 1, state->longer = 0;
    while (phase != APPLY && MASKED && row < end && !ARRAY(uchar, mask)[row]) row++;
    if (row == end) return;
    const uint channels = tile.channels, copies = state->copies = MIN(a->copies, end - row);
    tile.channels *= copies;
    if (PIVOTS(phase))
        for (uint c = 0; c < tile.channels; c += VECT)
            state->sums[c / VECT].pivot =
                load_lanes(ARRAY(data_t, src) + row * a->ic + tile.c + c, MIN(VECT, tile.channels - c), false);
    const index_t run = (end - row) / (RUNS * copies) * copies;
    if (phase != APPLY) {
        for (index_t i = 0; i < run; i += copies) sweep_step(phase, bypass, a, tile, (Rows){row + i, run, RUNS}, state);
    } else { /* a stretch at a time from the runs' far ends, which are still in the cache */
        for (index_t top = run, bottom; top; top = bottom) {
            bottom = top - MIN(top, a->stretch * copies);
            ROLLED for (index_t start = row; start <= row + run; start += run)
                for (index_t i = bottom; i < top; i += copies)
                    sweep_step(phase, bypass, a, tile, (Rows){start + i, 2 * run, RUNS / 2}, state);
        }
    }
    ROLLED for (row += run * RUNS; row < end; row += copies) {
        if (end - row < copies) state->longer = end - row, tile.channels = state->longer * channels;
        sweep_step(phase, bypass, a, tile, (Rows){row, 0, 1}, state);
    }
}

INLINE void apply_rows(const bool bypass, const Args *a, Tile tile, State *state) {
    sweep_rows(APPLY, bypass, a, tile, state);
}

/* One record for n channels from `lane` on, which have `count` values each. It takes two passes over their means. */
INLINE Record join_lanes(const real *field, uint lane, uint n, index_t count) {
    const uint chosen = FIRST_LANES(n) << lane;
#define GAPS keep_lanes((field[0] - pivot) + field[2], chosen)
    scalar pivot = LANE_OF(field[0], lane);
    pivot += sum_lanes(GAPS) / n;
    const scalar rest = sum_lanes(GAPS) / n;
    const real spread = GAPS - rest;
    const scalar m2 = sum_lanes(keep_lanes(field[1] + spread * spread * (scalar)count, chosen));
    return (Record){{pivot, m2, rest}, count * n};
}

INLINE void reduce_tile(const int phase, const Args *a, Tile tile, State *state, Record *records) {
    for (uint i = 0; i * VECT < tile.channels * a->copies; i++) open_sums(phase, state, i, state->sums + i);
    sweep_rows(phase, false, a, tile, state);
    const bool joins = JOINS && a->fold >= 4; /* fewer merge as quickly one by one */
    ROLLED for (uint copy = 0; copy < state->copies; copy++) {
        const index_t count = state->count + (copy < state->longer);
        const uint first = copy * tile.channels, end = first + tile.channels;
        for (uint slot = first / VECT; slot * VECT < end; slot++) {
            const uint stop = MIN(end, (slot + 1) * VECT);
            real field[3];
            close_sums(state->sums + slot, count, field);
            for (uint i = MAX(first, slot * VECT), taken; i < stop; i += taken) {
                Record *to = records + (i - first);
                taken = joins ? MIN(left_in_group(a, tile.c + i - first), stop - i) : 1;
                const uint lane = i % VECT;
                const Record r = joins ? join_lanes(field, lane, taken, count) : lane_record(field, lane, count);
                if (copy) *to = to_record(merge(from_record(*to), from_record(r)));
                if (!copy) put_record(to, taken, r);
            }
        }
    }
}
