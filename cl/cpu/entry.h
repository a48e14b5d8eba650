/* GROUP_KERNEL(name) { ... } defines a kernel by what one work-group does, given `a` and `group`.
 *
 * With CALLABLE that is an ordinary function, which the host may borrow and call on threads of its own
 * (bnorm_ocl/runtime/direct.py). Such calls run the very code that a launch does, and so give the same bits.
 */
#if CALLABLE
/* PoCL lists the extensions that clang may enable, and `begin` adds to the list. */
#pragma OPENCL EXTENSION __cl_clang_function_pointers : begin
#pragma OPENCL EXTENSION __cl_clang_function_pointers : end
#pragma OPENCL EXTENSION __cl_clang_function_pointers : enable

/* Addresses are integers here, since clang 14 crashes where the types of pointers to functions disagree. */
typedef struct {
    int (*dladdr)(ulong, ulong);
    ulong (*dlopen)(ulong, int);
    int flags;
    ulong library, function;
} Loan;

/* A launch whose first word is all ones asks for the Loan that its second points to. The kernel opens its own
 * library, since PoCL may unload that at any moment when the kernel is not running. */
INLINE bool lends(const Args *given, ulong function) {
    const ulong __attribute__((may_alias)) *words = (const ulong *)given;
    if (~words[0]) return false;
    Loan *loan = (Loan *)words[1];
    ulong found[4];
    if (loan->dladdr(function, (ulong)found)) loan->library = loan->dlopen(found[0], loan->flags);
    loan->function = function;
    return true;
}
#define GROUP_FUNCTION static __attribute__((noinline))
#else
#define lends(given, function) false
#define GROUP_FUNCTION INLINE
#endif

#define GROUP_KERNEL(name)                                                                         \
    INLINE void name##_body(const Args *a, uint group);                                            \
    GROUP_FUNCTION void name##_group(const Args *shared, uint group) {                             \
        const Args own = *shared; /* which no store can change */                                  \
        name##_body(&own, group);                                                                  \
    }                                                                                              \
    KERNEL void name(PARAMETERS) {                                                                 \
        if (lends(&given, (ulong)name##_group)) return;                                            \
        READ_ARGS;                                                                                 \
        name##_group(a, GROUP_ID);                                                                 \
    }                                                                                              \
    INLINE void name##_body(const Args *a, uint group)
