/* The GPU traversal. A work-item walks one column of packs, `height` rows apart.
 *
 * Across channels (inner == 1): a pack is VECT channels of one position, and neighbouring work-items take
 *     neighbouring channels.
 * Along a channel: a pack is VECT positions, and `height` neighbouring work-items share the channel. Its
 *     lines are numbered as one run of rows, `period` to a line.
 * Needs: VECT divides the line. With a workspace, the work-items of one byte are neighbours in a warp.
 */
#define OWNED (ALONG ? 1 : VECT) /* channels of a work-item */
#define OWNER(v) (ALONG ? 0 : (v))

/* A work-group's local memory. The union's members are used one after another, between barriers. */
typedef struct {
    union __attribute__((aligned(16))) {
        scalar fields[FIELDS][WG * OWNED];
        Record cells[WG];
        scalar coefficients[COEFFICIENTS][WG];
    } u;
    uint words[WG];
    uint missing;
} Commons;

/* The first KEEP rows of each work-item, held on chip between the two sweeps of a resident kernel. */
typedef struct {
    pack_t packs[READS_SRC + BACKWARD][KEEP][WG];
    uchar bits[BACKWARD && WORKSPACE ? KEEP * WG : 16];
} Hold;

/* A work-item's place in its tile. */
typedef struct {
    uint x, y;         /* its first channel in the tile, and its first row */
    index_t line, c;   /* the sample's first line, and its first channel in the view */
    index_t row, end;  /* an idle work-item has end == 0 */
    uint steps;        /* the same for the whole work-group */
} Walk;

INLINE index_t part_end(const Args *a, uint part) {
    return MIN((index_t)a->rows, (part + 1) * (index_t)a->block);
}

INLINE Walk walk_of(const Args *a, Tile tile) {
    const uint slow = LOCAL_ID / a->lanes, fast = LOCAL_ID - slow * a->lanes;
    const index_t first = tile.part * (index_t)a->block, end = part_end(a, tile.part);
    Walk w;
    w.x = ALONG ? slow : fast * VECT, w.y = ALONG ? fast : slow;
    w.line = tile.b * (index_t)a->outer, w.c = tile.c + w.x;
    w.row = first + w.y;
    w.end = w.x < tile.channels && w.y < a->height ? end : 0;
    w.steps = a->steps;
    return w;
}

/* The line that a row of a channel lies in, by Granlund and Montgomery's division for rows below 2^31. */
INLINE index_t line_of(const Args *a, index_t row) {
    return WIDE ? row / a->period : (mul_hi((uint)row, a->period_magic) + (uint)row) >> a->period_shift;
}

typedef struct {
    bool valid;
    index_t at, position, byte; /* in a tensor, in the mask and in the workspace */
    uint bit;
} Spot;

INLINE Spot locate(const Args *a, const Walk *w, uint step, uint steps) {
    const index_t row = w->row + (index_t)step * a->height, length = ALONG ? a->inner : a->ic;
    const index_t outer = ALONG ? line_of(a, row) : row;
    const index_t column = ALONG ? (row - outer * (index_t)a->period) * VECT : w->c;
    const index_t line = ALONG ? (w->line + outer) * a->ic + w->c : w->line + outer;
    Spot spot;
    spot.valid = step < steps && row < w->end && (!(ALONG && WORKSPACE) || column < length);
    spot.at = line * length + column;
    spot.position = ALONG ? (w->line + outer) * length + column : line;
    spot.byte = VECT == 8 ? spot.at / 8 : line * ((length + 7) / 8) + column / 8;
    spot.bit = VECT == 8 ? 0 : column % 8;
    return spot;
}

/* What a work-item carries through a sweep. */
typedef struct {
    scalar k[OWNED][COEFFICIENTS];
    Sums sums[OWNED];
    index_t count, due;
} State;

/* What one spot holds. `on` and `live` have a bit for each element: ReLU's, and the mask's. */
typedef struct {
    pack_t src, diff_dst, residual;
    uint on, live;
} Row;

INLINE void load_row(const int phase, const bool held, const Args *a, Spot spot, Row *row) {
    if (!held && READS_SRC) row->src = load_pack(ARRAY(data_t, src) + spot.at, phase == APPLY);
    if (!held && BACKWARD) row->diff_dst = load_pack(ARRAY(data_t, diff_dst) + spot.at, phase == APPLY);
    if (!held && BACKWARD && WORKSPACE) row->on = ARRAY(uchar, workspace)[spot.byte];
    if (READS_RESIDUAL(phase)) row->residual = load_pack(ARRAY(data_t, residual) + spot.at, phase == APPLY);
    row->live = 0;
    if (MASKED) EACH(v, VECT / OWNED) row->live |= (ARRAY(uchar, mask)[spot.position + v] != 0) << v;
}

INLINE void load_held(LOCAL const Hold *hold, uint step, Row *row) {
    if (READS_SRC) row->src = hold->packs[0][step][LOCAL_ID];
    if (BACKWARD) row->diff_dst = hold->packs[BACKWARD && READS_SRC][step][LOCAL_ID];
    if (BACKWARD && WORKSPACE) row->on = hold->bits[step * WG + LOCAL_ID];
}

