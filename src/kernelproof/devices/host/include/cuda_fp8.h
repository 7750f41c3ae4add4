// The 8-bit floating-point formats: E4M3, which has no infinity, E5M2, and E8M0, which holds a power of two.
#pragma once
#include "cuda_bf16.h"
#include "cuda_fp16.h"

#define __CUDA_FP8_H__
#define __CUDA_FP8_TYPES_EXIST__

using __nv_fp8_storage_t = unsigned char;
using __nv_fp8x2_storage_t = unsigned short;
using __nv_fp8x4_storage_t = unsigned;
enum __nv_saturation_t { __NV_NOSAT, __NV_SATFINITE };
enum __nv_fp8_interpretation_t { __NV_E4M3, __NV_E5M2 };

namespace kp {

inline unsigned to_fp8(double x, __nv_saturation_t saturation, __nv_fp8_interpretation_t format) {
    const bool e4m3 = format == __NV_E4M3;
    if (x != x) return Format<5, 2>::encode_double(x) | (e4m3 ? 0x7f : 0);
    const u64 magnitude = e4m3 ? Format<4, 3>::round_magnitude(x, rn) : Format<5, 2>::round_magnitude(x, rn);
    const u64 limit = (e4m3 ? 0x7e : 0x7b) + (saturation == __NV_NOSAT);
    return (__builtin_signbit(x) ? 0x80 : 0) | (magnitude < limit ? magnitude : limit);
}

inline float from_fp8(unsigned char bits, __nv_fp8_interpretation_t format) {
    if (format == __NV_E5M2) return Format<5, 2>::decode(bits);
    return (bits & 0x7f) == 0x7f ? bit_cast<float>(0x7fffffff) : Format<4, 3>::decode_finite(bits);
}

// The sign is dropped. The mode is rz or ru.
inline unsigned to_e8m0(double x, __nv_saturation_t saturation, cudaRoundMode mode) {
    if (x != x) return 0xff;
    const u64 bits = bit_cast<u64>(x);
    const int exponent = int(bits >> 52 & 0x7ff) - 1023 + 127 + (mode == ru && bits << 12);
    const int limit = saturation == __NV_SATFINITE || (mode == rz && !__builtin_isinf(x)) ? 0xfe : 0xff;
    return exponent < 0 ? 0 : exponent < limit ? exponent : limit;
}

inline float from_e8m0(unsigned char bits) {
    return bit_cast<float>(bits == 0xff ? 0x7fff0000 : bits ? bits << 23 : 1 << 22);
}

template <class Number, If<is_number<Number>> = 0> double widened(Number x) { return for_rounding(x); }
inline double widened(float x) { return canonical(x); }
inline double widened(__half_raw x) { return widened(__half2float(x)); }
inline double widened(__nv_bfloat16_raw x) { return widened(__bfloat162float(x)); }

}  // namespace kp

// A conversion of one value, and that of a pair. `How` is the type of the last parameter.
#define KP_TO_8_BITS(format, How, name, T, pair_name, Pair)                                                           \
    inline __nv_fp8_storage_t __nv_cvt_##name##_to_##format(T x, __nv_saturation_t saturate, How how) {               \
        return kp::to_##format(kp::widened(x), saturate, how);                                                        \
    }                                                                                                                 \
    inline __nv_fp8x2_storage_t __nv_cvt_##pair_name##_to_##format##x2(Pair p, __nv_saturation_t saturate, How how) { \
        return __nv_cvt_##name##_to_##format(T{p.x}, saturate, how) |                                                 \
               __nv_cvt_##name##_to_##format(T{p.y}, saturate, how) << 8;                                             \
    }
KP_TO_8_BITS(fp8, __nv_fp8_interpretation_t, double, double, double2, double2)
KP_TO_8_BITS(fp8, __nv_fp8_interpretation_t, float, float, float2, float2)
KP_TO_8_BITS(fp8, __nv_fp8_interpretation_t, halfraw, __half_raw, halfraw2, __half2_raw)
KP_TO_8_BITS(fp8, __nv_fp8_interpretation_t, bfloat16raw, __nv_bfloat16_raw, bfloat16raw2, __nv_bfloat162_raw)
KP_TO_8_BITS(e8m0, cudaRoundMode, double, double, double2, double2)
KP_TO_8_BITS(e8m0, cudaRoundMode, float, float, float2, float2)
KP_TO_8_BITS(e8m0, cudaRoundMode, bfloat16raw, __nv_bfloat16_raw, bfloat162raw, __nv_bfloat162_raw)

