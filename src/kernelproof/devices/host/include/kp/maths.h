// The maths library, declared so that <cmath> and <math.h> may follow. Including them here would slow every build,
// and bring in names that NVRTC leaves free. C++'s overloads are templates, which give way to the standard ones.
#pragma once

#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")

namespace kp {
template <class... A> using IfNumbers = If<(is_number<A> && ...), double>;
}

#define KP_LIBM(Float, Double, name, float_parameters, double_parameters, arguments) \
    extern "C" Float name##f float_parameters noexcept;                              \
    extern "C" Double name double_parameters noexcept;                               \
    KP_OVERLOAD Float name float_parameters { return name##f arguments; }
#define KP_PROMOTING(name) \
    template <class... A, kp::IfNumbers<A...>* = nullptr> auto name(A... a) -> decltype(name##f(a...), 0.0) { return name(double(a)...); }
#define KP_UNARY(name) KP_LIBM(float, double, name, (float x), (double x), (x)) KP_PROMOTING(name)
#define KP_BINARY(name) KP_LIBM(float, double, name, (float x, float y), (double x, double y), (x, y)) KP_PROMOTING(name)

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
template <class To, class From> constexpr To saturate(From whole) {
    constexpr To top_bit = To(1ull << (8 * sizeof(To) - 1)), least = To(-1) < 0 ? top_bit : 0, greatest = ~least;
    if (whole != whole) return sizeof(To) <= 4 && sizeof(From) == 4 ? 0 : top_bit;
    return whole <= From(least) ? least : whole >= From(greatest) ? greatest : To(whole);
}

template <class T> constexpr T lesser(T a, T b) { return b != b || a < b || (a == b && __builtin_signbit(a)) ? a : b; }
template <class T> constexpr T greater(T a, T b) { return b != b || a > b || (a == b && __builtin_signbit(b)) ? a : b; }

}  // namespace kp

#define KP_FLOAT_FUNCTIONS(T, f)                                                                  \
    KP_C T fmin##f(T a, T b) noexcept { return kp::lesser(a, b); }                                \
    KP_C T fmax##f(T a, T b) noexcept { return kp::greater(a, b); }                               \
    inline T min(T a, T b) { return fmin##f(a, b); }                                              \
    inline T max(T a, T b) { return fmax##f(a, b); }                                              \
    KP_OVERLOAD T abs(T x) { return fabs(x); }                                                    \
    KP_OVERLOAD bool isnan(T x) { return x != x; }                                                \
    KP_OVERLOAD bool isinf(T x) { return __builtin_isinf(x); }                                    \
    KP_OVERLOAD bool isfinite(T x) { return __builtin_isfinite(x); }                              \
    KP_OVERLOAD bool signbit(T x) { return __builtin_signbit(x); }                                \
    KP_C T rsqrt##f(T x) noexcept { return T(1 / sqrt(double(x))); }                              \
    KP_C T sinpi##f(T x) noexcept { return T(kp::sin_pi(x, 0)); }                                 \
    KP_C T cospi##f(T x) noexcept { return T(kp::sin_pi(x, 1)); }                                 \
    KP_C void sincospi##f(T x, T* s, T* c) noexcept { *s = sinpi##f(x), *c = cospi##f(x); }       \
    KP_C long lrint##f(T x) noexcept { return kp::saturate<long>(rint(x)); }                      \
    KP_C long lround##f(T x) noexcept { return kp::saturate<long>(round(x)); }                    \
    KP_C long long llrint##f(T x) noexcept { return kp::saturate<long long>(rint(x)); }           \
    KP_C long long llround##f(T x) noexcept { return kp::saturate<long long>(round(x)); }
KP_FLOAT_FUNCTIONS(float, f)
KP_FLOAT_FUNCTIONS(double, )

KP_OVERLOAD float fmin(float a, float b) { return fminf(a, b); }
KP_OVERLOAD float fmax(float a, float b) { return fmaxf(a, b); }
KP_PROMOTING(fmin) KP_PROMOTING(fmax)
inline double min(float a, double b) { return fmin(a, b); }
inline double min(double a, float b) { return fmin(a, b); }
inline double max(float a, double b) { return fmax(a, b); }
inline double max(double a, float b) { return fmax(a, b); }
inline float rsqrt(float x) { return rsqrtf(x); }
inline float sinpi(float x) { return sinpif(x); }
inline float cospi(float x) { return cospif(x); }
inline void sincospi(float x, float* s, float* c) { sincospif(x, s, c); }

// NVRTC has this overload. With nvcc, C++'s rules make the result double.
#ifndef __NVCC__
KP_OVERLOAD float pow(float x, int y) { return float(pow(double(x), double(y))); }
#endif
