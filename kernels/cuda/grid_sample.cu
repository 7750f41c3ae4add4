// GridSample. A thread takes one point of the grid through a group of channels.
#include "grid_taps.cuh"

constexpr int kStagedThreads = 1024;

// The output is [batch, channels, depth, height, width]. Blocks are boxes of (batch * depth, height, width)
// and not lines, since the neighbours of a smooth grid share cache lines in every direction.
template <class Index>
struct Layout {
  Index tiles, channels, group_size, pixels, points, width, height, slices;
  Divisor<Index> depth, tiles_across, tiles_down, groups;
};

// A thread's share of a tile, as offsets into the three tensors.
template <class Index>
struct Work {
  i64 point, source, target;
  Index channels;

  // False for a thread past the edge of the output.
  __device__ __forceinline__ bool find(Index tile, const Layout<Index>& layout) {
    const Index x = layout.tiles_across.pop_digit(tile) * blockDim.x + threadIdx.x;
    const Index y = layout.tiles_down.pop_digit(tile) * blockDim.y + threadIdx.y;
    const Index channel = layout.groups.pop_digit(tile) * layout.group_size;
    Index batch = tile * blockDim.z + threadIdx.z;
    if (x >= layout.width || y >= layout.height || batch >= layout.slices) return false;
    const Index within = (layout.depth.pop_digit(batch) * layout.height + y) * layout.width + x;
    const Index plane = batch * layout.channels + channel;
    point = i64(batch) * layout.points + within;
    source = i64(plane) * layout.pixels;
    target = i64(plane) * layout.points + within;
    channels = min(layout.group_size, layout.channels - channel);
    return true;
  }
};

// Loads kBatch channels before it uses any, to keep enough bytes in flight.
template <int kBatch, class T, class Real, int kRank, int kTaps>
__device__ __forceinline__ void sample_channels(T* out, const T* source, int channels,
                                                const Taps<Real, i32, kRank, kTaps>& taps,
                                                const Layout<i32>& layout) {
  constexpr int kCount = Taps<Real, i32, kRank, kTaps>::kCount;
#pragma unroll 1
  for (; channels > 0; channels -= kBatch) {
    T pixels[kBatch][kCount];
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      if (i >= channels) break;
#pragma unroll
      for (int tap = 0; tap < kCount; ++tap) pixels[i][tap] = source[taps.offset(tap)];
      source += layout.pixels;
    }
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      if (i >= channels) break;
      if constexpr (kTaps == 1) {
        *out = taps.blank ? 0 : pixels[i][0];
      } else {
        const Real sum = taps.blend([&](int tap) { return widen(pixels[i][tap]); });
        convert(taps.blank ? 0 : sum, *out);
      }
      out += layout.points;
    }
  }
}

// Reads pixels through the cache. For nearest, T is the unsigned integer of an element's size.
template <class T, class Real, int kRank, int kTaps, int kBatch>
__global__ void __launch_bounds__(kMaxThreads)
    grid_sample_cached(T* __restrict__ out, const T* __restrict__ data, void* grid, Image<Real, i32> image,
                       Layout<i32> layout) {
  for (u32 tile = blockIdx.x; tile < layout.tiles; tile += gridDim.x) {
    Work<i32> work;
    if (!work.find(tile, layout)) continue;
    Real point[kRank];
    read_point(grid, image.grid_type, work.point, point);
    const Taps<Real, i32, kRank, kTaps> taps(point, image);
    sample_channels<kBatch>(out + work.target, data + work.source, work.channels, taps, layout);
  }
}

// For a small image that is sampled many times: a block copies its channels to shared memory, where
// scattered reads cost a few bank conflicts instead of a cache line each. A tile is `width` points.
template <class T, class Real, int kRank, int kTaps>
__global__ void __launch_bounds__(kStagedThreads)
    grid_sample_staged(T* __restrict__ out, const T* __restrict__ data, void* grid, Image<Real, i32> image,
                       Layout<i32> layout) {
  extern __shared__ u64 shared_words[];
  T* const staged = reinterpret_cast<T*>(shared_words);
  for (u32 tile = blockIdx.x; tile < layout.tiles; tile += gridDim.x) {
    i32 batch = tile;
    const i32 begin = layout.tiles_across.pop_digit(batch) * layout.width;
    const i32 end = min(begin + layout.width, layout.points);
    const i32 channel = layout.groups.pop_digit(batch) * layout.group_size;
    const i32 channels = min(layout.group_size, layout.channels - channel);
    const i64 plane = batch * layout.channels + channel;
#pragma unroll 8
    for (i32 i = threadIdx.x; i < channels * layout.pixels; i += blockDim.x) {
      staged[i] = data[plane * layout.pixels + i];
    }
    __syncthreads();
    for (i32 within = begin + threadIdx.x; within < end; within += blockDim.x) {
      Real point[kRank];
      read_point(grid, image.grid_type, i64(batch) * layout.points + within, point);
      const Taps<Real, i32, kRank, kTaps> taps(point, image);
      sample_channels<1>(out + plane * layout.points + within, staged, channels, taps, layout);
    }
    __syncthreads();
  }
}

// Any element type and any size, in float64 and with 64-bit indices.
template <int kRank, int kTaps>
__global__ void __launch_bounds__(kMaxThreads)
    grid_sample_general(void* out, void* data, void* grid, Image<f64, i64> image, Layout<i64> layout,
                        int dtype) {
  for (i64 tile = blockIdx.x; tile < layout.tiles; tile += gridDim.x) {
    Work<i64> work;
    if (!work.find(tile, layout)) continue;
    f64 point[kRank];
    read_point(grid, image.grid_type, work.point, point);
    const Taps<f64, i64, kRank, kTaps> taps(point, image);
    visit_numbers(data, dtype, [&](auto* source) {
      auto* target = static_cast<decltype(source)>(out) + work.target;
      source += work.source;
#pragma unroll 1
      for (i64 channel = 0; channel < work.channels; ++channel) {
        if (taps.blank) {
          convert(0, *target);
        } else if constexpr (kTaps == 1) {
          *target = source[taps.offset(0)];
        } else {
          convert(taps.blend([&](int tap) { return widen(source[taps.offset(tap)]); }), *target);
        }
        source += layout.pixels;
        target += layout.points;
      }
    });
  }
}
