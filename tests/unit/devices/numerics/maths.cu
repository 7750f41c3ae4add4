// Single and double precision. The bounds are those of the CUDA programming guide, for float and then for double.
#include "table.cuh"

#define BOTH(check, name, arguments, ARGUMENTS) \
    check(name##f arguments) check(name ARGUMENTS) BITS(differs(name arguments, name##f arguments))
#define BOUNDED(name, ulps, ULPS, arguments, ARGUMENTS) \
    WITHIN(ulps, name##f arguments) WITHIN(ULPS, name ARGUMENTS) BITS(differs(name arguments, name##f arguments))
#define UNARY(name, ulps, ULPS) BOUNDED(name, ulps, ULPS, (x), (X))
#define BINARY(name, ulps, ULPS) BOUNDED(name, ulps, ULPS, (x, y), (X, Y))
#define QUIETLY(name, ulps, ULPS) BOUNDED(name, ulps, ULPS, (quiet(x), quiet(y)), (quiet(X), quiet(Y)))
#define BESSEL(name, arguments, ARGUMENTS) \
    ABOUT(9, 2.2e-6, name##f arguments) ABOUT(7, 5e-12, name ARGUMENTS) BITS(differs(name arguments, name##f arguments))

#define INPUTS                                                                               \
    const float x = in.floats[0], y = in.floats[1], z = in.floats[2], w = in.floats[3];      \
    const double X = in.doubles[0], Y = in.doubles[1], Z = in.doubles[2], W = in.doubles[3]; \
    const int small = int(in.integers[0] % 19) - 9, shift = int(in.integers[1] % 600) - 300; \
    float s, c;                                                                              \
    double S, C;                                                                             \
    int n = 0;

// The bound of lgamma does not hold near its negative zeros.
template <class T> __device__ T off_zeros(T x) { return x > -24 && x < -2 ? -x : x; }
// From order 2 on, a GPU gives NaN for jn of a tiny number, and +inf for yn(-0). The host gives the right values.
template <class T> __device__ T not_tiny(T x) { return fabs(x) < 1e-9 ? T(1) : x; }
// pow(1, NaN), pow(NaN, 0) and hypot(inf, NaN) ignore the NaN. On the host they do not if it is a signalling one.
template <class T> __device__ T quiet(T x) { return isnan(x) ? T(nanf("")) : x; }
// In [-limit, limit] unless it is infinite or NaN.
template <class T> __device__ T upto(int limit, T x) { return isfinite(x) ? fmod(x, T(limit)) : x; }

__device__ void approximate(Table& table, const Inputs& in) {
    INPUTS
    UNARY(sin, 2, 2) UNARY(cos, 2, 2) UNARY(tan, 4, 2) UNARY(sinpi, 1, 2) UNARY(cospi, 1, 2)
    UNARY(asin, 2, 2) UNARY(acos, 2, 2) UNARY(atan, 2, 2) BINARY(atan2, 3, 2)
    UNARY(sinh, 3, 2) UNARY(cosh, 2, 1) UNARY(tanh, 2, 1) UNARY(asinh, 3, 3) UNARY(acosh, 4, 3) UNARY(atanh, 3, 2)
    UNARY(exp, 2, 1) UNARY(exp2, 2, 1) UNARY(exp10, 2, 1) UNARY(expm1, 1, 1) QUIETLY(pow, 4, 2)
    UNARY(log, 1, 1) UNARY(log2, 1, 1) UNARY(log10, 2, 1) UNARY(log1p, 1, 1)
    UNARY(rsqrt, 2, 1) UNARY(cbrt, 1, 1) UNARY(rcbrt, 1, 1) QUIETLY(hypot, 3, 2)
    UNARY(erf, 2, 2) UNARY(erfc, 4, 5) UNARY(erfinv, 2, 5) UNARY(erfcinv, 4, 6) UNARY(erfcx, 4, 4)
    UNARY(normcdf, 5, 5) UNARY(normcdfinv, 5, 8) UNARY(tgamma, 5, 10)
    BOUNDED(lgamma, 6, 4, (off_zeros(x)), (off_zeros(X)))
    UNARY(cyl_bessel_i0, 6, 6) UNARY(cyl_bessel_i1, 6, 6)
    BESSEL(j0, (x), (X)) BESSEL(j1, (x), (X)) BESSEL(y0, (x), (X)) BESSEL(y1, (x), (X))
    BESSEL(jn, (small % 4, not_tiny(x)), (small % 4, not_tiny(X)))
    BESSEL(yn, (small % 3, not_tiny(x)), (small % 3, not_tiny(X)))

    WITHIN(2, sincosf(x, &s, &c), s) WITHIN(2, sincos(x, &s, &c), c)
    WITHIN(2, sincos(X, &S, &C), S) WITHIN(2, sincos(X, &S, &C), C)
    WITHIN(1, sincospif(x, &s, &c), s) WITHIN(1, sincospi(x, &s, &c), c)
    WITHIN(2, sincospi(X, &S, &C), S) WITHIN(2, sincospi(X, &S, &C), C)

    WITHIN(2, rhypotf(x, y)) WITHIN(1, rhypot(X, Y))
    WITHIN(3, norm3df(x, y, z)) WITHIN(2, norm3d(X, Y, Z)) WITHIN(2, rnorm3df(x, y, z)) WITHIN(1, rnorm3d(X, Y, Z))
    WITHIN(3, norm4df(x, y, z, w)) WITHIN(2, norm4d(X, Y, Z, W))
    WITHIN(2, rnorm4df(x, y, z, w)) WITHIN(1, rnorm4d(X, Y, Z, W))
    // These have no stated bound, so they get that of the same length.
    WITHIN(3, normf(4, in.floats)) WITHIN(2, norm(4, in.doubles))
    WITHIN(2, rnormf(4, in.floats)) WITHIN(1, rnorm(4, in.doubles))

    // The host takes the same steps as a GPU, so the bounds for small arguments hold for all.
    WITHIN(2, __fdividef(x, y)) WITHIN(2, __expf(x)) WITHIN(2, __exp10f(x)) WITHIN(1 << 13, __tanhf(x))
    ABOUT(2, 0x1p-22, __log2f(x)) ABOUT(3, 3.6e-7, __logf(x)) ABOUT(3, 0x1p-24, __log10f(x))
    ABOUT(0, 3.6e-7, __sinf(x)) ABOUT(0, 4.2e-7, __cosf(x))
    ABOUT(0, 3.6e-7, __sincosf(x, &s, &c), s) ABOUT(0, 4.2e-7, __sincosf(x, &s, &c), c)
    // These inherit their bounds from their steps, which amounts to this much on a narrow range.
    ABOUT(0, 2e-6, __tanf(upto(1, x))) ABOUT(32, 0, __powf(upto(16, x) + 0.5f, upto(2, y)))
}
TABLE(approximate_maths, approximate)

__device__ void exact(Table& table, const Inputs& in) {
    INPUTS
    UNARY(sqrt, 0, 0) UNARY(fabs, 0, 0) UNARY(logb, 0, 0) UNARY(floor, 0, 0) UNARY(ceil, 0, 0) UNARY(trunc, 0, 0)
    UNARY(round, 0, 0) UNARY(rint, 0, 0) UNARY(nearbyint, 0, 0)
    BINARY(fmod, 0, 0) BINARY(remainder, 0, 0) BINARY(fdim, 0, 0) BINARY(nextafter, 0, 0)
    BINARY(fmin, 0, 0) BINARY(fmax, 0, 0) BOTH(BITS, copysign, (x, y), (X, Y)) BOTH(VALUE, fma, (x, y, z), (X, Y, Z))
    BOTH(BITS, lrint, (x), (X)) BOTH(BITS, llrint, (x), (X)) BOTH(BITS, lround, (x), (X)) BOTH(BITS, llround, (x), (X))
    BOTH(BITS, ilogb, (x), (X)) BOTH(VALUE, ldexp, (x, shift), (X, 8 * shift))
    BOTH(VALUE, scalbn, (x, shift), (X, 8 * shift)) BOTH(VALUE, scalbln, (x, long(in.integers[0])), (X, long(shift)))
    BOTH(VALUE, frexp, (x, &n), (X, &n)) BITS(frexpf(x, &n), n) BITS(frexp(X, &n), n)
    BOTH(VALUE, modf, (x, &s), (X, &S)) VALUE(modff(x, &s), s) VALUE(modf(X, &S), S)
    BOTH(VALUE, remquo, (x, y, &n), (X, Y, &n))
    // Only three bits of the quotient are promised, and none with a NaN.
    BITS(isnan(remquof(x, y, &n)) ? 0 : n % 8) BITS(isnan(remquo(X, Y, &n)) ? 0 : n % 8)
    VALUE(nanf("")) VALUE(nan("")) VALUE(abs(x)) VALUE(abs(X)) VALUE(fdividef(x, y)) VALUE(fdivide(X, Y))
    VALUE(min(x, y)) VALUE(min(X, Y)) VALUE(min(x, Y)) VALUE(min(X, y))
    VALUE(max(x, y)) VALUE(max(X, Y)) VALUE(max(x, Y)) VALUE(max(X, y))
    BITS(isnan(x)) BITS(isinf(x)) BITS(isfinite(x)) BITS(signbit(x))
    BITS(isnan(X)) BITS(isinf(X)) BITS(isfinite(X)) BITS(signbit(X))
    BITS(__isnanf(x)) BITS(__isinff(x)) BITS(__finitef(x)) BITS(__signbitf(x))
    BITS(__isnan(X)) BITS(__isinf(X)) BITS(__finite(X)) BITS(__signbit(X))

    // Mixed arguments, where NVRTC's result is not always C++'s.
    VALUE(pow(x, small)) VALUE(pow(x, shift)) VALUE(pow(X, shift)) VALUE(pow(x, short(small))) VALUE(pow(x, 2))
    BITS(differs(pow(2, x), powf(2, x))) BITS(differs(pow(2, X), pow(2.0, X)))
    BITS(differs(atan2(x, small), atan2f(x, small))) BITS(differs(hypot(small, x), hypotf(small, x)))
    VALUE(fmax(x, 0)) VALUE(fmin(small, x)) VALUE(fmax(X, small)) VALUE(fmod(x, 2)) VALUE(fdim(x, 1u))
    VALUE(remainder(x, small)) VALUE(nextafter(x, 0)) VALUE(copysign(x, Y)) VALUE(copysign(X, y))
    VALUE(fma(x, y, 1)) VALUE(fma(x, small, 1)) VALUE(fma(2, x, y)) VALUE(fma(2, small, x)) VALUE(fma(X, 2, 1))
    VALUE(ldexp(x, 3l)) VALUE(sqrt(__float2half(x))) VALUE(fmax(__float2half(x), __float2half(y)))
    VALUE(max(__float2half(x), y)) VALUE(fabs(__float2bfloat16(x)))
}
TABLE(exact_maths, exact)

#define TO_INTEGERS(name, x)                               \
    MODES(BITS, name##2int, x) MODES(BITS, name##2uint, x) \
    MODES(BITS, name##2ll, x) MODES(BITS, name##2ull, x)
#define ARITHMETIC(check, prefix, x, y)                                                             \
    MODES(check, prefix##add, x, y) MODES(check, prefix##sub, x, y) MODES(check, prefix##mul, x, y) \
    MODES(check, prefix##div, x, y) MODES(check, prefix##rcp, x) MODES(check, prefix##sqrt, x)

__device__ void intrinsics(Table& table, const Inputs& in) {
    INPUTS
    const u64 i = in.integers[0], j = in.integers[1];
    ARITHMETIC(BITS, __f, x, y) MODES(BITS, __fmaf, x, y, z) MODES(BITS, __fmaf_ieee, x, y, z)
    ARITHMETIC(VALUE, __d, X, Y) MODES(VALUE, __fma, X, Y, Z)
    BITS(__frsqrt_rn(x)) BITS(__saturatef(x))
    TO_INTEGERS(__float, x) TO_INTEGERS(__double, X)
    MODES(BITS, __int2float, i) MODES(BITS, __uint2float, i) MODES(BITS, __ll2float, i) MODES(BITS, __ull2float, i)
    MODES(BITS, __ll2double, i) MODES(BITS, __ull2double, i) MODES(BITS, __double2float, X)
    BITS(__int2double_rn(i)) BITS(__uint2double_rn(i))
    BITS(__float_as_int(x)) BITS(__float_as_uint(x)) BITS(__int_as_float(i)) BITS(__uint_as_float(i))
    BITS(__double_as_longlong(X)) BITS(__longlong_as_double(i))
    BITS(__double2hiint(X)) BITS(__double2loint(X)) BITS(__hiloint2double(i, j))
    BITS((int)x) BITS((long long)x) BITS((int)X) BITS((long long)X)
}
TABLE(float_intrinsics, intrinsics)
