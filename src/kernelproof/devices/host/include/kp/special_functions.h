// The functions that CUDA adds to C's maths library. Each is computed in long double, then rounded.
#pragma once

namespace kp {

using Long = long double;
constexpr Long pi = 3.14159265358979323846264338327950288L, root_pi = 1.77245385090551602729816748334114518L;
constexpr Long root_two = 1.41421356237309504880168872420969808L;

// sin(pi x + quarters pi / 2). The argument is reduced exactly, so zeros and peaks are exact.
inline Long sin_pi(double x, int quarters) {
    if (!isfinite(x)) return x - x;
    const double turn = fmod(x, 2.0), nearest = rint(2 * turn);
    const Long angle = (turn - nearest / 2) * pi;
    const int quadrant = (int(nearest) + quarters) & 3;
    const Long value = quadrant & 1 ? __builtin_cosl(angle) : __builtin_sinl(angle);
    if (value == 0) return quarters ? 0.0 : copysign(0.0, x);
    return quadrant & 2 ? -value : value;
}

// exp(x * x) erfc(x). Far out, the asymptotic series converges quickly.
inline Long scaled_erfc(Long x) {
    if (x < -110) return INFINITY;
    if (x < 25) return __builtin_expl(x * x) * __builtin_erfcl(x);
    Long sum = 1, term = 1;
    for (int n = 1; n < 12; ++n) sum += term *= (0.5L - n) / (x * x);
    return sum / (x * root_pi);
}

// The x >= 0 with erf(x) = below and erfc(x) = above, by Newton's method on whichever is smaller, and so exact.
inline Long solve_erf(Long below, Long above) {
    if (above <= 0) return above == 0 ? INFINITY : NAN;
    Long x = below < above ? below : __builtin_sqrtl(-__builtin_logl(above));
    for (int step = 0; step < 7; ++step)
        x += root_pi / 2 * (below < above ? (below - __builtin_erfl(x)) * __builtin_expl(x * x)
                                          : __builtin_logl(__builtin_erfcl(x) / above) * scaled_erfc(x));
    return x;
}
inline Long inverse_erf(double y) { return __builtin_copysignl(solve_erf(fabs(y), 1.0L - fabs(y)), y); }
inline Long inverse_erfc(Long y) { return y > 1 ? -solve_erf(y - 1, 2 - y) : solve_erf(1 - y, y); }

// The modified Bessel function of order 0 or 1. All terms of its power series have one sign.
inline Long bessel_i(int order, Long x) {
    if (!(x * x < 1e6L)) return (order ? x : x * x) * INFINITY;
    Long term = order ? x / 2 : 1, sum = term;
    for (int n = 1; sum + term != sum; ++n) sum += term *= x * x / (4.0L * n * (n + order));
    return sum;
}

// An infinity outweighs a NaN, as in hypot.
template <class T> inline Long length(int count, const T* values) {
    Long sum = 0;
    for (int i = 0; i < count; ++i) {
        if (isinf(values[i])) return INFINITY;
        sum += Long(values[i]) * values[i];
    }
    return __builtin_sqrtl(sum);
}
template <class T> inline Long length(std::initializer_list<T> values) { return length(values.size(), values.begin()); }

}  // namespace kp

// Newer C libraries declare some of these.
#define KP_SPECIAL(name, value)                                      \
    KP_C double name(double x) noexcept { return value; }            \
    KP_C float name##f(float x) noexcept { return name(double(x)); } \
    KP_OVERLOAD float name(float x) { return name##f(x); }           \
    KP_PROMOTING(name)
KP_SPECIAL(rsqrt, 1 / sqrt(x))
KP_SPECIAL(rcbrt, 1 / __builtin_cbrtl(x))
KP_SPECIAL(sinpi, kp::sin_pi(x, 0))
KP_SPECIAL(cospi, kp::sin_pi(x, 1))
KP_SPECIAL(erfcx, kp::scaled_erfc(x))
KP_SPECIAL(erfinv, kp::inverse_erf(x))
KP_SPECIAL(erfcinv, kp::inverse_erfc(x))
KP_SPECIAL(normcdf, __builtin_erfcl(-x / kp::root_two) / 2)
KP_SPECIAL(normcdfinv, 0 - kp::root_two * kp::inverse_erfc(2.0L * x))
KP_SPECIAL(cyl_bessel_i0, kp::bessel_i(0, x))
KP_SPECIAL(cyl_bessel_i1, kp::bessel_i(1, x))

#define KP_SPECIAL_OF_SEVERAL(T, f)                                                    \
    inline void sincospi##f(T x, T* s, T* c) { *s = sinpi(x), *c = cospi(x); }         \
    inline T rhypot##f(T a, T b) { return 1 / kp::length({a, b}); }                    \
    inline T norm3d##f(T a, T b, T c) { return kp::length({a, b, c}); }                \
    inline T rnorm3d##f(T a, T b, T c) { return 1 / kp::length({a, b, c}); }           \
    inline T norm4d##f(T a, T b, T c, T d) { return kp::length({a, b, c, d}); }        \
    inline T rnorm4d##f(T a, T b, T c, T d) { return 1 / kp::length({a, b, c, d}); }   \
    inline T norm##f(int count, const T* values) { return kp::length(count, values); } \
    inline T rnorm##f(int count, const T* values) { return 1 / kp::length(count, values); }
KP_SPECIAL_OF_SEVERAL(float, f)
KP_SPECIAL_OF_SEVERAL(double, )
inline void sincospi(float x, float* s, float* c) { sincospif(x, s, c); }
