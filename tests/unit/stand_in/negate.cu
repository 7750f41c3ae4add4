// `fault` plants one, so that a single build serves every test.
extern "C" __global__ void negate(const float* x, float* y, int count, int fault) {
    const int index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index < count + (fault == 1)) y[index] = -x[index < count ? index : 0];
    if (fault == 2 && index < count) y[0] = -x[0] + index;
    if (fault == 3) asm volatile("membar.gl;");
}
