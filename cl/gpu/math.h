/* The GPU's arithmetic beyond operators. RECIPROCAL is within an ulp, for x of at least 1. */
#define FMA fma
#define QUOTIENT(a, b) ((a) * RECIPROCAL(b))

#if PTX && !DT_F64
INLINE float quick_reciprocal(float x) {
    asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}
#define RECIPROCAL quick_reciprocal

INLINE float saturated_product(float a, float b) {
    asm("mul.sat.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    return a;
}
#define FRACTION saturated_product

INLINE float exponential(float x) {
    x *= 1.442695041f;
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}
#else
#define RECIPROCAL(x) (NUMBER(1.) / (x))
#define exponential exp
#endif
