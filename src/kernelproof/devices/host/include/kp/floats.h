// The maths library and floating-point intrinsics. The approximate ones, such as __sinf, are accurate here.
#pragma once

#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")

// Declares the C library's pair of functions and C++'s float overload. <cmath> would double a small build.
#define KP_LIBM(Float, Double, name, float_parameters, double_parameters, arguments) \
    extern "C" Float name##f float_parameters noexcept;                              \
    extern "C" Double name double_parameters noexcept;                               \
    inline Float name float_parameters { return name##f arguments; }
#define KP_UNARY(name)                                       \
    KP_LIBM(float, double, name, (float x), (double x), (x)) \
    template <class Integer, class = decltype(Integer() % 1)> double name(Integer x) { return name(double(x)); }
#define KP_MIXED(name) \
    template <class A, class B> auto name(A x, B y) -> decltype(x + y + 0.0) { return name(double(x), double(y)); }
#define KP_BINARY(name) KP_LIBM(float, double, name, (float x, float y), (double x, double y), (x, y)) KP_MIXED(name)

KP_UNARY(sin) KP_UNARY(cos) KP_UNARY(tan) KP_UNARY(asin) KP_UNARY(acos) KP_UNARY(atan)
KP_UNARY(sinh) KP_UNARY(cosh) KP_UNARY(tanh) KP_UNARY(asinh) KP_UNARY(acosh) KP_UNARY(atanh)
KP_UNARY(exp) KP_UNARY(exp2) KP_UNARY(exp10) KP_UNARY(expm1) KP_UNARY(log) KP_UNARY(log2) KP_UNARY(log10)
KP_UNARY(log1p) KP_UNARY(sqrt) KP_UNARY(cbrt) KP_UNARY(erf) KP_UNARY(erfc) KP_UNARY(tgamma) KP_UNARY(lgamma)
KP_UNARY(fabs) KP_UNARY(floor) KP_UNARY(ceil) KP_UNARY(trunc) KP_UNARY(round) KP_UNARY(rint) KP_UNARY(nearbyint)
KP_BINARY(fmod) KP_BINARY(remainder) KP_BINARY(pow) KP_BINARY(atan2) KP_BINARY(hypot) KP_BINARY(copysign)
KP_BINARY(nextafter) KP_BINARY(fdim)
KP_LIBM(float, double, fma, (float x, float y, float z), (double x, double y, double z), (x, y, z))
KP_LIBM(float, double, ldexp, (float x, int e), (double x, int e), (x, e))
KP_LIBM(float, double, scalbn, (float x, int e), (double x, int e), (x, e))
KP_LIBM(float, double, frexp, (float x, int* e), (double x, int* e), (x, e))
KP_LIBM(float, double, modf, (float x, float* whole), (double x, double* whole), (x, whole))
KP_LIBM(void, void, sincos, (float x, float* s, float* c), (double x, double* s, double* c), (x, s, c))
extern "C" float nanf(const char*) noexcept;
extern "C" double nan(const char*) noexcept;
extern "C" int fesetround(int) noexcept;

namespace kp {

// sin(pi x + quarters pi / 2). The argument is reduced exactly, so zeros and peaks are exact.
inline double sin_pi(double x, int quarters) {
    if (!__builtin_isfinite(x)) return x - x;
    const double turn = fmod(x, 2.0), nearest = rint(2 * turn);
    const long double angle = (turn - nearest / 2) * 3.14159265358979323846264338327950288L;
    const int quadrant = (int(nearest) + quarters) & 3;
    const double value = quadrant & 1 ? __builtin_cosl(angle) : __builtin_sinl(angle);
    if (value == 0) return quarters ? 0.0 : copysign(0.0, x);
    return quadrant & 2 ? -value : value;
}

// As PTX's cvt: out of range saturates, and NaN gives 0 from 32 to 32 bits, else the top bit.
template <class To, class From> inline To saturate(From whole) {
    constexpr To top_bit = To(1ull << (8 * sizeof(To) - 1)), least = To(-1) < 0 ? top_bit : 0, greatest = ~least;
    if (whole != whole) return sizeof(To) <= 4 && sizeof(From) == 4 ? 0 : top_bit;
    return whole <= From(least) ? least : whole >= From(greatest) ? greatest : To(whole);
}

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

#define KP_FLOAT_FUNCTIONS(T, f)                                                                 \
    inline T fmin##f(T a, T b) { return b != b || a < b || (a == b && __builtin_signbit(a)) ? a : b; } \
    inline T fmax##f(T a, T b) { return b != b || a > b || (a == b && __builtin_signbit(b)) ? a : b; } \
    inline T min(T a, T b) { return fmin##f(a, b); }                                             \
    inline T max(T a, T b) { return fmax##f(a, b); }                                             \
    inline T abs(T x) { return fabs(x); }                                                        \
    inline bool isnan(T x) { return x != x; }                                                    \
    inline bool isinf(T x) { return __builtin_isinf(x); }                                        \
    inline bool isfinite(T x) { return __builtin_isfinite(x); }                                  \
    inline bool signbit(T x) { return __builtin_signbit(x); }                                    \
    inline T rsqrt##f(T x) { return T(1 / sqrt(double(x))); }                                    \
    inline T sinpi##f(T x) { return T(kp::sin_pi(x, 0)); }                                       \
    inline T cospi##f(T x) { return T(kp::sin_pi(x, 1)); }                                       \
    inline void sincospi##f(T x, T* s, T* c) { *s = sinpi##f(x), *c = cospi##f(x); }             \
    inline long lrint##f(T x) { return kp::saturate<long>(rint(x)); }                            \
    inline long lround##f(T x) { return kp::saturate<long>(round(x)); }                          \
    inline long long llrint##f(T x) { return kp::saturate<long long>(rint(x)); }                 \
    inline long long llround##f(T x) { return kp::saturate<long long>(round(x)); }
KP_FLOAT_FUNCTIONS(float, f)
KP_FLOAT_FUNCTIONS(double, )

inline float fmin(float a, float b) { return fminf(a, b); }
inline float fmax(float a, float b) { return fmaxf(a, b); }
KP_MIXED(fmin) KP_MIXED(fmax)
inline double min(float a, double b) { return fmin(a, b); }
inline double min(double a, float b) { return fmin(a, b); }
inline double max(float a, double b) { return fmax(a, b); }
inline double max(double a, float b) { return fmax(a, b); }
inline float rsqrt(float x) { return rsqrtf(x); }
inline float sinpi(float x) { return sinpif(x); }
inline float cospi(float x) { return cospif(x); }
inline void sincospi(float x, float* s, float* c) { sincospif(x, s, c); }

inline float __saturatef(float x) { return x > 0 ? fminf(x, 1) : 0; }
inline float fdividef(float a, float b) { return a / b; }
inline float __fdividef(float a, float b) { return a / b; }
inline float __frsqrt_rn(float x) { return rsqrtf(x); }
inline float __sinf(float x) { return sinf(x); }
inline float __cosf(float x) { return cosf(x); }
inline float __tanf(float x) { return tanf(x); }
inline float __expf(float x) { return expf(x); }
inline float __exp10f(float x) { return exp10f(x); }
inline float __logf(float x) { return logf(x); }
inline float __log2f(float x) { return log2f(x); }
inline float __log10f(float x) { return log10f(x); }
inline float __powf(float x, float y) { return powf(x, y); }
inline void __sincosf(float x, float* s, float* c) { sincosf(x, s, c); }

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