/* Adds a row to the sums, or writes its output. Returns ReLU's bits. */
INLINE uint visit(const int phase, const Args *a, State *state, Spot spot, const Row *row) {
    scalar x[VECT], dy[VECT], residual[VECT];
    EACH(v, VECT) x[v] = dy[v] = residual[v] = 0;
    if (READS_SRC) unpack(row->src, x);
    if (BACKWARD) unpack(row->diff_dst, dy);
    if (READS_RESIDUAL(phase)) unpack(row->residual, residual);
    uint on = 0;
    EACH(v, VECT) {
        const bool live = !MASKED || row->live >> (ALONG ? v : 0) & 1;
        const scalar *k = state->k[OWNER(v)];
        Sums *sums = state->sums + OWNER(v);
        if (BACKWARD) {
            const scalar d = live ? deviation(k, x[v]) : 0;
            const bool passes = live && (!WORKSPACE || row->on >> spot.bit & 1 << v);
            dy[v] = passes ? pre_gradient(a, k, d, residual[v], dy[v]) : 0;
            if (phase != APPLY) add_gradient(sums, d, dy[v]);
            x[v] = live ? src_gradient(k, d, dy[v]) : 0;
        } else if (phase == APPLY) {
            const scalar z = pre_activation(k, deviation(k, x[v]), residual[v]);
            if (live && !(z <= 0)) on |= 1 << v;
            x[v] = live ? activate(a, z) : 0;
        } else if (live) {
            if (phase != CALC_VARIANCE && (MASKED || !ALONG || v == 0) && !state->count) sums->pivot = x[v];
            add_deviation(phase, sums, x[v] - sums->pivot);
        }
        if (phase != APPLY && (ALONG || v == VECT - 1)) state->count += live;
    }
    if (phase == APPLY) store_pack((BACKWARD ? ARRAY(data_t, diff_src) : ARRAY(data_t, dst)) + spot.at, x);
    if (phase == APPLY && BACKWARD && RESIDUAL) store_pack(ARRAY(data_t, diff_residual) + spot.at, dy);
    return on << spot.bit;
}

INLINE void settle_if_due(State *state) {
    if (state->count < state->due) return;
    EACH(i, OWNED) settle(state->sums + i, state->count);
    state->due = next_settling(state->count, 1);
}

/* Gives the first work-item of each workspace byte the bits of its neighbours, for four rows at once. */
INLINE uint join_bits(LOCAL Commons *commons, uint bits) {
#if PTX
    UNROLLED for (int distance = 1; distance < 8 / VECT; distance *= 2) {
        uint other;
        asm volatile("shfl.sync.bfly.b32 %0, %1, %2, 31, -1;" : "=r"(other) : "r"(bits), "r"(distance));
        bits |= other;
    }
#elif VECT < 8
    SYNC();
    commons->words[LOCAL_ID] = bits;
    SYNC();
    EACH(i, 8 / VECT) bits |= commons->words[LOCAL_ID ^ i];
#endif
    return bits;
}

#define FETCH_BATCH 4
#define FETCH_BATCHES ((KEEP + FETCH_BATCH - 1) / FETCH_BATCH)

/* Visits a work-item's rows from step `first` up to `end`, with all loads of a round in flight before the
 * first is used. Rows that are not held are applied in reverse: the last reduced are still in the cache. */
INLINE void sweep(const int phase, const bool held, const Args *a, const Walk *w, uint first, uint end,
                  State *state, LOCAL Commons *commons, LOCAL const Hold *hold) {
    const int depth = held && !READS_RESIDUAL(phase) && !MASKED ? MIN(HELD_UNROLL, UNROLL) : UNROLL;
    const bool reverse = phase == APPLY && REDUCES && !held;
    ROLLED for (uint round = first; round < end; round += depth) {
        Spot spots[UNROLL];
        Row rows[UNROLL];
        uint bits[(UNROLL + 3) / 4];
        EACH(u, UNROLL) if (u < depth) {
            const uint step = reverse ? end - 1 - (round + u - first) : round + u;
            spots[u] = locate(a, w, step, round + u < end ? end : 0);
            if (spots[u].valid) load_row(phase, held, a, spots[u], rows + u);
        }
        EACH(u, UNROLL) if (u < depth) {
#if FETCHES
            /* An empty batch for each one awaited keeps the number to wait for a constant. */
            if (held && phase != APPLY && (round + u) % FETCH_BATCH == 0) {
                await_all_but(FETCH_BATCHES - 1);
                close_batch();
            }
#endif
            if (u % 4 == 0) bits[u / 4] = 0;
            if (spots[u].valid) {
                if (held) load_held(hold, round + u, rows + u);
                bits[u / 4] |= visit(phase, a, state, spots[u], rows + u) << u % 4 * 8;
            }
            if (phase != APPLY && (u == depth - 1 || (u + 1) * (VECT / OWNED) % 8 == 0)) settle_if_due(state);
        }
        if (phase == APPLY && !BACKWARD && WORKSPACE) EACH(u, UNROLL) if (u < depth) {
            if (u % 4 == 0) bits[u / 4] = join_bits(commons, bits[u / 4]);
            if (spots[u].valid && !spots[u].bit) ARRAY(uchar, workspace)[spots[u].byte] = bits[u / 4] >> u % 4 * 8;
        }
    }
}

