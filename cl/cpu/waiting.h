/* How one thread waits for others. CALLABLE implies Linux on x86-64. */
#if CALLABLE
enum { SCHED_YIELD = 24, FUTEX = 202, FUTEX_WAIT_PRIVATE = 128, FUTEX_WAKE_PRIVATE = 129 };

/* A fourth argument, which is a futex's time limit, is null. */
INLINE void system_call(ulong number, ulong first, ulong second, ulong third) {
    __asm__ volatile("xor %%r10d, %%r10d; syscall"
                     : "+a"(number)
                     : "D"(first), "S"(second), "d"(third)
                     : "rcx", "r10", "r11", "memory", "cc");
}
#endif

/* Yields now and then, since the thread that it waits for may need this core. */
INLINE void await_value(uint *counter, uint value) {
    for (uint tries = 1; __atomic_load_n(counter, __ATOMIC_SEQ_CST) != value; tries++) {
#if __SSE2__
        __builtin_ia32_pause();
#endif
#if CALLABLE
        if (tries % 4096 == 0) system_call(SCHED_YIELD, 0, 0, 0);
#endif
    }
}
