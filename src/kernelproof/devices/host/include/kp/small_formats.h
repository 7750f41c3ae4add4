// Rounding to the floating-point formats of 8 and 16 bits, and reading them back.
#pragma once
#include "numbers.h"

namespace kp {

// A double with no more digits than it can hold, and an odd last one if any were cut. A second rounding, to a much
// narrower format, then gives what rounding the exact value would have.
template <class Number> inline double for_rounding(Number x) {
    if constexpr (sizeof(x) == 8 && is_integer<Number>) {
        if (__builtin_fabs(x) >= 0x1p53) return (x & ~0x7ffll) | (x & 0x7ff ? 0x800 : 0);
    }
    return x;
}

// a * b + c for floats, likewise. The product is exact, and Knuth's two-sum finds what the addition loses.
inline double fused_for_rounding(double a, double b, double c) {
    const double product = a * b, sum = product + c, part = sum - product;
    const double lost = (product - (sum - part)) + (c - part);
    const u64 bits = bit_cast<u64>(sum);
    if (bits & 1 || !(lost < 0 || lost > 0)) return sum;
    return bit_cast<double>((lost < 0) == (sum < 0) ? bits + 1 : bits - 1);
}

template <int ExponentBits, int FractionBits> struct Format {
    static constexpr int bias = (1 << (ExponentBits - 1)) - 1;
    static constexpr unsigned sign = 1u << (ExponentBits + FractionBits), nan = sign - 1;
    static constexpr unsigned infinity = sign - (1u << FractionBits);

    // The bits of a magnitude, as if the exponent had no upper limit. The mode is rn, rz or ru.
    static u64 round_magnitude(double value, cudaRoundMode mode) {
        if (value == 0) return 0;
        const u64 wide = bit_cast<u64>(value);
        const int exponent = int(wide >> 52 & 0x7ff) - 1023 + bias;
        const int below_normal = exponent > 0 ? 0 : exponent > -FractionBits - 2 ? 1 - exponent : FractionBits + 3;
        const int dropped = 52 - FractionBits + below_normal;
        const u64 significand = (wide & ((1ull << 52) - 1)) | 1ull << 52, unit = 1ull << dropped;
        const u64 nudge = mode == rn ? unit / 2 - 1 + (significand >> dropped & 1) : mode == ru ? unit - 1 : 0;
        // The leading bit, and any carry out of the fraction, add to the exponent.
        return (u64(below_normal ? 0 : exponent - 1) << FractionBits) + ((significand + nudge) >> dropped);
    }

    static unsigned encode(double value, cudaRoundMode mode) {
        if (value != value) return nan;
        const bool negative = __builtin_signbit(value);
        if (mode != rn) mode = mode == (negative ? rd : ru) ? ru : rz;
        const u64 magnitude = round_magnitude(value, mode), limit = infinity - (mode == rz && !__builtin_isinf(value));
        return (negative ? sign : 0) | (magnitude < limit ? magnitude : limit);
    }

    // Only a conversion from double keeps the sign of a NaN and the top of its payload.
    static unsigned encode_double(double value) {
        if (value == value) return encode(value, rn);
        const unsigned payload = (bit_cast<u64>(value) << 12 | 1ull << 63) >> (64 - FractionBits);
        return (__builtin_signbit(value) ? sign : 0) | infinity | payload;
    }

    // Reads the top exponent as an ordinary one.
    static float decode_finite(unsigned bits) {
        const unsigned magnitude = bits & ~sign;
        const float value = magnitude >> FractionBits
                                ? bit_cast<float>((magnitude << (23 - FractionBits)) + ((127 - bias) << 23))
                                : float(magnitude) / (1 << (bias - 1 + FractionBits));
        return bits & sign ? -value : value;
    }

    static float decode(unsigned bits) {
        if constexpr (ExponentBits == 8) return bit_cast<float>(bits << (23 - FractionBits));
        else if ((bits & ~sign) < infinity) return decode_finite(bits);
        else if ((bits & ~sign) > infinity) return bit_cast<float>(0x7fffffff);
        else return bits & sign ? -__builtin_inff() : __builtin_inff();
    }
};

}  // namespace kp
