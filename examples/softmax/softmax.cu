// Softmax with a warp for each row. The tensor is [outer, length, inner], and a row runs along the middle axis.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <cstdint>
#include <type_traits>

#include "warp.cuh"

namespace example {

template <class T>
__global__ void softmax(const T* __restrict__ x, T* __restrict__ y, int64_t rows, int64_t length, int64_t inner) {
    using Wide = std::conditional_t<std::is_same_v<T, double>, double, float>;
    const int64_t row = int64_t(blockIdx.x) * blockDim.y + threadIdx.y;
    if (row >= rows) return;  // The whole warp leaves, so no shuffle waits for it.
    const int64_t start = row / inner * length * inner + row % inner;
    x += start;
    y += start;

    // With the maximum taken off, no exponential overflows.
    Wide top = Wide(x[0]);
    for (int64_t i = threadIdx.x; i < length; i += kWarpSize) top = fmax(top, Wide(x[i * inner]));
    top = warp_max(top);

    Wide total = 0;
    for (int64_t i = threadIdx.x; i < length; i += kWarpSize) total += exp(Wide(x[i * inner]) - top);
    total = warp_sum(total);

    for (int64_t i = threadIdx.x; i < length; i += kWarpSize) y[i * inner] = T(exp(Wide(x[i * inner]) - top) / total);
}

// What a program calls. kernelproof leaves it out, and rules.py does the same in Python.
template <class T>
cudaError_t launch_softmax(const T* x, T* y, int64_t outer, int64_t length, int64_t inner, cudaStream_t stream) {
    const int64_t rows = outer * inner;
    if (rows == 0 || length == 0) return cudaSuccess;
    const dim3 block(kWarpSize, 4);
    softmax<<<unsigned((rows + block.y - 1) / block.y), block, 0, stream>>>(x, y, rows, length, inner);
    return cudaGetLastError();
}

template cudaError_t launch_softmax(const __half*, __half*, int64_t, int64_t, int64_t, cudaStream_t);
template cudaError_t launch_softmax(const __nv_bfloat16*, __nv_bfloat16*, int64_t, int64_t, int64_t, cudaStream_t);
template cudaError_t launch_softmax(const float*, float*, int64_t, int64_t, int64_t, cudaStream_t);
template cudaError_t launch_softmax(const double*, double*, int64_t, int64_t, int64_t, cudaStream_t);

}  // namespace example
