/* The CPU traversal. One work-item takes a whole tile in the order of memory, a vector at a time.
 *
 * Across channels (inner == 1): the lanes are VECT channels. The tile's rows are cut into a few runs, and a
 *     step takes one row of each. They share the loads of sums and coefficients, and each run is read in
 *     order, which the hardware's prefetcher needs: neighbouring rows instead were half as fast on a Zen 4.
 *     Where channels are few, `copies` rows count as one, so that the vectors are full.
 * Along a channel: the lanes are VECT positions, and share one pivot.
 * Needs: with a workspace, a tile starts on a whole byte of it, and for `copies` it has one band and no padding.
 */
#define RUNS MIN(2 * UNROLL, 8) /* to reduce; apply has half as many, as its stores need buffers too */
#define SLOTS (ALONG ? MAX_IC_BLOCK : MAX_IC_BLOCK / VECT)

typedef struct {
    real k[COEFFICIENTS];
} Coefficients;

/* For each channel along, and for each vector of channels across. */
typedef struct {
    Coefficients coefficients[SLOTS];
    Sums sums[SLOTS];
    index_t count, due;
    uint copies, longer; /* the first `longer` copies have count + 1 values */
} State;

INLINE void set_coefficients(const Args *a, State *state, uint i, const scalar *k) {
    if (ALONG) EACH(j, COEFFICIENTS) state->coefficients[i].k[j] = (real)k[j];
    if (!ALONG) ROLLED for (uint copy = 0; copy < a->copies; copy++, i += a->ic)
        EACH(j, COEFFICIENTS) LANE_OF(state->coefficients[i / VECT].k[j], i % VECT) = k[j];
}

/* Where a vector lies: in a tensor, in its line, and in the workspace. */
typedef struct {
    index_t at, column;
    GLOBAL uchar *bits;
    uint channel; /* of the line's start, with GROUP_LINES */
} Spot;

INLINE Spot locate(const Args *a, index_t line, index_t column) {
    const index_t at = line * (ALONG ? a->inner : a->ic) + column;
    const index_t byte = !ALONG && a->copies > 1 ? at / 8 : workspace_byte(a, line, column);
    return (Spot){at, column, ARRAY(uchar, workspace) + byte, GROUP_LINES ? first_channel(a, line) : 0};
}

/* Adds n elements of a line to the sums, or writes their output. `live` has a bit for each that counts. */
INLINE void visit(const int phase, const bool bypass, const Args *a, const real *of_slot, Sums *sums, Spot spot,
                  const uint n, uint live) {
    const index_t at = spot.at, column = spot.column;
    real k[COEFFICIENTS];
    const real weight = element_coefficients(a, of_slot, at, spot.channel + column, n, k);
    const bool roomy = at + VECT <= a->elements;
    const bool sifts = (MASKED && (ALONG || phase == APPLY)) || (n < VECT && phase != APPLY);
#define READ(name) \
    (warm_cache(ARRAY(data_t, name) + at + a->ahead, phase != APPLY), load_lanes(ARRAY(data_t, name) + at, n, roomy))
#define SIFT(x) (sifts ? keep_lanes(x, live) : (x))
    const real x = READS_SRC && (phase != APPLY || !BACKWARD || COMPUTES_STATS || RECOMPUTES) ? READ(src) : ZERO;
    const real residual = READS_RESIDUAL(phase) ? READ(residual) : ZERO;
    if (BACKWARD) {
        const real d = SIFT(deviation(k, x)), dy = READ(diff_dst);
        const real passed = WORKSPACE ? keep_lanes(dy, load_bits(spot.bits, column, n)) : dy;
        const real dz = SIFT(pre_gradient(a, k, d, residual, passed));
        if (phase != APPLY) add_gradient(sums, d, GROUP_LINES ? SIFT(dz * weight) : dz);
        if (phase == APPLY) store_lanes(ARRAY(data_t, diff_src) + at, SIFT(src_gradient(k, d, dz)), n, bypass);
        if (phase == APPLY && RESIDUAL) store_lanes(ARRAY(data_t, diff_residual) + at, dz, n, bypass);
    } else if (phase == APPLY) {
        const real z = pre_activation(k, deviation(k, x), residual);
        store_lanes(ARRAY(data_t, dst) + at, SIFT(activate(a, z)), n, bypass);
        if (WORKSPACE) store_bits(spot.bits, column, n, positive_lanes(z) & live);
    } else {
        add_deviation(phase, sums, SIFT(x - sums->pivot));
    }
}

