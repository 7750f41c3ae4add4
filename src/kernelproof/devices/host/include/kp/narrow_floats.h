// What float16 and bfloat16 share. They differ only in the width of the exponent.
#pragma once

namespace kp {

enum class Round { rn, rz, rd, ru };

template <int ExponentBits> struct NarrowRaw { unsigned short x; };

template <int ExponentBits> struct Narrow {
    static constexpr int fraction_bits = 15 - ExponentBits, bias = (1 << (ExponentBits - 1)) - 1;
    static constexpr unsigned infinity = ((1u << ExponentBits) - 1) << fraction_bits;
    unsigned short bits;

    Narrow() = default;
    Narrow(NarrowRaw<ExponentBits> raw) : bits(raw.x) {}
    template <class Number, class = decltype(Number() * 1.0f), class = char[__is_class(Number) ? -1 : 1]>
    Narrow(Number value) : bits(round(double(value), Round::rn).bits) {}
    template <int Other> explicit Narrow(Narrow<Other> other) : Narrow(float(other)) {}
    operator NarrowRaw<ExponentBits>() const { return {bits}; }

    static Narrow from_bits(unsigned bits) { return NarrowRaw<ExponentBits>{(unsigned short)bits}; }

    static Narrow round(double value, Round mode) {
        if (value != value) return from_bits(0x7fff);
        const u64 wide = bit_cast<u64>(value);
        const unsigned sign = wide >> 48 & 0x8000;
        if (value == 0 || isinf(value)) return from_bits(sign | (value == 0 ? 0 : infinity));
        const int exponent = int(wide >> 52 & 0x7ff) - 1023 + bias;
        const int dropped = min(52 - fraction_bits + max(1 - exponent, 0), 63);
        const u64 significand = (wide & ((1ull << 52) - 1)) | 1ull << 52, unit = 1ull << dropped;
        const bool away = mode == (sign ? Round::rd : Round::ru);
        const u64 nudge = mode == Round::rn ? unit / 2 - 1 + (significand >> dropped & 1) : away ? unit - 1 : 0;
        // The leading bit, and any carry out of the fraction, add to the exponent.
        const u64 magnitude = (u64(max(exponent - 1, 0)) << fraction_bits) + ((significand + nudge) >> dropped);
        return from_bits(sign | unsigned(min(magnitude, u64(mode == Round::rn || away ? infinity : infinity - 1))));
    }

    operator float() const {
        if constexpr (ExponentBits == 8) return __uint_as_float(unsigned(bits) << 16);
        const unsigned magnitude = bits & 0x7fff, sign = unsigned(bits & 0x8000) << 16;
        if (magnitude > infinity) return __uint_as_float(0x7fffffff);
        if (magnitude == infinity) return __uint_as_float(sign | 0x7f800000);
        if (magnitude < 0x400) return __uint_as_float(sign | __float_as_uint(magnitude * 0x1p-24f));
        return __uint_as_float(sign | ((magnitude << 13) + (112 << 23)));
    }
    Narrow operator-() const { return from_bits(bits ^ 0x8000); }
};

template <int E> struct alignas(4) NarrowPair {
    Narrow<E> x, y;
    NarrowPair() = default;
    NarrowPair(Narrow<E> x, Narrow<E> y) : x(x), y(y) {}
};

#define KP_NARROW_OPERATOR(op, name)                                                                             \
    template <int E> Narrow<E> operator op(Narrow<E> a, Narrow<E> b) { return double(float(a)) op float(b); }     \
    template <int E> NarrowPair<E> operator op(NarrowPair<E> a, NarrowPair<E> b) { return {a.x op b.x, a.y op b.y}; } \
    template <int E> Narrow<E>& operator op##=(Narrow<E>& a, Exactly<Narrow<E>> b) { return a = a op b; }         \
    template <int E> NarrowPair<E>& operator op##=(NarrowPair<E>& a, NarrowPair<E> b) { return a = a op b; }      \
    template <int E> Narrow<E> name(Narrow<E> a, Exactly<Narrow<E>> b) { return a op b; }                         \
    template <int E> NarrowPair<E> name##2(NarrowPair<E> a, NarrowPair<E> b) { return a op b; }
KP_NARROW_OPERATOR(+, __hadd)
KP_NARROW_OPERATOR(-, __hsub)
KP_NARROW_OPERATOR(*, __hmul)
KP_NARROW_OPERATOR(/, __hdiv)

// Argument-dependent lookup finds these from a kernel.
#define KP_NARROW(Result, name, value, ...) template <int E> Result name(Narrow<E> a, ##__VA_ARGS__) { return value; }
#define KP_NARROW_COMPARE(name, op) KP_NARROW(bool, name, float(a) op float(b), Narrow<E> b)
KP_NARROW_COMPARE(__heq, ==) KP_NARROW_COMPARE(__hlt, <) KP_NARROW_COMPARE(__hle, <=)
KP_NARROW_COMPARE(__hneu, !=) KP_NARROW_COMPARE(__hgt, >) KP_NARROW_COMPARE(__hge, >=)
KP_NARROW(bool, __hne, __hlt(a, b) || __hgt(a, b), Narrow<E> b)
KP_NARROW(bool, __hisnan, isnan(float(a)))
KP_NARROW(int, __hisinf, isinf(float(a)) ? (a.bits >> 15 ? -1 : 1) : 0)
KP_NARROW(Narrow<E>, __hneg, -a)
KP_NARROW(Narrow<E>, __habs, fabsf(a))
KP_NARROW(Narrow<E>, __hmin, fminf(a, b), Narrow<E> b)
KP_NARROW(Narrow<E>, __hmax, fmaxf(a, b), Narrow<E> b)
KP_NARROW(Narrow<E>, __hfma, fma(double(float(a)), double(float(b)), double(float(c))), Narrow<E> b, Narrow<E> c)
KP_NARROW(Narrow<E>, hfloor, floorf(a)) KP_NARROW(Narrow<E>, hceil, ceilf(a)) KP_NARROW(Narrow<E>, hrint, rintf(a))
KP_NARROW(Narrow<E>, htrunc, truncf(a)) KP_NARROW(Narrow<E>, hsqrt, sqrtf(a)) KP_NARROW(Narrow<E>, hexp, expf(a))
KP_NARROW(Narrow<E>, hlog, logf(a)) KP_NARROW(Narrow<E>, hsin, sinf(a)) KP_NARROW(Narrow<E>, hcos, cosf(a))

template <int E> NarrowPair<E> __hfma2(NarrowPair<E> a, NarrowPair<E> b, NarrowPair<E> c) {
    return {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)};
}
template <int E> float __low2float(NarrowPair<E> pair) { return pair.x; }
template <int E> float __high2float(NarrowPair<E> pair) { return pair.y; }

}  // namespace kp

