// What the numeric headers share. Plain C++ may include it, without kp/cuda.h.
#pragma once

// A function that the C library may declare again.
#define KP_C extern "C" inline
// An overload that the C++ library, or the source itself, may define too. Overload resolution then prefers that one.
#define KP_OVERLOAD template <int = 0> inline

enum cudaRoundMode { cudaRoundNearest, cudaRoundZero, cudaRoundPosInf, cudaRoundMinInf };

namespace kp {

using u64 = unsigned long long;

// Named as the suffixes of the intrinsics.
constexpr cudaRoundMode rn = cudaRoundNearest, rz = cudaRoundZero, ru = cudaRoundPosInf, rd = cudaRoundMinInf;
#define KP_EACH_MODE(define, ...) \
    define(rn, __VA_ARGS__) define(rz, __VA_ARGS__) define(ru, __VA_ARGS__) define(rd, __VA_ARGS__)

template <class T> struct Identity { using type = T; };
template <class T> using Exactly = typename Identity<T>::type;  // Takes no part in deduction.

template <bool Condition, class T> struct Enabled {};
template <class T> struct Enabled<true, T> : Identity<T> {};
template <bool Condition, class T = int> using If = typename Enabled<Condition, T>::type;

template <class A, class B> constexpr bool is_same = __is_same(A, B);
template <class T> constexpr bool is_class = __is_class(T);
template <class T, class = int> constexpr bool is_number = false;
template <class T> constexpr bool is_number<T, If<!is_class<T> && sizeof(T() * 1)>> = true;
template <class T, class = int> constexpr bool is_integer = false;
template <class T> constexpr bool is_integer<T, If<!is_class<T> && sizeof(T() % 1)>> = true;

// Whether T is a 16-bit floating-point type or a pair of them. Those have a `kp_sum(a, b)`.
template <class T> constexpr bool is_narrow = false;

template <class To, class From> inline To bit_cast(const From& from) {
    static_assert(sizeof(To) == sizeof(From));
    To to;
    __builtin_memcpy(&to, &from, sizeof to);
    return to;
}

// These pass over a NaN, and put -0 below +0.
template <class T> constexpr T lesser(T a, T b) { return b != b || a < b || (a == b && __builtin_signbit(a)) ? a : b; }
template <class T> constexpr T greater(T a, T b) { return b != b || a > b || (a == b && __builtin_signbit(b)) ? a : b; }

// A GPU's single-precision unit has one NaN.
inline float canonical(float x) { return x == x ? x : bit_cast<float>(0x7fffffff); }
inline double canonical(double x) { return x; }

template <class T> inline T clamp_to_unit(T x) { return x > 1 ? 1 : x > 0 ? x : 0; }

// As PTX's cvt: out of range saturates, and NaN gives 0 unless either type has 64 bits, else the top bit.
template <class To, class From> constexpr To saturate(From x) {
    constexpr To top_bit = To(1ull << (8 * sizeof(To) - 1)), least = To(-1) < 0 ? top_bit : 0, greatest = ~least;
    if (x != x) return sizeof(To) <= 4 && sizeof(From) == 4 ? 0 : top_bit;
    return x <= From(least) ? least : x >= From(greatest) ? greatest : To(x);
}

template <class To, cudaRoundMode Mode, class From> inline To to_integer(From x) {
    if constexpr (Mode == rz) return saturate<To>(x);
    return saturate<To>(From(Mode == rn ? __builtin_rint(x) : Mode == ru ? __builtin_ceil(x) : __builtin_floor(x)));
}

}  // namespace kp
