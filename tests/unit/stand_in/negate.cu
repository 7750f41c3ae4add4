template <class T> __device__ bool sets_every_bit(T dividend, T zero) {
    volatile T quotient = dividend / zero, remainder = dividend % zero;  // Or the compiler rules the result out.
    return quotient == T(-1) && remainder == T(-1);
}

// `fault` plants one, so that a single build serves every test.
extern "C" __global__ void negate(const float* x, float* y, int count, int fault) {
    const int index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index < count + (fault == 1)) y[index] = -x[index < count ? index : 0];
    if (fault == 2 && index < count) y[0] = -x[0] + index;
    if (fault == 3) asm volatile("membar.gl;");
    if (fault == 4 && index < count)
        y[index] = sets_every_bit<unsigned char>(count, x[0] - 1) + sets_every_bit<unsigned short>(count, x[0] - 1) +
                   sets_every_bit<int>(count, x[0] - 1) + sets_every_bit<unsigned long long>(count, x[0] - 1);
}
