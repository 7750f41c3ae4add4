#include "../given.h"
#include "searched.h"

extern "C" __global__ void conditions(int* out) {
  out[0] = GIVEN, out[1] = SEARCHED, out[2] = ABSOLUTE, out[3] = AGAIN;
#if defined(__GNUC__) || defined(__linux__)
  out[4] = 1;
#endif
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  out[5] = 1;
#endif
#ifdef __cplusplus
  out[6] = __cplusplus;
#endif
}

extern "C" __global__ void through_libm(float* out) { sincosf(out[0], out, out + 1); }
