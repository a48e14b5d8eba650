/* Group norm with no positions, as on a matrix. There a channel has one value, too few to pay for a partial, so
 * the view has a line for each sample and group, and scale and shift vary along it (GROUP_LINES). A line's
 * own coefficients are those of scale 1 and shift 0. The traversal gives GET_LANES.
 */
INLINE uint sample_of(const Args *a, uint line) { return DIVIDE(line, groups); }
INLINE uint first_channel(const Args *a, uint line) { return (line - sample_of(a, line) * a->groups) * a->inner; }

/* Sets the coefficients of the n elements from `at`, whose first channel is c. Returns their scale. */
INLINE real element_coefficients(const Args *a, const real *of_line, index_t at, uint c, uint n, real *k) {
    EACH(j, COEFFICIENTS) k[j] = of_line[j];
    if (!GROUP_LINES) return ONE;
    const real scale = GET_LANES(scale, a->scale_stride ? at : c, n, 1);
    k[K_GAIN] *= scale;
    k[K_SHIFT] = GET_LANES(shift, a->shift_stride ? at : c, n, 0);
    return scale;
}
