/* The arithmetic on one `real` of elements, shared by every traversal. */

/* What a sweep over the data does. The three forward reductions differ in their first pivot and their sums. */
enum { CALC_MEAN, CALC_VARIANCE, CALC_STATS, APPLY };

/* A channel's coefficients: dst = (src + BIAS − MEAN) · GAIN + SHIFT, and with d the bracket,
 * diff_src = dz · GAIN − OFFSET − d · TILT. */
enum { K_MEAN, K_GAIN, K_SHIFT, K_BIAS, K_OFFSET, K_TILT, COEFFICIENTS };

#define READS_RESIDUAL(phase) (RESIDUAL && (BACKWARD ? RECOMPUTES : (phase) == APPLY))
#define NEEDS_COEFFICIENTS(phase) (BACKWARD || (phase) == CALC_VARIANCE || (phase) == APPLY)

/* The mean goes first, so that a constant channel gives exactly the shift. */
INLINE real deviation(const real *k, real x) { return (PRE_BIAS ? x + k[K_BIAS] : x) - k[K_MEAN]; }

/* Backward repeats this bit for bit, and so takes forward's side of every kink. */
INLINE real pre_activation(const real *k, real d, real residual) {
    const real z = FMA(d, k[K_GAIN], k[K_SHIFT]);
    return RESIDUAL ? z + residual : z;
}

/* The gradient before the activation. With a workspace the caller has already zeroed dy where ReLU was off. */
INLINE real pre_gradient(const Args *a, const real *k, real d, real residual, real dy) {
    if (!RECOMPUTES) return dy;
    const real z = pre_activation(k, d, residual);
    if (ACTIVATION_RELU) return z <= ZERO ? ZERO : dy;
    return dy * activation_slope(a, z);
}

INLINE real src_gradient(const real *k, real d, real dz) {
    return COMPUTES_STATS ? dz * k[K_GAIN] - (d * k[K_TILT] + k[K_OFFSET]) : dz * k[K_GAIN];
}

/* Running sums. Forward: Σ(x − pivot) and Σ(x − pivot)². Backward: Σdz, Σdz·d and, for a bias, Σd.
 *
 * Values go into `recent`. Before rounding errors can pile up there, `settle` moves it into `total` with
 * Kahan's compensation and moves the pivot to the mean so far. So neither the count, the mean nor an
 * outlier as the first pivot costs accuracy.
 */
#define FIELDS (BACKWARD && !PRE_BIAS ? 2 : 3) /* of a Record that are used */
#define SUMS (BACKWARD ? FIELDS : 2)
typedef struct {
    real pivot, recent[3], total[3];
} Sums;

INLINE void start_sums(Sums *s, real pivot) {
    s->pivot = pivot;
    EACH(i, 3) s->recent[i] = s->total[i] = ZERO;
}

INLINE void add_deviation(const int phase, Sums *s, real d) {
    s->recent[0] += d;
    if (phase != CALC_MEAN) s->recent[1] += d * d;
}

INLINE void add_gradient(Sums *s, real d, real dz) {
    s->recent[0] += dz;
    s->recent[1] += dz * d;
    if (PRE_BIAS) s->recent[2] += d;
}

/* The count at which to settle next, when `lanes` sums share the values. The early rounds are short because
 * the pivot is then the mean of few values, and the squares cancel by the ratio of the two counts. */
INLINE index_t next_settling(index_t count, const uint lanes) {
    return count + (BACKWARD || count >= 8 * lanes ? 32 * lanes : MAX(4 * count, 8));
}

INLINE void settle(Sums *s, index_t count) {
    if (!BACKWARD) {
        const scalar n = MAX(count, 1);
        const real moved = s->pivot + s->recent[0] * RECIPROCAL(n), step = moved - s->pivot;
        const real rest = s->recent[0] - n * step;
        s->recent[1] -= step * (s->recent[0] + rest);
        s->recent[0] = rest;
        s->pivot = moved;
    }
    EACH(i, FIELDS) if (BACKWARD || i == 1) {
        const real total = s->total[i] + s->recent[i];
        s->recent[i] -= total - s->total[i];
        s->total[i] = total;
    }
}

/* Gives the fields of a Record. */
INLINE void close_sums(Sums *s, index_t count, real *field) {
    EACH(i, 3) field[i] = s->total[i] + s->recent[i];
    if (BACKWARD) return;
    field[0] = s->pivot;
    field[2] = s->recent[0] * RECIPROCAL((scalar)MAX(count, 1));
    field[1] -= s->recent[0] * field[2];
}

/* Where ReLU's bit for an element lies. A line has whole bytes. Across channels they are stored in bands of
 * 64 channels, so that a slab's bits are contiguous however narrow it is. */
INLINE index_t workspace_pitch(const Args *a, index_t column) {
    const index_t bytes = ((index_t)(ALONG ? a->inner : a->ic) + 7) / 8;
    return ALONG ? bytes : MIN(bytes - column / 64 * 8, 8);
}

INLINE index_t workspace_byte(const Args *a, index_t line, index_t column) {
    const index_t first = ALONG ? column / 8 : column / 64 * 8 * (a->batch * (index_t)a->outer) + column / 8 % 8;
    return first + line * workspace_pitch(a, column);
}
