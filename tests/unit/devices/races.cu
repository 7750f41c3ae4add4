// Kernels for 3 blocks of 64 threads, over 1024 zeroed ints. A racy one marks the lines of its two accesses.
#include <cuda_fp16.h>

#define T threadIdx.x
#define ID (blockIdx.x * 64 + T)

// Right kernels.

extern "C" __global__ void right_atomics(int* out) {
    __shared__ int bins[4];
    if (T < 4) bins[T] = 0;
    __syncthreads();
    atomicAdd(&bins[T % 4], 1);
    __syncthreads();
    if (T < 4) atomicAdd(out + T, bins[T]);
}

__device__ void raise_to(int* address, int value) {
    for (int old = *address, assumed; old < value; old = old == assumed ? value : old)
        assumed = old, old = atomicCAS(address, assumed, value);
}
extern "C" __global__ void right_cas_loops(int* out) {
    raise_to(out, ID);
    raise_to(out, out[1]);  // This copy of the loop never swaps.
    if (int(ID) > out[2]) atomicMax(out + 2, ID);
}

extern "C" __global__ void right_cas_round_a_byte(int* out) {
    unsigned* word = reinterpret_cast<unsigned*>(out) + T % 8 / 4;
    unsigned old = *word, assumed;
    do assumed = old, old = atomicCAS(word, assumed, assumed + (1u << T % 4 * 8));
    while (old != assumed);
}

__device__ unsigned finished;
template <class Partial> __device__ void sum_in_last_block(int* out, Partial* partials, bool fenced) {
    __shared__ bool is_last;
    if (T == 0) {
        partials[blockIdx.x] = blockIdx.x + 1;  // racy_missing_fence racy_missing_fence_volatile
        if (fenced) __threadfence();
        is_last = atomicAdd(out + 1, 1) == gridDim.x - 1;
    }
    __syncthreads();
    if (is_last && T < gridDim.x) atomicAdd(out, partials[T]);  // racy_missing_fence racy_missing_fence_volatile
    if (is_last && T == 5) out[1] = 0;
}
extern "C" __global__ void right_last_block(int* out) { sum_in_last_block(out, out + 8, true); }
extern "C" __global__ void right_last_block_volatile(int* out) { sum_in_last_block<volatile int>(out, out + 8, true); }

template <bool EveryThreadFences> __device__ void publish_rows(int* out) {
    __shared__ unsigned ticket;
    out[ID] = ID;
    if (EveryThreadFences) __threadfence();
    __syncthreads();
    if (T == 0 && !EveryThreadFences) __threadfence();
    if (T == 0) ticket = atomicInc(&finished, gridDim.x - 1);
    __syncthreads();
    if (ticket == gridDim.x - 1) out[256 + T] = out[63 - T] + out[127 - T] + out[191 - T];
}
extern "C" __global__ void right_fence_before_barrier(int* out) { publish_rows<true>(out); }
extern "C" __global__ void right_fence_after_barrier(int* out) { publish_rows<false>(out); }

extern "C" __global__ void right_locks(int* out) {
    while (atomicCAS(out, 0, 1)) {}
    __threadfence();
    out[1] += 1;
    __threadfence();
    if (T % 2) atomicExch(out, 0);
    else *static_cast<volatile int*>(out) = 0;
}

extern "C" __global__ void right_flag(int* out) {
    volatile int* flag = out + blockIdx.x * 4;
    int* data = out + blockIdx.x * 4 + 1;
    if (T == 32) data[0] = 7, __threadfence_block(), *flag = 1;
    if (T != 0) return;
    while (!*flag) {}
    data[1] = data[0];
    data[-1] = 0;
}

extern "C" __global__ void right_early_stop(int* out) {
    volatile int* found = out;
    if (!*found && ID % 50 == 49) *found = 1;
}

