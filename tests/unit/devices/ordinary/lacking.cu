// Kernels that the host device can run, beside others that only a GPU can.
#include <cuda/std/limits>
#include <cuda_fp16.h>
#include <mma.h>

using namespace nvcuda;

int main() {
    return 0;
}

__device__ int lane() {
    int number;
    asm("mov.u32 %0, %%laneid;" : "=r"(number));
    return number;
}

__device__ int limit() {
    asm volatile("" ::: "memory");
    return cuda::std::numeric_limits<signed char>::max();
}

__global__ void plain(double* out) { *out = limit(); }
__global__ void ptx(double* out) { *out = lane(); }

template <int Which> __global__ void chosen(double* out) {
    int value = limit();
    if constexpr (Which) asm volatile("mov.u32 %0, %%smid;" : "=r"(value));
    *out = value;
}

__global__ void library(double* out) {
    wmma::fragment<wmma::accumulator, 16, 16, 16, float> sums;
    wmma::fill_fragment(sums, 1);
    *out = sums.x[0];
}

__global__ void unlisted(double* out) { *out = __clusterDimIsSpecified(); }
