#pragma once
#include "kp/small_formats.h"
#include "kp/vectors.h"

#define __CUDA_FP16_H__
#define __CUDA_FP16_TYPES_EXIST__

#define KP_T __half
#define KP_T2 __half2
#define KP_RAW __half_raw
#define KP_RAW2 __half2_raw
#define KP_OTHER __nv_bfloat16
#define KP_FORMAT kp::Format<5, 10>
#define KP_NAME(before, after) before##half##after
#define KP_IMPLICIT !defined(__CUDA_NO_HALF_CONVERSIONS__)
#define KP_OPERATORS !defined(__CUDA_NO_HALF_OPERATORS__)
#define KP_PAIR_OPERATORS !defined(__CUDA_NO_HALF2_OPERATORS__)
#include "kp/narrow_types.h"
#include "kp/narrow_functions.h"

inline __half2 __half2half2(__half x) { return {x, x}; }

#ifndef CUDA_NO_HALF
using half = __half;
using half2 = __half2;
using nv_half = __half;
using nv_half2 = __half2;
using __nv_half = __half;
using __nv_half2 = __half2;
using __nv_half_raw = __half_raw;
using __nv_half2_raw = __half2_raw;
#endif

#define CUDART_ZERO_FP16 __ushort_as_half(0x0000)
#define CUDART_NEG_ZERO_FP16 __ushort_as_half(0x8000)
#define CUDART_MIN_DENORM_FP16 __ushort_as_half(0x0001)
#define CUDART_ONE_FP16 __ushort_as_half(0x3c00)
#define CUDART_MAX_NORMAL_FP16 __ushort_as_half(0x7bff)
#define CUDART_INF_FP16 __ushort_as_half(0x7c00)
#define CUDART_NAN_FP16 __ushort_as_half(0x7fff)
