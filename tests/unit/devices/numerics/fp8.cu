// cuda_fp8.h. Over the threads, `h` and `b` take every bit pattern.
#include "table.cuh"

#define TO_FP8(...)                                                                                 \
    BITS(__nv_cvt_float_to_fp8(x, __VA_ARGS__)) BITS(__nv_cvt_float2_to_fp8x2(xy, __VA_ARGS__))     \
    BITS(__nv_cvt_double_to_fp8(X, __VA_ARGS__)) BITS(__nv_cvt_double2_to_fp8x2(XY, __VA_ARGS__))   \
    BITS(__nv_cvt_halfraw_to_fp8(h, __VA_ARGS__)) BITS(__nv_cvt_halfraw2_to_fp8x2(hh, __VA_ARGS__)) \
    BITS(__nv_cvt_bfloat16raw_to_fp8(b, __VA_ARGS__)) BITS(__nv_cvt_bfloat16raw2_to_fp8x2(bb, __VA_ARGS__))
#define FP8(format)                                           \
    TO_FP8(__NV_NOSAT, format) TO_FP8(__NV_SATFINITE, format) \
    BITS(__nv_cvt_fp8_to_halfraw(bits, format)) BITS(__nv_cvt_fp8x2_to_halfraw2(bits, format))
#define TO_E8M0(...)                                                                                \
    BITS(__nv_cvt_float_to_e8m0(x, __VA_ARGS__)) BITS(__nv_cvt_float2_to_e8m0x2(xy, __VA_ARGS__))   \
    BITS(__nv_cvt_double_to_e8m0(X, __VA_ARGS__)) BITS(__nv_cvt_double2_to_e8m0x2(XY, __VA_ARGS__)) \
    BITS(__nv_cvt_bfloat16raw_to_e8m0(b, __VA_ARGS__)) BITS(__nv_cvt_bfloat162raw_to_e8m0x2(bb, __VA_ARGS__))

template <class T> __device__ T holding(unsigned bits) {
    T value;
    value.__x = bits;
    return value;
}

#define BOTH_WAYS(T, N, value) BITS(T((N)value).__x) BITS((N)holding<T>(bits))
#define ONE(T)                                                                                              \
    BOTH_WAYS(T, float, x) BOTH_WAYS(T, __half, h) BOTH_WAYS(T, __nv_bfloat16, b)                           \
    BOTH_WAYS(T, bool, i) BOTH_WAYS(T, char, i) BOTH_WAYS(T, signed char, i) BOTH_WAYS(T, unsigned char, i) \
    BOTH_WAYS(T, short, i) BOTH_WAYS(T, unsigned short, i) BOTH_WAYS(T, int, i) BOTH_WAYS(T, unsigned, i)   \
    BOTH_WAYS(T, long, i) BOTH_WAYS(T, unsigned long, i) BOTH_WAYS(T, long long, i) BOTH_WAYS(T, u64, i)    \
    BITS(T(X).__x) VALUE((double)holding<T>(bits))
#define TWO(T) BOTH_WAYS(T, float2, xy) BOTH_WAYS(T, __half2, hh) BITS(T(XY).__x) BITS(T(bb).__x)
#define FOUR(T)                                                                               \
    BITS(T(hh, __lowhigh2highlow(hh)).__x) BITS(T(bb, __lowhigh2highlow(bb)).__x)             \
    BITS(T(make_float4(x, xy.y, 1, 2)).__x) BITS(T(make_double4(1, 2, X, XY.y)).__x)          \
    BITS(float4(holding<T>(i)).x) BITS(float4(holding<T>(i)).y) BITS(float4(holding<T>(i)).z) \
    BITS(float4(holding<T>(i)).w) BITS(alignof(T))
#define TYPES(format) ONE(__nv_fp8_##format) TWO(__nv_fp8x2_##format) FOUR(__nv_fp8x4_##format)

__device__ void all(Table& table, const Inputs& in) {
    const unsigned short bits = in.halves[0];
    const u64 i = in.integers[0];
    const float x = in.floats[0];
    const double X = in.doubles[0];
    const float2 xy = {x, in.floats[1]};
    const double2 XY = {X, in.doubles[1]};
    const __half h = __ushort_as_half(bits);
    const __half2 hh(h, __ushort_as_half(in.halves[1]));
    const __nv_bfloat16 b = __ushort_as_bfloat16(in.bfloats[0]);
    const __nv_bfloat162 bb(b, __ushort_as_bfloat16(in.bfloats[1]));

    FP8(__NV_E4M3) FP8(__NV_E5M2)
    TO_E8M0(__NV_NOSAT, cudaRoundZero) TO_E8M0(__NV_SATFINITE, cudaRoundZero)
    TO_E8M0(__NV_NOSAT, cudaRoundPosInf) TO_E8M0(__NV_SATFINITE, cudaRoundPosInf)
    BITS(__nv_cvt_e8m0_to_bf16raw(bits)) BITS(__nv_cvt_e8m0x2_to_bf162raw(bits))
    TYPES(e4m3) TYPES(e5m2) TYPES(e8m0) BITS(__nv_bfloat162(holding<__nv_fp8x2_e8m0>(bits)))
}
TABLE(fp8, all)
