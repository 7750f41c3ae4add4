#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

namespace cg = cooperative_groups;

// Each branch has its own counter, so lanes of the two must not be taken together.
__device__ int take_slot(int* counter) {
    const unsigned active = __activemask(), leader = __ffs(active) - 1, lane = threadIdx.x % 32;
    int first;
    if (lane == leader) first = atomicAdd(counter, __popc(active));
    return __shfl_sync(active, first, leader) + __popc(active & ((1u << lane) - 1));
}

extern "C" __global__ void aggregated(int* out) {
    if (threadIdx.x % 3) out[2 + take_slot(out)] = threadIdx.x;
    else out[101 - take_slot(out + 1)] = threadIdx.x;
}

extern "C" __global__ void active(unsigned* out, int count) {
    const int id = threadIdx.x;
    const unsigned before = id < count ? out[2 * id] : 7, all = __activemask();
    if (id < count) out[2 * id] = all + before, out[2 * id + 1] = __activemask();
}

extern "C" __global__ void matches(unsigned* out) {
    const int lane = threadIdx.x;
    int same, differs;
    out += lane * 8;
    out[0] = __match_all_sync(~0u, 2.5, &same), out[1] = same != 0;
    out[2] = __match_all_sync(~0u, lane / 31, &differs), out[3] = differs;
    out[4] = __uni_sync(~0u, lane > 40) != 0, out[5] = __uni_sync(~0u, lane > 4);
    out[6] = __match_any_sync(~0u, lane / 4 * 1.0f), out[7] = __reduce_min_sync(~0u, short(3 - lane));
}

extern "C" __global__ void typed_shuffles(float* out) {
    const int lane = threadIdx.x;
    out += lane * 7;
    out[0] = __half2float(__shfl_xor_sync(~0u, __float2half(lane), 1));
    out[1] = __high2float(__shfl_sync(~0u, __floats2half2_rn(0, lane), 5));
    out[2] = __bfloat162float(__shfl_up_sync(~0u, __float2bfloat16(lane), 1, 8));
    out[3] = __high2float(__shfl_down_sync(~0u, __floats2bfloat162_rn(0, lane), 33));
    out[4] = sizeof(__shfl_sync(~0u, char(lane), 0)) + sizeof(__shfl_sync(~0u, lane > 0, 0));
    out[5] = __shfl_sync(~0u, (long long)lane << 40, -1, 16) >> 40;
    out[6] = __shfl_xor_sync(~0u, lane, 8, 8);
}

struct Totals {
    float4 four;
    float2 two;
    __half2 halves;
    __nv_bfloat162 brains;
    __half half;
    __nv_bfloat16 brain;
    unsigned short swapped;
};

extern "C" __global__ void typed_atomics(float* out, Totals* totals) {
    atomicAdd(&totals->four, make_float4(1, 2, 3, 4)), atomicAdd(&totals->two, make_float2(5, 6));
    atomicAdd(&totals->halves, __floats2half2_rn(1, 2)), atomicAdd(&totals->brains, __floats2bfloat162_rn(1, 2));
    atomicAdd(&totals->half, 1.0f), atomicAdd(&totals->brain, 1.0f);
    for (unsigned short old = 0, seen; (seen = atomicCAS(&totals->swapped, old, old + 3)) != old;) old = seen;
    __syncthreads();
    if (threadIdx.x) return;
    out[0] = totals->four.w, out[1] = totals->two.y, out[2] = __high2float(totals->halves);
    out[3] = __high2float(totals->brains), out[4] = totals->half, out[5] = totals->brain, out[6] = totals->swapped;
}

// Adds out[1] to out[0] in three places.
extern "C" __global__ void small_sums(float* out) {
    __shared__ float cell;
    cell = out[2] = out[4] = out[0];
    __syncthreads();
    atomicAdd(&cell, out[1]), atomicAdd(out + 2, out[1]);
    atomicAdd(reinterpret_cast<float2*>(out + 4), make_float2(out[1], 0));
    __syncthreads();
    out[3] = cell;
}

