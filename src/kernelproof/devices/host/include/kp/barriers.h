// Block barriers, shuffles and votes. A thread that calls one is suspended until its peers arrive.
#pragma once

inline void __syncthreads(KP_CALLER) { kp::block_barrier(false, {file, line}); }
inline int __syncthreads_count(int vote, KP_CALLER) { return kp::block_barrier(vote, {file, line}).yes; }
inline int __syncthreads_or(int vote, KP_CALLER) { return __syncthreads_count(vote, file, line) != 0; }
inline int __syncthreads_and(int vote, KP_CALLER) { return __syncthreads_count(!vote, file, line) == 0; }

inline void __syncwarp(unsigned mask = ~0u, KP_CALLER) { kp::warp_barrier(mask, {file, line}); }
inline unsigned __activemask(KP_CALLER) { return kp::active_lanes({file, line}); }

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

// Of the lanes that a shuffle of this width keeps together.
inline unsigned first_lane(int width) { return position.lane & (32 - width); }
inline unsigned last_lane(int width) { return position.lane | (31 & ~(32 - width)); }

inline unsigned lanes_holding(const Lanes& lanes, u64 value) {
    unsigned matches = 0;
    for (int lane = 0; lane < 32; ++lane) matches |= unsigned(lanes.values[lane] == value) << lane;
    return matches & lanes.present;
}

inline unsigned match_any(unsigned mask, u64 value, Site site) {
    return lanes_holding(warp_exchange(mask, value, site), value);
}

inline unsigned match_all(unsigned mask, u64 value, int* all, Site site) {
    const Lanes& lanes = warp_exchange(mask, value, site);
    *all = lanes_holding(lanes, value) == lanes.present;
    return *all ? lanes.present : 0;
}

template <class T, class Combine> inline T reduce(unsigned mask, T value, Site site, Combine combine) {
    const Lanes& lanes = warp_exchange(mask, widen(value), site);
    for (unsigned lane = 0; lane < 32; ++lane)
        if (lane != position.lane && lanes.present >> lane & 1) value = combine(value, T(lanes.values[lane]));
    return value;
}

}  // namespace kp

// An overload for each of CUDA's types, so that a char or a bool is promoted as it is there.
#define KP_SHUFFLES(head, T)                                                                                 \
    head T __shfl_sync(unsigned mask, T value, int source, int width = 32, KP_CALLER) {                      \
        return kp::shuffle(mask, value, kp::first_lane(width) | (source & (width - 1)), {file, line});       \
    }                                                                                                        \
    head T __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = 32, KP_CALLER) {               \
        const int lane = kp::position.lane, source = lane - int(delta & 31);                                 \
        return kp::shuffle(mask, value, source >= int(kp::first_lane(width)) ? source : lane, {file, line}); \
    }                                                                                                        \
    head T __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = 32, KP_CALLER) {             \
        const unsigned lane = kp::position.lane, source = lane + (delta & 31);                               \
        return kp::shuffle(mask, value, source <= kp::last_lane(width) ? source : lane, {file, line});       \
    }                                                                                                        \
    head T __shfl_xor_sync(unsigned mask, T value, int flip, int width = 32, KP_CALLER) {                    \
        const unsigned lane = kp::position.lane, source = lane ^ (flip & 31);                                \
        return kp::shuffle(mask, value, source <= kp::last_lane(width) ? source : lane, {file, line});       \
    }
#define KP_LANE_TYPE(T)                                                                  \
    KP_SHUFFLES(KP_OVERLOAD, T)                                                          \
    KP_OVERLOAD unsigned __match_any_sync(unsigned mask, T value, KP_CALLER) {           \
        return kp::match_any(mask, kp::widen(value), {file, line});                      \
    }                                                                                    \
    KP_OVERLOAD unsigned __match_all_sync(unsigned mask, T value, int* all, KP_CALLER) { \
        return kp::match_all(mask, kp::widen(value), all, {file, line});                 \
    }
KP_LANE_TYPE(int) KP_LANE_TYPE(unsigned) KP_LANE_TYPE(long) KP_LANE_TYPE(unsigned long)
KP_LANE_TYPE(long long) KP_LANE_TYPE(kp::u64) KP_LANE_TYPE(float) KP_LANE_TYPE(double)
KP_SHUFFLES(KP_IF_NARROW, N)

inline unsigned __ballot_sync(unsigned mask, int vote, KP_CALLER) {
    return kp::lanes_holding(kp::warp_exchange(mask, vote != 0, {file, line}), 1);
}
inline int __any_sync(unsigned mask, int vote, KP_CALLER) { return __ballot_sync(mask, vote, file, line) != 0; }
inline int __all_sync(unsigned mask, int vote, KP_CALLER) { return __ballot_sync(mask, !vote, file, line) == 0; }
inline int __uni_sync(unsigned mask, int vote, KP_CALLER) {
    int all;
    return kp::match_all(mask, vote != 0, &all, {file, line}) != 0;
}

#define KP_REDUCE(T, name, combined)                                                        \
    KP_OVERLOAD T __reduce_##name##_sync(unsigned mask, T value, KP_CALLER) {               \
        return kp::reduce(mask, value, {file, line}, [](T a, T b) { return T(combined); }); \
    }
KP_REDUCE(int, add, unsigned(a) + unsigned(b)) KP_REDUCE(int, min, min(a, b)) KP_REDUCE(int, max, max(a, b))
KP_REDUCE(unsigned, add, a + b) KP_REDUCE(unsigned, min, min(a, b)) KP_REDUCE(unsigned, max, max(a, b))
KP_REDUCE(unsigned, and, a & b) KP_REDUCE(unsigned, or, a | b) KP_REDUCE(unsigned, xor, a ^ b)
