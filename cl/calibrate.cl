/* Small kernels that each saturate one resource, for `bnorm-ocl tune --calibrate`. None gives a result. */
#include "dialect.h"

typedef struct {
    ulong address;
    uint count, laps;
} Job;

#ifdef __CUDACC_RTC__
#define PARAMETERS const Job job
#define MEMORY(type) ((type *)job.address)
#else
#define PARAMETERS global uchar *buffer, const Job job
#define MEMORY(type) ((global type *)(buffer + job.address))
#endif

#if CPU
typedef uint16 Chunk;
#else
typedef uint4 Chunk;
#endif

/* Copies `count` chunks for each work-item from the first half of the memory to the second. */
KERNEL void stream(PARAMETERS) {
    await_previous_launch();
    const uint slice = job.count * WG;
    GLOBAL const Chunk *from = MEMORY(Chunk) + GROUP_ID * slice + LOCAL_ID;
    GLOBAL Chunk *to = (GLOBAL Chunk *)from + GROUPS * slice;
    for (uint at = 0; at < slice; at += IN_FLIGHT * WG) {
        Chunk held[IN_FLIGHT];
        EACH(i, IN_FLIGHT) if (at + i * WG < slice) held[i] = from[at + i * WG];
        EACH(i, IN_FLIGHT) if (at + i * WG < slice) to[at + i * WG] = held[i];
    }
}

/* `laps` loads among `count` zeroes, each at a place that depends on the one before. The generator's state
 * is kept in the first word, so that the next launch visits other places. */
KERNEL void chase(PARAMETERS) {
    await_previous_launch();
    if (LOCAL_ID != 0) return;
    uint state = *MEMORY(uint);
    for (uint lap = 0; lap < job.laps; lap++)
        state = state * 1664525u + 1013904223u + MEMORY(uint)[mul_hi(state, job.count)];
    *MEMORY(uint) = state;
}

/* CHAINS independent runs of `laps` multiply-adds, on values that the compiler cannot know. */
KERNEL void arithmetic(PARAMETERS) {
    await_previous_launch();
    const real factor = MEMORY(real)[0], term = MEMORY(real)[1];
    real chain[CHAINS], sum = ZERO;
    EACH(i, CHAINS) chain[i] = MEMORY(real)[2 + i + LOCAL_ID];
    for (uint lap = 0; lap < job.laps; lap++) EACH(i, CHAINS) chain[i] = FMA(chain[i], factor, term);
    EACH(i, CHAINS) sum += chain[i];
    MEMORY(real)[2 + CHAINS + WG + GROUP_ID * WG + LOCAL_ID] = sum;
}

/* Every work-group adds to one word `laps` times. With no laps, this is an empty launch. */
KERNEL void contend(PARAMETERS) {
    await_previous_launch();
    if (LOCAL_ID != 0) return;
    ROLLED for (uint lap = 0; lap < job.laps; lap++) atomic_add(MEMORY(uint), 1u);
}
