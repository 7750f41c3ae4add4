// Reductions over the 32 lanes of a warp. Every lane has to call them, and every lane gets the result.
#pragma once

constexpr int kWarpSize = 32;

template <class T, class Combine>
__device__ T warp_reduce(T value, Combine combine) {
    for (int distance = kWarpSize / 2; distance > 0; distance /= 2) {
        value = combine(value, __shfl_xor_sync(0xffffffffu, value, distance));
    }
    return value;
}

template <class T>
__device__ T warp_max(T value) {
    return warp_reduce(value, [](T a, T b) { return fmax(a, b); });
}

template <class T>
__device__ T warp_sum(T value) {
    return warp_reduce(value, [](T a, T b) { return a + b; });
}