/* Starts to bring a work-item's first `kept` rows on chip. */
INLINE void hold_rows(const Args *a, const Walk *w, uint kept, LOCAL Hold *hold) {
#if FETCHES
    ROLLED for (uint batch = 0; batch < FETCH_BATCHES; batch++) {
        if (batch * FETCH_BATCH < kept) EACH(u, FETCH_BATCH) {
            const uint step = batch * FETCH_BATCH + u;
            const Spot spot = locate(a, w, step, kept);
            if (spot.valid && READS_SRC) fetch(&hold->packs[0][step][LOCAL_ID], ARRAY(data_t, src) + spot.at);
            if (spot.valid && BACKWARD)
                fetch(&hold->packs[BACKWARD && READS_SRC][step][LOCAL_ID], ARRAY(data_t, diff_dst) + spot.at);
        }
        close_batch();
    }
#endif
#define STAGED_ROWS MIN(KEEP, FETCHES || PACK_BYTES < 8 ? 12 : 4) /* that pass through registers at once */
    if (!FETCHES || (BACKWARD && WORKSPACE)) ROLLED for (uint round = 0; round < kept; round += STAGED_ROWS) {
        Row rows[STAGED_ROWS];
        EACH(u, STAGED_ROWS) {
            const Spot spot = locate(a, w, round + u, kept);
            if (spot.valid && FETCHES) rows[u].on = ARRAY(uchar, workspace)[spot.byte];
            if (spot.valid && !FETCHES) load_row(CALC_STATS, false, a, spot, rows + u);
        }
        EACH(u, STAGED_ROWS) if (locate(a, w, round + u, kept).valid) {
            const uint step = round + u;
            if (!FETCHES && READS_SRC) hold->packs[0][step][LOCAL_ID] = rows[u].src;
            if (!FETCHES && BACKWARD) hold->packs[BACKWARD && READS_SRC][step][LOCAL_ID] = rows[u].diff_dst;
            if (BACKWARD && WORKSPACE) hold->bits[step * WG + LOCAL_ID] = rows[u].on;
        }
    }
}

/* Work-item i brings the coefficients of the tile's channel i, and each leaves with those that it needs. */
INLINE void share_coefficients(Tile tile, const Walk *w, const scalar *k, State *state, LOCAL Commons *commons) {
    SYNC();
    if (LOCAL_ID < tile.channels) EACH(j, COEFFICIENTS) commons->u.coefficients[j][LOCAL_ID] = k[j];
    SYNC();
    const uint x = w->end ? w->x / OWNED : 0;
    EACH(j, COEFFICIENTS) EACH(i, OWNED) state->k[i][j] = commons->u.coefficients[j][x * OWNED + i];
}

INLINE void start_reduction(const int phase, State *state) {
    EACH(i, OWNED)
    start_sums(state->sums + i, phase == CALC_VARIANCE ? state->k[i][K_MEAN] - state->k[i][K_BIAS] : 0);
    state->count = 0, state->due = next_settling(0, 1);
}

/* Merges the work-items' sums, so that cells[i] is the partial of the tile's channel i. */
INLINE void merge_tile(const Args *a, Tile tile, const Walk *w, State *state, LOCAL Commons *commons) {
    Record own[OWNED];
    EACH(i, OWNED) close_sums(state->sums + i, state->count, own[i].field), own[i].count = state->count;
#if OWNED == 1
    const uint columns = ALONG ? a->ic_block : a->lanes;
    merge_columns(commons->u.cells, from_record(own[0]), w->x < columns ? w->y : WG, w->x, a->height, columns);
#else
    /* First each work-item takes one channel from up to VECT rows. */
    SYNC();
    EACH(j, FIELDS) EACH(i, VECT) commons->u.fields[j][LOCAL_ID * VECT + i] = own[i].field[j];
    commons->words[LOCAL_ID] = state->count;
    SYNC();
    const uint width = a->lanes * VECT, slice = LOCAL_ID / width, column = LOCAL_ID - slice * width;
    Partial p = no_values();
    if (slice < a->slices) _Pragma("unroll 4") for (uint y = slice; y < a->height; y += a->slices) {
        Record r = {{0, 0, 0}, commons->words[y * a->lanes + column / VECT]};
        EACH(j, FIELDS) r.field[j] = commons->u.fields[j][y * width + column];
        p = merge(p, from_record(r));
    }
    merge_columns(commons->u.cells, p, slice, column, a->slices, width);
#endif
}