#define FIRST_LANES(n) ((1u << (n)) - 1)
#define PIVOTS(phase) (!BACKWARD && ((phase) == CALC_MEAN || (phase) == CALC_STATS))

/* How many lanes take turns at a sum's values. Short lines fill only the first, and a mask may favour any. */
INLINE uint sharing_lanes(const Args *a) { return !ALONG ? 1 : MIN(VECT, MASKED && !GROUP_LINES ? 2 : a->inner); }

#if ALONG
/* Puts the sum of all lanes in each, as if they were one. */
INLINE void pool_lanes(Sums *sums) {
    EACH(i, SUMS) sums->recent[i] = (real)sum_lanes(sums->recent[i]);
}

/* A tile's lines share their count, so with GROUP_LINES a masked line counts as zeros. */
INLINE uint live_lanes(GLOBAL const uchar *mask, index_t column, uint n) {
    if (MASKED && !GROUP_LINES) return true_bytes(mask + column, n);
    return !MASKED || *mask ? FIRST_LANES(n) : 0;
}

/* One channel's columns `column` to `end` of the line at `outer`. Returns the count after them. */
INLINE index_t sweep_line(const int phase, const bool bypass, const Args *a, State *state, uint slot, index_t line,
                          GLOBAL const uchar *mask, index_t column, index_t end, index_t *due) {
    const Coefficients coefficients = state->coefficients[slot];
    const Spot start = locate(a, line, 0);
    Sums *kept = state->sums + slot, sums = *kept;
    index_t count = state->count;
    if (PIVOTS(phase) && !count) {
        index_t first = column;
        while (MASKED && first < end && !mask[first * !GROUP_LINES]) first++;
        if (first < end) sums.pivot = kept->pivot = (real)from_data(ARRAY(data_t, src)[start.at + first]);
    }
    while (column < end) {
        const index_t stop = phase == APPLY ? end : MIN(end, column + (*due - count + VECT - 1) / VECT * VECT);
#define TAKE(n)                                                                                \
    {                                                                                          \
        const uint live = live_lanes(mask, column, n);                                         \
        const Spot spot = {start.at + column, column, start.bits + column / 8, start.channel}; \
        visit(phase, bypass, a, coefficients.k, &sums, spot, n, live);                         \
        count += MASKED && !GROUP_LINES ? popcount(live) : (n), column += (n);                 \
    }
        _Pragma("unroll 2") while (column + VECT <= stop) TAKE(VECT)
        if (column < stop) {
            const uint rest = (stop - column) % VECT;
            TAKE(rest)
        }
        if (phase == APPLY || count < *due) continue;
        EACH(i, 3) sums.total[i] = kept->total[i]; /* read only here, so that they hold no register */
        pool_lanes(&sums);
        settle(&sums, count);
        EACH(i, SUMS) sums.recent[i] = keep_lanes(sums.recent[i], 1);
        *kept = sums;
        *due = next_settling(count, sharing_lanes(a));
    }
    if (phase != APPLY) EACH(i, SUMS) kept->recent[i] = sums.recent[i];
    return count;
}

INLINE void sweep_rows(const int phase, const bool bypass, const Args *a, Tile tile, index_t first, index_t end,
                       State *state) {
    for (index_t outer = first < a->period ? 0 : first / a->period; outer * a->period < end; outer++) {
        const index_t start = outer * a->period, sample_line = tile.b * a->outer + outer;
        index_t count = state->count, due = state->due;
        for (uint i = 0; i < tile.channels; i++) {
            due = state->due;
            const index_t position = GROUP_LINES ? sample_of(a, tile.c + i) : sample_line * a->inner;
            count = sweep_line(phase, bypass, a, state, i, sample_line * a->ic + tile.c + i,
                               ARRAY(uchar, mask) + position, MAX(first, start) - start,
                               MIN(end - start, a->inner), &due);
        }
        state->count = count, state->due = due;
    }
}

