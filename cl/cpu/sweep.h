/* The CPU traversal. One work-item takes a whole tile in the order of memory, a pack of vectors at a time.
 *
 * This file has what the two directions share. Each of along.h and across.h gives `reduce_tile`, which makes a
 * record for each of a tile's channels, and `apply_rows`.
 */
#define PACK MAX(1, MIN(64 / (VECT * DATA_BYTES), 4)) /* vectors that fill a cache line */
#define SLOTS (ALONG ? 256 : MAX_IC_BLOCK / VECT)
#define NEAR_ELEMENTS (256 / DATA_BYTES) /* between a load and the prefetch from L2 into L1 */
#define FIRST_LANES(n) ((1u << (n)) - 1)
#define NEEDS_SRC(phase) (READS_SRC && ((phase) != APPLY || !BACKWARD || COMPUTES_STATS || RECOMPUTES))
#define PIVOTS(phase) (!BACKWARD && ((phase) == CALC_MEAN || (phase) == CALC_STATS))

typedef struct {
    real coefficients[COEFFICIENTS][MAX_IC_BLOCK / VECT + 1]; /* a lane for each channel, and a vector to spare */
    Sums sums[SLOTS];                                         /* for a channel along, and a vector of them across */
#if !ALONG
    index_t count, due;
    uint copies, longer; /* the first `longer` copies have count + 1 values */
#endif
} State;

#define EACH_COEFFICIENT EACH(j, COEFFICIENTS) if (j == K_BIAS ? PRE_BIAS : BACKWARD || j < K_OFFSET)
#define COEFFICIENT(state, j, i) (LANE_OF((state)->coefficients[j], i))

typedef struct {
    real k[COEFFICIENTS];
} Coefficients;

INLINE Coefficients coefficients_of(const State *state, uint slot) {
    Coefficients found = {{ZERO}};
    EACH_COEFFICIENT found.k[j] = ALONG ? (real)COEFFICIENT(state, j, slot) : state->coefficients[j][slot];
    return found;
}

/* Where a vector lies: in a tensor, in its line, and in the workspace. */
typedef struct {
    index_t at, column;
    GLOBAL uchar *bits;
    uint channel; /* of the line's start, with GROUP_LINES */
} Spot;

INLINE Spot locate(const Args *a, index_t line, index_t column) {
    const index_t at = line * (ALONG ? a->inner : a->ic) + column;
    const index_t byte = !ALONG && a->copies > 1 ? at / 8 : workspace_byte(a, line, column);
    return (Spot){at, column, ARRAY(uchar, workspace) + byte, GROUP_LINES ? first_channel(a, line) : 0};
}

INLINE Spot further(Spot spot, uint elements) {
    const uint bytes = ((VECT < 8 ? spot.column % 8 : 0) + elements) / 8;
    return (Spot){spot.at + elements, spot.column + elements, spot.bits + bytes, spot.channel};
}

/* What apply writes for a vector. */
typedef struct {
    real value, diff_residual;
    uint bits;
} Output;

/* Adds n elements of a line to the sums, or finds their output. `live` has a bit for each that counts. */
INLINE Output visit(const int phase, const Args *a, const real *of_slot, Sums *sums, Spot spot, const uint n,
                    uint live) {
    const index_t at = spot.at, column = spot.column;
    real k[COEFFICIENTS];
    const real weight = element_coefficients(a, of_slot, at, spot.channel + column, n, k);
    const bool roomy = at + VECT <= a->elements;
    const bool sifts = (MASKED && (ALONG || phase == APPLY)) || (n < VECT && phase != APPLY);
#define READ(name) load_lanes(ARRAY(data_t, name) + at, n, roomy)
#define SIFT(x) (sifts ? keep_lanes(x, live) : (x))
    const real x = NEEDS_SRC(phase) ? READ(src) : ZERO, residual = READS_RESIDUAL(phase) ? READ(residual) : ZERO;
    if (BACKWARD) {
        const real d = SIFT(deviation(k, x)), dy = READ(diff_dst);
        const real passed = WORKSPACE ? keep_lanes(dy, load_bits(spot.bits, column, n)) : dy;
        const real dz = SIFT(pre_gradient(a, k, d, residual, passed));
        if (phase != APPLY) add_gradient(sums, d, GROUP_LINES ? SIFT(dz * weight) : dz);
        return (Output){SIFT(src_gradient(k, d, dz)), dz, 0};
    }
    if (phase != APPLY) add_deviation(phase, sums, SIFT(x - sums->pivot));
    const real z = pre_activation(k, deviation(k, x), residual);
    return (Output){SIFT(activate(a, z)), ZERO, positive_lanes(z) & live};
}

