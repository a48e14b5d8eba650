/* The GPU traversal. A work-item walks one column of packs. The parts of a slab take turns at stripes of
 * `height` rows, so that together they move through memory in order, as a copy does.
 *
 * Across channels (inner == 1): a pack is VECT channels of one position, and neighbouring work-items take
 *     neighbouring channels.
 * Along a channel: a pack is VECT positions, and `height` neighbouring work-items share the channel. Its
 *     lines are numbered as one run of rows, `period` to a line.
 * Needs: VECT divides the line. With a workspace, the work-items of one byte are neighbours in a warp.
 */
#define OWNED (ALONG ? 1 : VECT) /* channels of a work-item */
#define OWNER(v) (ALONG ? 0 : (v))
#define SHARERS (8 / VECT) /* of a byte of the workspace; they take turns to move their rows' bytes */
#define SHARER (LOCAL_ID % SHARERS)

/* A work-group's local memory. The union's members are used one after another, between barriers. */
typedef struct {
    union __attribute__((aligned(16))) {
        scalar fields[FIELDS][WG * OWNED];
        Record cells[WG];
        scalar coefficients[COEFFICIENTS][WG];
    } u;
    uint words[WG]; /* counts; then a meeting's missing job; then ReLU's bits */
} Commons;

/* The first KEEP rows of each work-item, held on chip between the two sweeps of a resident kernel. */
typedef struct {
    pack_t packs[READS_SRC + BACKWARD][KEEP * WG];
#if BACKWARD && WORKSPACE
    uchar bits[KEEP * WG];
#endif
} Hold;
#define HELD_SRC(step) hold->packs[0][(step) * WG + LOCAL_ID]
#define HELD_DIFF_DST(step) hold->packs[BACKWARD && READS_SRC][(step) * WG + LOCAL_ID]
#define HELD_BITS(step) ((LOCAL uchar *)(hold->packs + READS_SRC + BACKWARD))[(step) * WG + LOCAL_ID - SHARER]

/* A tile's channel i. A resident tile may hold several whole samples, one after another. */
typedef struct {
    uint b, c;
} Place;

INLINE Place place_of(const Args *a, Tile tile, uint i) {
    const uint later = RESIDENT && a->samples > 1 ? DIVIDE(tile.c + i, ic) : 0;
    const Place place = {tile.b + later, tile.c + i - later * a->ic};
    return place;
}

/* A work-item's place in its tile. */
typedef struct {
    uint x, y;        /* its first channel in the tile, and its row in a stripe */
    index_t line, c;  /* the sample's first line, and its first channel in the view */
    index_t row;      /* at step 0 */
    index_t stride;   /* rows from one step to the next */
    index_t at, byte; /* of its row 0, in a tensor and in the workspace */
    uint steps;       /* a->steps, or fewer at the ragged end, or 0 if it is idle */
    uint byte_steps;  /* those of the first sharer, which is never padding */
} Walk;

/* A `compact` part has its stripes side by side, so that short work-groups take memory in order. */
INLINE Walk walk_of(const Args *a, Tile tile, const bool compact) {
    const uint slow = DIVIDE(LOCAL_ID, lanes), fast = LOCAL_ID - slow * a->lanes;
    Walk w;
    w.x = ALONG ? slow : fast * VECT, w.y = ALONG ? fast : slow;
    const Place place = place_of(a, tile, w.x);
    w.line = place.b * (index_t)a->outer, w.c = place.c;
    w.at = (w.line * a->ic + w.c) * (ALONG ? (index_t)a->inner : 1);
    w.byte = ALONG ? workspace_byte(a, w.line * a->ic + w.c, 0) : workspace_byte(a, w.line, w.c);
    w.row = (index_t)tile.part * a->height * (compact ? a->steps : 1) + w.y;
    w.stride = (index_t)a->height * (compact ? 1 : a->parts);
    w.steps = a->steps - (w.row >= (index_t)a->last_rows);
    if (compact) w.steps = MIN(a->steps, ((index_t)a->rows - 1 - w.row) / a->height + 1);
    if (w.y >= a->height || (compact && w.row >= (index_t)a->rows)) w.steps = 0;
    w.byte_steps = w.x - (ALONG ? 0 : SHARER * VECT) < tile.channels ? w.steps : 0;
    if (w.x >= tile.channels) w.steps = 0;
    return w;
}

/* Whether a channel's first work-item has the most values. */
#define PADDED (ALONG && WORKSPACE && VECT < 8)
#define ORDERED (!MASKED && !PADDED)

typedef struct {
    bool valid;
    index_t at, position, byte; /* in a tensor, in the mask and in the workspace */
    uint channel;               /* with GROUP_LINES */
} Spot;

