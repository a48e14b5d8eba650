/* Proves that a device can build and run a kernel. Shows at which address it sees a buffer, and whether it has
 * AVX512_BF16. */
kernel void probe(global ulong *seen, ulong factor) {
    seen[0] = factor * 7;
    seen[1] = (ulong)seen;
#if __AVX512F__
    uint eax = 7, ebx, ecx = 1, edx;
    __asm__("cpuid" : "+a"(eax), "=b"(ebx), "+c"(ecx), "=d"(edx));
    seen[2] = eax >> 5 & 1;
#endif
}

/* Keeps one work-item busy with a chain of steps that no compiler can shorten. */
kernel void delay(global uint *sink, ulong rounds) {
    uint state = 1;
    for (uint i = 0; i < (uint)rounds; i++) state = (state ^ state >> 7) * 2654435761u + i;
    *sink = state;
}