/* A pack is `vectors` neighbours, of n elements each. */
#define EACH_VECTOR EACH(v, PACK) if (v < vectors)

INLINE void visit_pack(const int phase, const Args *a, const Coefficients *coefficients, Sums *sums, Spot spot,
                       const int vectors, const uint n, const uint *live, Output *out) {
#define WARM(name)                                                      \
    warm_cache(ARRAY(data_t, name) + spot.at + a->ahead, false),        \
        warm_cache(ARRAY(data_t, name) + spot.at + NEAR_ELEMENTS, true)
    if (NEEDS_SRC(phase)) WARM(src);
    if (READS_RESIDUAL(phase)) WARM(residual);
    if (BACKWARD) WARM(diff_dst);
    /* The workspace's bands are more streams than the hardware follows. */
    if (!ALONG && WORKSPACE && (BACKWARD || phase == APPLY)) warm_cache(spot.bits + 128, true);
    EACH_VECTOR {
        const int slot = ALONG ? 0 : v;
        out[v] = visit(phase, a, coefficients[slot].k, sums + slot, further(spot, v * VECT), n, live[v]);
    }
}

/* An array's stores come together, since a line that goes round the cache in pieces is slow. */
INLINE void store_pack(const bool bypass, const Args *a, Spot spot, const int vectors, const uint n,
                       const Output *out) {
#define WRITE(name, field, round)                                       \
    {                                                                   \
        GLOBAL data_t *to = ARRAY(data_t, name) + spot.at;              \
        if (!(round)) warm_cache(to + a->ahead, false);                 \
        EACH_VECTOR store_lanes(to + v * VECT, out[v].field, n, round); \
    }
    if (!BACKWARD) WRITE(dst, value, bypass);
    if (BACKWARD) WRITE(diff_src, value, bypass);
    /* Fresh outputs have the same place in their pages. With narrower vectors, two such streams round the cache
     * took up to twice as long on a Zen 3. */
    if (BACKWARD && RESIDUAL) WRITE(diff_residual, diff_residual, bypass && VECT == 16);
    if (!BACKWARD && WORKSPACE) EACH_VECTOR {
        const Spot own = further(spot, v * VECT);
        store_bits(own.bits, own.column, n, out[v].bits);
    }
}

INLINE index_t first_row(const Args *a, Tile tile) { return tile.part * a->block; }
INLINE index_t end_row(const Args *a, Tile tile) { return MIN(a->rows, first_row(a, tile) + a->block); }

INLINE void open_sums(const int phase, const State *state, uint slot, Sums *sums) {
    const Coefficients of = coefficients_of(state, slot);
    start_sums(sums, phase == CALC_VARIANCE ? of.k[K_MEAN] - of.k[K_BIAS] : ZERO);
}

/* Forward needs only a group's total. So its first channel may take the values of others, whose records stay empty. */
#define JOINS (!BACKWARD && !PRE_BIAS && !ATOMIC)

INLINE uint left_in_group(const Args *a, uint c) { return (group_of(a, c) + 1) * a->fold - c; }

INLINE void put_record(Record *records, uint joined, Record r) {
    records[0] = r;
    for (uint i = 1; i < joined; i++) records[i] = to_record(no_values());
}

INLINE Record lane_record(const real *field, uint lane, index_t count) {
    return (Record){{LANE_OF(field[0], lane), LANE_OF(field[1], lane), LANE_OF(field[2], lane)}, count};
}

#if ALONG
#include "cpu/along.h"
#else
#include "cpu/across.h"
#endif

/* A load waits for a store round the cache that has the same place in another page. So an output that lies just
 * ahead of an input stalls every load, which took up to three times as long on a Zen 4. */
INLINE bool shadows(ulong output, ulong input) { return output && input && (output - input - 1) % 4096 < 192; }

INLINE bool bypasses(const Args *a) {
    const ulong outputs[] = {a->dst, a->diff_src, a->diff_residual}, inputs[] = {a->src, a->residual, a->diff_dst};
    bool pays = a->bypass;
    EACH(i, 3) EACH(j, 3) pays &= outputs[i] % 16 == 0 && !shadows(outputs[i], inputs[j]);
    return pays;
}

INLINE void apply_tile(const Args *a, Tile tile, State *state) {
    if (CAN_BYPASS && bypasses(a)) {
        apply_rows(true, a, tile, state);
        finish_bypass();
    } else {
        apply_rows(false, a, tile, state);
    }
}
