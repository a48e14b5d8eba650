/* Runs borrowed kernels (entry.h) in order, on however many threads call `run_tasks` with the same list.
 *
 * A thread claims work-groups until none is left, and then waits for those that others claimed. Each of these is
 * in the hands of a thread that has started, so the wait ends however few threads run at once.
 */
#include "dialect.h"

typedef struct {
    ulong factor, seen;
} Args;
#define PARAMETERS const Args given
#define READ_ARGS const Args *const a = &given
#include "cpu/entry.h"
#include "cpu/waiting.h"

/* The kernel's structure follows, and then the next task. The last has no function. */
typedef struct {
    void (*function)(ulong, uint);
    uint bytes, groups, portion, claimed, finished, spare;
} Task;

#define DEFAULT_MODE 0x1f80 /* as on PoCL's threads: rounds to nearest, keeps denormals and traps nothing */
#define FUNCTION static __attribute__((noinline))

FUNCTION void run_tasks(Task *task) {
    const uint mode = __builtin_ia32_stmxcsr();
    __builtin_ia32_ldmxcsr(DEFAULT_MODE);
    while (task->function) {
        const uint groups = task->groups, portion = task->portion;
        uint done = 0;
        for (uint first; (first = __atomic_fetch_add(&task->claimed, portion, __ATOMIC_RELAXED)) < groups;)
            for (uint group = first; group < MIN(first + portion, groups); group++, done++)
                task->function((ulong)(task + 1), group);
        __atomic_fetch_add(&task->finished, done, __ATOMIC_RELEASE);
        Task *next = (Task *)((char *)(task + 1) + task->bytes);
        if (next->function) await_value(&task->finished, groups);
        task = next;
    }
    __builtin_ia32_ldmxcsr(mode);
}

#include "cpu/crew.h"

/* Gives the addresses of three functions, and then products that prove the call. */
GROUP_KERNEL(find_functions) {
    ulong *seen = (ulong *)a->seen;
    seen[group] = group == 0 ? (ulong)run_tasks : group == 1 ? (ulong)serve : group == 2 ? (ulong)lead : a->factor * group;
    if (a->factor) return; /* always, but PoCL links only the functions that a kernel calls */
    lead((Crew *)seen[0], (Task *)seen[1], group);
    serve((Crew *)seen[0]);
}
