#include <vector>

#include "maths/signs.h"

#define LAUNCH_THREADS 64

template <class T>
__global__ void negate(const T* x, T* y, long long count) {
    long long i = blockIdx.x * blockDim.x + threadIdx.x;
#if GRID_STRIDE
    for (; i < count; i += gridDim.x * blockDim.x) y[i] = negated(x[i]);
#else
    if (i < count) y[i] = 0 - x[i];
#endif
}

__global__ void twice(float* y) { y[threadIdx.x] = doubled(y[threadIdx.x]); }

void launch_negate(const std::vector<float*>& buffers, long long count) {
    negate<<<blocks_for(count), LAUNCH_THREADS>>>(buffers[0], buffers[1], count);
}
