// C's maths library, declared so that <cmath> and <math.h> may follow. Including them here would slow every build,
// and bring in names that NVRTC leaves free.
#pragma once

#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")

// nvcc follows C++, where an integer argument makes the result double. NVRTC has only the float and double
// overloads, so fmax(x, 0) is float there. Each of these overloads is more specialised than the standard library's.
#ifdef __NVCC__
#define KP_FLOAT_WITH_INTEGER(name)
namespace kp { using Truth = bool; }
#else
#define KP_FLOAT_WITH_INTEGER(name)                                                                         \
    template <class I> inline kp::If<kp::is_integer<I>, float> name(float x, I y) { return name##f(x, y); } \
    template <class I> inline kp::If<kp::is_integer<I>, float> name(I x, float y) { return name##f(x, y); }
namespace kp { using Truth = int; }
#endif

// Any other mixture of numbers is computed in double.
#define KP_PROMOTING(name)                                       \
    template <class... A, kp::If<(kp::is_number<A> && ...)> = 0> \
    inline auto name(A... a) -> decltype(name##f(a...), 0.0) { return name(double(a)...); }

#define KP_LIBM(Float, Double, name, float_parameters, double_parameters, arguments) \
    extern "C" Float name##f float_parameters noexcept;                              \
    extern "C" Double name double_parameters noexcept;                               \
    KP_OVERLOAD Float name float_parameters { return name##f arguments; }
#define KP_UNARY(name) KP_LIBM(float, double, name, (float x), (double x), (x)) KP_PROMOTING(name)
#define KP_BINARY(name)                                                            \
    KP_LIBM(float, double, name, (float x, float y), (double x, double y), (x, y)) \
    KP_PROMOTING(name) KP_FLOAT_WITH_INTEGER(name)

KP_UNARY(sin) KP_UNARY(cos) KP_UNARY(tan) KP_UNARY(asin) KP_UNARY(acos) KP_UNARY(atan)
KP_UNARY(sinh) KP_UNARY(cosh) KP_UNARY(tanh) KP_UNARY(asinh) KP_UNARY(acosh) KP_UNARY(atanh)
KP_UNARY(exp) KP_UNARY(exp2) KP_UNARY(exp10) KP_UNARY(expm1) KP_UNARY(sqrt) KP_UNARY(cbrt)
KP_UNARY(log) KP_UNARY(log2) KP_UNARY(log10) KP_UNARY(log1p) KP_UNARY(logb)
KP_UNARY(erf) KP_UNARY(erfc) KP_UNARY(tgamma) KP_UNARY(lgamma) KP_UNARY(j0) KP_UNARY(j1) KP_UNARY(y0) KP_UNARY(y1)
KP_UNARY(fabs) KP_UNARY(floor) KP_UNARY(ceil) KP_UNARY(trunc) KP_UNARY(round) KP_UNARY(rint) KP_UNARY(nearbyint)
KP_BINARY(fmod) KP_BINARY(remainder) KP_BINARY(pow) KP_BINARY(atan2) KP_BINARY(hypot) KP_BINARY(copysign)
KP_BINARY(nextafter) KP_BINARY(fdim)
KP_LIBM(float, double, fma, (float x, float y, float z), (double x, double y, double z), (x, y, z))
KP_PROMOTING(fma)
KP_LIBM(int, int, ilogb, (float x), (double x), (x))
KP_LIBM(float, double, ldexp, (float x, int e), (double x, int e), (x, e))
KP_LIBM(float, double, scalbn, (float x, int e), (double x, int e), (x, e))
KP_LIBM(float, double, scalbln, (float x, long e), (double x, long e), (x, e))
KP_LIBM(float, double, frexp, (float x, int* e), (double x, int* e), (x, e))
KP_LIBM(float, double, modf, (float x, float* whole), (double x, double* whole), (x, whole))
KP_LIBM(float, double, remquo, (float x, float y, int* q), (double x, double y, int* q), (x, y, q))
KP_LIBM(void, void, sincos, (float x, float* s, float* c), (double x, double* s, double* c), (x, s, c))
extern "C" float nanf(const char*) noexcept;
extern "C" double nan(const char*) noexcept;

// The C library's cbrt is 3 ULPs out, and its remainder can give a zero the wrong sign.
KP_C double cbrt(double x) noexcept { return __builtin_cbrtl(x); }
KP_C double remainder(double x, double y) noexcept { return __builtin_remainderl(x, y); }

// A GPU has no Bessel functions of negative order.
#define KP_BESSEL(name)                                                                                   \
    extern "C" long double name##l(int n, long double x) noexcept;                                        \
    KP_C double name(int n, double x) noexcept { return n < 0 && kp::in_kernel() ? NAN : name##l(n, x); } \
    KP_C float name##f(int n, float x) noexcept { return name(n, x); }                                    \
    KP_OVERLOAD float name(int n, float x) { return name##f(n, x); }
KP_BESSEL(jn) KP_BESSEL(yn)

namespace kp {

template <class To, class From> constexpr To round_away(From x) { return saturate<To>(From(__builtin_round(x))); }
template <class To, class From> constexpr To round_even(From x) { return saturate<To>(From(__builtin_rint(x))); }

// By squaring, as a GPU does it. This is less accurate than pow, and overflows sooner.
template <class T> inline T integer_power(T base, int exponent) {
    T power = 1;
    for (unsigned rest = exponent < 0 ? 0u - exponent : exponent; rest; rest /= 2, base *= base)
        if (rest % 2) power *= base;
    return exponent < 0 ? 1 / power : power;
}

}  // namespace kp

// Without a symbol of its own, Clang would take the function for its built-in of that name.
#define KP_REPLACE(Result, name, parameters)               \
    KP_C Result name parameters noexcept asm("kp_" #name); \
    KP_C Result name parameters noexcept

// Where a GPU defines what C leaves open: signed zeros, and integers out of range.
#define KP_SETTLED(T, f)                                                              \
    KP_REPLACE(T, fmin##f, (T a, T b)) { return kp::lesser(a, b); }                   \
    KP_REPLACE(T, fmax##f, (T a, T b)) { return kp::greater(a, b); }                  \
    KP_REPLACE(long, lrint##f, (T x)) { return kp::round_even<long>(x); }             \
    KP_REPLACE(long, lround##f, (T x)) { return kp::round_away<long>(x); }            \
    KP_REPLACE(long long, llrint##f, (T x)) { return kp::round_even<long long>(x); }  \
    KP_REPLACE(long long, llround##f, (T x)) { return kp::round_away<long long>(x); } \
    inline T min(T a, T b) { return fmin##f(a, b); }                                  \
    inline T max(T a, T b) { return fmax##f(a, b); }                                  \
    KP_OVERLOAD T abs(T x) { return fabs(x); }                                        \
    KP_OVERLOAD kp::Truth isnan(T x) { return x != x; }                               \
    KP_OVERLOAD kp::Truth isinf(T x) { return __builtin_isinf(x) != 0; }              \
    KP_OVERLOAD kp::Truth isfinite(T x) { return __builtin_isfinite(x); }             \
    KP_OVERLOAD kp::Truth signbit(T x) { return __builtin_signbit(x) != 0; }          \
    KP_C int __isnan##f(T x) noexcept { return isnan(x); }                            \
    KP_C int __isinf##f(T x) noexcept { return isinf(x); }                            \
    KP_C int __finite##f(T x) noexcept { return isfinite(x); }                        \
    KP_C int __signbit##f(T x) noexcept { return signbit(x); }
KP_SETTLED(float, f)
KP_SETTLED(double, )

// The float overloads of <cmath> call these.
#define __builtin_fminf kp::lesser<float>
#define __builtin_fmaxf kp::greater<float>
#define __builtin_lrintf kp::round_even<long>
#define __builtin_lroundf kp::round_away<long>
#define __builtin_llrintf kp::round_even<long long>
#define __builtin_llroundf kp::round_away<long long>

KP_OVERLOAD float fmin(float a, float b) { return fminf(a, b); }
KP_OVERLOAD float fmax(float a, float b) { return fmaxf(a, b); }
KP_PROMOTING(fmin) KP_FLOAT_WITH_INTEGER(fmin)
KP_PROMOTING(fmax) KP_FLOAT_WITH_INTEGER(fmax)
inline double min(float a, double b) { return fmin(a, b); }
inline double min(double a, float b) { return fmin(a, b); }
inline double max(float a, double b) { return fmax(a, b); }
inline double max(double a, float b) { return fmax(a, b); }
KP_OVERLOAD long lrint(float x) { return lrintf(x); }
KP_OVERLOAD long lround(float x) { return lroundf(x); }
KP_OVERLOAD long long llrint(float x) { return llrintf(x); }
KP_OVERLOAD long long llround(float x) { return llroundf(x); }

#define KP_OF_INTEGER(Result, name)                               \
    template <class... I, kp::If<(kp::is_integer<I> && ...)> = 0> \
    inline Result name(I... x) { return name(double(x)...); }
KP_OF_INTEGER(long, lrint) KP_OF_INTEGER(long, lround)
KP_OF_INTEGER(long long, llrint) KP_OF_INTEGER(long long, llround)
KP_OF_INTEGER(kp::Truth, isnan) KP_OF_INTEGER(kp::Truth, isinf)
KP_OF_INTEGER(kp::Truth, isfinite) KP_OF_INTEGER(kp::Truth, signbit)
KP_OVERLOAD double ldexp(int x, int e) { return ldexp(double(x), e); }

#ifndef __NVCC__
#define KP_INTEGER_POWER(T, I) inline T pow(T x, I n) { return kp::integer_power(x, n); }
#define KP_INTEGER_POWERS(I) KP_INTEGER_POWER(float, I) KP_INTEGER_POWER(double, I)
KP_INTEGER_POWERS(int) KP_INTEGER_POWERS(short) KP_INTEGER_POWERS(unsigned short) KP_INTEGER_POWERS(bool)
KP_INTEGER_POWERS(char) KP_INTEGER_POWERS(signed char) KP_INTEGER_POWERS(unsigned char)

namespace kp {
template <class... A> using IfNoDouble = If<((is_integer<A> || is_same<A, float>) && ...), float>;
}
template <class B, class C> inline kp::IfNoDouble<B, C> fma(float a, B b, C c) { return fmaf(a, b, c); }
template <class A, class C, kp::If<kp::is_integer<A>> = 0>
inline kp::IfNoDouble<C> fma(A a, float b, C c) { return fmaf(a, b, c); }
template <class A, class B, kp::If<kp::is_integer<A> && kp::is_integer<B>> = 0>
inline float fma(A a, B b, float c) { return fmaf(a, b, c); }
#endif
