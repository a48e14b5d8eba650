/* GROUP_KERNEL(name) { ... } defines a kernel by what one work-group does, given `a` and `group`. */
#define GROUP_KERNEL(name)                              \
    INLINE void name##_group(const Args *a, uint group); \
    KERNEL void name(PARAMETERS) {                      \
        READ_ARGS;                                      \
        name##_group(a, GROUP_ID);                      \
    }                                                   \
    INLINE void name##_group(const Args *a, uint group)
