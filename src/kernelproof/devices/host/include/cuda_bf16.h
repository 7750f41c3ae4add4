#pragma once
#include "kp/small_formats.h"
#include "kp/vectors.h"
#include "cuda_fp16.h"

#define __CUDA_BF16_H__
#define __CUDA_BF16_TYPES_EXIST__

#define KP_T __nv_bfloat16
#define KP_T2 __nv_bfloat162
#define KP_RAW __nv_bfloat16_raw
#define KP_RAW2 __nv_bfloat162_raw
#define KP_OTHER __half
#define KP_FORMAT kp::Format<8, 7>
#define KP_NAME(before, after) before##bfloat16##after
#define KP_IMPLICIT !defined(__CUDA_NO_BFLOAT16_CONVERSIONS__)
#define KP_OPERATORS !defined(__CUDA_NO_BFLOAT16_OPERATORS__)
#define KP_PAIR_OPERATORS !defined(__CUDA_NO_BFLOAT162_OPERATORS__)
#include "kp/narrow_types.h"
#include "kp/narrow_functions.h"

inline __nv_bfloat162 __bfloat162bfloat162(__nv_bfloat16 x) { return {x, x}; }

#ifndef CUDA_NO_BFLOAT16
using nv_bfloat16 = __nv_bfloat16;
using nv_bfloat162 = __nv_bfloat162;
#endif

#define CUDART_ZERO_BF16 __ushort_as_bfloat16(0x0000)
#define CUDART_NEG_ZERO_BF16 __ushort_as_bfloat16(0x8000)
#define CUDART_MIN_DENORM_BF16 __ushort_as_bfloat16(0x0001)
#define CUDART_ONE_BF16 __ushort_as_bfloat16(0x3f80)
#define CUDART_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7f7f)
#define CUDART_INF_BF16 __ushort_as_bfloat16(0x7f80)
#define CUDART_NAN_BF16 __ushort_as_bfloat16(0x7fff)