extern "C" __global__ void right_neighbours(int* out) {
    __shared__ char letters[64];
    __shared__ short pairs[64];
    reinterpret_cast<int4*>(out)[64 + ID] = make_int4(1, 2, 3, 4);
    reinterpret_cast<char*>(out)[ID] = letters[T] = out[200];
    reinterpret_cast<half*>(out + 64)[ID] = __float2half(pairs[T] = T);
    __syncthreads();
    out[256 + 4 * ID] = letters[63 - T] + pairs[0];
}

extern "C" __global__ void right_same_value(int* out) {
    __shared__ int seen;
    out[0] = 1;
    seen = out[1];
    __syncthreads();
    out[2 + ID] = seen;
}

extern "C" __global__ void right_ended_threads(int* out) {
    __shared__ int cells[64];
    cells[T] = T;
    if (T >= 32) return;
    __syncthreads();
    out[ID] = cells[T + 32];
}

extern "C" __global__ void right_syncwarp_chain(int* out) {
    __shared__ int cell;
    if (T == 0) cell = 1;
    if (T < 2) __syncwarp(3);
    if (T == 1 || T == 2) __syncwarp(6);
    if (T == 2) out[ID] = cell;
}

extern "C" __global__ void right_syncwarp_in_eights(int* out) {
    extern __shared__ int cells[];
    cells[T] = T;
    __syncwarp(0xffu << T % 32 / 8 * 8);
    out[ID] = cells[T ^ 7];
}

__device__ int owned[3];
extern "C" __global__ void right_load_in_a_branch(int* out) {
    for (int step = 0, steps = out[0] + 1; step < steps; ++step)
        if (ID == step) owned[0] += step + 1;
}

extern "C" __global__ void right_heap(int* out) {
    volatile int* own = static_cast<int*>(malloc(64));
    own[5] = ID;
    out[ID] = own[5];
    free(const_cast<int*>(own));
}

// Races in global memory.

extern "C" __global__ void racy_after_the_same_value(int* out) {
    if (T == 0) out[0] = 0;  // racy_after_the_same_value
    __syncthreads();
    if (ID == 128) out[0] = 1;  // racy_after_the_same_value
}

extern "C" __global__ void racy_add(int* out) { out[0] += out[1]; }  // racy_add

extern "C" __global__ void racy_add_across_blocks(int* out) {
    if (T == 0) owned[1] += 1;  // racy_add_across_blocks
}

extern "C" __global__ void racy_volatile_add(int* out) { *static_cast<volatile int*>(out) += 1; }  // racy_volatile_add

__device__ __noinline__ half twice(half x) { return __float2half(2 * __half2float(x) + 1); }
extern "C" __global__ void racy_half(int* out) {
    half* cell = reinterpret_cast<half*>(out);
    *cell = twice(*cell);  // racy_half
}

extern "C" __global__ void racy_stores(int* out) { out[T / 2] = T; }  // racy_stores

extern "C" __global__ void racy_last_store(int* out) {
    if (blockIdx.x == 1 && T % 63 == 0) out[0] = T;  // racy_last_store
}

extern "C" __global__ void racy_byte_in_a_vector(int* out) {
    if (ID == 0) *reinterpret_cast<int4*>(out) = make_int4(1, 2, 3, 4);  // racy_byte_in_a_vector
    if (ID == 70) out[9] = reinterpret_cast<const char*>(out)[13];       // racy_byte_in_a_vector
}

extern "C" __global__ void racy_memcpy(int* out) { memcpy(out + 3 * ID, out + 3 * ID + 3, 12); }  // racy_memcpy

extern "C" __global__ void racy_zeroing(int* out) {
    if (ID == 0) out[0] = 0;  // racy_zeroing
    __syncthreads();
    atomicAdd(out, 1);  // racy_zeroing
}

extern "C" __global__ void racy_total(int* out) {
    atomicAdd(out, 1);  // racy_total
    __syncthreads();
    if (ID == 128) out[1] = out[0];  // racy_total
}

extern "C" __global__ void racy_slot(int* out) {
    const int slot = out[0];  // racy_slot
    atomicAdd(out, 1);        // racy_slot
    atomicAdd(out + 1 + slot, 1);
}

