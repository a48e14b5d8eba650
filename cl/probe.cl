/* Proves that a device can build and run a kernel. Shows at which address it sees a buffer, whether it has
 * AVX512_BF16, and on x86 how many floats the compiler takes a register to hold. */
kernel void probe(global ulong *seen, ulong factor) {
    seen[0] = factor * 7;
    seen[1] = (ulong)seen;
#if __AVX512F__
    uint eax = 7, ebx, ecx = 1, edx;
    __asm__("cpuid" : "+a"(eax), "=b"(ebx), "+c"(ecx), "=d"(edx));
    seen[2] = eax >> 5 & 1;
    seen[3] = 16;
#elif __AVX__
    seen[3] = 8;
#elif __SSE2__
    seen[3] = 4;
#endif
}

/* Keeps one work-item busy with a chain of steps that no compiler can shorten. */
kernel void delay(global uint *sink, ulong rounds) {
    uint state = 1;
    for (uint i = 0; i < (uint)rounds; i++) state = (state ^ state >> 7) * 2654435761u + i;
    *sink = state;
}
