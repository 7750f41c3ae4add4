// Cooperative groups. Blocks run one after another here, so whatever waits for another block does not compile.
#pragma once

#include "kp/lane_groups.h"

namespace cooperative_groups {

class thread_block : public thread_group {
public:
    thread_block() : thread_group(0) {}

    static void sync(KP_CALLER) { __syncthreads(file, line); }
    static unsigned num_threads() { return block_size(); }
    static unsigned size() { return block_size(); }
    static unsigned thread_rank() { return rank_in_block(); }
    static dim3 group_index() { return blockIdx; }
    static dim3 thread_index() { return threadIdx; }
    static dim3 dim_threads() { return blockDim; }
    static dim3 group_dim() { return blockDim; }
};

inline thread_block this_thread_block() { return {}; }

// No thread_group, since that could be synchronised.
class grid_group {
public:
    void sync() const = delete;

    static kp::u64 num_blocks() { return 1ull * gridDim.x * gridDim.y * gridDim.z; }
    static kp::u64 num_threads() { return num_blocks() * thread_block::size(); }
    static kp::u64 size() { return num_threads(); }
    static kp::u64 block_rank() { return (1ull * blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x; }
    static kp::u64 thread_rank() { return block_rank() * thread_block::size() + thread_block::thread_rank(); }
    static dim3 block_index() { return blockIdx; }
    static dim3 dim_blocks() { return gridDim; }
    static dim3 group_dim() { return gridDim; }
    static dim3 dim_threads() { return {gridDim.x * blockDim.x, gridDim.y * blockDim.y, gridDim.z * blockDim.z}; }
    static dim3 thread_index() {
        return {blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y * blockDim.y + threadIdx.y,
                blockIdx.z * blockDim.z + threadIdx.z};
    }
};

inline grid_group this_grid() { return {}; }

inline void sync(const thread_group& group, KP_CALLER) { group.sync(file, line); }
template <class Group> auto thread_rank(const Group& group) { return group.thread_rank(); }
template <class Group> auto group_size(const Group& group) { return group.num_threads(); }

template <class Group, class Function, class... Arguments>
void invoke_one(const Group& group, Function&& function, Arguments&&... arguments) {
    if (group.thread_rank() == 0) function(static_cast<Arguments&&>(arguments)...);
}

template <class Function, class... Arguments>
auto invoke_one_broadcast(const details::lane_group& group, Function&& function, Arguments&&... arguments) {
    using Result = decltype(function(static_cast<Arguments&&>(arguments)...));
    return group.shfl(group.thread_rank() == 0 ? function(static_cast<Arguments&&>(arguments)...) : Result{}, 0);
}

}  // namespace cooperative_groups
