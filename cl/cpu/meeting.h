/* How the threads that share a slab merge their partials inside one launch.
 *
 * A thread claims parts until none is left, and then waits for those that others claimed. Each of these is in
 * the hands of a thread that has started, so the wait ends however few threads run at once.
 */
#include "cpu/waiting.h"

#define BUMP(counter) __atomic_fetch_add(counter, 1, __ATOMIC_ACQ_REL)

/* A cache line for each slab, at the start of the mailbox. The last thread to leave zeroes it. */
typedef struct __attribute__((aligned(64))) {
    uint claimed, posted, left;
} Counters;

INLINE Counters *counters_of(const Args *a, uint slab) { return (Counters *)a->mailbox + slab; }

INLINE GLOBAL Record *posted_records(const Args *a, uint slab, uint part) {
    return (GLOBAL Record *)(ARRAY(uint4, mailbox) + a->first_letter) + (slab * a->parts + part) * a->ic_block;
}

INLINE uint claim_part(const Args *a, uint slab) { return BUMP(&counters_of(a, slab)->claimed); }

INLINE void post_part(const Args *a, uint slab, Tile tile, const Record *records) {
    for (uint i = 0; i < tile.channels; i++) posted_records(a, slab, tile.part)[i] = records[i];
    BUMP(&counters_of(a, slab)->posted);
}

/* Gives a thread that `needs` them the totals of the slab's channels. Every thread calls this once. */
INLINE void meet(const Args *a, uint slab, Tile tile, bool needs, Record *records) {
    Counters *counters = counters_of(a, slab);
    if (needs) await_value(&counters->posted, a->parts);
    if (BUMP(&counters->left) == a->parts - 1) counters->claimed = counters->posted = counters->left = 0;
    for (uint i = 0; needs && i < tile.channels; i++) {
        Partial total = from_record(posted_records(a, slab, 0)[i]);
        for (uint part = 1; part < a->parts; part++) total = merge(total, from_record(posted_records(a, slab, part)[i]));
        records[i] = to_record(total);
    }
}
