/* From a channel's partial to its coefficients, statistics and parameter gradients: the arithmetic of the
 * finish phase, shared by the finish kernels and the resident ones. */

/* What one statistic's values come to. Forward: mean and variance. Backward: the means of dz·scale and of
 * dz·scale·d. */
typedef struct {
    scalar first, second;
} Statistic;

/* The caller's values for channel c of sample b. They load together, ahead of their use. */
typedef struct {
    uint b, c;
    scalar scale, shift, bias, mean, variance, running_mean, running_variance;
} Channel;

/* Granlund and Montgomery's division of a number below 2^31, by constants from the host. */
INLINE uint divide(uint number, uint magic, uint shift) {
    return ((uint)((ulong)number * magic >> 32) + number) >> shift;
}

#define DIVIDE(number, name) divide(number, a->name##_magic, a->name##_shift)

INLINE uint group_of(const Args *a, uint c) { return DIVIDE(c, fold); }
INLINE uint statistic_index(const Args *a, uint b, uint c, uint stride) { return b * stride + group_of(a, c); }
#define STATISTIC(b, c) SCRATCH(Statistic, statistics)[statistic_index(a, b, c, a->statistics_stride)]

INLINE Channel load_channel(const Args *a, uint b, uint c) {
    Channel ch = {b, c, 1, 0, 0, 0, 1, 0, 0};
    if (!GROUP_LINES) ch.scale = GET(scale, b * a->scale_stride + c, 1);
    if (!GROUP_LINES) ch.shift = GET(shift, b * a->shift_stride + c, 0);
    if (PRE_BIAS) ch.bias = GET(pre_bias, b * a->pre_bias_stride + c, 0);
    if (BACKWARD || !COMPUTES_STATS) {
        ch.mean = GET(mean, statistic_index(a, b, c, a->mean_stride), 0);
        ch.variance = GET(variance, statistic_index(a, b, c, a->variance_stride), 1);
    } else {
        ch.running_mean = GET(running_mean, c, 0);
        ch.running_variance = GET(running_variance, c, 0);
    }
    return ch;
}

INLINE scalar inverse_std(const Args *a, scalar variance) {
    const scalar padded = variance + a->eps;
    return padded > 0 ? (CPU ? 1 / sqrt(padded) : rsqrt(padded)) : NOT_A_NUMBER;
}

/* A plan with no norm has no variance, and multiplies by exactly 1. */
INLINE scalar given_inverse_std(const Args *a, Channel ch) {
    return a->variance ? inverse_std(a, ch.variance) : 1;
}

/* Makes a channel's partial fit to merge with those of other channels and samples. */
INLINE Partial weigh(Partial p, Channel ch) {
    if (BACKWARD) {
        EACH(i, 2) p.sum[i] *= ch.scale, p.low[i] *= ch.scale;
    } else if (PRE_BIAS) { /* Knuth's two-sum, since either term may dwarf the other */
        const scalar sum = p.sum[0] + ch.bias, taken = sum - p.sum[0];
        p.low[0] += (p.sum[0] - (sum - taken)) + (ch.bias - taken);
        p.sum[0] = sum;
    }
    return p;
}

INLINE Statistic conclude(Partial p) {
    const scalar share = RECIPROCAL((scalar)MAX(p.count, 1));
    Statistic s = {p.sum[0] + p.low[0], (p.sum[1] + p.low[1]) * share};
    if (BACKWARD) s.first *= share;
    if (!BACKWARD && !p.count) s.first = 0;
    /* An infinite variance would quietly give r = 0. */
    if (!BACKWARD) s.second = !isfinite(s.second) ? NOT_A_NUMBER : s.second < 0 ? 0 : s.second;
    return s;
}

INLINE void find_coefficients(const Args *a, Channel ch, Statistic s, scalar *k) {
    const bool fresh = COMPUTES_STATS && !BACKWARD;
    const scalar r = fresh ? inverse_std(a, s.second) : given_inverse_std(a, ch);
    k[K_MEAN] = fresh ? s.first : ch.mean;
    k[K_GAIN] = ch.scale * r;
    k[K_SHIFT] = ch.shift;
    k[K_BIAS] = ch.bias;
    k[K_OFFSET] = s.first * r;
    k[K_TILT] = s.second * r * r * r; /* in this order, as r³ alone can overflow */
}