/* Narrow packs spend most of their instructions here, so the host works out how far apart the lines lie. */
INLINE Spot locate(const Args *a, const Walk *w, uint step, uint steps) {
    const index_t row = w->row + step * w->stride;
    Spot spot;
    spot.valid = step < MIN(steps, w->steps);
#if ALONG
    const index_t outer = GROUP_LINES ? 0 : WIDE ? row / a->period : DIVIDE(row, period);
    const index_t column = (row - outer * (index_t)a->period) * VECT;
    spot.valid &= !PADDED || column < (index_t)a->inner;
    spot.at = w->at + row * VECT + outer * (index_t)a->line_gap;
    spot.position = GROUP_LINES ? sample_of(a, w->c) : (w->line + outer) * (index_t)a->inner + column;
    spot.byte = VECT == 8 ? spot.at / 8 : w->byte + row / SHARERS + outer * (index_t)a->line_gap_bytes;
    spot.channel = GROUP_LINES ? first_channel(a, w->c) + column : 0;
#else
    spot.at = w->at + row * a->ic;
    spot.position = w->line + row;
    spot.byte = w->byte + row * workspace_pitch(a, w->c);
    spot.channel = 0;
#endif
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
    /* Left unset where no load follows, the registers would count as live throughout the kernel. */
    const Row blank = {0};
    *row = blank;
    if (!spot.valid) return;
    const bool last = phase == APPLY && a->bypass;
    if (!held && READS_SRC) row->src = load_pack(ARRAY(data_t, src) + spot.at, last);
    if (!held && BACKWARD) row->diff_dst = load_pack(ARRAY(data_t, diff_dst) + spot.at, last);
    if (!held && BACKWARD && WORKSPACE) row->on = ARRAY(uchar, workspace)[spot.byte];
    if (READS_RESIDUAL(phase)) row->residual = load_pack(ARRAY(data_t, residual) + spot.at, last);
    if (MASKED) EACH(v, VECT / OWNED) row->live |= (ARRAY(uchar, mask)[spot.position + v * !GROUP_LINES] != 0) << v;
}

