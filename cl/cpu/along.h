/* Along a channel (inner > 1): the lanes are VECT positions, and share one pivot. */

/* How many lanes take turns at a sum's values. Short lines fill only the first, and a mask may favour any. */
INLINE uint sharing_lanes(const Args *a) { return MIN(VECT, MASKED && !GROUP_LINES ? 2 : a->inner); }

/* Puts the sum of all lanes in each, as if they were one. */
INLINE void pool_lanes(Sums *sums) {
    EACH(i, SUMS) sums->recent[i] = (real)sum_lanes(sums->recent[i]);
}

INLINE Record close_line(Sums sums, index_t count) {
    real field[3];
    pool_lanes(&sums);
    close_sums(&sums, count, field);
    return lane_record(field, 0, count);
}

/* A tile's lines share their count, so with GROUP_LINES a masked line counts as zeros. */
INLINE uint live_lanes(GLOBAL const uchar *mask, index_t column, uint n) {
    if (MASKED && !GROUP_LINES) return true_bytes(mask + column, n);
    return !MASKED || *mask ? FIRST_LANES(n) : 0;
}

/* Columns `column` to `end` of the tile's channel i, in the lines at `outer`. Returns the count after them. */
INLINE index_t sweep_line(const int phase, const bool bypass, const Args *a, Tile tile, const State *state, uint i,
                          index_t outer, index_t column, index_t end, Sums *kept, index_t count, index_t *due) {
    const Coefficients coefficients = coefficients_of(state, i);
    const index_t sample_line = tile.b * a->outer + outer;
    const Spot start = locate(a, sample_line * a->ic + tile.c + i, 0);
    GLOBAL const uchar *mask = ARRAY(uchar, mask) + (GROUP_LINES ? sample_of(a, tile.c + i) : sample_line * a->inner);
    Sums sums = *kept;
    if (PIVOTS(phase) && !count) {
        index_t first = column;
        while (MASKED && first < end && !mask[first * !GROUP_LINES]) first++;
        GLOBAL const data_t *values = ARRAY(data_t, src) + start.at + first;
        if (first < end) sums.pivot = (real)from_data(*values);
        if (!MASKED && first + VECT <= end) { /* the first vector's mean saves the first settling */
            sums.pivot += sum_lanes(load_lanes(values, VECT, true) - sums.pivot) / VECT;
            *due = next_settling(VECT, sharing_lanes(a));
        }
        kept->pivot = sums.pivot;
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
        if (phase == APPLY || count < *due || (column == end && a->outer == 1)) continue;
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

/* The tile's channels `from` to `to`, in the order of memory. Returns their count. */
INLINE index_t sweep_lines(const int phase, const bool bypass, const Args *a, Tile tile, State *state, uint from,
                           uint to) {
    const index_t first = first_row(a, tile), end = end_row(a, tile);
    index_t count = 0, due = next_settling(0, sharing_lanes(a));
    for (index_t outer = first < a->period ? 0 : first / a->period; outer * a->period < end; outer++) {
        const index_t start = outer * a->period, count_before = count, due_before = due;
        for (uint i = from; i < to; i++) {
            due = due_before;
            count = sweep_line(phase, bypass, a, tile, state, i, outer, MAX(first, start) - start,
                               MIN(end - start, a->inner), state->sums + i % SLOTS, count_before, &due);
        }
    }
    return count;
}

INLINE void apply_rows(const bool bypass, const Args *a, Tile tile, State *state) {
    sweep_lines(APPLY, bypass, a, tile, state, 0, tile.channels);
}

INLINE void reduce_tile(const int phase, const Args *a, Tile tile, State *state, Record *records) {
    const bool joins = JOINS && !MASKED && a->parts == 1 && a->fold > 1; /* a group's lines run on as one */
    for (uint i = 0, taken; i < tile.channels; i += taken) {
        if (a->outer == 1) { /* one line has all of a channel, so its sums can stay in registers */
            taken = joins ? MIN(left_in_group(a, tile.c + i), tile.channels - i) : 1;
            const index_t first = first_row(a, tile), end = MIN(end_row(a, tile), a->inner) * taken;
            index_t due = next_settling(0, sharing_lanes(a));
            Sums sums;
            open_sums(phase, state, i, &sums);
            const index_t count = sweep_line(phase, false, a, tile, state, i, 0, first, end, &sums, 0, &due);
            put_record(records + i, taken, close_line(sums, count));
        } else {
            taken = MIN(SLOTS, tile.channels - i);
            for (uint slot = 0; slot < taken; slot++) open_sums(phase, state, i + slot, state->sums + slot);
            const index_t count = sweep_lines(phase, false, a, tile, state, i, i + taken);
            for (uint slot = 0; slot < taken; slot++) records[i + slot] = close_line(state->sums[slot], count);
        }
    }
}
