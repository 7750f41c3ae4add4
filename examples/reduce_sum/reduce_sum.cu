// ReduceSum in two passes, so that a long sum keeps many threads busy and still gives the same bits on every run.
// The first pass splits each sum into `parts` partial sums. The second adds those up in shared memory.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

// Some of a tensor's axes, the innermost first.
struct Axes {
    int count;
    long long lengths[MAX_AXES];
    long long strides[MAX_AXES];

    __device__ long long offset_of(long long index) const {
        long long offset = 0;
        for (int axis = 0; axis < count; ++axis) {
            offset += index % lengths[axis] * strides[axis];
            index /= lengths[axis];
        }
        return offset;
    }
};

// Both kernels take blocks of (parts, outputs) threads. `parts` is a power of two.
__device__ inline long long own_output() { return (long long)blockIdx.x * blockDim.y + threadIdx.y; }

template <class T, class Sum>
__global__ void partial_sums(const T* data, Sum* partials, Axes kept, Axes reduced, long long outputs,
                             long long terms) {
    const long long output = own_output();
    if (output >= outputs) return;
    const long long start = kept.offset_of(output);
    Sum sum = 0;
    for (long long term = threadIdx.x; term < terms; term += blockDim.x) {
        sum += Sum(data[start + reduced.offset_of(term)]);
    }
    partials[output * blockDim.x + threadIdx.x] = sum;
}

template <class T, class Sum>
__global__ void final_sums(const Sum* partials, T* result, long long outputs) {
    __shared__ Sum shared[THREADS];
    Sum* sums = shared + threadIdx.y * blockDim.x;
    const long long output = own_output();
    const unsigned part = threadIdx.x;
    if (output < outputs) sums[part] = partials[output * blockDim.x + part];
    for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
        __syncthreads();
        if (output < outputs && part < half) sums[part] += sums[part + half];
    }
    if (output < outputs && part == 0) result[output] = T(sums[0]);
}
