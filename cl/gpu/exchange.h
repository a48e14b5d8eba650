/* What a tile's work-items pass each other: coefficients before a sweep, and sums after it. */

/* Work-item i brings the coefficients of the tile's channel i, and each leaves with those that it needs. */
INLINE void share_coefficients(Tile tile, const Walk *w, const scalar *k, State *state, LOCAL Commons *commons) {
    /* Of eight channels the second four lie apart, so that neighbours' loads fall in distinct banks. */
#define COEFFICIENT(j, x, i) \
    (commons->u.coefficients[j] + (OWNED == 8 ? (x) * 4 + (i) / 4 * (WG / 2) : (x) * OWNED))[(i) % 4]
    SYNC();
    if (LOCAL_ID < tile.channels) EACH(j, COEFFICIENTS) COEFFICIENT(j, LOCAL_ID / OWNED, LOCAL_ID % OWNED) = k[j];
    SYNC();
    /* An idle work-item's pivot still meets its channel's, so it must not be another channel's NaN. */
    const uint x = w->x < tile.channels ? w->x / OWNED : 0;
    EACH(j, COEFFICIENTS) EACH(i, OWNED) state->k[i][j] = COEFFICIENT(j, x, i);
}

INLINE Record field_record(LOCAL const scalar *fields, LOCAL const uint *count) {
    Record r = {{0, 0, 0}, *count};
    EACH(j, FIELDS) r.field[j] = fields[j * WG * OWNED];
    return r;
}

/* Merges the work-items' sums. Work-item i gets the partial of the tile's channel i. */
INLINE Record merge_tile(const Args *a, Tile tile, const Walk *w, State *state, LOCAL Commons *commons) {
    Record own[OWNED];
    EACH(i, OWNED) close_sums(state->sums + i, state->count, own[i].field), own[i].count = state->count;
#if OWNED == 1
    uint row = !ALONG || w->x < a->ic_block ? w->y : WG, rows = a->height;
    bool ordered = ORDERED;
#if MERGES_WARPS && ALONG && (!MASKED || BACKWARD)
    if (rows % WARP == 0) { /* a warp's first lane is never padding, and no warp has twice the first's values */
        own[0] = merge_warp(own[0]), ordered = true;
        row = row % WARP || row == WG ? WG : row / WARP, rows /= WARP;
    }
#endif
    LOCAL Record *cells = commons->u.cells, *cell = cells + (ALONG ? w->x * rows + row : LOCAL_ID);
    SYNC();
    const Record total = merge_columns(cell, ALONG ? 1 : a->lanes, own[0], row, rows, ordered);
    return ALONG ? column_total(cell, total, row, cells + MIN(LOCAL_ID, tile.channels - 1) * rows) : total;
#else
    /* First each work-item takes one channel from about VECT rows; an idle work-item's are empty. Of eight fields,
     * half of the work-items store the second four first, so that neighbours' stores fall in distinct banks. */
#define SWAP(owner) (VECT == 8 ? (owner) & 4 : 0)
    const uint slice = w->y / VECT, owners = a->slices * a->lanes;
    const uint swap = SWAP(LOCAL_ID - DIVIDE(w->y, slices) * owners);
    SYNC();
    EACH(j, FIELDS) EACH(i, VECT) (commons->u.fields[j] + (LOCAL_ID * VECT + (i & 4 ^ swap)))[i % 4] = own[i].field[j];
    commons->words[LOCAL_ID] = state->count;
    SYNC();
    Few few = start_few(to_record(no_values()));
    if (slice < a->slices) {
        LOCAL const scalar *fields = commons->u.fields[0] + (LOCAL_ID ^ SWAP(LOCAL_ID / VECT));
        LOCAL const uint *count = commons->words + LOCAL_ID / VECT;
#define TAKE_NEXT take(&few, field_record(fields += owners * VECT, count += owners), ORDERED)
        few = start_few(field_record(fields, count));
        EACH(i, VECT - 1) TAKE_NEXT;
        ROLLED for (uint y = slice + VECT * a->slices; y < a->height; y += a->slices) TAKE_NEXT;
    }
    SYNC();
    return merge_columns(commons->u.cells + LOCAL_ID, a->lanes * VECT, close_few(few), slice, a->slices, ORDERED);
#endif
}
