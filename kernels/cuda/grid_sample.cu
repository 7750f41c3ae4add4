// GridSample. A thread takes a few points of the grid, each through a group of channels.
#include "grid_gather.cuh"
#include "grid_window.cuh"
#include "staging.cuh"

constexpr int kStagedThreads = 1024;

// Reads pixels through the cache. kBlocks fixes the register budget: left to itself, the compiler saves
// registers by waiting for each channel's pixels before it asks for the next.
template <class T, class G, class Real, int kRank, int kTaps, int kChannels, int kPoints, int kBlocks>
__global__ void __launch_bounds__(kMaxThreads, kBlocks)
    grid_sample_cached(T* out, const T* data, const G* grid, Image<Real, i32> image, Layout<i32> layout) {
  wait_for_earlier_kernels();
  if (layout.split) {
    admit_next_kernel();
    if (scatters<kRank>(grid, image, layout)) return;
  }
  for (const u32 tile : own_tiles(to_unsigned(layout.tiles))) {
    const Work<i32> work(tile, layout);
    if (work.begin >= work.end) continue;
    const T* const source = kept(data + work.data);
    // Both ways take this cursor, so that its loads and those of the choice are in flight together.
    Cursor<G, kRank, kPoints> cursor(grid, work, layout);
    if constexpr (kTaps > 1 && Taps<Real, i32, kRank, kTaps>::kCount < 64) {
      if (scatters<kRank>(grid, image, layout)) {
        sample_share_in_pairs<kTaps>(tile, out, source, cursor, work, image, layout);
        continue;
      }
      if (layout.prefetches) prefetch_share<kRank>(source, cursor.grid, work, layout);
    }
    sample_share<kTaps, kChannels>(out, source, cursor, work, image, layout);
  }
}

// For few points in each image, or a small call: a thread has one point, and the points of all images are
// numbered through, so that warps are full. Offsets between images fit 32 bits.
template <class T, class G, class Real, int kTaps, int kChannels>
__global__ void __launch_bounds__(kMaxThreads)
    grid_sample_flat(T* out, const T* data, const G* grid, Image<Real, i32> image, Layout<i32> layout,
                     Divisor<i32> points, bool in_pairs) {
  for (const u32 tile : own_tiles(to_unsigned(layout.tiles))) {
    i32 group = tile;
    i32 batch = layout.tiles_across.pop_digit(group) * blockDim.x + threadIdx.x;
    const i32 at = points.pop_digit(batch), channel = group * layout.group_size.value;
    wait_for_earlier_kernels();
    if (layout.split) admit_next_kernel();
    if (batch >= layout.slices) continue;
    const Point<G, 2> point = layout.template point<2>(grid + batch * i32(layout.grid_batch), at);
    if (layout.split && scatters<2>(grid, image, layout)) return;
    T* const target =
        out + (batch * i32(layout.out_batch) + channel * layout.out_channel + at * layout.out_point);
    const T* const source = data + channel * layout.data_channel;
    const i32 start = batch * i32(layout.data_batch);
    const i32 channels = min(layout.group_size.value, layout.channels - channel);
    using Inner = InnerTaps<Real, 2, kTaps>;
    if (!in_pairs && whole_warp(Inner::suit(point, image))) {
      Inner taps[1];
      taps[0].find(point, image);
      sample_channels<kChannels>(target, source + start, taps, channels, 1, 0, layout);
      continue;
    }
    Taps<Real, i32, 2, kTaps> taps[1];
    taps[0].find(point, image);
    if constexpr (kTaps > 1) {
      if (in_pairs) {
        sample_in_pairs(LanePair(tile), target, source, start, taps[0], channels, layout);
        continue;
      }
    }
    sample_channels<kChannels>(target, source + start, taps, channels, 1, 0, layout);
  }
}

// For a small image that is sampled many times: a block copies its channels to shared memory, where
// scattered reads cost a few bank conflicts instead of a cache line each. Blocks are one row of threads.
// No stride is negative, and a channel reaches over `channel_span` elements.
template <class T, class G, class Real, int kRank, int kTaps, int kPoints>
__global__ void __launch_bounds__(kStagedThreads)
    grid_sample_staged(T* out, const T* data, const G* grid, Image<Real, i32> image, Layout<i32> layout,
                       i32 channel_span) {
  // In a split, another kernel goes first, and has waited for whatever wrote the grid. One block has to
  // wait for it in turn, or a later kernel might not.
  const bool idle =
      layout.split && __syncthreads_or(threadIdx.x == 0 && !scatters<kRank, true>(grid, image, layout));
  if (!idle || blockIdx.x == 0) wait_for_earlier_kernels();
  if (idle) return;
  for (const u32 tile : own_tiles(to_unsigned(layout.tiles))) {
    const Work<i32> work(tile, layout);
    const T* const source = data + work.data;
    const i32 count = (work.channels - 1) * layout.data_channel + channel_span;
    // The copy has the alignment of its source.
    const i32 lead = lead_of(source);
    T* const staged = dynamic_shared<T>() + lead;
    for (i32 first = threadIdx.x * kLanes<T> - lead; first < count; first += blockDim.x * kLanes<T>) {
      if (first >= 0 && first + kLanes<T> <= count) {
        start_vector_copy(staged + first, source + first);
      } else {
#pragma unroll
        for (i32 at = first; at < first + kLanes<T>; ++at) {
          if (u32(at) < u32(count)) staged[at] = source[at];
        }
      }
    }
    Cursor<G, kRank, kPoints> cursor(grid, work, layout);
    finish_copies();
    sample_share<kTaps, 1>(out, staged, cursor, work, image, layout);
    __syncthreads();
  }
}

