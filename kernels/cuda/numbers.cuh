// Conversions between element types and the floating-point type that a kernel computes in.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "common.cuh"

using f16 = __half;
using bf16 = __nv_bfloat16;
using f32 = float;
using f64 = double;

// onnx.TensorProto's numbers.
enum DataType {
  kFloat32 = 1,
  kUint8 = 2,
  kInt8 = 3,
  kUint16 = 4,
  kInt16 = 5,
  kInt32 = 6,
  kInt64 = 7,
  kFloat16 = 10,
  kFloat64 = 11,
  kUint32 = 12,
  kUint64 = 13,
  kBfloat16 = 16,
};

template <class T>
__device__ __forceinline__ T widen(T element) {
  return element;
}
__device__ __forceinline__ f32 widen(f16 element) { return __half2float(element); }
__device__ __forceinline__ f32 widen(bf16 element) { return __bfloat162float(element); }

// Integers truncate and saturate, and NaN becomes 0.
template <class Integer>
struct Narrow {
  static constexpr bool kSigned = Integer(-1) < 0;
  static constexpr Integer kHighest = ~0ull >> (64 - 8 * sizeof(Integer) + kSigned);
  static constexpr Integer kLowest = ~kHighest;

  static __device__ __forceinline__ Integer from(f64 value) {
    if (value >= f64(kHighest)) return kHighest;
    if (value < f64(kLowest)) return kLowest;
    return value == value ? Integer(value) : 0;
  }
};
template <>
struct Narrow<f64> {
  static __device__ __forceinline__ f64 from(f64 value) { return value; }
};
template <>
struct Narrow<f32> {
  static __device__ __forceinline__ f32 from(f32 value) { return value; }
};
template <>
struct Narrow<f16> {
  static __device__ __forceinline__ f16 from(f32 value) { return __float2half_rn(value); }
};
template <>
struct Narrow<bf16> {
  static __device__ __forceinline__ bf16 from(f32 value) { return __float2bfloat16_rn(value); }
};

template <class Real, class T>
__device__ __forceinline__ void convert(Real value, T& element) {
  element = Narrow<T>::from(value);
}

// Calls `visit` with `pointer` cast to its element type. One branch that a whole grid takes alike costs
// little, and saves building a kernel for each type.
template <class Visitor>
__device__ __forceinline__ void visit_floats(void* pointer, int dtype, Visitor visit) {
  if (dtype == kFloat32) {
    visit(static_cast<f32*>(pointer));
  } else if (dtype == kFloat16) {
    visit(static_cast<f16*>(pointer));
  } else if (dtype == kBfloat16) {
    visit(static_cast<bf16*>(pointer));
  } else {
    visit(static_cast<f64*>(pointer));
  }
}

template <class Visitor>
__device__ __forceinline__ void visit_numbers(void* pointer, int dtype, Visitor visit) {
  switch (dtype) {
    case kInt64: return visit(static_cast<i64*>(pointer));
    case kInt32: return visit(static_cast<i32*>(pointer));
    case kInt16: return visit(static_cast<i16*>(pointer));
    case kInt8: return visit(static_cast<i8*>(pointer));
    case kUint64: return visit(static_cast<u64*>(pointer));
    case kUint32: return visit(static_cast<u32*>(pointer));
    case kUint16: return visit(static_cast<u16*>(pointer));
    case kUint8: return visit(static_cast<u8*>(pointer));
    default: return visit_floats(pointer, dtype, visit);
  }
}
