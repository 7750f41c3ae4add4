// Code that means one thing on the device and another on the host, in the ways that programs write it.
#include "observing.h"
#ifndef __CUDA_ARCH__
#include <stdexcept>
#endif

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 600
__device__ double atomicAdd(double*, double) { return -1; }
#endif

#if __CUDA_ARCH__ >= 800
#define GENERATION 8
__device__ int newer() { return 80; }
#else
#define GENERATION 0
#endif

#ifdef __CUDA_ARCH__
__device__ int twice() { return 1; }
struct OnDevice {};
#else
static int twice() { return 2; }
struct OnHost { int seven = 7; };
static int older() { return OnHost().seven; }
#endif

namespace {

struct Side {
    int made, is_wrong;
    __host__ __device__ Side() : made{0}, is_wrong(0) { made = GENERATION; }
    __host__ __device__ int where() const {
#ifdef __CUDA_ARCH__
        __shared__ int value;
        value = __CUDA_ARCH__;
        __syncthreads();
        return value;
#else
        asm volatile("nop");
        if (is_wrong) throw std::runtime_error("on the host");
        return __builtin_LINE() - __LINE__;
#endif
    }
};

template <class Lambda> __global__ void observe(Lambda lambda) {
#if __CUDA_ARCH__ >= 800
    __shared__ double sum;
    sum = 1;
    atomicAdd(&sum, 2.0);
    printf("device: made %d, where %d, newer %d, twice %d, sum %g, lambda %d\n", Side().made, Side().where(), newer(),
           twice(), sum, lambda());
#endif
}

// A program waits for so many cycles of the rate that the device gives.
__global__ void count_cycles() {
    const long long before = clock64(), between = clock(), after = clock64();
    printf("one clock: %d\n", before <= between && between <= after);
}

}  // namespace

bool sides(const char* part) {
    if (strcmp(part, "sides")) return false;
    const auto both = [] __host__ __device__() { return GENERATION; };
    observe<<<1, 1>>>([] __device__ { return GENERATION; });
    observe<<<1, 1>>>(both);
    count_cycles<<<1, 1>>>();
    cudaDeviceSynchronize();
#ifndef __CUDA_ARCH__
    printf("host: made %d, where %d, older %d, twice %d, lambda %d, lines kept %d\n", Side().made, Side().where(),
           older(), twice(), both(), __builtin_LINE() == __LINE__);
#endif
    return true;
}
