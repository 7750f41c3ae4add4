// Scans over the lanes of a group. They combine values in a GPU's order, which decides a float's last bits.
#pragma once

#include "../cooperative_groups.h"

namespace cooperative_groups {

#define KP_COMBINER(name, result) \
    template <class T> struct name { T operator()(T a, T b) const { return result; } };
KP_COMBINER(plus, a + b) KP_COMBINER(less, b < a ? b : a) KP_COMBINER(greater, a < b ? b : a)
KP_COMBINER(bit_and, a & b) KP_COMBINER(bit_or, a | b) KP_COMBINER(bit_xor, a ^ b)

template <class T, class Combine = plus<T>>
T inclusive_scan(const details::lane_group& group, T value, Combine combine = {}) {
    for (unsigned reach = 1; reach < group.size(); reach *= 2) {
        T lower = group.shfl_up(value, reach);
        if (reach <= group.thread_rank()) value = combine(value, lower);
    }
    return value;
}

template <class T, class Combine = plus<T>>
T exclusive_scan(const details::lane_group& group, T value, Combine combine = {}) {
    const T before = group.shfl_up(inclusive_scan(group, value, combine), 1);
    return group.thread_rank() ? before : T{};
}

}  // namespace cooperative_groups
