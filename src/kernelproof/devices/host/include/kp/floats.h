// Floating-point intrinsics.
#pragma once

extern "C" int fesetround(int) noexcept;

namespace kp {

#ifdef __x86_64__
constexpr int rd = 0x400, ru = 0x800, rz = 0xc00;
#else
constexpr int ru = 0x400000, rd = 0x800000, rz = 0xc00000;
#endif

// Volatile values pin the arithmetic between the two changes of mode.
template <class T> inline T pinned(T x) { return *static_cast<volatile T*>(&x); }
template <class Compute> inline auto rounded(int mode, Compute compute) {
    fesetround(mode);
    const volatile auto result = compute();
    fesetround(0);
    return result;
}

}  // namespace kp

inline float __saturatef(float x) { return x > 0 ? fminf(x, 1) : 0; }
inline float fdividef(float a, float b) { return a / b; }
inline float __fdividef(float a, float b) { return a / b; }
inline float __frsqrt_rn(float x) { return rsqrtf(x); }
KP_C float __sinf(float x) noexcept { return sinf(x); }
KP_C float __cosf(float x) noexcept { return cosf(x); }
KP_C float __tanf(float x) noexcept { return tanf(x); }
KP_C float __expf(float x) noexcept { return expf(x); }
KP_C float __exp10f(float x) noexcept { return exp10f(x); }
KP_C float __logf(float x) noexcept { return logf(x); }
KP_C float __log2f(float x) noexcept { return log2f(x); }
KP_C float __log10f(float x) noexcept { return log10f(x); }
KP_C float __powf(float x, float y) noexcept { return powf(x, y); }
KP_C void __sincosf(float x, float* s, float* c) noexcept { sincosf(x, s, c); }

inline int __float_as_int(float x) { return kp::bit_cast<int>(x); }
inline unsigned __float_as_uint(float x) { return kp::bit_cast<unsigned>(x); }
inline float __int_as_float(int x) { return kp::bit_cast<float>(x); }
inline float __uint_as_float(unsigned x) { return kp::bit_cast<float>(x); }
inline long long __double_as_longlong(double x) { return kp::bit_cast<long long>(x); }
inline double __longlong_as_double(long long x) { return kp::bit_cast<double>(x); }
inline int __double2loint(double x) { return int(__double_as_longlong(x)); }
inline int __double2hiint(double x) { return int(__double_as_longlong(x) >> 32); }
inline double __hiloint2double(int high, int low) { return kp::bit_cast<double>(kp::join(low, high)); }

#define KP_TO_INTEGER(name, From, To)                                  \
    inline To name##_rn(From x) { return kp::saturate<To>(rint(x)); }  \
    inline To name##_rz(From x) { return kp::saturate<To>(trunc(x)); } \
    inline To name##_rd(From x) { return kp::saturate<To>(floor(x)); } \
    inline To name##_ru(From x) { return kp::saturate<To>(ceil(x)); }
#define KP_TO_INTEGERS(name, From)            \
    KP_TO_INTEGER(name##2int, From, int)       \
    KP_TO_INTEGER(name##2uint, From, unsigned) \
    KP_TO_INTEGER(name##2ll, From, long long)  \
    KP_TO_INTEGER(name##2ull, From, kp::u64)
KP_TO_INTEGERS(__float, float)
KP_TO_INTEGERS(__double, double)

// The directed forms are templates only so that they cost nothing to compile until used.
#define KP_DIRECTED(T, name, mode, parameters, value) \
    template <int = 0> T name##_##mode parameters { return kp::rounded(kp::mode, [&] { return T(value); }); }
#define KP_ROUNDED(T, name, parameters, value, pinned_value) \
    inline T name##_rn parameters { return T(value); }       \
    KP_DIRECTED(T, name, rz, parameters, pinned_value)       \
    KP_DIRECTED(T, name, rd, parameters, pinned_value)       \
    KP_DIRECTED(T, name, ru, parameters, pinned_value)
#define KP_ARITHMETIC(T, prefix, fused)                                             \
    KP_ROUNDED(T, prefix##add, (T a, T b), a + b, kp::pinned(a) + b)                \
    KP_ROUNDED(T, prefix##sub, (T a, T b), a - b, kp::pinned(a) - b)                \
    KP_ROUNDED(T, prefix##mul, (T a, T b), a * b, kp::pinned(a) * b)                \
    KP_ROUNDED(T, prefix##div, (T a, T b), a / b, kp::pinned(a) / b)                \
    KP_ROUNDED(T, prefix##rcp, (T a), 1 / a, 1 / kp::pinned(a))                     \
    KP_ROUNDED(T, prefix##sqrt, (T a), sqrt(a), sqrt(kp::pinned(a)))                \
    KP_ROUNDED(T, fused, (T a, T b, T c), fma(a, b, c), fma(kp::pinned(a), b, c))
KP_ARITHMETIC(float, __f, __fmaf)
KP_ARITHMETIC(double, __d, __fma)

#define KP_TO_FLOAT(name, From, To) KP_ROUNDED(To, name, (From x), x, kp::pinned(x))
KP_TO_FLOAT(__int2float, int, float)
KP_TO_FLOAT(__uint2float, unsigned, float)
KP_TO_FLOAT(__ll2float, long long, float)
KP_TO_FLOAT(__ull2float, kp::u64, float)
KP_TO_FLOAT(__double2float, double, float)
KP_TO_FLOAT(__ll2double, long long, double)
KP_TO_FLOAT(__ull2double, kp::u64, double)
inline double __int2double_rn(int x) { return x; }
inline double __uint2double_rn(unsigned x) { return x; }