inline __half_raw __nv_cvt_fp8_to_halfraw(__nv_fp8_storage_t x, __nv_fp8_interpretation_t format) {
    return __float2half(kp::from_fp8(x, format));
}
inline __half2_raw __nv_cvt_fp8x2_to_halfraw2(__nv_fp8x2_storage_t x, __nv_fp8_interpretation_t format) {
    return __floats2half2_rn(kp::from_fp8(x, format), kp::from_fp8(x >> 8, format));
}
inline __nv_bfloat16_raw __nv_cvt_e8m0_to_bf16raw(__nv_fp8_storage_t x) { return __float2bfloat16(kp::from_e8m0(x)); }
inline __nv_bfloat162_raw __nv_cvt_e8m0x2_to_bf162raw(__nv_fp8x2_storage_t x) {
    return __floats2bfloat162_rn(kp::from_e8m0(x), kp::from_e8m0(x >> 8));
}

namespace kp {

// How the constructors round.
template <__nv_fp8_interpretation_t Interpretation> struct Fp8Coding {
    static unsigned encode(double x) { return to_fp8(x, __NV_SATFINITE, Interpretation); }
    static float decode(unsigned char bits) { return from_fp8(bits, Interpretation); }
};
struct E8m0Coding {
    static unsigned encode(double x) { return to_e8m0(x, __NV_SATFINITE, ru); }
    static float decode(unsigned char bits) { return from_e8m0(bits); }
};

template <class Coding> struct Fp8 {
    __nv_fp8_storage_t __x;

    Fp8() = default;
    template <class Number, If<is_number<Number>> = 0> explicit Fp8(Number x) : __x(Coding::encode(widened(x))) {}
    explicit Fp8(__half x) : Fp8(__half2float(x)) {}
    explicit Fp8(__nv_bfloat16 x) : Fp8(__bfloat162float(x)) {}

    explicit operator float() const { return Coding::decode(__x); }
    explicit operator double() const { return float(*this); }
    explicit operator bool() const { return float(*this) != 0; }
    explicit operator __half() const { return __float2half(float(*this)); }
    explicit operator __nv_bfloat16() const { return __float2bfloat16(float(*this)); }
    template <class Integer, If<is_integer<Integer>> = 0>
    explicit operator Integer() const { return saturate<Integer>(float(*this)); }
};

template <class Coding> struct Fp8x2 {
    __nv_fp8x2_storage_t __x;

    Fp8x2() = default;
    explicit Fp8x2(double2 v) : __x(Coding::encode(v.x) | Coding::encode(v.y) << 8) {}
    explicit Fp8x2(float2 v) : Fp8x2(double2{widened(v.x), widened(v.y)}) {}
    explicit Fp8x2(__half2 v) : Fp8x2(__half22float2(v)) {}
    explicit Fp8x2(__nv_bfloat162 v) : Fp8x2(__bfloat1622float2(v)) {}

    explicit operator float2() const { return {Coding::decode(__x), Coding::decode(__x >> 8)}; }
    explicit operator __half2() const { return __float22half2_rn(float2(*this)); }
    explicit operator __nv_bfloat162() const { return __float22bfloat162_rn(float2(*this)); }
};

template <class Coding> struct Fp8x4 {
    __nv_fp8x4_storage_t __x;

    Fp8x4() = default;
    template <class Pair>
    explicit Fp8x4(Pair low, Pair high) : __x(Fp8x2<Coding>(low).__x | unsigned(Fp8x2<Coding>(high).__x) << 16) {}
    template <class Vector, class = decltype(Vector::w)>
    explicit Fp8x4(Vector v) : Fp8x4(double2{widened(v.x), widened(v.y)}, double2{widened(v.z), widened(v.w)}) {}

    explicit operator float4() const {
        return {Coding::decode(__x), Coding::decode(__x >> 8), Coding::decode(__x >> 16), Coding::decode(__x >> 24)};
    }
};

}  // namespace kp

// Structs rather than aliases, since sources declare them ahead.
#define KP_FP8_TYPES(format, Coding)                                        \
    struct __nv_fp8_##format : kp::Fp8<Coding> { using Fp8::Fp8; };         \
    struct __nv_fp8x2_##format : kp::Fp8x2<Coding> { using Fp8x2::Fp8x2; }; \
    struct __nv_fp8x4_##format : kp::Fp8x4<Coding> { using Fp8x4::Fp8x4; };
KP_FP8_TYPES(e4m3, kp::Fp8Coding<__NV_E4M3>)
KP_FP8_TYPES(e5m2, kp::Fp8Coding<__NV_E5M2>)
KP_FP8_TYPES(e8m0, kp::E8m0Coding)