INLINE void load_held(LOCAL const Hold *hold, uint step, Row *row) {
    if (READS_SRC) row->src = HELD_SRC(step);
    if (BACKWARD) row->diff_dst = HELD_DIFF_DST(step);
    if (BACKWARD && WORKSPACE) row->on = HELD_BITS(step);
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
        scalar k[COEFFICIENTS];
        const scalar weight = element_coefficients(a, state->k[OWNER(v)], spot.at + v, spot.channel + v, 1, k);
        Sums *sums = state->sums + OWNER(v);
        if (BACKWARD) {
            const scalar d = live ? deviation(k, x[v]) : 0;
            const bool passes = live && (!WORKSPACE || row->on & 1 << SHARER * VECT << v);
            dy[v] = passes ? pre_gradient(a, k, d, residual[v], dy[v]) : 0;
            if (phase != APPLY) add_gradient(sums, d, dy[v] * weight);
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
    if (phase == APPLY) store_pack((BACKWARD ? ARRAY(data_t, diff_src) : ARRAY(data_t, dst)) + spot.at, x, a->bypass);
    if (phase == APPLY && BACKWARD && RESIDUAL) store_pack(ARRAY(data_t, diff_residual) + spot.at, dy, a->bypass);
    return on << SHARER * VECT;
}

INLINE void settle_if_due(State *state) {
    if (state->count < state->due) return;
    EACH(i, OWNED) settle(state->sums + i, state->count);
    state->due = next_settling(state->count, 1);
}

/* Gives each sharer of a workspace byte the bits of them all, for four rows at once. */
INLINE uint join_bits(LOCAL Commons *commons, uint bits) {
#if PTX
    EACH(i, 3) if (VECT << i < 8) bits |= from_lane_xor(bits, 1 << i);
#elif VECT < 8
    SYNC();
    commons->words[LOCAL_ID] = bits;
    SYNC();
    EACH(i, SHARERS) bits |= commons->words[LOCAL_ID ^ i];
#endif
    return bits;
}

#define FETCH_BATCH 4
#define FETCH_BATCHES ((KEEP + FETCH_BATCH - 1) / FETCH_BATCH)

/* Visits a work-item's rows from step `first` up to `end`, with all loads of a round in flight before the
 * first is used. Rows that are not held are applied in reverse: the last reduced are still in the cache. */
INLINE void sweep(const int phase, const bool held, const Args *a, const Walk *w, uint first, uint end,
                  State *state, LOCAL Commons *commons, LOCAL const Hold *hold) {
    const int depth = held && !READS_RESIDUAL(phase) && !MASKED ? MIN(VECT > 2 ? 2 : 4, UNROLL) : UNROLL;
    const bool reverse = phase == APPLY && REDUCES && !held;
    ROLLED for (uint round = first; round < end; round += depth) {
        Spot spots[UNROLL];
        Row rows[UNROLL];
        uint bits[(UNROLL + 3) / 4];
#define STEP(u) (reverse ? end - 1 - (round + (u) - first) : round + (u))
        EACH(u, UNROLL) if (u < depth) {
            spots[u] = locate(a, w, STEP(u), !reverse || round + u < end ? end : 0);
            load_row(phase, held, a, spots[u], rows + u);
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
        if (phase == APPLY && !BACKWARD && WORKSPACE) EACH(u, UNROLL) if (u < depth && u % MIN(SHARERS, 4) == 0) {
            if (u % 4 == 0) bits[u / 4] = join_bits(commons, bits[u / 4]);
            const uint own = u + SHARER;
            if (SHARER < 4 && own < depth && round + own < end && STEP(own) < w->byte_steps)
                ARRAY(uchar, workspace)[locate(a, w, STEP(own), end).byte] = bits[u / 4] >> own % 4 * 8;
        }
    }
}

/* Starts to bring a work-item's first `kept` rows on chip. */
INLINE void hold_rows(const Args *a, const Walk *w, uint kept, LOCAL Hold *hold) {
#if FETCHES
    /* ReLU's bits are asked for first, since loads come back in order and nothing can start without them. */
#define TURNS ((KEEP + SHARERS - 1) / SHARERS)
    uint on[TURNS];
    if (BACKWARD && WORKSPACE) EACH(turn, TURNS) {
        const uint step = turn * SHARERS + SHARER;
        on[turn] = step < MIN(kept, w->byte_steps) ? ARRAY(uchar, workspace)[locate(a, w, step, kept).byte] : 0;
    }
    ROLLED for (uint batch = 0; batch < FETCH_BATCHES; batch++) {
        if (batch * FETCH_BATCH < kept) EACH(u, FETCH_BATCH) {
            const uint step = batch * FETCH_BATCH + u;
            const Spot spot = locate(a, w, step, kept);
            if (READS_SRC) fetch(spot.valid, &HELD_SRC(step), ARRAY(data_t, src) + spot.at);
            if (BACKWARD) fetch(spot.valid, &HELD_DIFF_DST(step), ARRAY(data_t, diff_dst) + spot.at);
        }
        close_batch();
    }
    if (BACKWARD && WORKSPACE) EACH(turn, TURNS) {
        if (turn * SHARERS + SHARER < KEEP) HELD_BITS(turn * SHARERS + SHARER) = on[turn];
    }
#else
#define IN_REGISTERS MIN(KEEP, PACK_BYTES < 8 ? 8 : 4)
    ROLLED for (uint round = 0; round < kept; round += IN_REGISTERS) {
        Row rows[IN_REGISTERS];
        EACH(u, IN_REGISTERS) {
            load_row(CALC_STATS, false, a, locate(a, w, round + u, kept), rows + u);
        }
        EACH(u, IN_REGISTERS) if (locate(a, w, round + u, kept).valid) {
            if (READS_SRC) HELD_SRC(round + u) = rows[u].src;
            if (BACKWARD) HELD_DIFF_DST(round + u) = rows[u].diff_dst;
            if (BACKWARD && WORKSPACE && !SHARER) HELD_BITS(round + u) = rows[u].on;
        }
    }
#endif
}

/* Sends some rows on their way to the cache: what the reduce phase reads, the residual, or both. */
INLINE void warm_rows(const bool reduced, const bool residual, const Args *a, const Walk *w, uint first,
                      uint end) {
    if (PTX) ROLLED for (uint step = first; step < MIN(end, w->steps); step++) {
        const Spot spot = locate(a, w, step, end);
        if (!spot.valid) continue;
        if (reduced && READS_SRC) warm_cache(ARRAY(data_t, src) + spot.at);
        if (reduced && BACKWARD) warm_cache(ARRAY(data_t, diff_dst) + spot.at);
        if (reduced && BACKWARD && WORKSPACE) warm_cache(ARRAY(uchar, workspace) + spot.byte);
        if (residual) warm_cache(ARRAY(data_t, residual) + spot.at);
    }
}

/* The same for what `load_channel` reads. */
INLINE void warm_channel(const Args *a, uint b, uint c) {
#define WARM(name, i) \
    if (a->name) warm_cache(ARRAY(uchar, name) + (index_t)(i) * (NARROW_##name ? DATA_BYTES : sizeof(scalar)))
    if (!GROUP_LINES) WARM(scale, b * a->scale_stride + c);
    if (!GROUP_LINES) WARM(shift, b * a->shift_stride + c);
    if (BACKWARD || !COMPUTES_STATS) {
        WARM(mean, statistic_index(a, b, c, a->mean_stride));
        WARM(variance, statistic_index(a, b, c, a->variance_stride));
    }
}

INLINE void start_reduction(const int phase, State *state) {
    EACH(i, OWNED)
    start_sums(state->sums + i, phase == CALC_VARIANCE ? state->k[i][K_MEAN] - state->k[i][K_BIAS] : 0);
    state->count = 0, state->due = next_settling(0, 1);
}
