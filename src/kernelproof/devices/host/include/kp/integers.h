// Integer intrinsics.
#pragma once

#define KP_MIN_MAX(Result, A, B)                                             \
    constexpr Result min(A a, B b) { return (Result)a < (Result)b ? a : b; } \
    constexpr Result max(A a, B b) { return (Result)a > (Result)b ? a : b; }
#define KP_ORDERED(T)                              \
    KP_MIN_MAX(T, T, T)                            \
    KP_MIN_MAX(unsigned T, unsigned T, unsigned T) \
    KP_MIN_MAX(unsigned T, T, unsigned T)          \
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
inline int __mul24(int a, int b) { return unsigned(int(unsigned(a) << 8) >> 8) * (int(unsigned(b) << 8) >> 8); }
inline int __hadd(int a, int b) { return ((long long)a + b) >> 1; }
inline int __rhadd(int a, int b) { return ((long long)a + b + 1) >> 1; }
inline unsigned __uhadd(unsigned a, unsigned b) { return (kp::u64(a) + b) >> 1; }
inline unsigned __urhadd(unsigned a, unsigned b) { return (kp::u64(a) + b + 1) >> 1; }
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

inline unsigned short __nv_bswap16(unsigned short x) { return __builtin_bswap16(x); }
inline unsigned __nv_bswap32(unsigned x) { return __builtin_bswap32(x); }
inline kp::u64 __nv_bswap64(kp::u64 x) { return __builtin_bswap64(x); }

// The position of the nth set bit, counting up from `base`, or down if n is negative. All ones if there is none.
inline unsigned __fns(unsigned mask, unsigned base, int n) {
    if (n == 0) return base < 32 && mask >> base & 1 ? base : ~0u;
    const int step = n > 0 ? 1 : -1;
    for (unsigned bit = base; bit < 32; bit += step)
        if (mask >> bit & 1 && (n -= step) == 0) return bit;
    return ~0u;
}

namespace kp {
inline u64 join(unsigned low, unsigned high) { return u64(high) << 32 | low; }
}

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
    unsigned result = 0;
    for (int byte = 0; byte < 4; ++byte)
        result |= unsigned(kp::join(low, high) >> 8 * (selector >> 4 * byte & 7) & 0xff) << 8 * byte;
    return result;
}

inline unsigned __funnelshift_lc(unsigned lo, unsigned hi, unsigned n) { return kp::join(lo, hi) << min(n, 32u) >> 32; }
inline unsigned __funnelshift_rc(unsigned lo, unsigned hi, unsigned n) { return kp::join(lo, hi) >> min(n, 32u); }
inline unsigned __funnelshift_l(unsigned lo, unsigned hi, unsigned n) { return __funnelshift_lc(lo, hi, n & 31); }
inline unsigned __funnelshift_r(unsigned lo, unsigned hi, unsigned n) { return __funnelshift_rc(lo, hi, n & 31); }
