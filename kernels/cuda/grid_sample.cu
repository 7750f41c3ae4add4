// GridSample. A thread takes a few points of the grid, each through a group of channels.
#include "grid_taps.cuh"

constexpr int kStagedThreads = 1024;

// The output is [batch, channels, depth, slice], and a slice is rows of `width` points. A tile is a box of
// (batch * depth, rows, width) and not a line, since the neighbours of a smooth grid share cache lines in
// every direction.
template <class Index>
struct Layout {
  Index tiles, channels, group_size, pixels, points, width, slice, slices, tile_rows;
  Divisor<Index> depth, tiles_across, tiles_down, groups;
};

// A thread's share of a tile: points begin, begin + step, ... of some channels of one image.
template <class Index>
struct Work {
  Index batch, plane, channels, begin, end, step;

  __device__ __forceinline__ Work(Index tile, const Layout<Index>& layout) {
    const Index x = layout.tiles_across.pop_digit(tile) * blockDim.x + threadIdx.x;
    const Index top = layout.tiles_down.pop_digit(tile) * layout.tile_rows;
    const Index channel = layout.groups.pop_digit(tile) * layout.group_size;
    batch = tile * blockDim.z + threadIdx.z;
    const bool idle = x >= layout.width || batch >= layout.slices;
    const Index slice_start = layout.depth.pop_digit(batch) * layout.slice;
    plane = idle ? 0 : batch * layout.channels + channel;
    channels = min(layout.group_size, layout.channels - channel);
    begin = slice_start + (top + threadIdx.y) * layout.width + x;
    end = idle ? 0 : slice_start + min((top + layout.tile_rows) * layout.width, layout.slice);
    step = blockDim.y * layout.width;
  }
};

// kPoints points of kChannels channels. All pixels are asked for before any is used: the time goes in
// waiting for memory, so what counts is how much is in flight. Points are `step` apart, and those
// beyond `room` are not stored.
template <int kChannels, int kPoints, class T, class Real, int kRank, int kTaps>
__device__ __forceinline__ void sample_batch(T* out, const T* source,
                                             const Taps<Real, i32, kRank, kTaps> (&taps)[kPoints], i32 room,
                                             i32 step, const Layout<i32>& layout) {
  constexpr int kCount = Taps<Real, i32, kRank, kTaps>::kCount;
  T pixels[kChannels][kPoints][kCount];
#pragma unroll
  for (int channel = 0; channel < kChannels; ++channel, source += layout.pixels) {
#pragma unroll
    for (int i = 0; i < kPoints * kCount; ++i) {
      pixels[channel][i / kCount][i % kCount] = source[taps[i / kCount].offset(i % kCount)];
    }
  }
#pragma unroll
  for (int channel = 0; channel < kChannels; ++channel, out += layout.points) {
#pragma unroll
    for (int point = 0; point < kPoints; ++point) {
      const T result = taps[point].sample(pixels[channel][point]);
      if (point == 0 || point * step < room) out[point * step] = result;
    }
  }
}

// Whether two neighbours of a grid lie far apart in the image. A warp's load then takes 32 cache lines, and
// a batch of channels would push lines out before the next tap has used them. This affects only speed.
template <class G, int kRank, class Real>
__device__ __forceinline__ bool scatters(const Point<G, kRank>* grid, i32 points,
                                         const Image<Real, i32>& image) {
  Real pixels = 0;
#pragma unroll
  for (int axis = 0; axis < kRank; ++axis) {
    const Real change = widen(grid[points > 1].along[axis]) - widen(grid[0].along[axis]);
    pixels += fabs(change) * image.scales[axis].scale;
  }
  return pixels > 64;
}

