/* The CPU's arithmetic beyond operators. */
#define FMA(a, b, c) ((a) * (b) + (c)) /* fma() is a slow call on a CPU that lacks the instruction */
#define RECIPROCAL(x) (NUMBER(1.) / (x))

INLINE real exponential(real x) {
#if DT_F64
    return exp(x);
#elif __AVX512DQ__ && VECT == 16
    /* 2^fraction, scaled by 2^floor, which saturates by itself. */
    x *= 1.442695041f;
    const real fraction = __builtin_ia32_reduceps512_mask(x, 9, ZERO, 0xffff, 4);
    real series = (fraction * 0.00186713052f + 0.00901702885f) * fraction + 0.0557999127f;
    series = ((series * fraction + 0.240164444f) * fraction + 0.693151295f) * fraction + 1.f;
    return __builtin_ia32_scalefps512_mask(series, x, ZERO, 0xffff, 4);
#else
    /* 2^n · e^rest, inline. The clamps send 2^n to exactly 0 and infinity, and let NaN through. */
    x = x < -88.f ? (real)(-88.f) : x;
    x = x > 88.7f ? (real)88.7f : x;
    const real biased = x * 1.442695041f + (12582912.f + 127.f), n = biased - (12582912.f + 127.f);
    const real rest = (x - n * 0.693359375f) + n * 2.12194440e-4f;
    real series = rest * (1.f / 720) + 1.f / 120;
    series = (series * rest + 1.f / 24) * rest + 1.f / 6;
    series = ((series * rest + .5f) * rest + 1.f) * rest + 1.f;
    return series * VECTOR(as_float)(VECTOR(as_uint)(biased) << 23);
#endif
}
