/* What the reduce phase knows of some values, and how two such partials merge. */

/* A partial in memory. Forward: a pivot near the mean, M2 (the sum of squared deviations), and the mean less
 * the pivot. Backward: Σdz, Σdz·d and Σd. */
typedef struct __attribute__((aligned(WIDE_COUNT ? 8 : 16))) {
    scalar field[3];
    count_t count;
} Record;

/* A partial in registers, each sum with the remainder of its rounding. Forward uses two: the mean and M2. */
typedef struct {
    scalar sum[3], low[3];
    count_t count;
} Partial;

INLINE Partial no_values(void) {
    const Partial p = {{0, 0, 0}, {0, 0, 0}, 0};
    return p;
}

INLINE Partial from_record(Record r) {
    Partial p = no_values();
    p.count = r.count;
    EACH(i, SUMS) p.sum[i] = r.field[i];
    if (!BACKWARD) p.low[0] = r.field[2];
    return p;
}

INLINE Record to_record(Partial p) {
    Record r;
    r.count = p.count;
    EACH(i, 3) r.field[i] = p.sum[i] + p.low[i];
    if (!BACKWARD) r.field[0] = p.sum[0], r.field[2] = p.low[0];
    return r;
}

INLINE void add_to(Partial *p, const int i, scalar x) {
    x += p->low[i];
    const scalar sum = p->sum[i] + x;
    p->low[i] = x - (sum - p->sum[i]);
    p->sum[i] = sum;
}

INLINE Partial merge(Partial p, Partial q) {
    if (BACKWARD) {
        EACH(i, FIELDS) add_to(&p, i, q.sum[i] + q.low[i]);
    } else {
        /* Chan's update, stepping from the side with more values: the short step rounds least. */
        if (q.count > p.count) {
            const Partial larger = q;
            q = p, p = larger;
        }
        const scalar gap = (q.sum[0] - p.sum[0]) + (q.low[0] - p.low[0]);
        const scalar step = gap * ((scalar)q.count * RECIPROCAL((scalar)MAX(p.count + q.count, 1)));
        add_to(&p, 0, step);
        add_to(&p, 1, (q.sum[1] + q.low[1]) + step * gap * (scalar)p.count);
    }
    p.count += q.count;
    return p;
}
