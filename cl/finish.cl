/* The finish phase as launches of its own: they merge records and touch no tensor.
 *
 * Split:  a unit is a statistic or a channel, and a work-group takes `columns` adjacent ones. On a GPU
 *         `team` work-items share a unit's records; on a CPU one work-item walks the units in turn.
 * Reads:  each record once.
 */
typedef struct {
    uint unit, member;
    bool present;
#if !CPU
    LOCAL Record *cell;
#endif
} Team;

#if CPU
#define UNIT_KERNEL(name)                                                         \
    GROUP_KERNEL(name) {                                                          \
        const uint first = group * a->columns;                                    \
        for (uint unit = first; unit < MIN(first + a->columns, a->units); unit++) \
            name##_unit(a, (Team){unit, 0, true});                                \
    }
INLINE Partial team_total(const Args *a, Team team, Partial p) { return p; }
#else
typedef struct {
    Record cells[WG];
} Cells;
#define UNIT_KERNEL(name)                                                                          \
    KERNEL void name(PARAMETERS) {                                                                 \
        READ_ARGS;                                                                                 \
        LOCAL_VARIABLE(Cells, table);                                                              \
        const uint unit = GROUP_ID * a->columns + LOCAL_ID % a->columns;                           \
        const Team team = {unit, LOCAL_ID / a->columns, unit < a->units, table->cells + LOCAL_ID}; \
        await_previous_launch();                                                                   \
        name##_unit(a, team);                                                                      \
    }
/* Gives the total to the first member. */
INLINE Partial team_total(const Args *a, Team team, Partial p) {
    if (ATOMIC) SYNC_GLOBAL(); /* every member has read the guess that the first will replace */
    SYNC();
    return from_record(merge_columns(team.cell, a->columns, to_record(p), team.member, a->team, false));
}
#endif

/* The records of `samples` samples from b on, and of `channels` channels from c on. */
typedef struct {
    uint b, samples, c, channels;
} Extent;

/* Runs the statement that follows on this member's share of them, with `b`, `record` and `c` set. */
#define EACH_RECORD(team, extent)                                                                         \
    for (index_t entry = team.member,                                                                     \
                 entries = team.present ? (index_t)extent.samples * a->records * extent.channels : 0, b,  \
                 record, c;                                                                               \
         entry < entries && (c = extent.c + entry % extent.channels, record = entry / extent.channels,    \
                            b = extent.b + record / a->records, record %= a->records, true);              \
         entry += a->team)

INLINE Extent statistic_extent(const Args *a, uint unit) {
    const uint stride = a->statistics_stride, b = stride && unit >= stride ? unit / stride : 0;
    const Extent extent = {b, stride ? 1 : a->batch, (unit - b * stride) * a->fold, a->fold};
    return extent;
}

#if REDUCES
#if !RESIDENT
enum { STEP_WHOLE, STEP_MEAN, STEP_EXPORT, STEP_IMPORT };

INLINE void reduce_stats_unit(const Args *a, Team team) {
    const Extent extent = statistic_extent(a, team.unit);
    const bool lone = extent.samples == 1 && extent.channels == 1, imports = a->step == STEP_IMPORT;
    Partial own = no_values();
    EACH_RECORD(team, extent) {
        const Partial p = imports ? import_partial(a, record, c) : load_partial(a, b, record, c);
        own = merge(own, lone ? p : weigh(p, load_channel(a, b, c)));
    }
    own = team_total(a, team, own);
    if (team.member || !team.present) return;
    Channel ch = {0, extent.c, 1, 0, 0, 0, 1, 0, 0};
    if (a->batch) ch = load_channel(a, extent.b, extent.c);
    const Partial total = lone && !imports ? weigh(own, ch) : own;
    const Statistic s = conclude(total);
    if (COMPUTES_STATS) SCRATCH(Statistic, statistics)[team.unit] = s;
    if (a->step == STEP_EXPORT) export_partial(a, extent.c, total);
    if (BACKWARD ? !a->defers && !imports : a->step == STEP_WHOLE || imports) report(a, ch, own, s, total.count);
}
UNIT_KERNEL(reduce_stats)
#endif

#if !BACKWARD
/* Instance norm's running statistics follow the mean over the samples that have values. */
INLINE void reduce_running_unit(const Args *a, Team team) {
    Partial means = no_values(), variances = no_values();
    for (uint b = team.member; team.present && b < a->batch; b += a->team) {
        const Statistic s = SCRATCH(Statistic, samples)[b * a->ic + team.unit];
        const Record mean = {{s.first, 0, 0}, 1}, variance = {{s.second, 0, 0}, 1};
        if (s.second == NO_VALUES) continue;
        means = merge(means, from_record(mean));
        variances = merge(variances, from_record(variance));
    }
    means = team_total(a, team, means);
    variances = team_total(a, team, variances);
    if (team.member || !team.present) return;
    const uint c = team.unit;
    const Channel ch = {0, c, 1, 0, 0, 0, 1, GET(running_mean, c, 0), GET(running_variance, c, 0)};
    const Statistic average = {conclude(means).first, means.count ? conclude(variances).first : NO_VALUES};
    update_running(a, ch, average);
}
UNIT_KERNEL(reduce_running)

#if CPU
GROUP_KERNEL(count_batch) { increment(ARRAY(ulong, running_count)); }
#else
KERNEL void count_batch(PARAMETERS) {
    READ_ARGS;
    await_previous_launch();
    if (LOCAL_ID == 0) increment(ARRAY(ulong, running_count));
}
#endif
#endif

#if ATOMIC
/* Zeroes a statistic's records, and guesses its mean from its first value that is not masked. */
INLINE void aux_init_unit(const Args *a, Team team) {
    const Extent extent = statistic_extent(a, team.unit);
    EACH_RECORD(team, extent) RECORD(b, record, c) = to_record(no_values());
    if (BACKWARD || team.member || !team.present) return;
    const ulong sp = a->outer * a->inner, end = (extent.b + extent.samples) * sp;
    ulong position = extent.b * sp;
    while (MASKED && position < end && !ARRAY(uchar, mask)[GROUP_LINES ? sample_of(a, extent.c) : position]) position++;
    Statistic guess = {0, 0};
    if (position < end) {
        const ulong at = (position / a->inner * a->ic + extent.c) * a->inner + position % a->inner;
        guess.first = from_data(ARRAY(data_t, src)[at]) + load_channel(a, position / sp, extent.c).bias;
    }
    SCRATCH(Statistic, statistics)[team.unit] = guess;
}
UNIT_KERNEL(aux_init)
#endif
#endif
