/* Moves a `real`, or its first n lanes, between memory and a register. Nothing needs to be aligned. */
#if DT_F16 || DT_BF16
#define STORED ushort
#elif DT_S8
#define STORED char
#else
#define STORED SCALAR
#endif
#if DT_F64
#define LANE long
#else
#define LANE int
#endif
typedef VECTOR(STORED) stored_t;
typedef VECTOR(LANE) lanes_t; /* what a comparison gives */
#define UNALIGNED(type, name) typedef type __attribute__((aligned(1), may_alias)) name
UNALIGNED(stored_t, loose_t);

#ifdef __clang__
#define CLANG 1
#define CONVERT(x, type) __builtin_convertvector(x, type)
#endif
#if !CLANG || VECT == 1
#undef CONVERT
#define CONVERT(x, type) JOIN(convert_, type)(x)
#endif

INLINE lanes_t lane_bits(void) {
    union {
        LANE lane[VECT];
        lanes_t all;
    } bits;
    EACH(i, VECT) bits.lane[i] = 1 << i;
    return bits.all;
}

/* x in the lanes whose bit is set, and 0 in the others. */
INLINE real keep_lanes(real x, uint bits) {
#if __AVX512F__ && VECT == 16 && !DT_F64
    return __builtin_ia32_selectps_512(bits, x, ZERO);
#else
    return ((lanes_t)(LANE)bits & lane_bits()) != 0 ? x : ZERO;
#endif
}

/* A bit for each lane that ReLU lets through. */
INLINE uint positive_lanes(real z) {
#define NOT_AT_MOST 6
#if __AVX512F__ && VECT == 16 && !DT_F64
    return __builtin_ia32_cmpps512_mask(z, ZERO, NOT_AT_MOST, 0xffff, 4);
#elif __AVX__ && VECT == 8 && !DT_F64
    return __builtin_ia32_movmskps256(as_float8(!(z <= ZERO)));
#else
    uint bits = 0;
    EACH(i, VECT) bits |= !(LANE_OF(z, i) <= 0) << i;
    return bits;
#endif
}

/* A bit for each of n bytes that is not 0. */
INLINE uint true_bytes(GLOBAL const uchar *from, uint n) {
    uint bits = 0;
    for (uint i = 0; i < n; i++) bits |= (from[i] != 0) << i;
    return bits;
}

INLINE scalar sum_lanes(real x) {
#if VECT == 16
    const JOIN(SCALAR, 8) eight = x.lo + x.hi;
#elif VECT == 8
    const real eight = x;
#endif
#if VECT >= 8
    const JOIN(SCALAR, 4) four = eight.lo + eight.hi;
#elif VECT == 4
    const real four = x;
#endif
#if VECT >= 4
    return (four.x + four.z) + (four.y + four.w);
#elif VECT == 2
    return x.x + x.y;
#else
    return x;
#endif
}

INLINE real widen(stored_t raw) {
#if DT_BF16
    return VECTOR(as_float)(CONVERT(raw, VECTOR(uint)) << 16);
#elif DT_F16 && __AVX512F__ && VECT == 16
    return __builtin_ia32_vcvtph2ps512_mask(as_short16(raw), ZERO, 0xffff, 4);
#elif DT_F16 && __F16C__ && VECT == 8
    real x; /* clang 22 has no builtin */
    __asm__("vcvtph2ps %1, %0" : "=x"(x) : "x"(raw));
    return x;
#elif DT_F16
    return VECTOR(vload_half)(0, (const half *)&raw);
#elif DT_S8
    return CONVERT(raw, VECTOR(float));
#else
    return raw;
#endif
}

INLINE stored_t narrow(real x) {
#if DT_BF16 && CONVERTS_BF16 && __AVX512F__ && VECT == 16
    stored_t raw; /* PoCL builds for an older CPU than this, so there is no builtin */
    __asm__("vcvtneps2bf16 %1, %0" : "=v"(raw) : "v"(x));
    return raw;
#elif DT_BF16
    return CONVERT(BF16_BITS(x, VECTOR(as_uint)(x)), VECTOR(ushort));
#elif DT_F16 && __AVX512F__ && VECT == 16
    return as_ushort16(__builtin_ia32_vcvtps2ph512_mask(x, 0, (short16)0, 0xffff));
#elif DT_F16 && __F16C__ && VECT == 8
    return as_ushort8(__builtin_ia32_vcvtps2ph256(x, 0));
#elif DT_F16
    stored_t raw;
    JOIN(VECTOR(vstore_half), _rte)(x, 0, (half *)&raw);
    return raw;
#elif DT_S8
    /* Adding 1.5 · 2^23 leaves the nearest even integer in the low bits. */
    x = x == x ? limit(x, (real)(-128.f), (real)127.f) : ZERO;
    return CONVERT(VECTOR(as_int)(x + 12582912.f), VECTOR(char));
#else
    return x;
#endif
}

