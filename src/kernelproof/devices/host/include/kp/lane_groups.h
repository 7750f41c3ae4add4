// The cooperative groups that lie within a warp. Each is a mask of lanes, ranked from the lowest.
#pragma once

namespace cooperative_groups {

// A block, or some lanes of a warp.
class thread_group {
public:
    void sync(KP_CALLER) const { lanes ? __syncwarp(lanes, file, line) : __syncthreads(file, line); }
    unsigned long long num_threads() const { return lanes ? __popc(lanes) : block_size(); }
    unsigned long long size() const { return num_threads(); }
    unsigned long long thread_rank() const { return lanes ? rank_of(kp::position.lane) : rank_in_block(); }

    friend thread_group tiled_partition(const thread_group& parent, unsigned size);

protected:
    unsigned lanes;  // 0 for a block.

    explicit thread_group(unsigned lanes) : lanes(lanes) {}
    static unsigned block_size() { return blockDim.x * blockDim.y * blockDim.z; }
    static unsigned rank_in_block() { return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x; }
    unsigned rank_of(unsigned lane) const { return __popc(lanes & ((1u << lane) - 1)); }

    // The lanes of this group that share a tile of `size` threads with the caller.
    unsigned tile_lanes(unsigned size) const {
        if (!size || size > 32 || size & (size - 1)) kp::fault("trap", "a tile has 1, 2, 4, 8, 16 or 32 threads", {});
        const unsigned in_warp = block_size() - (rank_in_block() & ~31u), tile = thread_rank() % 32 / size;
        unsigned rest = lanes ? lanes : in_warp < 32 ? (1u << in_warp) - 1 : ~0u, chosen = 0;
        for (unsigned rank = 0; rest; ++rank, rest &= rest - 1)
            if (rank / size == tile) chosen |= rest & -rest;
        return chosen;
    }
};

inline thread_group tiled_partition(const thread_group& parent, unsigned size) {
    return thread_group(parent.tile_lanes(size));
}

namespace details {

class lane_group : public thread_group {
public:
    lane_group(unsigned lanes, unsigned meta_rank, unsigned meta_size)
        : thread_group(lanes), meta_rank(meta_rank), meta_size(meta_size) {}

    unsigned mask() const { return lanes; }
    unsigned num_threads() const { return __popc(lanes); }
    unsigned size() const { return num_threads(); }
    unsigned thread_rank() const { return rank_of(kp::position.lane); }
    unsigned meta_group_rank() const { return meta_rank; }
    unsigned meta_group_size() const { return meta_size; }

    template <class T> T shfl(T value, int rank) const { return from_rank(value, unsigned(rank) % size()); }
    template <class T> T shfl_down(T value, unsigned delta) const { return from_rank(value, thread_rank() + delta); }
    template <class T> T shfl_up(T value, unsigned delta) const { return from_rank(value, thread_rank() - delta); }

    int any(int vote) const { return __any_sync(lanes, vote); }
    int all(int vote) const { return __all_sync(lanes, vote); }
    unsigned ballot(int vote) const { return ranks_of(__ballot_sync(lanes, vote)); }
    template <class T> unsigned match_any(T value) const { return ranks_of(__match_any_sync(lanes, value)); }
    template <class T> unsigned match_all(T value, int& all) const {
        return ranks_of(__match_all_sync(lanes, value, &all));
    }

protected:
    // A rank outside the group gives the caller's own value.
    template <class T> T from_rank(T value, unsigned rank) const {
        static_assert(__is_trivially_copyable(T) && sizeof(T) <= 32, "a group shuffles at most 32 plain bytes");
        unsigned rest = lanes;
        for (; rest && rank; --rank) rest &= rest - 1;
        const unsigned source = rest ? __builtin_ctz(rest) : kp::position.lane;
        kp::u64 words[(sizeof(T) + 7) / 8] = {};
        __builtin_memcpy(words, &value, sizeof value);
        for (kp::u64& word : words) word = __shfl_sync(lanes, word, source);
        __builtin_memcpy(&value, words, sizeof value);
        return value;
    }

private:
    unsigned meta_rank, meta_size;

    unsigned ranks_of(unsigned some_lanes) const {
        unsigned ranks = 0;
        for (; some_lanes; some_lanes &= some_lanes - 1) ranks |= 1u << rank_of(__builtin_ctz(some_lanes));
        return ranks;
    }
};

}  // namespace details

class coalesced_group : public details::lane_group {
public:
    using lane_group::lane_group;

    friend coalesced_group tiled_partition(const coalesced_group& parent, unsigned size);
};

inline coalesced_group coalesced_threads(KP_CALLER) { return {__activemask(file, line), 0, 1}; }

inline coalesced_group tiled_partition(const coalesced_group& parent, unsigned size) {
    if (parent.size() <= size) return parent;
    return {parent.tile_lanes(size), parent.thread_rank() / size, (parent.size() + size - 1) / size};
}

template <class Label> coalesced_group labeled_partition(const details::lane_group& parent, Label label) {
    const unsigned peers = __match_any_sync(parent.mask(), (kp::u64)label), leader = __builtin_ctz(peers);
    const unsigned leaders = __ballot_sync(parent.mask(), leader == kp::position.lane);
    return {peers, unsigned(__popc(leaders & ((1u << leader) - 1))), unsigned(__popc(leaders))};
}

inline coalesced_group binary_partition(const details::lane_group& parent, bool side) {
    const unsigned yes = __ballot_sync(parent.mask(), side), no = parent.mask() & ~yes;
    return {side ? yes : no, yes && no ? side : 0u, yes && no ? 2u : 1u};
}

template <unsigned Size, class Parent = void> class thread_block_tile : public details::lane_group {
    static_assert(Size <= 32, "the host device has no tiles of more than one warp");
    static_assert(Size && !(Size & (Size - 1)), "a tile's size is a power of two");

public:
    thread_block_tile(unsigned meta_rank, unsigned meta_size)
        : lane_group((~0u >> (32 - Size)) << (kp::position.lane & -Size), meta_rank, meta_size) {}
    template <class Other> thread_block_tile(const thread_block_tile<Size, Other>& tile) : lane_group(tile) {}

    static constexpr unsigned num_threads() { return Size; }
    static constexpr unsigned size() { return Size; }
    static unsigned thread_rank() { return kp::position.lane % Size; }

    template <class T> T shfl_xor(T value, unsigned flip) const { return from_rank(value, thread_rank() ^ flip); }
};

template <unsigned Size, class Parent> thread_block_tile<Size, Parent> tiled_partition(const Parent& parent) {
    static_assert(!__is_same(Parent, coalesced_group) && !__is_same(Parent, thread_group), "needs a block or tile");
    return {parent.thread_rank() / Size, (parent.num_threads() + Size - 1) / Size};
}

inline thread_block_tile<1> this_thread() { return {0, 1}; }

}  // namespace cooperative_groups
