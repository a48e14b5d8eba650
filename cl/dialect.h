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
#define LOCAL_VARIABLE(type, name)   \
    extern __shared__ uint4 arena[]; \
    type *const name = (type *)arena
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
#define LOCAL_VARIABLE(type, name) \
    local type arena;              \
    local type *const name = &arena
#define LOCAL_ID ((uint)get_local_id(0))
#define GROUP_ID ((uint)get_group_id(0))
#define GROUPS ((uint)get_num_groups(0))
#define SYNC() barrier(CLK_LOCAL_MEM_FENCE)
#define SYNC_GLOBAL() barrier(CLK_GLOBAL_MEM_FENCE)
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
#define FMA(a, b, c) ((a) * (b) + (c)) /* fma() is a slow call on a CPU that lacks the instruction */
#else
#define FMA fma
#endif

/* 1 / x within an ulp, for x of at least 1. */
#if PTX && !DT_F64
INLINE float quick_reciprocal(float x) {
    asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}
#define RECIPROCAL quick_reciprocal
#else
#define RECIPROCAL(x) (NUMBER(1.) / (x))
#endif

INLINE real exponential(real x) {
#if DT_F64 || !(PTX || CPU)
    return exp(x);
#elif PTX
    x *= 1.442695041f;
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
#elif __AVX512DQ__ && VECT == 16
    /* 2^fraction, scaled by 2^floor, which saturates by itself. */
    x *= 1.442695041f;
    const real fraction = __builtin_ia32_reduceps512_mask(x, 9, ZERO, 0xffff, 4);
    real series = (fraction * 0.00186713052f + 0.00901702885f) * fraction + 0.0557999127f;
    series = ((series * fraction + 0.240164444f) * fraction + 0.693151295f) * fraction + 1.f;
    return __builtin_ia32_scalefps512_mask(series, x, ZERO, 0xffff, 4);
#else
    /* 2^n · e^rest, inline. The clamps send 2^n to exactly 0 and infinity, and let NaN through. */
    x = x < -88.f ? (real)(-88.f) : x;
    x = x > 88.7f ? (real)88.7f : x;
    const real biased = x * 1.442695041f + (12582912.f + 127.f), n = biased - (12582912.f + 127.f);
    const real rest = (x - n * 0.693359375f) + n * 2.12194440e-4f;
    real series = rest * (1.f / 720) + 1.f / 120;
    series = (series * rest + 1.f / 24) * rest + 1.f / 6;
    series = ((series * rest + .5f) * rest + 1.f) * rest + 1.f;
    return series * VECTOR(as_float)(VECTOR(as_uint)(biased) << 23);
#endif
}