// For a smooth 2-D grid: a block copies the part of the image that its tile reads, with the padding filled
// in, so that all taps lie at fixed distances. Each thread has kPoints points, and blocks have no depth.
// A tile whose part is too large for `capacity` rows of shared memory goes through the cache.
template <class T, class G, int kTaps, int kPoints, int kBlocks>
__global__ void __launch_bounds__(kMaxThreads, kBlocks)
    grid_sample_windowed(T* out, const T* data, const G* grid, Image<f32, i32> image, Layout<i32> layout,
                         i32 capacity) {
  wait_for_earlier_kernels();
  for (const u32 tile : own_tiles(to_unsigned(layout.tiles))) {
    const Work<i32> work(tile, layout);
    Window<T, kTaps, kPoints> window(grid + work.grid, work, image, layout);
    const i32 batch = window.channels_at_once(work.channels, capacity);
    if (batch > 0) {
      window.sample(out + work.out, data + work.data, batch, work, image, layout);
    } else if (work.begin < work.end) {
      Cursor<G, 2, 1> cursor(grid, work, layout);
      sample_share_in_pairs<kTaps>(tile, out, data + work.data, cursor, work, image, layout);
    }
    __syncthreads();
  }
}

// For channels that lie side by side: one load brings a vector of them. Strides are whole vectors, and a
// pixel's last vector may be read whole. A team of 2^team_bits threads shares the vectors of a point.
template <class T, class G, class Real, int kRank, int kTaps, int kBlocks>
__global__ void __launch_bounds__(kMaxThreads, kBlocks)
    grid_sample_interleaved(T* out, const T* data, const G* grid, Image<Real, i32> image, Layout<i32> layout,
                            i32 team_bits) {
  using Padded = Taps<Real, i32, kRank, kTaps>;
  constexpr int kCount = Padded::kCount;
  wait_for_earlier_kernels();
  const i32 member = threadIdx.x % (1 << team_bits);
  for (const u32 tile : own_tiles(to_unsigned(layout.tiles))) {
    const Work<i32> work(tile, layout, team_bits);
    if (work.begin >= work.end) continue;
    const T* const source = kept(data + work.data);
    for (Cursor<G, kRank, 1> cursor(grid, work, layout); cursor.at < work.end;) {
      if (!is_vector_aligned(source)) {
        if (member > 0) break;
        sample_next<Padded, 1>(out + work.out, source, cursor, work, image, layout);
        continue;
      }
      Padded taps;
      taps.find(cursor.points[0], image);
      T* const first_result = out + work.out + cursor.at * layout.out_point;
      cursor.advance(work, layout);
#pragma unroll 1
      for (i32 channel = member * kLanes<T>; channel < work.channels; channel += kLanes<T> << team_bits) {
        Vector<T> pixels[kCount], results;
#pragma unroll
        for (int tap = 0; tap < kCount; ++tap) {
          pixels[tap] = load_vector(source + channel + taps.offset(tap));
        }
#pragma unroll
        for (int lane = 0; lane < kLanes<T>; ++lane) {
          results.lane[lane] =
              interpolate<T>(taps.weights, taps.blank, [&](int tap) { return pixels[tap].lane[lane]; });
        }
        T* target = first_result + i64(channel) * layout.out_channel;
        const i32 left = work.channels - channel;
        if (layout.out_channel == 1 && left >= kLanes<T> && is_vector_aligned(target)) {
          store_vector(target, pack(results));
          continue;
        }
#pragma unroll
        for (int lane = 0; lane < kLanes<T>; ++lane, target += layout.out_channel) {
          if (lane < left) *target = results.lane[lane];
        }
      }
    }
  }
}

// Any element types and any size, in float64 and with 64-bit indices.
template <int kRank, int kTaps>
__global__ void __launch_bounds__(kMaxThreads)
    grid_sample_general(void* out, void* data, void* grid, Image<f64, i64> image, Layout<i64> layout,
                        int dtype) {
  wait_for_earlier_kernels();
  for (const i64 tile : own_tiles(layout.tiles)) {
    const Work<i64> work(tile, layout);
    for (i64 at = work.begin; at < work.end; at += work.step) {
      Point<f64, kRank> point;
      visit_floats(grid, image.grid_type, [&](auto* typed) {
        const auto given = layout.point<kRank>(typed + work.grid, at);
#pragma unroll
        for (int axis = 0; axis < kRank; ++axis) point.along[axis] = widen(given.along[axis]);
      });
      Taps<f64, i64, kRank, kTaps> taps;
      taps.find(point, image);
      visit_numbers(data, dtype, [&](auto* typed) {
#pragma unroll 1
        for (i64 channel = 0; channel < work.channels; ++channel) {
          const auto* source = typed + work.data + channel * layout.data_channel;
          const i64 place = work.out + channel * layout.out_channel + at * layout.out_point;
          auto& target = static_cast<decltype(typed)>(out)[place];
          if (taps.blank) {
            convert(0, target);
          } else if constexpr (kTaps == 1) {
            target = source[taps.offset(0)];
          } else {
            const auto pixel = [&](int tap) { return widen(source[taps.offset(tap)]); };
            convert(blend<kRank - 1>(taps.weights, pixel), target);
          }
        }
      });
    }
  }
}
