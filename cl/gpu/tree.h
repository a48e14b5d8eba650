/* Merges the partials of a work-group, in a fixed order. A slab's other work waits on this, and a lone warp
 * issues an instruction only every few cycles, so instructions count here as they do nowhere else. */
#define RADIX 8
#define BATCH 4 /* records that load together, since a branch between two would cost more than merging them */

/* Merges about RADIX records. Where the first is known to have the most values (`ordered`), forward's sums
 * are taken about its mean: a fifth of the work of `merge`, and they cancel by at most the number of records. */
typedef struct {
    Record total;
    scalar gaps, squares;
} Few;

INLINE Few start_few(Record first) {
    const Few few = {first, 0, 0};
    return few;
}

INLINE void take(Few *few, Record r, const bool ordered) {
    Record *total = &few->total;
    if (!BACKWARD && !ordered) {
        if (r.count) *total = to_record(merge(from_record(*total), from_record(r)));
        return;
    }
    const scalar gap = (r.field[0] - total->field[0]) + (r.field[2] - total->field[2]);
    few->gaps += gap * (scalar)r.count;
    few->squares += gap * (scalar)r.count * gap;
    EACH(j, FIELDS) if (BACKWARD || j == 1) total->field[j] += r.field[j];
    total->count += r.count;
}

/* Moves the mean by `step`, and the pivot as near to it as a scalar gets. */
INLINE void move_mean(Record *r, scalar step) {
    const scalar rest = r->field[2] + step, pivot = r->field[0] + rest;
    r->field[2] = rest - (pivot - r->field[0]);
    r->field[0] = pivot;
}

INLINE Record close_few(Few few) {
    if (!BACKWARD) {
        const scalar step = few.gaps * RECIPROCAL((scalar)MAX(few.total.count, 1));
        few.total.field[1] += few.squares - few.gaps * step;
        move_mean(&few.total, step);
    }
    return few.total;
}

/* Merges a table of records, one from each work-item with row < rows, down its columns. Row 0 gets the totals.
 * A work-item's `cell` lies `pitch` before the next row's. The whole work-group calls this, after a barrier that
 * follows its last use of the cells. */
INLINE Record merge_columns(LOCAL Record *cell, uint pitch, Record own, uint row, uint rows, const bool ordered) {
    ROLLED while (rows > 1) {
        const uint left = rows <= RADIX + RADIX / 2 ? 1 : (rows + RADIX - 1) / RADIX;
        if (row >= left && row < rows) *cell = own;
        SYNC();
        if (row < left) {
            const uint step = left * pitch, end = (rows - row) * pitch;
            Few few = start_few(own);
            ROLLED for (uint at = step; at < end; at += BATCH * step) {
                Record batch[BATCH];
                EACH(i, BATCH) {
                    batch[i] = to_record(no_values());
                    if (at + i * step < end) batch[i] = cell[at + i * step];
                }
                EACH(i, BATCH) take(&few, batch[i], ordered);
            }
            own = close_few(few);
        }
        rows = left;
    }
    return own;
}

/* After merge_columns, gives a work-item the total of the column whose first cell is `wanted`. */
INLINE Record column_total(LOCAL Record *cell, Record own, uint row, LOCAL const Record *wanted) {
    if (row == 0) *cell = own;
    SYNC();
    return *wanted;
}

#define WARP 32
#if PTX
INLINE uint from_lane_xor(uint word, int distance) {
    asm volatile("shfl.sync.bfly.b32 %0, %0, %1, 31, -1;" : "+r"(word) : "r"(distance));
    return word;
}
#endif

#define MERGES_WARPS (PTX && !DT_F64 && !WIDE_COUNT)
#if MERGES_WARPS
INLINE float warp_sum(float x) {
    EACH(i, 5) x += as_float(from_lane_xor(as_uint(x), 1 << i));
    return x;
}

INLINE float from_first_lane(float x) {
    asm volatile("shfl.sync.idx.b32 %0, %0, 0, 31, -1;" : "+f"(x));
    return x;
}

/* Gives every lane the merge of an ordered warp's records: first the mean, then the squares about it. */
INLINE Record merge_warp(Record own) {
    Record total = own;
    EACH(i, 5) total.count += from_lane_xor(total.count, 1 << i);
    if (BACKWARD) {
        EACH(j, FIELDS) total.field[j] = warp_sum(own.field[j]);
        return total;
    }
    total.field[0] = from_first_lane(own.field[0]), total.field[2] = from_first_lane(own.field[2]);
    const float gap = (own.field[0] - total.field[0]) + (own.field[2] - total.field[2]), count = own.count;
    const float step = warp_sum(gap * count) * RECIPROCAL((float)MAX(total.count, 1));
    total.field[1] = warp_sum(own.field[1] + (gap - step) * count * (gap - step));
    move_mean(&total, step);
    return total;
}
#endif