#define KP_NARROW_FROM_FLOAT(name, T, mode) \
    inline T __float2##name##_##mode(float x) { return T::round(x, kp::Round::mode); }

// The conversions, whose names hold the type's.
#define KP_NARROW_CONVERSIONS(name, T, Pair)                                                       \
    KP_NARROW_FROM_FLOAT(name, T, rn) KP_NARROW_FROM_FLOAT(name, T, rz)                            \
    KP_NARROW_FROM_FLOAT(name, T, rd) KP_NARROW_FROM_FLOAT(name, T, ru)                            \
    inline T __float2##name(float x) { return x; }                                                 \
    inline T __double2##name(double x) { return x; }                                               \
    inline T __int2##name##_rn(int x) { return x; }                                                \
    inline T __uint2##name##_rn(unsigned x) { return x; }                                          \
    inline T __ll2##name##_rn(long long x) { return x; }                                           \
    inline T __ull2##name##_rn(kp::u64 x) { return x; }                                            \
    inline float __##name##2float(T x) { return x; }                                               \
    KP_TO_INTEGERS(__##name, float)                                                                \
    inline unsigned short __##name##_as_ushort(T x) { return x.bits; }                             \
    inline short __##name##_as_short(T x) { return short(x.bits); }                                \
    inline T __ushort_as_##name(unsigned short bits) { return T::from_bits(bits); }                \
    inline T __short_as_##name(short bits) { return T::from_bits(bits); }                          \
    inline Pair make_##name##2(T low, T high) { return {low, high}; }                              \
    inline Pair __halves2##name##2(T low, T high) { return {low, high}; }                          \
    inline Pair __##name##2##name##2(T x) { return {x, x}; }                                       \
    inline Pair __float2##name##2_rn(float x) { return {x, x}; }                                   \
    inline Pair __floats2##name##2_rn(float low, float high) { return {low, high}; }               \
    inline Pair __float22##name##2_rn(float2 both) { return {both.x, both.y}; }                    \
    inline float2 __##name##22float2(Pair pair) { return {pair.x, pair.y}; }                       \
    inline T __low2##name(Pair pair) { return pair.x; }                                            \
    inline T __high2##name(Pair pair) { return pair.y; }
