/* Helper threads that join a calling thread in its tasks (bnorm_ocl/runtime/crew.py). The caller starts at once,
 * and waits for no helper that has not started. */
typedef struct {
    ulong tasks; /* or 0 once they have no work-group left to claim */
    uint round, working, sleeping;
} Crew;

#define READ(field) __atomic_load_n(&crew->field, __ATOMIC_SEQ_CST)
#define SET(field, value) __atomic_store_n(&crew->field, value, __ATOMIC_SEQ_CST)
#define ADD(field, value) __atomic_fetch_add(&crew->field, value, __ATOMIC_SEQ_CST)
#define AWAKE_TICKS (1 << 19) /* about 0.2 ms, which spans the host's time between two calls */

FUNCTION void serve(Crew *crew) {
    for (uint round = 0;;) {
        const ulong since = __builtin_ia32_rdtsc();
        while (READ(round) == round && __builtin_ia32_rdtsc() - since < AWAKE_TICKS) __builtin_ia32_pause();
        while (READ(round) == round) {
            ADD(sleeping, 1);
            system_call(FUTEX, (ulong)&crew->round, FUTEX_WAIT_PRIVATE, round);
            ADD(sleeping, -1);
        }
        round = READ(round);
        ADD(working, 1);
        const ulong tasks = READ(tasks);
        if (tasks) run_tasks((Task *)tasks);
        ADD(working, -1);
    }
}

/* One thread leads at a time. It wakes at most `helpers`. */
FUNCTION void lead(Crew *crew, Task *tasks, uint helpers) {
    SET(tasks, (ulong)tasks);
    ADD(round, 1);
    if (READ(sleeping)) system_call(FUTEX, (ulong)&crew->round, FUTEX_WAKE_PRIVATE, helpers);
    run_tasks(tasks);
    SET(tasks, 0);
    await_value(&crew->working, 0);
}
