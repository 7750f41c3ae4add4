// Block barriers, shuffles and votes. A thread that calls one is suspended until its peers arrive.
#pragma once

inline void __syncthreads(KP_CALLER) { kp::block_barrier(false, {file, line}); }
inline int __syncthreads_count(int vote, KP_CALLER) { return kp::block_barrier(vote, {file, line}).yes; }
inline int __syncthreads_or(int vote, KP_CALLER) { return __syncthreads_count(vote, file, line) != 0; }
inline int __syncthreads_and(int vote, KP_CALLER) { return __syncthreads_count(!vote, file, line) == 0; }

inline void __syncwarp(unsigned mask = ~0u, KP_CALLER) { kp::warp_exchange(mask, 0, {file, line}); }

namespace kp {

template <class T> inline u64 widen(T value) {
    static_assert(sizeof(T) <= sizeof(u64), "lanes exchange at most 8 bytes");
    u64 bits = 0;
    __builtin_memcpy(&bits, &value, sizeof value);
    return bits;
}

template <class T> inline T shuffle(unsigned mask, T value, unsigned source, Site site) {
    __builtin_memcpy(&value, &warp_exchange(mask, widen(value), site).values[source & 31], sizeof value);
    return value;
}

inline unsigned lanes_holding(const Lanes& lanes, u64 value) {
    unsigned matches = 0;
    for (int lane = 0; lane < 32; ++lane) matches |= unsigned(lanes.values[lane] == value) << lane;
    return matches & lanes.present;
}

template <class T, class Combine> inline T reduce(unsigned mask, T value, Site site, Combine combine) {
    const Lanes& lanes = warp_exchange(mask, widen(value), site);
    for (unsigned lane = 0; lane < 32; ++lane)
        if (lane != position.lane && lanes.present >> lane & 1) value = combine(value, T(lanes.values[lane]));
    return value;
}

}  // namespace kp

template <class T> inline T __shfl_sync(unsigned mask, T value, int source, int width = 32, KP_CALLER) {
    return kp::shuffle(mask, value, (kp::position.lane & -width) | (source & (width - 1)), {file, line});
}

template <class T> inline T __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = 32, KP_CALLER) {
    const unsigned lane = kp::position.lane;
    return kp::shuffle(mask, value, lane % width >= delta ? lane - delta : lane, {file, line});
}

template <class T> inline T __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = 32, KP_CALLER) {
    const unsigned lane = kp::position.lane;
    return kp::shuffle(mask, value, lane % width + delta < unsigned(width) ? lane + delta : lane, {file, line});
}

template <class T> inline T __shfl_xor_sync(unsigned mask, T value, int flip, int width = 32, KP_CALLER) {
    const unsigned lane = kp::position.lane, source = lane ^ (flip & 31);
    return kp::shuffle(mask, value, source / width <= lane / width ? source : lane, {file, line});
}

inline unsigned __ballot_sync(unsigned mask, int vote, KP_CALLER) {
    return kp::lanes_holding(kp::warp_exchange(mask, vote != 0, {file, line}), 1);
}
inline int __any_sync(unsigned mask, int vote, KP_CALLER) { return __ballot_sync(mask, vote, file, line) != 0; }
inline int __all_sync(unsigned mask, int vote, KP_CALLER) { return __ballot_sync(mask, !vote, file, line) == 0; }

template <class T> inline unsigned __match_any_sync(unsigned mask, T value, KP_CALLER) {
    return kp::lanes_holding(kp::warp_exchange(mask, kp::widen(value), {file, line}), kp::widen(value));
}

#define KP_REDUCE(name, combined)                                                             \
    template <class T> inline T __reduce_##name##_sync(unsigned mask, T value, KP_CALLER) {   \
        return kp::reduce(mask, value, {file, line}, [](T a, T b) { return T(combined); });   \
    }
KP_REDUCE(add, unsigned(a) + unsigned(b))
KP_REDUCE(min, min(a, b))
KP_REDUCE(max, max(a, b))
KP_REDUCE(and, a & b)
KP_REDUCE(or, a | b)
KP_REDUCE(xor, a ^ b)
