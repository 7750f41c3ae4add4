// OneHot. The output is [outer, depth, inner] and the indices are [outer, inner].
//
// A block fills a tile of shared memory with the off value, marks the few elements that are on, and
// copies the tile out. So an index is decoded once for a tile, and no output element is compared.
#include "numbers.cuh"
#include "vectors.cuh"

// Where the indices lie, by their row-major number.
struct IndexLayout {
  i64 divided;  // All axes but the outermost, which takes what is left of the number.
  i64 outer_stride;
  struct {
    Divisor<i64> length;
    i64 stride;
  } axes[48];  // Innermost first. More, of 2 elements each, would give an output that no machine holds.

  __device__ __forceinline__ i64 offset(i64 number) const {
    i64 sum = 0;
#pragma unroll 1
    for (int axis = 0; axis < divided; ++axis) sum += axes[axis].length.pop_digit(number) * axes[axis].stride;
    return sum + number * outer_stride;
  }
};

struct OneHotPlan {
  i64 tiles, count, index_count, depth;
  i64 negative_shift;  // Added to a negative index: depth, or 0 where those select nothing.
  i64 index_type;
  Divisor<i64> inner;
  Divisor<i64> slab;  // depth * inner
  // For one_hot_planes.
  Divisor<i64> tiles_across, tiles_down;
  Divisor<i32> row_vectors;
  i32 tile_rows;
  IndexLayout indices;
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

// Calls mark(number, class) for each of the `count` indices from `first` that selects a class in
// [low, low + classes), with the class counted from `low`. A thread asks for several before it uses any.
template <bool kStrided, bool kPrefetch, class Mark>
__device__ __forceinline__ void for_each_hot(void* indices, i64 first, i64 count, i64 low, i64 classes,
                                             const OneHotPlan& plan, Mark mark) {
  constexpr int kBatch = 4;
  for (i64 start = threadIdx.x; start < count; start += kBatch * blockDim.x) {
    i64 batch[kBatch];
    visit_numbers(indices, plan.index_type, [&](auto* typed) {
#pragma unroll
      for (int i = 0; i < kBatch; ++i) {
        const i64 position = first + min(start + i * blockDim.x, count - 1);
        batch[i] = to_index(widen(typed[kStrided ? plan.indices.offset(position) : position]));
        // A read that has to go to memory queues behind the stores. So a run asks for a later one's indices.
        const i64 ahead = position + (1 << 20) / sizeof *typed;
        if (kPrefetch && !kStrided && ahead < plan.index_count) prefetch(typed + ahead);
      }
    });
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      const u64 chosen = u64(batch[i] < 0 ? batch[i] + plan.negative_shift : batch[i]) - low;
      if (chosen < u64(classes) && start + i * blockDim.x < count) mark(start + i * blockDim.x, i64(chosen));
    }
  }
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
template <class T, int kVectors, bool kStrided>
__global__ void __launch_bounds__(kMaxThreads)
    one_hot_runs(T* out, void* indices, const T* values, Literal literal, OneHotPlan plan) {
  __shared__ Tile<T, kVectors> staged;
  wait_for_earlier_kernels();
  const T off = small_input(values, literal, 0), on = small_input(values, literal, 1);
  const int length = kVectors * blockDim.x * kLanes<T>;
  for (const i64 tile : own_tiles(plan.tiles)) {
    const i64 start = tile * length - lead_of(out);
    const i64 first_slab = plan.slab.quotient(max(start, i64(0)));
    const i64 slabs = plan.slab.quotient(min(start + length, plan.count) - 1) + 1 - first_slab;
    const i64 inner = plan.inner.value, skipped = start - first_slab * plan.slab.value;
    staged.clear(off);
    const auto mark = [&](i64 number, i64 hot) {
      const i64 slab = inner == 1 ? number : plan.inner.quotient(number);
      const i64 element = (slab * (plan.depth - 1) + hot) * inner + number - skipped;
      if (u64(element) < u64(length)) staged.mark(element, on);
    };
    for_each_hot<kStrided, true>(indices, first_slab * inner, slabs * inner, 0, plan.depth, plan, mark);
    __syncthreads();
#pragma unroll
    for (int step = 0; step < kVectors; ++step) {
      store_clipped<kStream>(out, plan.count, vector_start<kVectors>(out, tile, step), staged.own(step));
    }
  }
}

// For a long inner axis: a tile is the same columns of several classes. Each class's row is moved left
// by its own lead, so that its vectors are aligned even where `inner` is odd.
template <class T, int kVectors, bool kStrided>
__global__ void __launch_bounds__(kMaxThreads)
    one_hot_planes(T* out, void* indices, const T* values, Literal literal, OneHotPlan plan) {
  __shared__ Tile<T, kVectors> staged;
  wait_for_earlier_kernels();
  const T off = small_input(values, literal, 0), on = small_input(values, literal, 1);
  const i64 inner = plan.inner.value;
  const int width = plan.row_vectors.value * kLanes<T>;
  for (const i64 tile : own_tiles(plan.tiles)) {
    i64 outer = tile;
    const i64 left = plan.tiles_across.pop_digit(outer) * width;
    const i64 top = plan.tiles_down.pop_digit(outer) * plan.tile_rows;
    const int rows = min(i64(plan.tile_rows), plan.depth - top);
    T* const first_row = out + outer * plan.slab.value + top * inner;
    const i64 begin = max(left - 2 * kLanes<T>, i64(0)), columns = min(left + width, inner) - begin;
    staged.clear(off);
    for_each_hot<kStrided, false>(
        indices, outer * inner + begin, columns, top, rows, plan, [&](int number, int row) {
          const int element = int(begin - left) + number + lead_of(first_row + row * inner);
          if (u32(element) < u32(width)) staged.mark(row * width + element, on);
        });
    __syncthreads();
#pragma unroll
    for (int step = 0; step < kVectors; ++step) {
      int row = step * blockDim.x + threadIdx.x;
      const int element = plan.row_vectors.pop_digit(row) * kLanes<T>;
      if (row >= rows) break;
      T* const row_out = first_row + row * inner;
      store_clipped<kStream>(row_out, inner, left + (element - lead_of(row_out)), staged.own(step));
    }
  }
}
