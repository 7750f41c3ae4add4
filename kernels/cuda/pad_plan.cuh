// From a position in Pad's output to its source. The launcher has already cropped, and merged the axes that
// can be merged.
#pragma once

#include "common.cuh"

constexpr int kMaxRank = 32;

template <class Index>
struct PadAxis {
  Divisor<Index> size;    // In the output.
  Divisor<Index> period;  // Of reflect and wrap; 0 for the other modes.
  Index shift;            // From an output coordinate to an input coordinate, or to a phase of the period.
  Index limit;            // The last input coordinate, or what a phase is mirrored from.
  Index stride;           // In the input.
};

template <class Index>
struct PadPlan {
  Index tiles, count, origin, fills, rank;
  Index low, high;  // The input's memory is the offsets from `low` up to `high`.
  Index filled;     // An offset that says "the fill value". Real ones cannot bring it back up to `low`.
  PadAxis<Index> axes[kMaxRank];  // Innermost first.

  __device__ __forceinline__ bool is_filled(Index offset) const { return offset < low; }
};

// Turns numbers along axes [begin, end) into input offsets from `origin`. Several go together,
// so that an axis is fetched and its mode tested once for all of them.
template <int kCount, class Index>
__device__ __forceinline__ void locate(const PadPlan<Index>& plan, int begin, int end, Index origin,
                                       Index (&offsets)[kCount]) {
  Index rest[kCount];
#pragma unroll
  for (int i = 0; i < kCount; ++i) rest[i] = offsets[i], offsets[i] = origin;
#pragma unroll 1
  for (int number = begin; number < end; ++number) {
    const PadAxis<Index> axis = plan.axes[number];
    if (axis.period.value) {
#pragma unroll
      for (int i = 0; i < kCount; ++i) {
        const Index phase = axis.period.remainder(axis.size.pop_digit(rest[i]) + axis.shift);
        offsets[i] += min(phase, axis.limit - phase) * axis.stride;
      }
    } else {
#pragma unroll
      for (int i = 0; i < kCount; ++i) {
        const Index wanted = axis.size.pop_digit(rest[i]) + axis.shift;
        const Index nearest = clamp<Index>(wanted, 0, axis.limit);
        offsets[i] = plan.fills && nearest != wanted ? plan.filled : offsets[i] + nearest * axis.stride;
      }
    }
  }
}

// Positions in the output, none negative. One past its end gets the offset of some other.
template <int kCount, class Index>
__device__ __forceinline__ void locate(const PadPlan<Index>& plan, Index (&offsets)[kCount]) {
  locate(plan, 0, plan.rank, plan.origin, offsets);
}

template <class T, class Index>
__device__ __forceinline__ void pad_one(T* out, const T* data, T fill, Index position,
                                        const PadPlan<Index>& plan) {
  Index offset[] = {position};
  locate(plan, offset);
  out[position] = plan.is_filled(offset[0]) ? fill : data[offset[0]];
}
