/* Proves that a device can build and run a kernel, and shows at which address it sees a buffer. */
kernel void probe(global ulong *seen, ulong factor) {
    seen[0] = factor * 7;
    seen[1] = (ulong)seen;
}