template <int kTaps, int kChannels, int kPoints, class T, class G, class Real, int kRank>
__device__ __forceinline__ void sample_points(T* out, const T* source, const Point<G, kRank>* grid,
                                              const Work<i32>& work, const Image<Real, i32>& image,
                                              const Layout<i32>& layout) {
  if (work.begin >= work.end) return;
  out += i64(work.plane) * layout.points;
  grid += i64(work.batch) * layout.points;
  Point<G, kRank> points[kPoints];
  const auto fetch_from = [&](i32 at) {
#pragma unroll
    for (int i = 0; i < kPoints; ++i) points[i] = grid[min(at + i * work.step, work.end - 1)];
  };
  fetch_from(work.begin);
  const bool batched = kChannels == 1 || kTaps == 1 || !scatters(grid, layout.points, image);
#pragma unroll 1
  for (i32 at = work.begin; at < work.end; at += kPoints * work.step) {
    Taps<Real, i32, kRank, kTaps> taps[kPoints];
#pragma unroll
    for (int i = 0; i < kPoints; ++i) taps[i].find(points[i], image);
    // The next points are fetched alongside these ones' pixels, so that the two waits overlap.
    fetch_from(at + kPoints * work.step);
    T* target = out + at;
    const T* from = source;
    i32 left = work.channels;
#pragma unroll 1
    for (; batched && left >= kChannels; left -= kChannels) {
      sample_batch<kChannels>(target, from, taps, work.end - at, work.step, layout);
      target += i64(kChannels) * layout.points;
      from += i64(kChannels) * layout.pixels;
    }
#pragma unroll 1
    for (; kChannels > 1 && left > 0; --left, target += layout.points, from += layout.pixels) {
      sample_batch<1>(target, from, taps, work.end - at, work.step, layout);
    }
  }
}

// Reads pixels through the cache. kBlocks fixes the register budget: left to itself, the compiler saves
// registers by waiting for each channel's pixels before it asks for the next.
template <class T, class G, class Real, int kRank, int kTaps, int kChannels, int kPoints, int kBlocks>
__global__ void __launch_bounds__(kMaxThreads, kBlocks)
    grid_sample_cached(T* __restrict__ out, const T* __restrict__ data,
                       const Point<G, kRank>* __restrict__ grid, Image<Real, i32> image, Layout<i32> layout) {
  for (u32 tile = blockIdx.x; tile < layout.tiles; tile += gridDim.x) {
    const Work<i32> work(tile, layout);
    const T* const source = data + i64(work.plane) * layout.pixels;
    sample_points<kTaps, kChannels, kPoints>(out, source, grid, work, image, layout);
  }
}

// For a small image that is sampled many times: a block copies its channels to shared memory, where
// scattered reads cost a few bank conflicts instead of a cache line each. Blocks are one row of threads.
template <class T, class G, class Real, int kRank, int kTaps>
__global__ void __launch_bounds__(kStagedThreads)
    grid_sample_staged(T* __restrict__ out, const T* __restrict__ data,
                       const Point<G, kRank>* __restrict__ grid, Image<Real, i32> image, Layout<i32> layout) {
  extern __shared__ u64 shared_words[];
  T* const staged = reinterpret_cast<T*>(shared_words);
  for (u32 tile = blockIdx.x; tile < layout.tiles; tile += gridDim.x) {
    const Work<i32> work(tile, layout);
    const T* const source = data + i64(work.plane) * layout.pixels;
#pragma unroll 8
    for (i32 i = threadIdx.x; i < work.channels * layout.pixels; i += blockDim.x) staged[i] = source[i];
    __syncthreads();
    sample_points<kTaps, 1, 1>(out, staged, grid, work, image, layout);
    __syncthreads();
  }
}

// Any element types and any size, in float64 and with 64-bit indices.
template <int kRank, int kTaps>
__global__ void __launch_bounds__(kMaxThreads)
    grid_sample_general(void* out, void* data, void* grid, Image<f64, i64> image, Layout<i64> layout,
                        int dtype) {
  for (i64 tile = blockIdx.x; tile < layout.tiles; tile += gridDim.x) {
    const Work<i64> work(tile, layout);
    for (i64 at = work.begin; at < work.end; at += work.step) {
      Point<f64, kRank> point;
      visit_floats(grid, image.grid_type, [&](auto* typed) {
        typed += (work.batch * layout.points + at) * kRank;
#pragma unroll
        for (int axis = 0; axis < kRank; ++axis) point.along[axis] = widen(typed[axis]);
      });
      Taps<f64, i64, kRank, kTaps> taps;
      taps.find(point, image);
      visit_numbers(data, dtype, [&](auto* typed) {
#pragma unroll 1
        for (i64 plane = work.plane; plane < work.plane + work.channels; ++plane) {
          const auto* source = typed + plane * layout.pixels;
          auto& target = static_cast<decltype(typed)>(out)[plane * layout.points + at];
          if (taps.blank) {
            convert(0, target);
          } else if constexpr (kTaps == 1) {
            target = source[taps.offset(0)];
          } else {
            convert(taps.blend([&](int tap) { return widen(source[taps.offset(tap)]); }), target);
          }
        }
      });
    }
  }
}
