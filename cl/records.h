/* How partials pass from a reduce launch to a finish launch, in partials[batch][records][ic].
 *
 * Regular: each part stores its own record.
 * Atomic:  a few parts add into each record. Only plain sums can add, so forward's are taken about a guess
 *          of the mean: the first value in the first pass, and that pass's mean in the second.
 */
#if ATOMIC
#if DT_F64 && !defined(__CUDACC_RTC__)
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#endif

INLINE void add_atomically(GLOBAL scalar *to, scalar x) {
#ifdef __CUDACC_RTC__
    atomicAdd(to, x);
#else
#if DT_F64
#define WORD ulong
#define EXCHANGE atom_cmpxchg
#else
#define WORD uint
#define EXCHANGE atomic_cmpxchg
#endif
    for (WORD expected = 0, seen;; expected = seen) {
        const WORD sum = JOIN(as_, WORD)(JOIN(as_, SCALAR)(expected) + x);
        seen = EXCHANGE((volatile GLOBAL WORD *)to, expected, sum);
        if (seen == expected) return;
    }
#endif
}

INLINE scalar guessed_mean(const Args *a, uint b, uint c) {
    return STATISTIC(b, c).first - load_channel(a, b, c).bias;
}
#endif

INLINE void store_partial(const Args *a, uint b, uint part, uint c, Record r) {
#if ATOMIC
    if (!r.count) return;
    if (!BACKWARD) {
        const scalar gap = (r.field[0] - guessed_mean(a, b, c)) + r.field[2];
        r.field[0] = gap * (scalar)r.count;
        r.field[1] += gap * r.field[0];
    }
    GLOBAL Record *to = &RECORD(b, part % a->records, c);
    EACH(i, SUMS) add_atomically(to->field + i, r.field[i]);
    atomic_add((GLOBAL uint *)&to->count, (uint)r.count); /* the low word: a record's count fits it */
#else
    RECORD(b, part, c) = r;
#endif
}

INLINE Partial load_partial(const Args *a, uint b, uint record, uint c) {
    Partial p = from_record(RECORD(b, record, c));
#if ATOMIC && !BACKWARD
    const scalar gap = p.sum[0] / (scalar)MAX(p.count, 1);
    p.sum[1] -= p.sum[0] * gap;
    p.sum[0] = guessed_mean(a, b, c);
    add_to(&p, 0, gap);
#endif
    return p;
}

/* The ranks of a synchronized batch norm exchange [rank][ic][4] scalars; the last holds a 32-bit count. */
INLINE void export_partial(const Args *a, uint c, Partial p) {
    const Record r = to_record(p);
    GLOBAL scalar *to = ARRAY(scalar, partials) + (index_t)c * 4;
    EACH(i, 3) to[i] = r.field[i];
    EACH(i, (int)sizeof(scalar) / 4)((GLOBAL uint *)(to + 3))[i] = r.count;
}

INLINE Partial import_partial(const Args *a, uint rank, uint c) {
    GLOBAL const scalar *from = ARRAY(scalar, partials) + ((ulong)rank * a->ic + c) * 4;
    const Record r = {{from[0], from[1], from[2]}, *(GLOBAL const uint *)(from + 3)};
    return from_record(r);
}
