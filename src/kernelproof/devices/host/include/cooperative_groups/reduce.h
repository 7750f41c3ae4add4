// Reductions over the lanes of a group. They combine values in a GPU's order, which decides a float's last bits.
#pragma once

#include "scan.h"

namespace cooperative_groups {

template <unsigned Size, class Parent, class T, class Combine>
T reduce(const thread_block_tile<Size, Parent>& tile, T value, Combine combine) {
    for (unsigned flip = Size / 2; flip; flip /= 2) {
        T other = tile.shfl_xor(value, flip);
        value = combine(value, other);
    }
    return value;
}

template <class T, class Combine> T reduce(const coalesced_group& group, T value, Combine combine) {
    if (group.size() == 32) return reduce(thread_block_tile<32>(0, 1), value, combine);
    return group.shfl(inclusive_scan(group, value, combine), group.size() - 1);
}

}  // namespace cooperative_groups
