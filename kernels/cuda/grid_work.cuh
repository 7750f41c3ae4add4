// How GridSample's kernels share out the output, and the sampling of a share pixel by pixel.
#pragma once

#include "grid_taps.cuh"

// The output is [batch, channels, depth, slice], and a slice is rows of `width` points. A tile is a box of
// (batch * depth, rows, width) and not a line, since the neighbours of a smooth grid share cache lines in
// every direction.
template <class Index>
struct Layout {
  i64 data_batch, grid_batch, out_batch;  // Strides, as are the next four.
  Index data_channel, out_channel, out_point, grid_axis;
  Index tiles, channels, group_size, points, width, slice, slices, tile_rows;
  Divisor<Index> depth, tiles_across, tiles_down, groups;
  // The grid's points are `grid_point` apart, and a new row or slice adds its jump to that.
  Index grid_point;
  struct {
    Divisor<Index> points;
    Index jump;
  } grid_breaks[2];

  template <int kRank, class G>
  __device__ __forceinline__ Point<G, kRank> point(const G* grid, Index number) const {
    // Only the sum is sure to fit an Index, so the terms are unsigned.
    auto offset = to_unsigned(number) * grid_point;
#pragma unroll
    for (int axis = 0; axis < kRank - 1; ++axis) {
      offset += to_unsigned(grid_breaks[axis].points.quotient(number)) * grid_breaks[axis].jump;
    }
    grid += Index(offset);
    Point<G, kRank> point;
#pragma unroll
    for (int axis = 0; axis < kRank; ++axis, grid += grid_axis) point.along[axis] = *grid;
    return point;
  }
};

// A thread's share of a tile: points begin, begin + step, ... of some channels of one image.
template <class Index>
struct Work {
  i64 data, grid, out;  // Offsets of the image's first such channel.
  Index channels, begin, end, step;

  // 2^team_bits neighbouring threads get the same share.
  __device__ __forceinline__ Work(Index tile, const Layout<Index>& layout, int team_bits = 0) {
    const Index x = layout.tiles_across.pop_digit(tile) * (blockDim.x >> team_bits) + (threadIdx.x >> team_bits);
    const Index top = layout.tiles_down.pop_digit(tile) * layout.tile_rows;
    const Index channel = layout.groups.pop_digit(tile) * layout.group_size;
    Index batch = tile * blockDim.z + threadIdx.z;
    const bool idle = x >= layout.width || batch >= layout.slices;
    const Index slice_start = layout.depth.pop_digit(batch) * layout.slice;
    data = batch * layout.data_batch + i64(channel) * layout.data_channel;
    grid = batch * layout.grid_batch;
    out = batch * layout.out_batch + i64(channel) * layout.out_channel;
    channels = min(layout.group_size, layout.channels - channel);
    begin = slice_start + (top + threadIdx.y) * layout.width + x;
    end = idle ? 0 : slice_start + min((top + layout.tile_rows) * layout.width, layout.slice);
    step = blockDim.y * layout.width;
  }
};

// Calls visit(number, taps) for kPoints of the thread's points at a time, of which `number` is the first.
// Those past the end repeat the last. `grid` is the image's own.
template <int kRank, int kTaps, int kPoints, class G, class Real, class Visitor>
__device__ __forceinline__ void for_each_point(const G* grid, const Work<i32>& work, const Image<Real, i32>& image,
                                               const Layout<i32>& layout, Visitor visit) {
  Point<G, kRank> points[kPoints];
  const auto fetch_from = [&](i32 at) {
#pragma unroll
    for (int i = 0; i < kPoints; ++i) {
      points[i] = layout.template point<kRank>(grid, min(at + i * work.step, work.end - 1));
    }
  };
  fetch_from(work.begin);
#pragma unroll 1
  for (i32 at = work.begin; at < work.end; at += kPoints * work.step) {
    Taps<Real, i32, kRank, kTaps> taps[kPoints];
#pragma unroll
    for (int i = 0; i < kPoints; ++i) taps[i].find(points[i], image);
    // The next points are fetched alongside these ones' pixels, so that the two waits overlap.
    fetch_from(at + kPoints * work.step);
    visit(at, taps);
  }
}

// kPoints points of kChannels channels, after which both pointers are at the next channel. All pixels are
// asked for before any is used: the time goes in waiting for memory, so what counts is how much is in
// flight. Points are `step` apart, and those beyond `room` are not stored.
template <int kChannels, int kPoints, class T, class Real, int kRank, int kTaps>
__device__ __forceinline__ void sample_batch(T*& out, const T*& source,
                                             const Taps<Real, i32, kRank, kTaps> (&taps)[kPoints], i32 room,
                                             i32 step, const Layout<i32>& layout) {
  constexpr int kCount = Taps<Real, i32, kRank, kTaps>::kCount;
  T pixels[kChannels][kPoints][kCount];
#pragma unroll
  for (int channel = 0; channel < kChannels; ++channel, source += layout.data_channel) {
#pragma unroll
    for (int i = 0; i < kPoints * kCount; ++i) {
      pixels[channel][i / kCount][i % kCount] = source[taps[i / kCount].offset(i % kCount)];
    }
  }
#pragma unroll
  for (int channel = 0; channel < kChannels; ++channel, out += layout.out_channel) {
#pragma unroll
    for (int point = 0; point < kPoints; ++point) {
      const T result = taps[point].template sample<T>([&](int tap) { return pixels[channel][point][tap]; });
      if (point == 0 || point * step < room) out[point * step * layout.out_point] = result;
    }
  }
}

// Whether two neighbours of a grid lie far apart in the image. A warp's load then takes 32 cache lines, and
// a batch of channels would push lines out before the next tap has used them. This affects only speed.
template <int kRank, class G, class Real>
__device__ __forceinline__ bool scatters(const G* grid, const Image<Real, i32>& image, const Layout<i32>& layout) {
  const Point<G, kRank> first = layout.template point<kRank>(grid, 0);
  const Point<G, kRank> second = layout.template point<kRank>(grid, layout.points > 1);
  Real pixels = 0;
#pragma unroll
  for (int axis = 0; axis < kRank; ++axis) {
    pixels += fabs(widen(second.along[axis]) - widen(first.along[axis])) * image.scales[axis].scale;
  }
  return pixels > 64;
}

// `source` is the share's first channel, which need not lie in X.
template <int kRank, int kTaps, int kChannels, int kPoints, class T, class G, class Real>
__device__ __forceinline__ void sample_share(T* out, const T* source, const G* grid, const Work<i32>& work,
                                             const Image<Real, i32>& image, const Layout<i32>& layout) {
  if (work.begin >= work.end) return;
  out += work.out;
  grid += work.grid;
  const bool batched = kChannels == 1 || kTaps == 1 || !scatters<kRank>(grid, image, layout);
  for_each_point<kRank, kTaps, kPoints>(grid, work, image, layout, [&](i32 at, const auto& taps) {
    T* target = out + at * layout.out_point;
    const T* from = source;
    i32 left = work.channels;
#pragma unroll 1
    for (; batched && left >= kChannels; left -= kChannels) {
      sample_batch<kChannels>(target, from, taps, work.end - at, work.step, layout);
    }
#pragma unroll 1
    for (; kChannels > 1 && left > 0; --left) sample_batch<1>(target, from, taps, work.end - at, work.step, layout);
  });
}
