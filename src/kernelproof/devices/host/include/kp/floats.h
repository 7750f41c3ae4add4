// Single and double precision intrinsics: casts, arithmetic with a chosen rounding, and the fast approximations.
#pragma once

inline int __float_as_int(float x) { return kp::bit_cast<int>(x); }
inline unsigned __float_as_uint(float x) { return kp::bit_cast<unsigned>(x); }
inline float __int_as_float(int x) { return kp::bit_cast<float>(x); }
inline float __uint_as_float(unsigned x) { return kp::bit_cast<float>(x); }
inline long long __double_as_longlong(double x) { return kp::bit_cast<long long>(x); }
inline double __longlong_as_double(long long x) { return kp::bit_cast<double>(x); }
inline int __double2loint(double x) { return int(__double_as_longlong(x)); }
inline int __double2hiint(double x) { return int(__double_as_longlong(x) >> 32); }
inline double __hiloint2double(int high, int low) { return kp::bit_cast<double>(kp::join(low, high)); }

#define KP_TO_INTEGER(mode, name, From, To) \
    inline To name##_##mode(From x) { return kp::to_integer<To, kp::mode>(x); }
#define KP_TO_INTEGERS(From)                                     \
    KP_EACH_MODE(KP_TO_INTEGER, __##From##2int, From, int)       \
    KP_EACH_MODE(KP_TO_INTEGER, __##From##2uint, From, unsigned) \
    KP_EACH_MODE(KP_TO_INTEGER, __##From##2ll, From, long long)  \
    KP_EACH_MODE(KP_TO_INTEGER, __##From##2ull, From, kp::u64)
KP_TO_INTEGERS(float)
KP_TO_INTEGERS(double)

extern "C" int fesetround(int) noexcept;

namespace kp {

// The values of <fenv.h>, in the order of cudaRoundMode.
#ifdef __x86_64__
constexpr int machine_modes[] = {0, 0xc00, 0x800, 0x400};
#else
constexpr int machine_modes[] = {0, 0xc00000, 0x400000, 0x800000};
#endif

// Volatile values pin the arithmetic between the two changes of mode.
template <class T> inline T pinned(T x) { return *static_cast<volatile T*>(&x); }
template <class Compute> inline auto rounded(cudaRoundMode mode, Compute compute) {
    fesetround(machine_modes[mode]);
    const volatile auto result = compute();
    fesetround(0);
    return result;
}

}  // namespace kp

// `value` is an expression of `a`, which the parameters call `first`. The directed forms are templates only so that
// they cost nothing to compile until used.
#define KP_DIRECTED(mode, T, name, parameters, value)                                          \
    template <int = 0> T name##_##mode parameters {                                            \
        return kp::rounded(kp::mode, [&] { const auto a = kp::pinned(first); return value; }); \
    }
#define KP_ROUNDED(T, name, parameters, value)                            \
    inline T name##_rn parameters { const auto a = first; return value; } \
    KP_DIRECTED(rz, T, name, parameters, value)                           \
    KP_DIRECTED(ru, T, name, parameters, value)                           \
    KP_DIRECTED(rd, T, name, parameters, value)
#define KP_FUSED(T, name) KP_ROUNDED(T, name, (T first, T b, T c), kp::canonical(fma(a, b, c)))
#define KP_ARITHMETIC(T, prefix)                                     \
    KP_ROUNDED(T, prefix##add, (T first, T b), kp::canonical(a + b)) \
    KP_ROUNDED(T, prefix##sub, (T first, T b), kp::canonical(a - b)) \
    KP_ROUNDED(T, prefix##mul, (T first, T b), kp::canonical(a * b)) \
    KP_ROUNDED(T, prefix##div, (T first, T b), kp::canonical(a / b)) \
    KP_ROUNDED(T, prefix##rcp, (T first), kp::canonical(1 / a))      \
    KP_ROUNDED(T, prefix##sqrt, (T first), kp::canonical(sqrt(a)))
KP_ARITHMETIC(float, __f) KP_FUSED(float, __fmaf) KP_FUSED(float, __fmaf_ieee)
KP_ARITHMETIC(double, __d) KP_FUSED(double, __fma)

#define KP_TO_FLOAT(name, From, To) KP_ROUNDED(To, name, (From first), To(a))
KP_TO_FLOAT(__int2float, int, float)
KP_TO_FLOAT(__uint2float, unsigned, float)
KP_TO_FLOAT(__ll2float, long long, float)
KP_TO_FLOAT(__ull2float, kp::u64, float)
KP_TO_FLOAT(__double2float, double, float)
KP_TO_FLOAT(__ll2double, long long, double)
KP_TO_FLOAT(__ull2double, kp::u64, double)
inline double __int2double_rn(int x) { return x; }
inline double __uint2double_rn(unsigned x) { return x; }

inline float __saturatef(float x) { return kp::clamp_to_unit(x); }
inline float __frsqrt_rn(float x) { return kp::canonical(rsqrtf(x)); }
inline float fdividef(float a, float b) { return a / b; }
inline double fdivide(double a, double b) { return a / b; }

// The fast functions take a GPU's steps, since those decide where they fail: a huge divisor gives 0, a negative base
// NaN, and a large argument loses digits. The hardware's tables of exp2, log2, sin and tanh are not modelled.
inline float __fdividef(float a, float b) { return fabsf(b) > 0x1p126f ? a * copysignf(0, b) : a / b; }
KP_C float __log2f(float x) noexcept { return log2f(x); }
KP_C float __logf(float x) noexcept { return log2f(x) * 0.69314718f; }
KP_C float __log10f(float x) noexcept { return log2f(x) * 0.30103f; }
KP_C float __expf(float x) noexcept { return exp2f(x * 1.44269504f); }
KP_C float __exp10f(float x) noexcept { return exp2f(x * 3.32192809f); }
KP_C float __powf(float x, float y) noexcept { return exp2f(y * log2f(x)); }
KP_C float __tanhf(float x) noexcept { return tanhf(x); }

namespace kp {
// An angle in half turns. A GPU counts whole turns in a float, which it rounds towards zero.
inline double half_turns(float angle) {
    return 2 * bit_cast<double>(bit_cast<u64>(double(angle) * 0.15915494f) >> 29 << 29);
}
}
KP_C float __sinf(float x) noexcept { return sinpi(kp::half_turns(x)); }
KP_C float __cosf(float x) noexcept { return cospi(kp::half_turns(x)); }
KP_C float __tanf(float x) noexcept { return __sinf(x) / __cosf(x); }
KP_C void __sincosf(float x, float* s, float* c) noexcept { *s = __sinf(x), *c = __cosf(x); }
