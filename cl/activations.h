/* Each activation as a pair of formulas in z: its VALUE, and its SLOPE.
 *
 * They use operators and dialect functions only, so that they serve scalars and vectors alike. Comparisons
 * are written so that a NaN takes the branch that keeps it. At a kink the slope is PyTorch's.
 */
#define ALPHA ((real)a->alpha)
#define BETA ((real)a->beta)
#define GAMMA ((real)a->gamma)

/* A product that lies between 0 and 1, and stays there where it is ∞ · 0. */
#ifndef FRACTION
#define FRACTION(a, b) ((a) * (b) < ONE ? (a) * (b) : ONE)
#endif

INLINE real logistic(real z) { return RECIPROCAL(ONE + exponential(-z)); }
/* 1 − logistic(z). A subtraction would lose digits that the slopes then multiply by z or z³. */
INLINE real logistic_rest(real z) { return FRACTION(exponential(-z), logistic(z)); }
INLINE real magnitude(real z) { return z < ZERO ? -z : z; }
INLINE real limit(real z, real low, real high) { return z < low ? low : z > high ? high : z; }
INLINE real between(real z, real low, real high) { return z <= low ? ZERO : z >= high ? ZERO : ONE; }

#if ACTIVATION_IDENTITY
#define VALUE z
#define SLOPE ONE

#elif ACTIVATION_LOGISTIC
#define VALUE logistic(z)
#define SLOPE logistic(z) * (ONE - logistic(z))

#elif ACTIVATION_TANH
#define VALUE BETA * tanh(ALPHA * z)
#define SLOPE ALPHA * BETA * (ONE - tanh(ALPHA * z) * tanh(ALPHA * z))

#elif ACTIVATION_RELU
#define VALUE z < ZERO ? ZERO : z
#define SLOPE z <= ZERO ? ZERO : ONE

#elif ACTIVATION_SOFTPLUS
#define VALUE (z < ZERO ? ZERO : z) + log1p(exponential(-magnitude(z)))
#define SLOPE logistic(z)

#elif ACTIVATION_ABS
#define VALUE magnitude(z)
#define SLOPE z < ZERO ? -ONE : z > ZERO ? ONE : ZERO

#elif ACTIVATION_POWER
#define VALUE z != z ? z : pow(ALPHA + BETA * z, GAMMA)
#define SLOPE GAMMA == ZERO ? ZERO : GAMMA * BETA * pow(ALPHA + BETA * z, GAMMA - ONE)

#elif ACTIVATION_CLIPPED_RELU
#define VALUE limit(z, ZERO, ALPHA)
#define SLOPE between(z, ZERO, ALPHA)

#elif ACTIVATION_LEAKY_RELU
#define VALUE z > ZERO ? z : ALPHA * z
#define SLOPE z > ZERO ? ONE : ALPHA

#elif ACTIVATION_ELU
#define VALUE z > ZERO ? z : ALPHA * (exponential(z) - ONE)
#define SLOPE z > ZERO ? ONE : ALPHA * exponential(z)

#elif ACTIVATION_CLAMP
#define VALUE limit(z, ALPHA, BETA)
#define SLOPE between(z, ALPHA, BETA)

#elif ACTIVATION_SILU
#define VALUE QUOTIENT(z, ONE + exponential(-z))
#define SLOPE logistic(z) * (ONE + z * logistic_rest(z))

#elif ACTIVATION_GELU
INLINE real bell(real z) { return exponential(NUMBER(-.5) * z * z); }
INLINE real normal_cdf(real z) {
#if DT_F64
    return .5 * erfc(z * -0.7071067811865476);
#else
    /* Abramowitz and Stegun's 7.1.26: within 0.7 ulp of 1, and it shares the slope's exponential. */
    const real t = RECIPROCAL(ONE + 0.2316418883f * magnitude(z));
    const real series = (((1.061405429f * t - 1.453152027f) * t + 1.421413741f) * t - 0.284496736f) * t;
    const real tail = .5f * t * (series + 0.254829592f) * bell(z);
    return z < ZERO ? tail : ONE - tail;
#endif
}
#define VALUE z * normal_cdf(z)
#define SLOPE normal_cdf(z) + z * bell(z) * NUMBER(0.3989422804014327)

#elif ACTIVATION_GELU_TANH
/* (1 + tanh(y)) / 2 is logistic(2y). Far out the gate is flat, and the limit keeps z³ finite. */
#define NEAR limit(z, (real)NUMBER(-100.), (real)NUMBER(100.))
#define CUBIC(weight) (NUMBER(1.5957691216057308) * NEAR * (ONE + NUMBER(weight) * NEAR * NEAR))
#define GATE logistic(CUBIC(0.044715))
#define VALUE z * GATE
#define SLOPE GATE * (ONE + logistic_rest(CUBIC(0.044715)) * CUBIC(0.134145))

#elif ACTIVATION_HARDSWISH
#define VALUE z * limit(z * (NUMBER(1.) / 6) + NUMBER(.5), ZERO, ONE)
#define SLOPE z <= NUMBER(-3.) ? ZERO : z >= NUMBER(3.) ? ONE : z * (NUMBER(1.) / 3) + NUMBER(.5)

#elif ACTIVATION_MISH
/* tanh(softplus(z)) is w / (w + 2), with w = e^z · (e^z + 2). */
#define NEAR (z > NUMBER(30.) ? (real)NUMBER(30.) : z)
#define GROWTH (exponential(NEAR) * (exponential(NEAR) + NUMBER(2.)))
#define SHRINK RECIPROCAL(GROWTH + NUMBER(2.))
#define VALUE z * (GROWTH * SHRINK)
#define SLOPE SHRINK * (GROWTH + NUMBER(4.) * NEAR * (SHRINK * (GROWTH - exponential(NEAR))))
#endif

INLINE real activate(const Args *a, real z) { return VALUE; }
INLINE real activation_slope(const Args *a, real z) { return SLOPE; }