extern "C" __global__ void spaces(unsigned* out) {
    __shared__ int cell;
    int local;
    const void* volatile places[] = {out, &cell, &local};
    for (int n = 0; n < 3; ++n) out[n] = __isGlobal(places[n]) + 2 * __isShared(places[n]) + 4 * __isLocal(places[n]);
}

extern "C" __global__ void swap_once(unsigned* out) {
    const unsigned seen = out[0];
    atomicCAS(out, seen, seen + 1);
    out[1 + threadIdx.x] = __activemask();
}

// Each warp waits for the one after it.
extern "C" __global__ void relay(int* out) {
    if (threadIdx.x % 32) return;
    const int warp = threadIdx.x / 32;
    while (atomicAdd(out, 0) != 3 - warp) {}
    out[1 + warp] = atomicAdd(out, 1);
}

extern "C" __global__ void large_shared(int* out, int words) {
    extern __shared__ int dynamic[];
    __shared__ int fixed[256];
    fixed[threadIdx.x] = 1;
    for (int n = threadIdx.x; n < words; n += 256) dynamic[n] = n;
    __syncthreads();
    out[threadIdx.x] = dynamic[words - 1 - threadIdx.x] + fixed[255 - threadIdx.x];
}

__device__ int tree_sum(cg::thread_group group, int* cells, int value) {
    const int rank = group.thread_rank();
    for (int reach = group.size() / 2; reach; reach /= 2) {
        cells[rank] = value;
        group.sync();
        if (rank < reach) value += cells[rank + reach];
        cg::sync(group);
    }
    return rank ? 0 : value;
}

struct Wide {
    double a, b;
    int c;
};

extern "C" __global__ void tiles(int* out) {
    __shared__ int cells[64];
    const cg::thread_block block = cg::this_thread_block();
    const cg::thread_block_tile<32> warp = cg::tiled_partition<32>(block);
    const auto tile = cg::tiled_partition<8>(warp);
    const int id = block.thread_rank();
    out += cg::this_grid().thread_rank() * 12;
    out[0] = tree_sum(block, cells, id);
    out[1] = tree_sum(cg::tiled_partition(block, 4), cells + id / 4 * 4, id);
    out[2] = 1000 * warp.meta_group_size() + 100 * warp.meta_group_rank() + 10 * tile.meta_group_rank() + tile.size();
    out[3] = tile.shfl(Wide{0, 0, id}, 11).c, out[4] = tile.shfl_up(id, 2), out[5] = tile.shfl_down(id, 3);
    out[6] = tile.ballot(id % 3 == 0), out[7] = tile.any(id == 9) + 2 * tile.all(id < 20);
    out[8] = cg::reduce(tile, id, cg::greater<int>());
    out[9] = cg::reduce(warp, id, [](int a, int b) { return a + b; });
    out[10] = cg::inclusive_scan(tile, id), out[11] = cg::exclusive_scan(warp, id, cg::plus<int>());
}

extern "C" __global__ void coalesced(int* out) {
    const int id = threadIdx.x;
    out += id * 8;
    const auto same = cg::labeled_partition(cg::tiled_partition<32>(cg::this_thread_block()), id % 5);
    out[0] = same.shfl(id, same.size() - 1);
    if (id % 3) return;
    const cg::coalesced_group group = cg::coalesced_threads();
    out[1] = 100 * group.size() + group.thread_rank(), out[2] = group.shfl_down(id, 1);
    out[3] = group.ballot(id % 2), out[4] = cg::reduce(group, id, cg::plus<int>());
    out[5] = cg::exclusive_scan(group, id), out[6] = cg::binary_partition(group, id % 2).shfl(id, 0);
    out[7] = cg::tiled_partition(group, 4).shfl(id, 0);
}

extern "C" __global__ void stray_lane(int* out) {
    const auto warp = cg::tiled_partition<32>(cg::this_thread_block());
    if (threadIdx.x == 0) cg::this_thread_block().sync();
    else out[0] = cg::reduce(warp, 1, cg::plus<int>());  // Lane 0 never comes.
}

extern "C" __global__ void misaligned_atomic(char* out) {
    atomicAdd(reinterpret_cast<float*>(out + 1), 1);  // Misaligned.
}
