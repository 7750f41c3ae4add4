// cuda_fp16.h and cuda_bf16.h. Over the threads, `h` takes every bit pattern.
#include "table.cuh"

#define WITH_INTEGER(type, name) MODES(BITS, __##type##2##name, h) MODES(BITS, __##name##2##type, i)
#define CAST(I) BITS((I)h) BITS(T((I)i))
#define CONVERSIONS(type, Other)                                                                              \
    WITH_INTEGER(type, short) WITH_INTEGER(type, ushort) WITH_INTEGER(type, int) WITH_INTEGER(type, uint)     \
    WITH_INTEGER(type, ll) WITH_INTEGER(type, ull) BITS(__##type##2char_rz(h)) BITS(__##type##2uchar_rz(h))   \
    MODES(BITS, __float2##type, x) BITS(__float2##type(x)) BITS(__double2##type(X)) BITS(__##type##2float(h)) \
    CAST(bool) CAST(char) CAST(signed char) CAST(unsigned char) CAST(short) CAST(unsigned short) CAST(int)    \
    CAST(unsigned) CAST(long) CAST(unsigned long) CAST(long long) CAST(u64)                                   \
    BITS(T(x)) BITS(T(X)) BITS(t = x) BITS(t = X) BITS(t = int(i)) BITS((float)h) VALUE((double)h) BITS(!h)   \
    BITS(Other(h)) BITS(Raw(h)) BITS(Raw2(p)) BITS(t = Raw(h)) BITS(T2(Raw2(p))) BITS(T2(x, y))               \
    BITS(__##type##_as_short(h)) BITS(__##type##_as_ushort(h))                                                \
    BITS(__short_as_##type(i)) BITS(__ushort_as_##type(i))                                                    \
    BITS(make_##type##2(h, b)) BITS(__halves2##type##2(h, b)) BITS(__##type##2##type##2(h))                   \
    BITS(__float2##type##2_rn(x)) BITS(__floats2##type##2_rn(x, y)) BITS(__float22##type##2_rn({x, y}))       \
    BITS(__##type##22float2(p)) BITS(__low2float(p)) BITS(__high2float(p)) BITS(__lowhigh2highlow(p))         \
    BITS(__low2##type(p)) BITS(__high2##type(p)) BITS(__low2##type##2(p)) BITS(__high2##type##2(p))           \
    BITS(__lows2##type##2(p, q)) BITS(__highs2##type##2(p, q))

#define TWO(name, suffix) BITS(::name##suffix(a, b)) BITS(name##2##suffix(p, q))
#define ROUNDINGS(name) TWO(name, ) TWO(name, _rn) TWO(name, _sat)
#define FUSED(suffix) BITS(__hfma##suffix(a, b, c)) BITS(__hfma2##suffix(p, q, r))
#define COMPARE(name) TWO(__h##name, ) BITS(__h##name##2_mask(p, q)) BITS(__hb##name##2(p, q))
#define RELATION(name, op) COMPARE(name) COMPARE(name##u) BITS(a op b) BITS(p op q)
#define OPERATOR(op) BITS(a op b) BITS(p op q) BITS(t = a, t op##= b) BITS(u = p, u op##= q)
#define STEP(op, t, a) BITS(t = a, op t) BITS(t = a, t op) BITS(t = a, t op, t)
#define EXACT(name) BITS(h##name(h)) BITS(h2##name(p))

#define INPUTS(patterns)                                                            \
    const unsigned short* bits = in.patterns;                                       \
    const T h = Raw{bits[0]}, a = Raw{bits[3]}, b = Raw{bits[4]}, c = Raw{bits[5]}; \
    const T2 p(h, a), q(Raw{bits[1]}, b), r(Raw{bits[2]}, c)           ;            \
    const float x = in.floats[0], y = in.floats[1];                                 \
    const double X = in.doubles[0];                                                 \
    const u64 i = in.integers[0];                                                   \
    T t;                                                                            \
    T2 u;

#define FUNCTIONS                                                                                             \
    ROUNDINGS(__hadd) ROUNDINGS(__hsub) ROUNDINGS(__hmul) BITS(__hdiv(a, b)) BITS(__h2div(p, q))              \
    FUSED() FUSED(_sat) FUSED(_relu) BITS(__hcmadd(p, q, r))                                                  \
    TWO(__hmin, ) TWO(__hmax, ) TWO(__hmin, _nan) TWO(__hmax, _nan)                                           \
    BITS(__hneg(h)) BITS(__hneg2(p)) BITS(__habs(h)) BITS(__habs2(p))                                         \
    BITS(__hisnan(h)) BITS(__hisnan2(p)) BITS(__hisinf(h)) BITS(__hmax(a, 0)) BITS(__hfma(a, b, 1.0f))        \
    RELATION(eq, ==) RELATION(ne, !=) RELATION(lt, <) RELATION(le, <=) RELATION(gt, >) RELATION(ge, >=)       \
    OPERATOR(+) OPERATOR(-) OPERATOR(*) OPERATOR(/) BITS(+h) BITS(-h) BITS(+p) BITS(-p) BITS(t = a, t += x)   \
    STEP(++, t, h) STEP(--, t, h) STEP(++, u, p) STEP(--, u, p)                                               \
    EXACT(trunc) EXACT(ceil) EXACT(floor) EXACT(rint) EXACT(sqrt) EXACT(rsqrt) EXACT(rcp)                     \
    EXACT(log) EXACT(log2) EXACT(log10) EXACT(exp) EXACT(exp2) EXACT(exp10) EXACT(sin) EXACT(cos) EXACT(tanh) \
    ABOUT(0, tanh_error, htanh_approx(h)) ABOUT(0, tanh_error, h2tanh_approx(p))

#define NARROW_TABLE(type, Type, Other, patterns, error)         \
    __device__ void all_##type(Table& table, const Inputs& in) { \
        using T = Type;                                          \
        using T2 = Type##2;                                      \
        using Raw = Type##_raw;                                  \
        using Raw2 = Type##2_raw;                                \
        const float tanh_error = error;                          \
        INPUTS(patterns) CONVERSIONS(type, Other) FUNCTIONS      \
    }                                                            \
    TABLE(type##_functions, all_##type)
NARROW_TABLE(half, __half, __nv_bfloat16, halves, 4.93e-4)
NARROW_TABLE(bfloat16, __nv_bfloat16, __half, bfloats, 0x1p-8)
