// Atomics and fences, for the types that CUDA has them for. One thread runs at a time, so a plain update is atomic.
#pragma once

namespace kp {

template <class T> inline bool same_bits(const T& a, const T& b) {
    unsigned __int128 first = 0, second = 0;
    __builtin_memcpy(&first, &a, sizeof a);
    __builtin_memcpy(&second, &b, sizeof b);
    return first == second;
}

// The last two come to no harm from a stale read that decides whether to try them.
enum class Atomic { plain, conditional, swap };

template <Atomic Sort, class T, class Update> inline T atomically(T* address, bool block_only, Update update) {
    if constexpr (traced && Sort != Atomic::plain) expect_stale_read(address);
    if constexpr (Sort == Atomic::swap) contend();
    if constexpr (traced) begin_atomic(address, sizeof(T), block_only);
    const T old = *address, updated = update(old);
    *address = updated;
    if constexpr (traced) end_atomic();
    if (same_bits(old, updated)) idle();
    return old;
}

template <class T> inline T sum(const T*, T a, T b) { return a + b; }
inline int sum(const int*, int a, int b) { return int(unsigned(a) + unsigned(b)); }

// In global memory, but not in shared memory, a GPU takes subnormal operands and results for zero.
inline float sum(const void* address, float a, float b) {
    const auto flushed = [address](float x) {
        return __builtin_fabsf(x) < __FLT_MIN__ && x != 0 && !is_shared(address) ? __builtin_copysignf(0, x) : x;
    };
    return flushed(flushed(a) + flushed(b));
}
inline float sum(const float* address, float a, float b) { return sum(static_cast<const void*>(address), a, b); }
inline float2 sum(const float2* at, float2 a, float2 b) { return {sum(at, a.x, b.x), sum(at, a.y, b.y)}; }
inline float4 sum(const float4* at, float4 a, float4 b) {
    return {sum(at, a.x, b.x), sum(at, a.y, b.y), sum(at, a.z, b.z), sum(at, a.w, b.w)};
}

template <class T> using If128 = If<sizeof(T) == 16 && alignof(T) >= 16 && __is_trivially_copyable(T), T>;

}  // namespace kp

#define KP_IF_NARROW template <class N, kp::If<kp::is_narrow<N>> = 0> inline

// These are templates, so that a program's own atomicAdd for older cards takes precedence and does not clash.
#define KP_SCOPED_ATOMIC(head, T, name, block_only, sort, updated, ...)                                    \
    head T name(T* address, __VA_ARGS__) {                                                                 \
        return kp::atomically<kp::Atomic::sort>(address, block_only, [&](T old) -> T { return updated; }); \
    }
#define KP_ANY_ATOMIC(head, T, name, ...)                      \
    KP_SCOPED_ATOMIC(head, T, name, false, __VA_ARGS__)        \
    KP_SCOPED_ATOMIC(head, T, name##_block, true, __VA_ARGS__) \
    KP_SCOPED_ATOMIC(head, T, name##_system, false, __VA_ARGS__)
#define KP_ATOMIC(T, name, sort, updated) KP_ANY_ATOMIC(KP_OVERLOAD, T, name, sort, updated, T value)

#define KP_ADD(T) KP_ATOMIC(T, atomicAdd, plain, kp::sum(address, old, value))
KP_ADD(int) KP_ADD(unsigned) KP_ADD(kp::u64) KP_ADD(float) KP_ADD(double) KP_ADD(float2) KP_ADD(float4)
KP_SCOPED_ATOMIC(KP_IF_NARROW, N, atomicAdd, false, plain, kp_sum(old, value), kp::Exactly<N> value)

KP_ATOMIC(int, atomicSub, plain, int(unsigned(old) - unsigned(value)))
KP_ATOMIC(unsigned, atomicSub, plain, old - value)
KP_ATOMIC(unsigned, atomicInc, plain, old >= value ? 0 : old + 1)
KP_ATOMIC(unsigned, atomicDec, plain, old == 0 || old > value ? value : old - 1)

#define KP_INTEGER_ATOMICS(T)                                       \
    KP_ATOMIC(T, atomicMin, conditional, value < old ? value : old) \
    KP_ATOMIC(T, atomicMax, conditional, value > old ? value : old) \
    KP_ATOMIC(T, atomicAnd, conditional, old & value)               \
    KP_ATOMIC(T, atomicOr, conditional, old | value)                \
    KP_ATOMIC(T, atomicXor, plain, old ^ value)
KP_INTEGER_ATOMICS(int) KP_INTEGER_ATOMICS(unsigned) KP_INTEGER_ATOMICS(long long) KP_INTEGER_ATOMICS(kp::u64)

#define KP_EXCHANGE(T) KP_ATOMIC(T, atomicExch, plain, value)
KP_EXCHANGE(int) KP_EXCHANGE(unsigned) KP_EXCHANGE(kp::u64) KP_EXCHANGE(float)
KP_ANY_ATOMIC(template <class T>, T, atomicExch, plain, value, kp::If128<T> value)

#define KP_SWAP(T) KP_ANY_ATOMIC(KP_OVERLOAD, T, atomicCAS, swap, old == expected ? value : old, T expected, T value)
KP_SWAP(int) KP_SWAP(unsigned) KP_SWAP(kp::u64) KP_SWAP(unsigned short)
KP_ANY_ATOMIC(template <class T>, T, atomicCAS, swap, kp::same_bits(old, expected) ? value : old, T expected,
              kp::If128<T> value)

#define KP_FENCE(name, block_only)                            \
    inline void name() {                                      \
        if constexpr (kp::traced) kp::note_fence(block_only); \
        kp::idle();                                           \
    }
KP_FENCE(__threadfence, false) KP_FENCE(__threadfence_system, false) KP_FENCE(__threadfence_block, true)

inline void __nanosleep(unsigned) { kp::idle(); }

// Launches never overlap here, so there is nothing to wait for and nothing to let in.
inline void cudaGridDependencySynchronize() { kp::position.has_waited = true; }
inline void cudaTriggerProgrammaticLaunchCompletion() {}

// The build puts this in the loops of a file that may poll a volatile. A traced build sees the reads themselves.
constexpr bool kp_may_wait() {
    if (!kp::traced && !__builtin_is_constant_evaluated()) kp::idle();
    return true;
}
