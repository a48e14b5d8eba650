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
#define PACK MAX(1, MIN(64 / (VECT * DATA_BYTES), 4)) /* vectors that fill a cache line */
#define NEEDS_SRC(phase) (READS_SRC && ((phase) != APPLY || !BACKWARD || COMPUTES_STATS || RECOMPUTES))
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

/* What apply writes for a vector. */
typedef struct {
    real value, diff_residual;
    uint bits;
} Output;

/* Adds n elements of a line to the sums, or finds their output. `live` has a bit for each that counts. */
INLINE Output visit(const int phase, const Args *a, const real *of_slot, Sums *sums, Spot spot, const uint n,
                    uint live) {
    const index_t at = spot.at, column = spot.column;
    real k[COEFFICIENTS];
    const real weight = element_coefficients(a, of_slot, at, spot.channel + column, n, k);
    const bool roomy = at + VECT <= a->elements;
    const bool sifts = (MASKED && (ALONG || phase == APPLY)) || (n < VECT && phase != APPLY);
#define READ(name) load_lanes(ARRAY(data_t, name) + at, n, roomy)
#define SIFT(x) (sifts ? keep_lanes(x, live) : (x))
    const real x = NEEDS_SRC(phase) ? READ(src) : ZERO, residual = READS_RESIDUAL(phase) ? READ(residual) : ZERO;
    if (BACKWARD) {
        const real d = SIFT(deviation(k, x)), dy = READ(diff_dst);
        const real passed = WORKSPACE ? keep_lanes(dy, load_bits(spot.bits, column, n)) : dy;
        const real dz = SIFT(pre_gradient(a, k, d, residual, passed));
        if (phase != APPLY) add_gradient(sums, d, GROUP_LINES ? SIFT(dz * weight) : dz);
        return (Output){SIFT(src_gradient(k, d, dz)), dz, 0};
    }
    if (phase != APPLY) add_deviation(phase, sums, SIFT(x - sums->pivot));
    const real z = pre_activation(k, deviation(k, x), residual);
    return (Output){SIFT(activate(a, z)), ZERO, positive_lanes(z) & live};
}

INLINE Spot further(Spot spot, uint elements) {
    return (Spot){spot.at + elements, spot.column + elements, spot.bits + ((VECT < 8 ? spot.column % 8 : 0) + elements) / 8, spot.channel};
}

/* A pack is `vectors` neighbours, of n elements each. */
#define EACH_VECTOR EACH(v, PACK) if (v < vectors)

INLINE void visit_pack(const int phase, const Args *a, const Coefficients *coefficients, Sums *sums, Spot spot,
                       const int vectors, const uint n, const uint *live, Output *out) {
#define WARM(name) warm_cache(ARRAY(data_t, name) + spot.at + a->ahead, phase != APPLY)
    if (NEEDS_SRC(phase)) WARM(src);
    if (READS_RESIDUAL(phase)) WARM(residual);
    if (BACKWARD) WARM(diff_dst);
    if (!ALONG && WORKSPACE && (BACKWARD || phase == APPLY)) warm_cache(spot.bits + 128, false); /* each band is a stream */
    EACH_VECTOR {
        const int slot = ALONG ? 0 : v;
        out[v] = visit(phase, a, coefficients[slot].k, sums + slot, further(spot, v * VECT), n, live[v]);
    }
}

/* An array's stores come together. Round the cache, leaving a line half written to begin another took three times
 * as long on a Zen 4. */
INLINE void store_pack(const bool bypass, const Args *a, Spot spot, const int vectors, const uint n,
                       const Output *out) {
#define WRITE(name, field) EACH_VECTOR store_lanes(ARRAY(data_t, name) + spot.at + v * VECT, out[v].field, n, bypass)
    if (!BACKWARD) WRITE(dst, value);
    if (BACKWARD) WRITE(diff_src, value);
    if (BACKWARD && RESIDUAL) WRITE(diff_residual, diff_residual);
    if (!BACKWARD && WORKSPACE) EACH_VECTOR {
        const Spot own = further(spot, v * VECT);
        store_bits(own.bits, own.column, n, out[v].bits);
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
#define TAKE(vectors, n)                                                                       \
    {                                                                                          \
        const Spot spot = {start.at + column, column, start.bits + column / 8, start.channel}; \
        uint live[PACK];                                                                       \
        Output out[PACK];                                                                      \
        EACH(v, vectors) {                                                                     \
            live[v] = live_lanes(mask, column, n);                                             \
            count += MASKED && !GROUP_LINES ? popcount(live[v]) : (n), column += (n);          \
        }                                                                                      \
        visit_pack(phase, a, &coefficients, &sums, spot, vectors, n, live, out);               \
        if (phase == APPLY) store_pack(bypass, a, spot, vectors, n, out);                      \
    }
        ROLLED while (column + PACK * VECT <= stop) TAKE(PACK, VECT)
        ROLLED while (PACK > 1 && column + VECT <= stop) TAKE(1, VECT)
        if (column < stop) {
            const uint rest = (stop - column) % VECT;
            TAKE(1, rest)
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

INLINE void sweep_pack(const int phase, const bool bypass, const Args *a, State *state, uint slot, const Rows rows,
                       index_t c, const int vectors, const uint n) {
    Coefficients coefficients[PACK];
    Sums sums[PACK];
    EACH_VECTOR coefficients[v] = state->coefficients[slot + v], sums[v] = state->sums[slot + v];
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
    /* A pack's bits must lie in one band of the workspace. */
    if (!WORKSPACE || PACK == 1 || tile.c % (PACK * VECT) == 0) ROLLED for (; i + PACK <= whole; i += PACK) TAKE(PACK, VECT);
    ROLLED for (; PACK > 1 && i < whole; i++) TAKE(1, VECT);
    if (rest) TAKE(1, rest);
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

/* A load waits for a store round the cache that has the same place in another page. So an output that lies just
 * ahead of an input stalls every load, which took up to three times as long on a Zen 4. */
INLINE bool shadows(ulong output, ulong input) { return output && input && (output - input - 1) % 4096 < 192; }

INLINE bool bypasses(const Args *a) {
    const ulong outputs[] = {a->dst, a->diff_src, a->diff_residual}, inputs[] = {a->src, a->residual, a->diff_dst};
    bool pays = a->bypass;
    EACH(i, 3) EACH(j, 3) pays &= outputs[i] % 16 == 0 && !shadows(outputs[i], inputs[j]);
    return pays;
}

INLINE void sweep(const int phase, const Args *a, Tile tile, State *state) {
    const index_t first = tile.part * a->block, end = MIN(a->rows, first + a->block);
    state->count = 0, state->due = next_settling(0, sharing_lanes(a));
    state->copies = 1, state->longer = 0;
    if (phase != APPLY)
        for (uint i = 0; i * (ALONG ? 1 : VECT) < tile.channels * a->copies; i++) {
            const real *k = state->coefficients[i].k;
            start_sums(state->sums + i, phase == CALC_VARIANCE ? k[K_MEAN] - k[K_BIAS] : ZERO);
        }
    if (CAN_BYPASS && phase == APPLY && bypasses(a)) {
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
