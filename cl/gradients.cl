/* The launches that sum the parameters' gradients over samples.
 *
 * Split:  as in finish.cl. Where few channels have many samples, a unit takes a `chunk` of the samples, and
 *         sum_chunks follows.
 */
#define CHUNK(chunk, c) SCRATCH(Record, chunks)[(chunk) * a->channels + (c)]

INLINE void finish_chunk(const Args *a, Team team, uint chunk, uint c, Partial own) {
    const Partial total = team_total(a, team, own);
    if (team.member || !team.present) return;
    if (a->chunks > 1)
        CHUNK(chunk, c) = to_record(total);
    else
        write_gradients(a, chunk, c, total, GROUP_LINES ? SHARED : a->step);
}

INLINE void sum_chunks_unit(const Args *a, Team team) {
    Partial own = no_values();
    for (uint chunk = team.member; team.present && chunk < a->chunks; chunk += a->team)
        own = merge(own, from_record(CHUNK(chunk, team.unit)));
    own = team_total(a, team, own);
    if (team.present && !team.member) write_gradients(a, 0, team.unit, own, SHARED);
}
UNIT_KERNEL(sum_chunks)

#if !GROUP_LINES
/* From the records: over the samples for a step of SHARED, and within each for PER_SAMPLE. */
INLINE void reduce_params_unit(const Args *a, Team team) {
    const uint chunk = team.unit / a->ic, first = chunk * a->chunk;
    const Extent extent = {first, MIN(a->chunk, a->batch - first), team.unit % a->ic, 1};
    Partial own = no_values();
    EACH_RECORD(team, extent) {
        Statistic s = {0, 0};
        if (PRE_BIAS && COMPUTES_STATS) s = STATISTIC(b, c);
        own = merge(own, parameter_gradients(a, load_channel(a, b, c), load_partial(a, b, record, c), s));
    }
    finish_chunk(a, team, chunk, extent.c, own);
}
UNIT_KERNEL(reduce_params)

#else
INLINE Partial lane_gradients(real diff_shift, real diff_scale, uint lane) {
    const Record r = {{LANE_OF(diff_shift, lane), LANE_OF(diff_scale, lane), 0}, 1};
    return from_record(r);
}

/* From the tensors, before apply may overwrite them. A unit is one `real` of a group's channels. */
INLINE void calc_diff_params_unit(const Args *a, Team team) {
    const uint lanes = sizeof(real) / sizeof(scalar), in_line = ((uint)a->inner + lanes - 1) / lanes;
    const uint column = team.unit % in_line * lanes, n = MIN(lanes, (uint)a->inner - column);
    const uint group = team.unit / in_line % a->groups, chunk = team.unit / in_line / a->groups;
    const uint c = group * a->inner + column, end = team.present ? MIN((chunk + 1) * a->chunk, a->ic / a->groups) : 0;
    Sums sums;
    start_sums(&sums, ZERO);
    for (uint first = chunk * a->chunk + team.member; first < end; first += 32 * a->team) {
#if !CPU /* where PoCL 7 cannot, it prints a warning that nothing turns off */
#pragma unroll 4
#endif
        for (uint b = first; b < MIN(end, first + 32 * a->team); b += a->team) {
            const uint line = b * a->groups + group;
            const index_t at = line * (index_t)a->inner + column;
            const Statistic none = {0, 0};
            scalar found[COEFFICIENTS];
            real of_line[COEFFICIENTS], k[COEFFICIENTS];
            find_coefficients(a, load_channel(a, 0, line), none, found);
            EACH(j, COEFFICIENTS) of_line[j] = (real)found[j];
            element_coefficients(a, of_line, at, c, n, k);
#define LANES_OF(name) load_lanes(ARRAY(data_t, name) + at, n, false)
            real d = deviation(k, LANES_OF(src)), dz = LANES_OF(diff_dst);
            GLOBAL const uchar *bits = ARRAY(uchar, workspace) + workspace_byte(a, line, column);
            if (WORKSPACE) dz = keep_lanes(dz, load_bits(bits, column, n));
            dz = pre_gradient(a, k, d, READS_RESIDUAL(APPLY) ? LANES_OF(residual) : ZERO, dz);
            d *= of_line[K_GAIN];
            if (MASKED && !ARRAY(uchar, mask)[b]) d = dz = ZERO;
            add_gradient(&sums, d, dz);
            if (a->step & PER_SAMPLE)
                for (uint i = 0; i < n; i++) write_gradients(a, b, c + i, lane_gradients(dz, dz * d, i), PER_SAMPLE);
        }
        settle(&sums, 0);
    }
    real field[3];
    close_sums(&sums, 0, field);
    for (uint i = 0; i < (CPU ? n : 1); i++) finish_chunk(a, team, chunk, c + i, lane_gradients(field[0], field[1], i));
}
UNIT_KERNEL(calc_diff_params)
#endif