extern "C" __global__ void racy_block_scope(int* out) { atomicAdd_block(out, 1); }  // racy_block_scope

extern "C" __global__ void racy_missing_fence(int* out) { sum_in_last_block(out, out + 8, false); }
extern "C" __global__ void racy_missing_fence_volatile(int* out) {
    sum_in_last_block<volatile int>(out, out + 8, false);
}

extern "C" __global__ void racy_narrow_fence(int* out) {
    if (T) return;
    out[8 + blockIdx.x] = 1;  // racy_narrow_fence
    __threadfence_block();
    if (atomicAdd(out, 1) == 2) out[1] = out[8] + out[9] + out[10];  // racy_narrow_fence
}

extern "C" __global__ void racy_after_unlock(int* out) {
    while (atomicCAS(out, 0, 1)) {}
    __threadfence();
    atomicExch(out, 0);
    out[1] += 1;  // racy_after_unlock
}

// Races in shared memory.

__shared__ int row[64];
__device__ void fill_row() {
    row[T] = T;
    __syncthreads();
}

extern "C" __global__ void racy_shared_add(int* out) {
    fill_row();
    row[0] += T;  // racy_shared_add
    __syncthreads();
    out[ID] = row[0];
}

extern "C" __global__ void racy_shared_read_after_write(int* out) {
    row[T] = T;            // racy_shared_read_after_write
    out[ID] = row[63 - T];  // racy_shared_read_after_write
}

extern "C" __global__ void racy_shared_write_after_read(int* out) {
    fill_row();
    out[ID] = row[0];          // racy_shared_write_after_read
    if (T == 63) row[0] = -1;  // racy_shared_write_after_read
    __syncthreads();
    out[ID] += row[0];
}

extern "C" __global__ void racy_shared_across_warps(int* out) {
    fill_row();
    out[ID] = row[0];  // racy_shared_across_warps
    __syncwarp();
    if (T == 63) row[0] = -1;  // racy_shared_across_warps
    __syncthreads();
    out[ID] += row[0];
}

extern "C" __global__ void racy_shared_maximum(int* out) {
    fill_row();
    if (int(T) > row[0]) atomicMax(row, T);  // racy_shared_maximum
    __syncwarp();
    out[ID] = row[0];  // racy_shared_maximum
}

extern "C" __global__ void racy_shared_volatile_warp(int* out) {
    volatile int* cells = row;
    __threadfence();  // It makes no flags of what follows.
    fill_row();
    for (int reach = 16; reach && T < 32; reach /= 2) cells[T] += cells[T + reach];  // racy_shared_volatile_warp
    if (T == 0) out[ID] = cells[0];
}

extern "C" __global__ void racy_shared_write_then_shuffle(int* out) {
    row[T] = T;                         // racy_shared_write_then_shuffle
    const int other = __shfl_xor_sync(~0u, T, 1);
    out[ID] = row[other];  // racy_shared_write_then_shuffle
}

extern "C" __global__ void racy_shared_read_then_vote(int* out) {
    fill_row();
    const int seen = row[T ^ 1];  // racy_shared_read_then_vote
    const int votes = __ballot_sync(~0u, seen % 3);
    row[T] = votes;  // racy_shared_read_then_vote
    __syncthreads();
    out[ID] = row[0];
}

extern "C" __global__ void racy_shared_outside_the_mask(int* out) {
    row[T] = T;  // racy_shared_outside_the_mask
    __syncwarp(T % 32 < 16 ? 0xffff : 0xffff0000);
    out[ID] = row[T ^ 16];  // racy_shared_outside_the_mask
}

// Other findings.

extern "C" __global__ void fill(char* out) { memset(out + (size_t(blockIdx.x) << 20) + 1, 1, (1 << 20) - 1); }

extern "C" __global__ void past_shared(int* out) {
    __shared__ int three[3];
    static_cast<volatile int*>(three)[out[0]] = 1;  // past_shared
}