#else
/* The rows of one step: `count` of them from `first`, each `apart` rows after the one before. */
typedef struct {
    index_t first, apart;
    uint count;
} Rows;

INLINE bool is_live(const Args *a, Rows rows, uint u) {
    return !MASKED || ARRAY(uchar, mask)[rows.first + u * rows.apart];
}

INLINE void sweep_vector(const int phase, const bool bypass, const Args *a, State *state, uint slot, const Rows rows,
                         index_t c, const uint n) {
    const Coefficients coefficients = state->coefficients[slot];
    Sums sums = state->sums[slot];
    Spot spot = locate(a, rows.first, c);
    EACH(u, RUNS) if (u < rows.count) {
        const bool live = is_live(a, rows, u);
        if (live || phase == APPLY) visit(phase, bypass, a, coefficients.k, &sums, spot, n, live ? FIRST_LANES(n) : 0);
        spot.at += rows.apart * a->ic, spot.bits += rows.apart * workspace_pitch(a, a->copies > 1 ? 0 : c);
    }
    if (phase != APPLY) EACH(i, SUMS) state->sums[slot].recent[i] = sums.recent[i];
}

INLINE void sweep_step(const int phase, const bool bypass, const Args *a, Tile tile, const Rows rows, State *state) {
    const index_t whole = tile.channels / VECT, rest = tile.channels % VECT;
    ROLLED for (index_t i = 0; i < whole; i++) sweep_vector(phase, bypass, a, state, i, rows, tile.c + i * VECT, VECT);
    if (rest) sweep_vector(phase, bypass, a, state, whole, rows, tile.c + whole * VECT, rest);
    if (phase == APPLY || state->longer) return;
    EACH(u, RUNS) state->count += u < rows.count && is_live(a, rows, u);
    if (state->count < state->due) return;
    for (uint i = 0; i * VECT < tile.channels; i++) settle(state->sums + i, state->count);
    state->due = next_settling(state->count, 1);
}

INLINE void sweep_rows(const int phase, const bool bypass, const Args *a, Tile tile, index_t row, index_t end,
                       State *state) {
    row += tile.b * a->outer, end += tile.b * a->outer;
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
#endif

INLINE void sweep(const int phase, const Args *a, Tile tile, State *state) {
    const index_t first = tile.part * a->block, end = MIN(a->rows, first + a->block);
    state->count = 0, state->due = next_settling(0, sharing_lanes(a));
    state->copies = 1, state->longer = 0;
    if (phase != APPLY)
        for (uint i = 0; i * (ALONG ? 1 : VECT) < tile.channels * a->copies; i++) {
            const real *k = state->coefficients[i].k;
            start_sums(state->sums + i, phase == CALC_VARIANCE ? k[K_MEAN] - k[K_BIAS] : ZERO);
        }
    if (CAN_BYPASS && phase == APPLY && a->bypass && (a->dst | a->diff_src | a->diff_residual) % 16 == 0) {
        sweep_rows(phase, true, a, tile, first, end, state);
        finish_bypass();
    } else {
        sweep_rows(phase, false, a, tile, first, end, state);
    }
}

/* After a reducing sweep, gives the partial of each of the tile's channels. */
INLINE void close_tile(Tile tile, State *state, Record *records) {
    const uint owned = ALONG ? 1 : VECT;
    ROLLED for (uint copy = 0; copy < (ALONG ? 1 : state->copies); copy++) {
        const index_t count = state->count + (copy < state->longer);
        const uint first = copy * tile.channels, end = first + tile.channels;
        for (uint slot = first / owned; slot * owned < end; slot++) {
            Sums sums = state->sums[slot];
            real field[3];
#if ALONG
            pool_lanes(&sums);
#endif
            close_sums(&sums, count, field);
            for (uint i = MAX(first, slot * owned); i < MIN(end, (slot + 1) * owned); i++) {
                const uint lane = i % owned;
                const Record r = {{LANE_OF(field[0], lane), LANE_OF(field[1], lane), LANE_OF(field[2], lane)}, count};
                records[i - first] = copy ? to_record(merge(from_record(records[i - first]), from_record(r))) : r;
            }
        }
    }
}
