// How GridSample's kernels share out the output.
#pragma once

#include "grid_taps.cuh"

// The output is [batch, channels, depth, slice], and a slice is rows of `width` points. A tile is a box of
// (batch * depth, rows, width) and not a line, since the neighbours of a smooth grid share cache lines in
// every direction.
template <class Index>
struct Layout {
  i64 data_batch, grid_batch, out_batch;  // Strides, as are the next four.
  Index data_channel, out_channel, out_point, grid_axis;
  Index tiles, channels, points, width, slice, slices, tile_rows;
  Index far;           // More pixels than this between two neighbours mean that a grid scatters.
  Index second_point;  // Its offset in the grid.
  Index prefetches;
  Index split;  // The staged kernel takes the call if the grid scatters, and else the one before it does.
  Divisor<Index> group_size, depth, tiles_across, tiles_down, groups;
  // The grid's points are `grid_point` apart, and a new row or slice adds its jump to that. In a volume,
  // `breaks` is 0 if no jump is needed.
  Index grid_point, breaks;
  struct {
    Divisor<Index> points;
    Index jump;
  } grid_breaks[2];

  template <int kRank>
  __device__ __forceinline__ Index point_offset(Index number) const {
    // Only the sum is sure to fit an Index, so the terms are unsigned.
    auto offset = to_unsigned(number) * grid_point;
    // Two divisions are worth a branch, and one is not.
#pragma unroll 1
    for (int axis = 0; axis < (kRank == 3 ? breaks : kRank - 1); ++axis) {
      offset += to_unsigned(grid_breaks[axis].points.quotient(number)) * grid_breaks[axis].jump;
    }
    return offset;
  }

  template <int kRank, class G>
  __device__ __forceinline__ Point<G, kRank> point(const G* grid, Index number) const {
    grid += point_offset<kRank>(number);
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
    const Index x =
        layout.tiles_across.pop_digit(tile) * (blockDim.x >> team_bits) + (threadIdx.x >> team_bits);
    const Index top = layout.tiles_down.pop_digit(tile) * layout.tile_rows;
    const Index channel = layout.groups.pop_digit(tile) * layout.group_size.value;
    Index batch = tile * blockDim.z + threadIdx.z;
    const bool idle = x >= layout.width || batch >= layout.slices;
    const Index slice_start = layout.depth.pop_digit(batch) * layout.slice;
    const i64 image = to_unsigned(batch);  // Without a sign, the products take fewer instructions.
    data = image * layout.data_batch + i64(channel) * layout.data_channel;
    grid = image * layout.grid_batch;
    out = image * layout.out_batch + i64(channel) * layout.out_channel;
    channels = min(layout.group_size.value, layout.channels - channel);
    begin = slice_start + (top + threadIdx.y) * layout.width + x;
    end = idle ? 0 : slice_start + min((top + layout.tile_rows) * layout.width, layout.slice);
    step = blockDim.y * layout.width;
  }
};

// A thread's way through its share, kPoints at a time. Points past the end repeat the last,
// and there are none once `at` has passed it.
template <class G, int kRank, int kPoints>
struct Cursor {
  const G* grid;
  i32 at;  // The number of the first.
  Point<G, kRank> points[kPoints];

  __device__ __forceinline__ Cursor(const G* whole_grid, const Work<i32>& work, const Layout<i32>& layout)
      : grid(kept(whole_grid + work.grid)), at(work.begin - kPoints * work.step) {
    advance(work, layout);
  }

  // Called as soon as kCount points have become taps, so that the wait for the next overlaps that for the
  // pixels.
  template <int kCount = kPoints>
  __device__ __forceinline__ void advance(const Work<i32>& work, const Layout<i32>& layout) {
    at += kCount * work.step;
    if (at >= work.end) return;
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      points[i] = layout.template point<kRank>(grid, i ? min(at + i * work.step, work.end - 1) : at);
    }
  }
};

// For a warp along a row, and an image of the output's shape whose channels are contiguous. A smooth grid
// reads near where it writes, so each lane asks for one row of one channel of the warp's share. Without that,
// every step of the share would wait for memory.
template <int kRank, class T, class G>
__device__ __forceinline__ void prefetch_share(const T* source, const G* grid, const Work<i32>& work,
                                               const Layout<i32>& layout) {
  const i32 lane = threadIdx.x % 32;
  i32 row = lane;
  const i32 channel = layout.group_size.pop_digit(row), at = work.begin - lane + row * work.step;
  if (at >= work.end || channel >= work.channels) return;
  prefetch(source + i64(channel) * layout.data_channel + at);
  // Between them, the lanes of a row reach all lines of its points, whether their axes lie together or apart.
  const i32 point = min(at + channel * 32 / kRank, work.end - 1);
  const G* const coordinates = grid + layout.template point_offset<kRank>(point);
  if (channel < kRank) prefetch(coordinates + channel * layout.grid_axis);
}

// Whether the first two points of a grid lie far apart. With kEarly the kernel has not waited yet,
// so its L1 cache may hold an older grid.
template <int kRank, bool kEarly = false, class G, class Real>
__device__ __forceinline__ bool scatters(const G* grid, const Image<Real, i32>& image,
                                         const Layout<i32>& layout) {
  const G* const second = grid + layout.second_point;
  const auto read = [](const G* place) { return widen(kEarly ? __ldcg(place) : *place); };
  Real pixels = 0;
#pragma unroll
  for (int axis = 0; axis < kRank; ++axis) {
    const Real change = read(second + axis * layout.grid_axis) - read(grid + axis * layout.grid_axis);
    // Two kernels must agree on the answer, so the compiler is left no choice of rounding.
    pixels = fma(fabs(change), image.scales[axis].scale, pixels);
  }
  return pixels > layout.far;
}
