// The part of a 2-D image that one tile of GridSample reads, in shared memory.
#pragma once

#include "grid_work.cuh"
#include "staging.cuh"

// Rows are a multiple of the banks apart, so that a warp that drifts over several has no conflict.
constexpr int kRowVectors = 16;

// All threads of a block make one together. Pixels along x are next to each other in X.
template <class T, int kTaps, int kPoints>
class Window {
 public:
  template <class G>
  __device__ __forceinline__ Window(const G* grid, const Work<i32>& work, const Image<f32, i32>& image,
                                    const Layout<i32>& layout) {
    __shared__ i32 lows[2], highs[2];
    constexpr i32 kFar = 1 << 30;
    Point<G, 2> points[kPoints];
#pragma unroll
    for (int i = 0; i < kPoints; ++i) {
      points[i] = layout.template point<2>(grid, min(work.begin + i * work.step, layout.points - 1));
    }
    if (thread() == 0) lows[0] = lows[1] = kFar, highs[0] = highs[1] = -kFar;
    __syncthreads();
    i32 firsts[kPoints][2];
#pragma unroll
    for (int axis = 0; axis < 2; ++axis) {
      i32 low = kFar, high = -kFar;
#pragma unroll
      for (int i = 0; i < kPoints; ++i) {
        const f32 x =
            image.scales[axis].limited_coordinate(widen(points[i].along[axis]), image.padding == kReflection);
        weigh(split<kTaps>(x, firsts[i][axis]), weights_[i][axis]);
        if (has_point(i, work)) low = min(low, firsts[i][axis]), high = max(high, firsts[i][axis]);
      }
      atomicMin(&lows[axis], low);
      atomicMax(&highs[axis], high);
    }
    __syncthreads();
    left_ = lows[0] & -kLanes<T>;
    top_ = lows[1];
    columns_ = highs[0] + kTaps - left_;
    rows_ = highs[1] + kTaps - top_;
    // Unsigned, since it may wrap where the window is too large to be used.
#pragma unroll
    for (int i = 0; i < kPoints; ++i) {
      starts_[i] = has_point(i, work) ? u32(firsts[i][1] - top_) * kPitch + (firsts[i][0] - left_) : 0;
    }
  }

  // All channels if they fit, or else as many as fit twice, so that one batch arrives while another is used.
  __device__ __forceinline__ i32 channels_at_once(i32 channels, i32 capacity) const {
    const i32 fit = columns_ > kPitch ? 0 : u32(capacity) / rows_;
    return fit >= channels ? channels : fit / 2;
  }

  __device__ __forceinline__ void sample(T* out, const T* source, i32 batch, const Work<i32>& work,
                                         const Image<f32, i32>& image, const Layout<i32>& layout) const {
    const i32 size = rows_ * kPitch, step = work.step * layout.out_point;
    out = kept(out + i64(work.begin) * layout.out_point);
    i32 half = 0;
    // The first round only asks for a batch, and the last only uses one.
#pragma unroll 1
    for (i32 next = 0; next < work.channels + batch; next += batch) {
      if (next > 0) finish_copies();
      const T* pixels = dynamic_shared<T>() + (batch * size - half);
      if (next < work.channels) {
        const T* const from = source + i64(next) * layout.data_channel;
        start_copies(dynamic_shared<T>() + half, from, min(batch, work.channels - next), image, layout);
      }
      half = batch * size - half;
#pragma unroll 1
      for (i32 channel = max(next - batch, 0); channel < min(next, work.channels); ++channel) {
        f32 sums[kPoints];
#pragma unroll
        for (int i = 0; i < kPoints; ++i) {
          const T* const first = pixels + starts_[i];
          sums[i] = blend<1>(weights_[i],
                             [&](int tap) { return widen(first[tap / kTaps * kPitch + tap % kTaps]); });
        }
#pragma unroll
        for (int i = 0; i < kPoints; ++i) {
          if (has_point(i, work)) convert(sums[i], out[i * step]);
        }
        pixels += size;
        out += layout.out_channel;
      }
    }
  }

 private:
  static constexpr int kPitch = kRowVectors * kLanes<T>;

  static __device__ __forceinline__ u32 thread() { return threadIdx.y * blockDim.x + threadIdx.x; }

  static __device__ __forceinline__ bool has_point(int i, const Work<i32>& work) {
    return work.begin + i * work.step < work.end;
  }

  __device__ __forceinline__ void start_copies(T* window, const T* source, i32 channels,
                                               const Image<f32, i32>& image,
                                               const Layout<i32>& layout) const {
    const AxisExtent<i32>&across = image.extents[0], &down = image.extents[1];
    const bool reflects = image.padding == kReflection, zeros = image.padding == kZeros;
    const i32 column = thread() % kRowVectors * kLanes<T>, x = left_ + column;
    if (column >= columns_) return;
    const i32 first_row = thread() / kRowVectors, row_step = blockDim.x * blockDim.y / kRowVectors;
    const bool aligned = is_vector_aligned(source) && (layout.data_channel | down.stride) % kLanes<T> == 0;
    const bool whole = aligned && x >= 0 && x + kLanes<T> - 1 <= across.last;
#pragma unroll 1
    for (i32 row = first_row; row < rows_; row += row_step) {
      const i32 y = fold<kTaps>(top_ + row, down, reflects);
      const bool blank = zeros && y != top_ + row;
      const T* from = source + y * down.stride;
      T* to = window + row * kPitch + column;
      if (whole && !blank) {
#pragma unroll 1
        for (i32 channel = 0; channel < channels;
             ++channel, to += rows_ * kPitch, from += layout.data_channel) {
          start_vector_copy(to, from + x);
        }
        continue;
      }
#pragma unroll 1
      for (i32 channel = 0; channel < channels;
           ++channel, to += rows_ * kPitch, from += layout.data_channel) {
        Vector<T> vector;
#pragma unroll
        for (int lane = 0; lane < kLanes<T>; ++lane) {
          const i32 inside = fold<kTaps>(x + lane, across, reflects);
          vector.lane[lane] = blank || (zeros && inside != x + lane) ? Narrow<T>::from(0) : from[inside];
        }
        *reinterpret_cast<uint4*>(to) = pack(vector);
      }
    }
  }

  i32 left_, top_, columns_, rows_;
  u32 starts_[kPoints];  // Of each point's first tap, within a channel's window.
  f32 weights_[kPoints][2][kTaps];
};
