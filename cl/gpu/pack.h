/* A pack is VECT neighbouring elements that move in one access. Each NVIDIA form has a portable twin. */
#define PACK_BYTES (VECT * DATA_BYTES)
#if PACK_BYTES == 16
typedef uint4 pack_t;
#elif PACK_BYTES == 8
typedef uint2 pack_t;
#elif PACK_BYTES == 4
typedef uint pack_t;
#elif PACK_BYTES == 2
typedef ushort pack_t;
#else
typedef uchar pack_t;
#endif

typedef union {
    pack_t raw;
    data_t element[VECT];
    uint word[(PACK_BYTES + 3) / 4];
} Pack;

INLINE void unpack(pack_t raw, scalar *x) {
    Pack pack;
    pack.raw = raw;
#if DT_BF16 && VECT > 1
    EACH(i, VECT / 2) x[2 * i] = as_float(pack.word[i] << 16), x[2 * i + 1] = as_float(pack.word[i] & 0xffff0000u);
#elif DT_F16 && VECT > 1 && PTX
    EACH(i, VECT / 2)
    asm("{.reg .f16 l, h; mov.b32 {l, h}, %2; cvt.f32.f16 %0, l; cvt.f32.f16 %1, h;}"
        : "=f"(x[2 * i]), "=f"(x[2 * i + 1])
        : "r"(pack.word[i]));
#else
    EACH(v, VECT) x[v] = from_data(pack.element[v]);
#endif
}

/* In a program for unaligned tensors, most still start on a boundary. */
INLINE bool moves_whole(GLOBAL const data_t *at) { return ALIGNED || (ulong)at % PACK_BYTES == 0; }

/* `last` marks an access that nothing repeats soon, so that the cache gives up its line first. */
INLINE pack_t load_pack(GLOBAL const data_t *from, bool last) {
    Pack pack;
    if (!moves_whole(from)) EACH(v, VECT) pack.element[v] = from[v];
#if PTX && PACK_BYTES == 16
    else if (last)
        asm volatile("ld.global.cs.v4.u32 {%0, %1, %2, %3}, [%4];"
                     : "=r"(pack.raw.x), "=r"(pack.raw.y), "=r"(pack.raw.z), "=r"(pack.raw.w)
                     : "l"(from));
#endif
    else
        pack.raw = *(GLOBAL const pack_t *)from;
    return pack.raw;
}

INLINE void store_pack(GLOBAL data_t *to, const scalar *x, bool last) {
    Pack pack;
#if DT_BF16 && VECT > 1 && PTX >= 80
    EACH(i, VECT / 2) asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pack.word[i]) : "f"(x[2 * i + 1]), "f"(x[2 * i]));
#elif DT_F16 && VECT > 1 && PTX >= 80
    EACH(i, VECT / 2) asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pack.word[i]) : "f"(x[2 * i + 1]), "f"(x[2 * i]));
#else
    EACH(v, VECT) pack.element[v] = to_data(x[v]);
#endif
    if (!moves_whole(to)) EACH(v, VECT) to[v] = pack.element[v];
#if PTX && PACK_BYTES == 16
    else if (last)
        asm volatile("st.global.cs.v4.u32 [%4], {%0, %1, %2, %3};" ::"r"(pack.raw.x), "r"(pack.raw.y),
                     "r"(pack.raw.z), "r"(pack.raw.w), "l"(to));
#endif
    else
        *(GLOBAL pack_t *)to = pack.raw;
}

/* Copies to local memory that hold no register, so that a whole tile is in flight at once. They complete in
 * the batches that `close_batch` marks off. */
#define FETCHES (PTX >= 80 && ALIGNED && PACK_BYTES >= 4)
#if FETCHES
#if PACK_BYTES == 16
#define CACHED_IN "cg" /* L2 alone, which shorter copies cannot ask for */
#else
#define CACHED_IN "ca"
#endif
/* The `min` changes no address, but keeps it from being a sum. Where ptxas 13.0 folds a uniform addend into a
 * copy that has a cache hint, it emits an illegal instruction. */
INLINE void fetch(bool wanted, LOCAL pack_t *to, GLOBAL const data_t *from) {
    asm volatile("{.reg .pred w; .reg .b64 p; .reg .b32 at; setp.ne.u32 w, %3, 0; min.u32 at, %0, 0x7ffffff0;"
                 "createpolicy.fractional.L2::evict_first.b64 p;"
                 "@w cp.async." CACHED_IN ".shared.global.L2::cache_hint [at], [%1], %2, p;}" ::"r"(LOCAL_ADDRESS(to)),
                 "l"(from), "n"(PACK_BYTES), "r"((uint)wanted)
                 : "memory");
}
#define close_batch() asm volatile("cp.async.commit_group;" ::: "memory")
#define await_all_but(batches) asm volatile("cp.async.wait_group %0;" ::"n"(batches) : "memory")
#endif

/* One element at a time, in the terms of cpu/vector.h. */
#define GET_LANES(name, i, n, absent) GET(name, i, absent)
INLINE scalar load_lanes(GLOBAL const data_t *from, uint n, bool roomy) { return from_data(*from); }
INLINE uint load_bits(GLOBAL const uchar *at, index_t column, uint n) { return *at >> column % 8; }
INLINE scalar keep_lanes(scalar x, uint bits) { return bits & 1 ? x : 0; }

INLINE void warm_cache(GLOBAL const void *at) {
#if PTX
    asm volatile("prefetch.global.L2 [%0];" ::"l"(at));
#endif
}
