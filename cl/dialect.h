/* What differs between an OpenCL compiler and NVRTC, and the number types.
 *
 * PTX is NVIDIA's compute capability under either compiler (90 for 9.0), and 0 on other devices.
 */
#define UNROLLED _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")
#define EACH(i, count) UNROLLED for (int i = 0; i < (count); i++)
#define JOIN_(a, b) a##b
#define JOIN(a, b) JOIN_(a, b)
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

#ifdef __CUDACC_RTC__
typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long long ulong;
#define KERNEL extern "C" __global__ __launch_bounds__(WG, RESIDENTS)
#define INLINE __device__ __forceinline__
#define GLOBAL
#define LOCAL
#define DECLARE_ARENA(type) extern __shared__ uint4 arena[]
#define LOCAL_ADDRESS(pointer) ((uint)__cvta_generic_to_shared(pointer))
#define LOCAL_POINTER __cvta_shared_to_generic
#define LOCAL_ID ((uint)threadIdx.x)
#define GROUP_ID ((uint)blockIdx.x)
#define GROUPS ((uint)gridDim.x)
#define SYNC() __syncthreads()
#define SYNC_GLOBAL() __syncthreads()
#define as_float __uint_as_float
#define as_uint __float_as_uint
#define mul_hi __umulhi
#define atomic_add atomicAdd
#define atomic_max atomicMax
#else
#define KERNEL kernel __attribute__((reqd_work_group_size(WG, 1, 1)))
#define INLINE static inline __attribute__((always_inline))
#define GLOBAL global
#define LOCAL local
#define DECLARE_ARENA(type) local type arena[1]
#define LOCAL_ADDRESS(pointer) ((uint)(size_t)(pointer))
#define LOCAL_POINTER (size_t)
#define LOCAL_ID ((uint)get_local_id(0))
#define GROUP_ID ((uint)get_group_id(0))
#define GROUPS ((uint)get_num_groups(0))
#define SYNC() barrier(CLK_LOCAL_MEM_FENCE)
#define SYNC_GLOBAL() barrier(CLK_GLOBAL_MEM_FENCE)
#endif

/* Left to itself, the compiler finds Hopper's local address anew at each use, from a slow special register. */
#if PTX >= 90
#define LOCAL_VARIABLE(type, name)                    \
    DECLARE_ARENA(type);                              \
    uint arena_at = LOCAL_ADDRESS(arena);             \
    asm volatile("mov.u32 %0, %0;" : "+r"(arena_at)); \
    LOCAL type *const name = (LOCAL type *)LOCAL_POINTER(arena_at)
#else
#define LOCAL_VARIABLE(type, name) \
    DECLARE_ARENA(type);           \
    LOCAL type *const name = (LOCAL type *)arena
#endif

/* On Hopper a launch may start while the one before it drains. Before this call it may only warm the L2 cache,
 * which is coherent. */
INLINE void await_previous_launch(void) {
#if defined(__CUDACC_RTC__) && PTX >= 90
    asm volatile("griddepcontrol.wait;" ::: "memory");
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}

/* `scalar` is the type of the arithmetic. `real` is what a work-item computes with: a scalar on a GPU, and
 * a vector on a CPU. */
#if DT_F64
#ifndef __CUDACC_RTC__
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#define SCALAR double
#define NUMBER(literal) literal
#else
#define SCALAR float
#define NUMBER(literal) literal##f
#endif
typedef SCALAR scalar;
#if CPU && VECT > 1
#define VECTOR(name) JOIN(name, VECT)
#else
#define VECTOR(name) name
#endif
typedef VECTOR(SCALAR) real;
#define LANE_OF(vector, i) ((scalar *)&(vector))[i]
#define ZERO ((real)NUMBER(0.))
#define ONE ((real)NUMBER(1.))
#define NOT_A_NUMBER ((scalar)as_float(0x7fc00000u))

/* 32-bit indices are markedly cheaper on a GPU, so only a problem that needs more gets more. */
#if WIDE
typedef ulong index_t;
#else
typedef uint index_t;
#endif
#if WIDE_COUNT
typedef ulong count_t;
#else
typedef uint count_t;
#endif

#if CPU
#include "cpu/math.h"
#else
#include "gpu/math.h"
#endif
