/* Proves that a device can build and run a kernel, and shows at which address it sees a buffer. */
kernel void probe(global ulong *seen, ulong factor) {
    seen[0] = factor * 7;
    seen[1] = (ulong)seen;
}

/* Keeps one work-item busy with a chain of steps that no compiler can shorten. */
kernel void delay(global uint *sink, ulong rounds) {
    uint state = 1;
    for (uint i = 0; i < (uint)rounds; i++) state = (state ^ state >> 7) * 2654435761u + i;
    *sink = state;
}
