// Sampling a thread's share pixel by pixel. `source` is the share's first channel, which need not lie in X.
#pragma once

#include "grid_work.cuh"

// kPoints points of kChannels channels, after which both pointers are at the next channel. All pixels are
// asked for before any is used: the time goes in waiting for memory, so what counts is how much is in
// flight. Points are `step` apart, and those beyond `room` are not stored.
template <int kChannels, int kPoints, class T, class AnyTaps>
__device__ __forceinline__ void sample_batch(T*& out, const T*& source, const AnyTaps (&taps)[kPoints],
                                             i32 room, i32 step, const Layout<i32>& layout) {
  constexpr int kCount = AnyTaps::kCount;
  T pixels[kChannels][kPoints][kCount];
#pragma unroll
  for (int channel = 0; channel < kChannels; ++channel, source += layout.data_channel) {
#pragma unroll
    for (int i = 0; i < kPoints * kCount; ++i) {
      pixels[channel][i / kCount][i % kCount] = taps[i / kCount].pixel(source, i % kCount);
    }
  }
#pragma unroll
  for (int channel = 0; channel < kChannels; ++channel, out += layout.out_channel) {
#pragma unroll
    for (int point = 0; point < kPoints; ++point) {
      const auto pixel = [&](int tap) { return pixels[channel][point][tap]; };
      const T result = interpolate<T>(taps[point].weights, taps[point].blank, pixel);
      if (point == 0 || point * step < room) out[point * step * layout.out_point] = result;
    }
  }
}

template <int kChannels, int kPoints, class T, class AnyTaps>
__device__ __forceinline__ void sample_channels(T* out, const T* source, const AnyTaps (&taps)[kPoints],
                                                i32 left, i32 room, i32 step, const Layout<i32>& layout) {
#pragma unroll 1
  for (; left >= kChannels; left -= kChannels) sample_batch<kChannels>(out, source, taps, room, step, layout);
#pragma unroll 1
  for (; kChannels > 1 && left > 0; --left) sample_batch<1>(out, source, taps, room, step, layout);
}

// The cursor's points, through all channels of the share. `out` is the share's own.
template <class AnyTaps, int kChannels, class T, class G, int kRank, int kPoints, class Real>
__device__ __forceinline__ void sample_next(T* out, const T* source, Cursor<G, kRank, kPoints>& cursor,
                                            const Work<i32>& work, const Image<Real, i32>& image,
                                            const Layout<i32>& layout) {
  AnyTaps taps[kPoints];
#pragma unroll
  for (int i = 0; i < kPoints; ++i) taps[i].find(cursor.points[i], image);
  out += cursor.at * layout.out_point;
  const i32 room = work.end - cursor.at;
  cursor.advance(work, layout);
  sample_channels<kChannels>(out, source, taps, work.channels, room, work.step, layout);
}

// For a choice between two ways that are both right where `condition` holds. A warp that split would take
// both.
__device__ __forceinline__ bool whole_warp(bool condition) {
#ifdef __CUDA_ARCH__
  return __all_sync(__activemask(), condition);
#else
  return condition;
#endif
}

template <int kTaps, int kChannels, class T, class G, int kRank, int kPoints, class Real>
__device__ __forceinline__ void sample_share(T* out, const T* source, Cursor<G, kRank, kPoints>& cursor,
                                             const Work<i32>& work, const Image<Real, i32>& image,
                                             const Layout<i32>& layout) {
  using Inner = InnerTaps<Real, kRank, kTaps>;
  out = kept(out + work.out);
#pragma unroll 1
  while (cursor.at < work.end) {
    bool inside = true;
#pragma unroll
    for (int i = 0; i < kPoints; ++i) inside &= Inner::suit(cursor.points[i], image);
    if (whole_warp(inside)) {
      sample_next<Inner, kChannels>(out, source, cursor, work, image, layout);
    } else {
      sample_next<Taps<Real, i32, kRank, kTaps>, kChannels>(out, source, cursor, work, image, layout);
    }
  }
}

// A lane and its neighbour, or a lane alone where that one is not running, or has gone on to another tile.
struct LanePair {
  int lane = (threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)) % 32;
  u32 active;
  int partner;

  __device__ __forceinline__ explicit LanePair(u32 tile)
      : active(__match_any_sync(__activemask(), tile)), partner(active >> (lane ^ 1) & 1 ? lane ^ 1 : lane) {}

  // Of every two items, the even lane hands over the second and the odd lane the first.
  template <class Item, int kCount>
  __device__ __forceinline__ void trade(Item (&items)[kCount]) const {
#pragma unroll
    for (int i = 0; i < kCount; i += 2) {
      const Item received = __shfl_sync(active, lane % 2 ? items[i] : items[i + 1], partner);
      items[i] = lane % 2 ? received : items[i];
      items[i + 1] = lane % 2 ? items[i + 1] : received;
    }
  }
};

// On a random grid each load takes a cache line for every lane, and the line may be gone before the next tap
// asks for it. So two lanes load neighbouring taps together, first of the one's point and then of the
// other's. Both have the same `source`, from which this lane's image lies at `start`.
template <class T, class Real, int kRank, int kTaps>
__device__ __forceinline__ void sample_in_pairs(LanePair pair, T* out, const T* source, i32 start,
                                                const Taps<Real, i32, kRank, kTaps>& taps, i32 channels,
                                                const Layout<i32>& layout) {
  constexpr int kCount = Taps<Real, i32, kRank, kTaps>::kCount;
  i32 offsets[kCount];
#pragma unroll
  for (int tap = 0; tap < kCount; ++tap) offsets[tap] = start + taps.offset(tap);
  pair.trade(offsets);
#pragma unroll 1
  for (; channels > 0; --channels, source += layout.data_channel, out += layout.out_channel) {
    Real pixels[kCount];
#pragma unroll
    for (int tap = 0; tap < kCount; ++tap) pixels[tap] = widen(source[offsets[tap]]);
    pair.trade(pixels);
    *out = interpolate<T>(taps.weights, taps.blank, [&](int tap) { return pixels[tap]; });
  }
}

// blockDim.x is even, so that two lanes have the same image.
template <int kTaps, class T, class G, int kRank, int kPoints, class Real>
__device__ __forceinline__ void sample_share_in_pairs(u32 tile, T* out, const T* source,
                                                      Cursor<G, kRank, kPoints>& cursor,
                                                      const Work<i32>& work, const Image<Real, i32>& image,
                                                      const Layout<i32>& layout) {
#pragma unroll 1
  while (cursor.at < work.end) {
    Taps<Real, i32, kRank, kTaps> taps;
    taps.find(cursor.points[0], image);
    T* const target = out + work.out + cursor.at * layout.out_point;
    cursor.template advance<1>(work, layout);
    sample_in_pairs(LanePair(tile), target, source, 0, taps, work.channels, layout);
  }
}
