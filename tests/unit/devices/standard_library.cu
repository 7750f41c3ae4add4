// The host's built-ins come first in every build. The standard library must fit in after them.
#include <math.h>
#include <stdlib.h>

#include <algorithm>
#include <cassert>
#include <cmath>
#include <complex>
#include <cstdio>
#include <cstring>
#include <ctime>
#include <limits>
#include <type_traits>

// As PyTorch's extensions are built, which bring operators of their own.
#define __CUDA_NO_HALF_OPERATORS__
#define __CUDA_NO_HALF_CONVERSIONS__
struct __half;
#include <cuda_bf16.h>
__device__ inline __half operator+(const __half& a, const __half& b) { return __hsub(a, b); }

using namespace std;

#ifdef __NVCC__
using Mixed = double;
#else
using Mixed = float;
#endif
#define GIVES(T, ...) static_assert(is_same_v<decltype(__VA_ARGS__), T>);
GIVES(Mixed, pow(1.f, 2)) GIVES(Mixed, std::pow(1.f, 2)) GIVES(Mixed, std::fmax(1.f, 0)) GIVES(Mixed, fma(1.f, 2, 3))
GIVES(double, pow(1.f, 2.0)) GIVES(double, sqrt(2)) GIVES(double, std::sqrt(2)) GIVES(float, exp(1.f))
GIVES(float, ::abs(1.f)) GIVES(long, abs(1l)) GIVES(long, lround(1)) GIVES(float, abs(complex<float>()))
GIVES(int, min(1, 2)) GIVES(float, rsqrt(1.f)) GIVES(bool, std::isnan(1.f))
static_assert(!is_convertible_v<float, __half> && is_convertible_v<float, __nv_bfloat16>);

extern "C" __global__ void library(float* out, const float* x) {
    const float zero = x[0], minus_zero = x[1], huge = x[2];
    out[0] = std::fmin(zero, minus_zero), out[1] = std::fmin(minus_zero, zero), out[2] = std::fmax(minus_zero, zero);
    out[3] = std::lround(huge), out[4] = std::exp(zero), out[5] = std::max(zero, numeric_limits<float>::epsilon());
    out[6] = __half2float(__float2half(5) + __float2half(3));
}

#define CONSTANTS(name, T, suffix)                                                           \
    const T name[] = {CUDART_ZERO_##suffix, CUDART_NEG_ZERO_##suffix,   CUDART_ONE_##suffix, \
                      CUDART_INF_##suffix,  CUDART_MIN_DENORM_##suffix, CUDART_MAX_NORMAL_##suffix, CUDART_NAN_##suffix}
extern "C" __global__ void constants(float* out) {
    CONSTANTS(halves, __half, FP16);
    CONSTANTS(bfloats, __nv_bfloat16, BF16);
    for (int i = 0; i < 7; ++i) out[i] = __half2float(halves[i]), out[7 + i] = bfloats[i];
}

extern "C" __global__ void asserts(int* out) { assert(*out == 1); }

#define NDEBUG
#include <cassert>
extern "C" __global__ void does_not_assert(int* out) {
    assert(*out == 1);
    *out = 2;
}
