// What an ordinary .cu file gets from nvcc, or through includes that only its host code needed.
#pragma once

#define M_E 2.718281828459045
#define M_LOG2E 1.4426950408889634
#define M_LOG10E 0.4342944819032518
#define M_LN2 0.6931471805599453
#define M_LN10 2.302585092994046
#define M_PI 3.141592653589793
#define M_PI_2 (M_PI / 2)
#define M_PI_4 (M_PI / 4)
#define M_1_PI 0.3183098861837907
#define M_2_PI (2 * M_1_PI)
#define M_2_SQRTPI 1.1283791670955126
#define M_SQRT2 1.4142135623730951
#define M_SQRT1_2 (M_SQRT2 / 2)

#define C10_DEVICE __device__
#define C10_HOST_DEVICE __host__ __device__

#ifndef __NVCC__
#define __NVCC__ 1
#endif
#ifndef __CUDA_ARCH_LIST__
#define __CUDA_ARCH_LIST__ __CUDA_ARCH__
#endif

#ifdef __CUDACC_RTC__
#include "kp_nvrtc_library.h"
#else
#include <cfloat>
#include <climits>
#include <cuda.h>
#include <cuda_runtime.h>
#ifndef KP_HAS_OWN_INTEGERS
#include <cstdint>
#include <sys/types.h>
#endif
#ifdef KP_USES_STD
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>
#endif
#endif
