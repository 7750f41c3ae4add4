// nvcc computes sqrt(n) and pow(x, 2.0) in double, as C++ says. To NVRTC they are ambiguous.
#pragma once

namespace kp {

// 1 for an integer, 2 for float, 4 for double, and 8 for anything else.
template <class Value, class = int> constexpr int number_kind = 8;
template <class Value> constexpr int number_kind<Value, decltype(int(Value() % 1))> = __is_class(Value) ? 8 : 1;
template <> constexpr int number_kind<float> = 2;
template <> constexpr int number_kind<double> = 4;

// Floats with integers alone are left to NVRTC, which gives float.
template <int Kinds, bool = Kinds == 1 || (Kinds > 4 && Kinds < 8)> struct InDouble {};
template <int Kinds> struct InDouble<Kinds, true> { using type = int; };

}  // namespace kp

#define KP_PROMOTING(name)                                                                 \
    template <class... Each, typename kp::InDouble<(kp::number_kind<Each> | ...)>::type = 0>     \
    auto name(Each... a) { return name(double(a)...); }
KP_PROMOTING(sin) KP_PROMOTING(cos) KP_PROMOTING(tan) KP_PROMOTING(asin) KP_PROMOTING(acos) KP_PROMOTING(atan)
KP_PROMOTING(sinh) KP_PROMOTING(cosh) KP_PROMOTING(tanh) KP_PROMOTING(asinh) KP_PROMOTING(acosh) KP_PROMOTING(atanh)
KP_PROMOTING(exp) KP_PROMOTING(exp2) KP_PROMOTING(expm1) KP_PROMOTING(sqrt) KP_PROMOTING(cbrt) KP_PROMOTING(fabs)
KP_PROMOTING(log) KP_PROMOTING(log2) KP_PROMOTING(log10) KP_PROMOTING(log1p) KP_PROMOTING(erf) KP_PROMOTING(erfc)
KP_PROMOTING(tgamma) KP_PROMOTING(lgamma) KP_PROMOTING(floor) KP_PROMOTING(ceil) KP_PROMOTING(trunc) KP_PROMOTING(round)
KP_PROMOTING(rint) KP_PROMOTING(nearbyint) KP_PROMOTING(lrint) KP_PROMOTING(lround) KP_PROMOTING(llrint)
KP_PROMOTING(llround) KP_PROMOTING(isnan) KP_PROMOTING(isinf) KP_PROMOTING(isfinite) KP_PROMOTING(signbit)
KP_PROMOTING(pow) KP_PROMOTING(atan2) KP_PROMOTING(hypot) KP_PROMOTING(fmod) KP_PROMOTING(remainder) KP_PROMOTING(fdim)
KP_PROMOTING(fmin) KP_PROMOTING(fmax) KP_PROMOTING(fma) KP_PROMOTING(copysign) KP_PROMOTING(nextafter)

// These floats with integers are ambiguous too. The host gives float for them.
inline float pow(float x, unsigned n) { return powf(x, n); }
inline float pow(float x, long n) { return powf(x, n); }
inline float pow(float x, unsigned long n) { return powf(x, n); }
inline float pow(float x, long long n) { return powf(x, n); }
inline float copysign(float x, int sign) { return copysignf(x, sign); }
inline float copysign(int x, float sign) { return copysignf(x, sign); }
inline double ldexp(int x, int exponent) { return ldexp(double(x), exponent); }
