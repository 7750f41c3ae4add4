// Outputs are written as aligned 16-byte vectors, whatever the alignment of their first element.
#pragma once

#include "common.cuh"

template <class T>
constexpr int kLanes = 16 / sizeof(T);

template <class T, int kCount = kLanes<T>>
struct alignas(kCount * sizeof(T)) Vector {
  T lane[kCount];
};

__device__ __forceinline__ bool is_vector_aligned(const void* pointer) {
  return reinterpret_cast<u64>(pointer) % 16 == 0;
}

// Elements between the start of a 32-byte memory sector and `pointer`. Vectors are counted from there,
// so that no two warps share a sector.
template <class T>
__device__ __forceinline__ int lead_of(const T* pointer) {
  return reinterpret_cast<u64>(pointer) % 32 / sizeof(T);
}

// Vectors travel as uint4: the compiler would split one of narrow lanes into several accesses.
template <class T>
__device__ __forceinline__ uint4 pack(const Vector<T>& vector) {
  uint4 bits;
  memcpy(&bits, &vector, sizeof bits);
  return bits;
}

template <class T>
__device__ __forceinline__ Vector<T> load_vector(const T* address) {
  const uint4 bits = *reinterpret_cast<const uint4*>(address);
  Vector<T> vector;
  memcpy(&vector, &bits, sizeof bits);
  return vector;
}

template <class T>
__device__ __forceinline__ uint4 broadcast(T element) {
  Vector<T> vector;
#pragma unroll
  for (int lane = 0; lane < kLanes<T>; ++lane) vector.lane[lane] = element;
  return pack(vector);
}

// Whether the cache should keep an output, or let go of it first and keep the inputs.
enum Caching { kKeep, kStream };

// An intrinsic, since the compiler may split a plain store that has lanes in common with a scalar one.
template <Caching kCaching = kKeep>
__device__ __forceinline__ void store_vector(void* address, uint4 bits) {
  uint4* const vector = static_cast<uint4*>(address);
  kCaching == kKeep ? __stwb(vector, bits) : __stcs(vector, bits);
}

// Stores the lanes of the vector at `first` that fall inside out[0, count).
template <Caching kCaching = kKeep, class T, class Index>
__device__ __forceinline__ void store_clipped(T* out, Index count, Index first, uint4 bits) {
  if (first >= 0 && first + kLanes<T> <= count) {
    store_vector<kCaching>(out + first, bits);
  } else if (first < count) {
    Vector<T> vector;
    memcpy(&vector, &bits, sizeof bits);
    // This is rare. Unrolled, it would make the compiler keep the lanes apart on the usual path too.
#pragma unroll 1
    for (Index at = max(first, Index(0)); at < min(first + kLanes<T>, count); ++at) {
      out[at] = vector.lane[at - first];
    }
  }
}

// A block works on one tile at a time: `kVectors` vectors for each thread, neighbours side by side.
// This is where the calling thread's vector number `step` starts, which may be outside the output.
template <int kVectors, class T, class Index>
__device__ __forceinline__ Index vector_start(const T* out, Index tile, int step) {
  const Index vector = (tile * kVectors + step) * blockDim.x + threadIdx.x;
  return vector * kLanes<T> - lead_of(out);
}
