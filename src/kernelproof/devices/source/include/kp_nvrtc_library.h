// The part of the standard library that device code uses. NVRTC has none.
#pragma once

#pragma nv_diag_suppress 47  // A macro of these may be defined again.

#define __linux__ 1
#define CUDA_VERSION CUDART_VERSION
typedef struct CUstream_st* cudaStream_t;

#ifndef KP_HAS_OWN_INTEGERS
// Under nvcc these four are long. Some of CUDA's headers would make them long long, so they get other names.
#define int64_t kp_other_int64_t
#define uint64_t kp_other_uint64_t
#define intptr_t kp_other_intptr_t
#define uintptr_t kp_other_uintptr_t
#if __has_include(<cuda/std/cstdint>)
#include <cuda/std/cstdint>
#endif
#ifdef KP_USES_PIPELINE
#include <cuda_awbarrier.h>
#include <cuda_pipeline.h>
#endif
#undef int64_t
#undef uint64_t
#undef intptr_t
#undef uintptr_t
#define KP_INTEGERS(bits, Value) typedef signed Value int##bits##_t; typedef unsigned Value uint##bits##_t;
KP_INTEGERS(8, char) KP_INTEGERS(16, short) KP_INTEGERS(32, int) KP_INTEGERS(64, long) KP_INTEGERS(ptr, long)
#ifdef _LIBCUDACXX_BEGIN_NAMESPACE_STD
_LIBCUDACXX_BEGIN_NAMESPACE_STD using ::int64_t, ::uint64_t, ::intptr_t, ::uintptr_t; _LIBCUDACXX_END_NAMESPACE_STD
#else
namespace cuda::std { using ::int64_t, ::uint64_t, ::intptr_t, ::uintptr_t; }
#endif
typedef long ssize_t;
typedef unsigned short ushort;
typedef unsigned uint;
typedef unsigned long ulong;
#endif

#define CHAR_BIT 8
#define SCHAR_MIN (-128)
#define SCHAR_MAX 127
#define UCHAR_MAX 255
#define SHRT_MIN (-32768)
#define SHRT_MAX 32767
#define USHRT_MAX 65535
#define INT_MIN (-INT_MAX - 1)
#define INT_MAX 2147483647
#define UINT_MAX 4294967295U
#define LONG_MIN (-LONG_MAX - 1)
#define LONG_MAX 9223372036854775807L
#define ULONG_MAX 18446744073709551615UL
#define LLONG_MIN (-LLONG_MAX - 1)
#define LLONG_MAX 9223372036854775807LL
#define ULLONG_MAX 18446744073709551615ULL
#define INT8_MIN SCHAR_MIN
#define INT8_MAX SCHAR_MAX
#define UINT8_MAX UCHAR_MAX
#define INT16_MIN SHRT_MIN
#define INT16_MAX SHRT_MAX
#define UINT16_MAX USHRT_MAX
#define INT32_MIN INT_MIN
#define INT32_MAX INT_MAX
#define UINT32_MAX UINT_MAX
#define INT64_MIN LONG_MIN
#define INT64_MAX LONG_MAX
#define UINT64_MAX ULONG_MAX
#define SIZE_MAX ULONG_MAX
#define INT32_C(value) value
#define UINT32_C(value) value##U
#define INT64_C(value) value##L
#define UINT64_C(value) value##UL

#define FLT_EPSILON 0x1p-23f
#define FLT_MIN 0x1p-126f
#define FLT_MAX 0x1.fffffep127f
#define FLT_TRUE_MIN 0x1p-149f
#define FLT_MANT_DIG 24
#define FLT_MIN_EXP (-125)
#define FLT_MAX_EXP 128
#define MAXFLOAT FLT_MAX
#define DBL_MANT_DIG 53
#define DBL_MIN_EXP (-1021)
#define DBL_MAX_EXP 1024
#define DBL_EPSILON 0x1p-52
#define DBL_MIN 0x1p-1022
#define DBL_MAX 0x1.fffffffffffffp1023
#define INFINITY __builtin_bit_cast(float, 0x7f800000)
#define NAN __builtin_bit_cast(float, 0x7fc00000)
#define HUGE_VALF INFINITY
#define HUGE_VAL double(INFINITY)

#include "kp_nvrtc_promotions.h"

#ifdef KP_USES_STD  // CUDA's C++ library takes longer to read than most kernels.
#include "kp_nvrtc_std.h"
#endif
