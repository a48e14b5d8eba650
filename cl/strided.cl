/* Copies between a dense array and one with any strides, in units of UNIT bytes.
 *
 * Split:  a work-item moves one unit. The host lists an element's units as one more axis.
 * Moves:  each unit once; only the dense side is sure to coalesce.
 */
#if UNIT == 1
typedef uchar unit;
#elif UNIT == 2
typedef ushort unit;
#elif UNIT == 4
typedef uint unit;
#else
typedef ulong unit;
#endif

typedef struct {
    long gathers, count, offset, sizes[AXES], strides[AXES]; /* innermost axis first; in units */
} Strided;

kernel void copy_strided(global unit *dense, global unit *spread, const Strided a) {
    const long index = get_global_id(0);
    if (index >= a.count) return;
    long rest = index, at = a.offset;
    for (int axis = 0; axis < AXES; axis++) {
        at += rest % a.sizes[axis] * a.strides[axis];
        rest /= a.sizes[axis];
    }
    if (a.gathers)
        dense[index] = spread[at];
    else
        spread[at] = dense[index];
}
