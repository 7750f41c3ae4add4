// Integer intrinsics.
#pragma once

#define KP_MIN_MAX(Result, A, B)                                                          \
    constexpr Result min(A a, B b) { return (Result)a < (Result)b ? a : b; } \
    constexpr Result max(A a, B b) { return (Result)a > (Result)b ? a : b; }
#define KP_ORDERED(T)                                \
    KP_MIN_MAX(T, T, T)                              \
    KP_MIN_MAX(unsigned T, unsigned T, unsigned T)   \
    KP_MIN_MAX(unsigned T, T, unsigned T)            \
    KP_MIN_MAX(unsigned T, unsigned T, T)
KP_ORDERED(int)
KP_ORDERED(long)
KP_ORDERED(long long)

constexpr unsigned umin(unsigned a, unsigned b) { return min(a, b); }
constexpr unsigned umax(unsigned a, unsigned b) { return max(a, b); }
constexpr long long llmin(long long a, long long b) { return min(a, b); }
constexpr long long llmax(long long a, long long b) { return max(a, b); }
constexpr kp::u64 ullmin(kp::u64 a, kp::u64 b) { return min(a, b); }
constexpr kp::u64 ullmax(kp::u64 a, kp::u64 b) { return max(a, b); }

extern "C" {
int abs(int) noexcept;
long labs(long) noexcept;
long long llabs(long long) noexcept;
}
KP_OVERLOAD long abs(long x) { return labs(x); }
KP_OVERLOAD long long abs(long long x) { return llabs(x); }

inline int __mulhi(int a, int b) { return int((long long)a * b >> 32); }
inline unsigned __umulhi(unsigned a, unsigned b) { return unsigned(kp::u64(a) * b >> 32); }
inline long long __mul64hi(long long a, long long b) { return (long long)(__int128(a) * b >> 64); }
inline kp::u64 __umul64hi(kp::u64 a, kp::u64 b) { return kp::u64((unsigned __int128)a * b >> 64); }
inline unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
inline int __mul24(int a, int b) { return int((long long)(int(unsigned(a) << 8) >> 8) * (int(unsigned(b) << 8) >> 8)); }
inline unsigned __sad(int a, int b, unsigned sum) { return sum + (unsigned(max(a, b)) - unsigned(min(a, b))); }
inline unsigned __usad(unsigned a, unsigned b, unsigned sum) { return sum + (max(a, b) - min(a, b)); }

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(kp::u64 x) { return __builtin_popcountll(x); }
inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
inline int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }

inline kp::u64 __brevll(kp::u64 x) {
    kp::u64 reversed = 0;
    for (int bit = 0; bit < 64; ++bit) reversed |= (x >> bit & 1) << (63 - bit);
    return reversed;
}
inline unsigned __brev(unsigned x) { return unsigned(__brevll(x) >> 32); }

namespace kp {
inline u64 join(unsigned low, unsigned high) { return u64(high) << 32 | low; }
}

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
    unsigned result = 0;
    for (int byte = 0; byte < 4; ++byte)
        result |= unsigned(kp::join(low, high) >> 8 * (selector >> 4 * byte & 7) & 0xff) << 8 * byte;
    return result;
}

inline unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned by) { return kp::join(low, high) << min(by, 32u) >> 32; }
inline unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned by) { return kp::join(low, high) >> min(by, 32u); }
inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned by) { return __funnelshift_lc(low, high, by & 31); }
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned by) { return __funnelshift_rc(low, high, by & 31); }
