/* One stored element, and its conversions. Every rounding is to nearest even. */
#if DT_F16 || DT_BF16
typedef ushort data_t;
#define DATA_BYTES 2
#elif DT_S8
typedef signed char data_t;
#define DATA_BYTES 1
#else
typedef scalar data_t;
#define DATA_BYTES (DT_F64 ? 8 : 4)
#endif

/* For a float or a vector of them, with its bits: the bfloat16 in the low half of each word. */
#define BF16_BITS(x, bits) (((x) != (x) ? (bits) | 0x400000u : (bits) + 0x7fffu + ((bits) >> 16 & 1u)) >> 16)

#ifdef __CUDACC_RTC__
/* From libdevice. Unlike assembly, the compiler may put this off until its result is needed. */
extern "C" __device__ float __nv_half2float(ushort);
#endif

INLINE scalar from_data(data_t stored) {
#if DT_BF16
    return as_float((uint)stored << 16);
#elif DT_F16 && defined(__CUDACC_RTC__)
    return __nv_half2float(stored);
#elif DT_F16 && PTX
    float x;
    asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(stored));
    return x;
#elif DT_F16
    return vload_half(0, (const half *)&stored);
#else
    return stored;
#endif
}

INLINE data_t to_data(scalar x) {
    data_t stored;
#if DT_BF16 && PTX >= 80
    asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(stored) : "f"(x));
#elif DT_BF16
    stored = BF16_BITS(x, as_uint(x));
#elif DT_F16 && PTX
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(stored) : "f"(x));
#elif DT_F16
    vstore_half_rte(x, 0, (half *)&stored);
#elif DT_S8 && PTX
    int rounded;
    asm("cvt.rni.sat.s8.f32 %0, %1;" : "=r"(rounded) : "f"(x));
    stored = rounded;
#elif DT_S8
    stored = convert_char_sat_rte(x);
#else
    stored = x;
#endif
    return stored;
}

#define ARRAY(type, name) ((GLOBAL type *)a->name)
#define SCRATCH(type, name) ((GLOBAL type *)(a->scratchpad + a->name##_at))

/* The small arrays hold scalars or, where NARROW_name says so, the data's type. An absent one is null. A conversion
 * under that test would wait for its load on the spot. */
#define GET(name, i, absent)                                                       \
    (NARROW_##name ? from_data(a->name ? ARRAY(data_t, name)[i] : to_data(absent)) \
     : a->name     ? ARRAY(scalar, name)[i]                                        \
                   : (scalar)(absent))
#define PUT(name, i, value)                                                    \
    do {                                                                       \
        if (a->name && NARROW_##name) ARRAY(data_t, name)[i] = to_data(value); \
        if (a->name && !NARROW_##name) ARRAY(scalar, name)[i] = (value);       \
    } while (0)