/* The coefficients for a phase that runs as a launch of its own. */
INLINE void load_coefficients(const int phase, const Args *a, uint b, uint c, scalar *k) {
    Statistic s = {0, 0};
    if (COMPUTES_STATS && (phase == APPLY || !BACKWARD)) s = STATISTIC(b, c);
    find_coefficients(a, load_channel(a, b, c), s, k);
}

INLINE void increment(GLOBAL ulong *counter) {
#if PTX /* with no wait for the old value */
    asm volatile("red.global.add.u64 [%0], 1;" ::"l"(counter));
#else
    *counter += 1;
#endif
}

INLINE void update_running(const Args *a, Channel ch, Statistic batch) {
    GLOBAL ulong *batches = ARRAY(ulong, running_count);
    const scalar weight = a->cumulative ? RECIPROCAL((scalar)(*batches + 1)) : a->new_weight;
    const scalar kept = a->cumulative ? 1 - weight : a->old_weight;
    if (isfinite(batch.first) && isfinite(batch.second) && batch.second >= 0) {
        PUT(running_mean, ch.c, kept * ch.running_mean + weight * batch.first);
        PUT(running_variance, ch.c, kept * ch.running_variance + weight * batch.second);
    }
    /* Under a cumulative average other channels still read the count, and count_batch follows instead. */
    if (batches && ch.c == 0 && !a->cumulative) increment(batches);
}

#define NO_VALUES (-1) /* as a variance */

INLINE void write_statistics(const Args *a, Channel ch, Statistic s, count_t count) {
    const uint i = statistic_index(a, ch.b, ch.c, a->statistics_stride);
    PUT(mean, i, s.first);
    PUT(variance, i, s.second);
    PUT(inv_std, i, inverse_std(a, s.second));
    if (!a->running_mean) return;
    if (a->unbiased && count > 1) s.second += s.second * RECIPROCAL((scalar)(count - 1));
    if (!count) s.second = NO_VALUES;
    if (a->defers)
        SCRATCH(Statistic, samples)[i] = s;
    else
        update_running(a, ch, s);
}

/* Turns a channel's sums into its share of diff_shift, diff_scale and diff_pre_bias, in that order. */
INLINE Partial parameter_gradients(const Args *a, Channel ch, Partial own, Statistic s) {
    Record r = to_record(own);
    scalar k[COEFFICIENTS];
    find_coefficients(a, ch, s, k);
    const scalar through_statistics = r.field[2] * k[K_TILT] + (scalar)r.count * k[K_OFFSET];
    r.field[2] = r.field[0] * k[K_GAIN] - (COMPUTES_STATS ? through_statistics : 0);
    r.field[1] *= given_inverse_std(a, ch);
    return r.count ? from_record(r) : no_values();
}

enum { SHARED = 1, PER_SAMPLE = 2 };

/* Writes those gradients whose shape is among `shapes`. */
INLINE void write_gradients(const Args *a, uint b, uint c, Partial gradients, uint shapes) {
    const Record r = to_record(gradients);
#define WRITE_GRADIENT(name, stride, value) \
    if (shapes & (a->stride ? PER_SAMPLE : SHARED)) PUT(name, b * a->stride + c, value)
    WRITE_GRADIENT(diff_shift, diff_shift_stride, r.field[0]);
    WRITE_GRADIENT(diff_scale, diff_scale_stride, r.field[1]);
    if (PRE_BIAS) WRITE_GRADIENT(diff_pre_bias, pre_bias_stride, r.field[2]);
}

#define RECORD(b, record, c) SCRATCH(Record, partials)[((index_t)(b) * a->records + (record)) * a->ic + (c)]

/* Writes what a resident kernel found for one channel. `defers` leaves sums over samples to a later launch. */
INLINE void report(const Args *a, Channel ch, Partial own, Statistic s, count_t count) {
    const bool leads = group_of(a, ch.c) * a->fold == ch.c;
    if (!BACKWARD) {
        if (leads) write_statistics(a, ch, s, count);
    } else if (a->defers) {
        RECORD(ch.b, 0, ch.c) = to_record(own);
        if (PRE_BIAS && COMPUTES_STATS && leads) STATISTIC(ch.b, ch.c) = s;
    } else if (!GROUP_LINES) {
        write_gradients(a, ch.b, ch.c, parameter_gradients(a, ch, own, s), SHARED | PER_SAMPLE);
    }
}
