/* The CPU's arithmetic beyond operators. */
#define FMA(a, b, c) ((a) * (b) + (c)) /* fma() is a slow call on a CPU that lacks the instruction */
#define RECIPROCAL(x) (NUMBER(1.) / (x))
#define QUOTIENT(a, b) ((a) / (b))

#if DT_F64
#define exponential exp
#else
/* As a macro, its product fuses with an addition round it. */
#define exponential(x) (coarse_power((x) * 1.442695041f) * fine_power((x) * 1.442695041f))

#if __AVX512DQ__ && VECT == 16
/* 2^floor · 2^(i/32) · 2^rest. The first saturates by itself, and the second comes from a table. */
#define DOWNWARDS 9

INLINE real coarse_power(real x) {
    const real low = {1.0f, 1.0218972f, 1.0442737f, 1.0671405f, 1.0905077f, 1.1143868f, 1.1387886f, 1.1637249f,
                      1.1892071f, 1.2152474f, 1.2418578f, 1.269051f, 1.2968396f, 1.3252367f, 1.3542556f, 1.38391f};
    const real high = {1.4142135f, 1.4451808f, 1.4768262f, 1.5091645f, 1.5422108f, 1.5759809f, 1.6104903f, 1.6457555f,
                       1.6817929f, 1.7186193f, 1.7562522f, 1.7947091f, 1.8340081f, 1.8741677f, 1.9152066f, 1.9571441f};
    const int16 i = as_int16(__builtin_ia32_addps512(x, (real)(12582912.f / 32), DOWNWARDS)); /* in the low bits */
    return __builtin_ia32_scalefps512_mask(__builtin_ia32_vpermi2varps512(low, i, high), x, ZERO, 0xffff, 4);
}

INLINE real fine_power(real x) {
    const real rest = __builtin_ia32_reduceps512_mask(x, 5 << 4 | DOWNWARDS, ZERO, 0xffff, 4);
    return (rest * 0.24265269f + 0.69312373f) * rest + 1.f;
}
#else
/* 2^nearest · 2^rest. The clamps send the first to exactly 0 and infinity, and let NaN through. */
#define ROUNDER (12582912.f + 127.f) /* adding it leaves the exponent's field in the low bits */

INLINE real clamped(real x) {
    x = x < -127.f ? (real)(-127.f) : x;
    return x > 128.f ? (real)128.f : x;
}

INLINE real coarse_power(real x) { return VECTOR(as_float)(VECTOR(as_uint)(clamped(x) + ROUNDER) << 23); }

/* In pairs of terms: one long chain would fill the core's scheduler with waiting instructions. */
INLINE real fine_power(real x) {
    const real rest = clamped(x) - (clamped(x) + ROUNDER - ROUNDER), square = rest * rest;
    const real high = (rest * 0.0013264727f + 0.009671513f) * square + (rest * 0.055507336f + 0.24022242f);
    return high * square + (rest * 0.693147f + 1.f);
}
#endif
#endif
