template <class T, int N> struct Tile { T cells[N]; };
__shared__ int at_file_scope[64];
extern __shared__ float dynamic_at_file_scope[];

template <class T> __device__ T mirrored(T value) {
    __shared__ alignas(16) Tile<T, 64> tile, /* two at once; */ spare[2];
    tile.cells[threadIdx.x] = value, spare[1].cells[threadIdx.x] = 0;
    __syncthreads();
    return tile.cells[63 - threadIdx.x] + spare[1].cells[0];
}

extern "C" __global__ void mirror(int* out) {
    extern __shared__ __align__(16) unsigned char bytes[];
    const int id = blockIdx.x * 64 + threadIdx.x;
    at_file_scope[threadIdx.x] = out[id];
    reinterpret_cast<float*>(bytes)[threadIdx.x] = 1000;
    const int value = mirrored(out[id]);
    out[id] = value + at_file_scope[63 - threadIdx.x] + dynamic_at_file_scope[63 - threadIdx.x];
}

extern "C" __global__ void votes(int* out) {
    out += threadIdx.x * 3;
    out[0] = __syncthreads_count(threadIdx.x % 3 == 0);
    out[1] = __syncthreads_or(threadIdx.x == 50) != 0;
    out[2] = __syncthreads_and(threadIdx.x != 50) != 0;
}

extern "C" __global__ void shuffles(unsigned* out) {
    const unsigned id = threadIdx.x;
    out += id * 6;
    out[0] = __shfl_sync(~0u, id, 3, 8), out[1] = __shfl_up_sync(~0u, id, 2);
    out[2] = __shfl_down_sync(~0u, id, 5, 16), out[3] = __shfl_xor_sync(~0u, double(id), 1);
    out[4] = __ballot_sync(~0u, id % 3 == 0);
    out[5] = id % 32 < 16 ? __shfl_sync(0xffff, id, 0) : __shfl_sync(0xffff0000, id, 31);
    __syncwarp();
}

extern "C" __global__ void early_exit(int* out) {
    __shared__ int seen[40];
    if (threadIdx.x >= 40) return;
    seen[threadIdx.x] = threadIdx.x;
    __syncthreads();
    out[threadIdx.x] = seen[39 - threadIdx.x];
}

extern "C" __global__ void unset_shared(unsigned* out) {
    __shared__ unsigned inner;
    out += blockIdx.x * 3;
    out[0] = inner, out[1] = at_file_scope[5], out[2] = __float_as_uint(dynamic_at_file_scope[1]);
    inner = at_file_scope[5] = dynamic_at_file_scope[1] = 1;
}

extern "C" __global__ void missing_barrier(int* out) {
    __shared__ int first;
    if (threadIdx.x == 0) first = 7;
    __syncwarp();
    out[threadIdx.x] = first;
}

// In any order, some thread waits for one that has not run.
extern "C" __global__ void relay(int* out) {
    __shared__ volatile int stage;
    if (threadIdx.x == 0) stage = 0;
    __syncthreads();
    if (threadIdx.x == 32) stage = 1;
    if (threadIdx.x == 0) {
        while (stage != 1) {}
        stage = 2;
    }
    if (threadIdx.x == 64)
        for (;;)
            if (stage == 2) break;
    if (threadIdx.x == 64)
        while (const int seen = *out ? 0 : stage) *out = seen;
}

extern "C" __global__ void arrival_order(int* out) { out[1 + atomicAdd(out, 1)] = blockIdx.x * blockDim.x + threadIdx.x; }

extern "C" __global__ void faulty(int* out, int fault) {
    __shared__ int four[4];
    if (fault == 0 && threadIdx.x % 2) __syncthreads();
    if (fault == 0) __syncthreads();  // Second barrier.
    if (fault == 1) threadIdx.x ? __syncthreads() : __syncwarp();
    if (fault == 2) *reinterpret_cast<int4*>(out + 1) = make_int4(1, 2, 3, 4);  // Misaligned.
    if (fault == 3) out[0] = *reinterpret_cast<volatile int*>(fault * 16);
    if (fault == 4) out[0] = 100 / out[1];
    if (fault == 5) assert(out[0] == 1);
    if (fault == 6) static_cast<volatile int*>(four)[threadIdx.x] = 1;
    if (fault == 7) dynamic_at_file_scope[threadIdx.x] = 1;
    if (fault == 8) __syncwarp(1);
}

extern "C" __global__ void least_by(long long* out, const long long* wide, const int* narrow) {
    out[0] = wide[0] / wide[1], out[1] = wide[2] % wide[3];
    out[2] = narrow[0] / narrow[1], out[3] = narrow[2] % narrow[3];
}
