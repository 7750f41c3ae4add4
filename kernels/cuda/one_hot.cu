// OneHot. The output is [outer, depth, inner] and the indices are [outer, inner].
//
// A block fills a tile of shared memory with the off value, marks the few elements that are on, and
// copies the tile out. So an index is decoded once for a tile, and no output element is compared.
#include "numbers.cuh"
#include "vectors.cuh"

struct OneHotPlan {
  i64 tiles, count, depth;
  i64 negative_shift;  // Added to a negative index: depth, or 0 where those select nothing.
  i64 index_type;
  Divisor<i64> inner;
  Divisor<i64> slab;  // depth * inner
  // For one_hot_planes: a tile has 2^width_shift vectors of each of its classes.
  i64 width_shift;
  Divisor<i64> tiles_across, tiles_down;
};

template <class Integer>
__device__ __forceinline__ i64 to_index(Integer index) {
  return index;
}

// What no int64 can hold, NaN included, selects nothing.
constexpr i64 kNoIndex = ~0ull >> 1;
__device__ __forceinline__ i64 to_index(u64 index) { return min(index, u64(kNoIndex)); }
__device__ __forceinline__ i64 to_index(f64 index) { return fabs(index) < 0x1p63 ? i64(index) : kNoIndex; }
__device__ __forceinline__ i64 to_index(f32 index) { return to_index(f64(index)); }

// The class that index number `position` selects. One outside [0, depth) is nobody's.
__device__ __forceinline__ i64 class_at(void* indices, i64 position, const OneHotPlan& plan) {
  i64 index;
  visit_numbers(indices, plan.index_type, [&](auto* typed) { index = to_index(widen(typed[position])); });
  return index < 0 ? index + plan.negative_shift : index;
}

template <class T, int kVectors>
struct Tile {
  uint4 vectors[kVectors * kMaxThreads];

  // A thread clears the same vectors that it later copies out, so the next tile needs no barrier first.
  __device__ __forceinline__ uint4& own(int step) { return vectors[step * blockDim.x + threadIdx.x]; }

  __device__ __forceinline__ void clear(T off) {
#pragma unroll
    for (int step = 0; step < kVectors; ++step) own(step) = broadcast(off);
    __syncthreads();
  }

  __device__ __forceinline__ void mark(int element, T on) { reinterpret_cast<T*>(vectors)[element] = on; }
};

// For a short inner axis: a tile is a run of the output, and looks at the indices of the slabs it touches.
template <class T, int kVectors>
__global__ void __launch_bounds__(kMaxThreads)
    one_hot_runs(T* out, void* indices, const T* values, Literal literal, OneHotPlan plan) {
  __shared__ Tile<T, kVectors> staged;
  const T off = small_input(values, literal, 0), on = small_input(values, literal, 1);
  const int length = kVectors * blockDim.x * kLanes<T>;
  for (i64 tile = blockIdx.x; tile < plan.tiles; tile += gridDim.x) {
    const i64 start = tile * length - lead_of(out);
    const i64 begin = plan.slab.quotient(max(start, i64(0))) * plan.inner.value;
    const i64 end = (plan.slab.quotient(min(start + length, plan.count) - 1) + 1) * plan.inner.value;
    staged.clear(off);
    for (i64 position = begin + threadIdx.x; position < end; position += blockDim.x) {
      const i64 chosen = class_at(indices, position, plan);
      if (u64(chosen) >= u64(plan.depth)) continue;
      i64 outer = position;
      const i64 column = plan.inner.pop_digit(outer);
      const i64 element = outer * plan.slab.value + chosen * plan.inner.value + column - start;
      if (u64(element) < u64(length)) staged.mark(element, on);
    }
    __syncthreads();
#pragma unroll
    for (int step = 0; step < kVectors; ++step) {
      store_clipped(out, plan.count, vector_start<kVectors>(out, tile, step), staged.own(step));
    }
  }
}

// For a long inner axis: a tile is the same columns of several classes. Each class's row is moved left
// by its own lead, so that its vectors are aligned even where `inner` is odd.
template <class T, int kVectors>
__global__ void __launch_bounds__(kMaxThreads)
    one_hot_planes(T* out, void* indices, const T* values, Literal literal, OneHotPlan plan) {
  __shared__ Tile<T, kVectors> staged;
  const T off = small_input(values, literal, 0), on = small_input(values, literal, 1);
  const i64 inner = plan.inner.value;
  const int width = kLanes<T> << plan.width_shift;
  const int height = kVectors * blockDim.x >> plan.width_shift;
  for (i64 tile = blockIdx.x; tile < plan.tiles; tile += gridDim.x) {
    i64 outer = tile;
    const i64 left = plan.tiles_across.pop_digit(outer) * width;
    const i64 top = plan.tiles_down.pop_digit(outer) * height;
    const int rows = min(i64(height), plan.depth - top);
    T* const first_row = out + outer * plan.slab.value + top * inner;
    const i64 begin = max(left - 2 * kLanes<T>, i64(0)), end = min(left + width, inner);
    staged.clear(off);
    for (i64 column = begin + threadIdx.x; column < end; column += blockDim.x) {
      const u64 row = u64(class_at(indices, outer * inner + column, plan)) - top;
      if (row >= u64(rows)) continue;
      const int element = column - left + lead_of(first_row + row * inner);
      if (u32(element) < u32(width)) staged.mark(row * width + element, on);
    }
    __syncthreads();
#pragma unroll
    for (int step = 0; step < kVectors; ++step) {
      const int vector = step * blockDim.x + threadIdx.x;
      const int row = vector >> plan.width_shift;
      if (row >= rows) break;
      T* const row_out = first_row + row * inner;
      const int element = vector * kLanes<T> - row * width;
      store_clipped(row_out, inner, left + element - lead_of(row_out), staged.own(step));
    }
  }
}
