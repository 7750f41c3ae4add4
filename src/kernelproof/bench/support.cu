// The benchmark's own kernels: inputs, sampling, and the two rates that define the memory limit.
#include "numbers.cuh"

__device__ __forceinline__ i64 thread_number() { return i64(blockIdx.x) * blockDim.x + threadIdx.x; }

// SplitMix64 of the position, as a number in [0, 1).
__device__ __forceinline__ f64 random_fraction(u64 seed, u64 position) {
  u64 bits = (seed << 40) + (position + 1) * 0x9e3779b97f4a7c15ull;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9ull;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111ebull;
  return ((bits ^ bits >> 31) >> 11) * 0x1p-53;
}

extern "C" __global__ void uniform(void* out, i64 count, int dtype, u64 seed, f64 low, f64 high) {
  const i64 position = thread_number();
  if (position >= count) return;
  const f64 value = low + (high - low) * random_fraction(seed, position);
  visit_numbers(out, dtype, [&](auto* typed) { convert(value, typed[position]); });
}

struct GridLayout {
  i64 along[3];    // x first
  i64 strides[3];  // x first
  i64 batch_stride;
  i64 coordinate_stride;
};

// The identity grid plus 0.05 sin(3c), where c is the same point with its axes reversed.
extern "C" __global__ void smooth_grid(void* out, i64 points, int dtype, int rank, GridLayout layout) {
  const i64 point = thread_number();
  if (point >= points) return;
  f64 identity[3];
  i64 rest = point, place = 0;
  for (int axis = 0; axis < rank; rest /= layout.along[axis++]) {
    identity[axis] = (2.0 * (rest % layout.along[axis]) + 1) / layout.along[axis] - 1;
    place += rest % layout.along[axis] * layout.strides[axis];
  }
  place += rest * layout.batch_stride;
  for (int axis = 0; axis < rank; ++axis) {
    const f64 value = identity[axis] + 0.05 * sin(3 * identity[rank - 1 - axis]);
    visit_floats(out, dtype, [&](auto* typed) { convert(value, typed[place + axis * layout.coordinate_stride]); });
  }
}

extern "C" __global__ void take(u8* out, i64 bytes, const u8* data, const i64* positions, int itemsize) {
  const i64 byte = thread_number();
  if (byte < bytes) out[byte] = data[positions[byte / itemsize] * itemsize + byte % itemsize];
}

extern "C" __global__ void copy_vectors(uint4* out, i64 count, const uint4* data) {
  if (thread_number() < count) out[thread_number()] = data[thread_number()];
}

extern "C" __global__ void fill_vectors(uint4* out, i64 count, u32 word) {
  if (thread_number() < count) out[thread_number()] = make_uint4(word, word, word, word);
}

extern "C" __global__ void fill_bytes(u8* out, i64 count, u8 byte) {
  if (thread_number() < count) out[thread_number()] = byte;
}

// Keeps the stream busy while the host queues what is to be timed.
extern "C" __global__ void hold(void*, i64, i64 cycles) {
  const i64 start = clock64();
  while (thread_number() == 0 && clock64() - start < cycles) {
  }
}