/* Copies n < VECT elements as pieces of 8, 4, 2 and 1, whose branches repeat from line to line. */
#define COPY_PIECE(count, type, to_space, from_space)                                     \
    if (VECT > count && n & count) {                                                      \
        UNALIGNED(type, piece_t);                                                         \
        const uint done = n & -2 * count;                                                 \
        *(to_space piece_t *)(to + done) = *(from_space const piece_t *)(from + done);    \
    }
#define COPY_SOME(to_space, from_space)                  \
    COPY_PIECE(8, JOIN(STORED, 8), to_space, from_space) \
    COPY_PIECE(4, JOIN(STORED, 4), to_space, from_space) \
    COPY_PIECE(2, JOIN(STORED, 2), to_space, from_space) \
    COPY_PIECE(1, STORED, to_space, from_space)

#if __AVX512BW__ && __AVX512VL__ && VECT == 16 && (DT_F32 || DT_F16 || DT_BF16)
#define MASKS_LANES 1
#else
#define MASKS_LANES 0
#endif

/* Lanes from n on hold anything. `roomy` says that the array goes on for a whole vector. */
INLINE real load_lanes(GLOBAL const data_t *from, uint n, bool roomy) {
    if (n == VECT || (roomy && !MASKS_LANES)) return widen(*(GLOBAL const loose_t *)from);
#if MASKS_LANES && DT_F32
    return __builtin_ia32_loadups512_mask((const float *)(ulong)from, ZERO, (1 << n) - 1);
#elif MASKS_LANES
    return widen(as_ushort16(__builtin_ia32_loaddquhi256_mask((const void *)(ulong)from, (short16)0, (1 << n) - 1)));
#else
    stored_t raw = 0;
    data_t *to = (data_t *)&raw;
    COPY_SOME(private, GLOBAL)
    return widen(raw);
#endif
}

INLINE real load_scalars(GLOBAL const scalar *from, uint n) {
    UNALIGNED(real, loose_real);
    if (n == VECT) return *(GLOBAL const loose_real *)from;
#if MASKS_LANES
    return __builtin_ia32_loadups512_mask((const float *)(ulong)from, ZERO, (1 << n) - 1);
#else
    real x = ZERO;
    for (uint i = 0; i < n; i++) LANE_OF(x, i) = from[i];
    return x;
#endif
}

/* As GET, for n values. */
#define GET_LANES(name, i, n, absent)                                  \
    (!a->name         ? (real)(absent)                                 \
     : NARROW_##name ? load_lanes(ARRAY(data_t, name) + (i), n, false) \
                     : load_scalars(ARRAY(scalar, name) + (i), n))

/* `bypass` writes round the cache, which saves reading each line first. It needs 16-byte alignment. */
#if CLANG && __SSE2__ && VECT * DATA_BYTES >= 16
#define CAN_BYPASS 1
#else
#define CAN_BYPASS 0
#endif

INLINE void store_lanes(GLOBAL data_t *to, real x, uint n, const bool bypass) {
    const stored_t raw = narrow(x);
#if CAN_BYPASS
    if (bypass && n == VECT && __builtin_expect((ulong)to % sizeof(stored_t) == 0, 1)) {
        __builtin_nontemporal_store(raw, (GLOBAL stored_t *)to);
        return;
    }
    if (bypass) { /* a short vector too: both kinds of store in one cache line are ten times slower */
        EACH(i, VECT * DATA_BYTES / 16)
        if (16 * i < n * DATA_BYTES) __builtin_nontemporal_store(((const uint4 *)&raw)[i], (GLOBAL uint4 *)to + i);
        return;
    }
#endif
    if (n == VECT) {
        *(GLOBAL loose_t *)to = raw;
        return;
    }
#if MASKS_LANES && DT_F32
    __builtin_ia32_storeups512_mask((float *)(ulong)to, raw, (1 << n) - 1);
#elif MASKS_LANES
    __builtin_ia32_storedquhi256_mask((void *)(ulong)to, as_short16(raw), (1 << n) - 1);
#else
    const data_t *from = (const data_t *)&raw;
    COPY_SOME(GLOBAL, private)
#endif
}

INLINE void finish_bypass(void) {
#if CAN_BYPASS
    __builtin_ia32_sfence();
#endif
}

/* Into the L1 cache if `near`, or else the L2. Fetching from memory straight into L1 cost up to 12% on a Zen 4. */
INLINE void warm_cache(GLOBAL const void *at, const bool near) {
#if CLANG
    if (!near) __builtin_prefetch((const void *)(ulong)at, 0, 2);
    if (near) __builtin_prefetch((const void *)(ulong)at);
#endif
}

/* The workspace's bits for n elements from `column`, whose byte is `at`. A task owns whole bytes. */
UNALIGNED(ushort, pair_t);

INLINE uint load_bits(GLOBAL const uchar *at, index_t column, uint n) {
    return n > 8 ? *(GLOBAL const pair_t *)at : *at >> (VECT < 8 ? column % 8 : 0);
}

INLINE void store_bits(GLOBAL uchar *at, index_t column, uint n, uint bits) {
    if (n > 8)
        *(GLOBAL pair_t *)at = bits;
    else
        *at = VECT < 8 && column % 8 ? *at | bits << column % 8 : bits;
}
