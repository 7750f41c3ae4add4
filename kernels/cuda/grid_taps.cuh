// From a point of GridSample's grid to the pixels that it reads, and their weights.
#pragma once

#include "numbers.cuh"

enum Padding { kZeros, kBorder, kReflection };

template <class G, int kRank>
struct Point {
  G along[kRank];
};

// Spatial axes are in the grid's order, x first.
template <class Real>
struct AxisScale {
  Real scale, centre;
  Real low, high;  // Past these whole numbers the result no longer changes.
  Real inner_end;  // Below this, and from kTaps / 2.0 - 1, `InnerTaps` will do.

  __device__ __forceinline__ Real coordinate(Real g) const { return fma(g, scale, centre); }

  __device__ __forceinline__ Real limited_coordinate(Real g, bool reflects) const {
    // Reflection repeats every 4 in g, and this remainder is exact.
    if (reflects) g = fma(rint(g * Real(0.25)), Real(-4), g);
    // fmax drops a NaN, so the conversion to an integer is always defined.
    return fmin(fmax(coordinate(g), low), high);
  }
};

template <class Index>
struct AxisExtent {
  Index last, stride;
  Index low_mirror, high_mirror;  // Reflection takes pixel i to mirror - i.
};

template <class Real, class Index>
struct Image {
  AxisScale<Real> scales[3];
  AxisExtent<Index> extents[3];
  Index padding, grid_type;  // Only the general kernel needs telling the type.
};

template <int kTaps, class Real>
__device__ __forceinline__ void weigh(Real t, Real (&weights)[kTaps]) {
  const Real s = 1 - t;
  if constexpr (kTaps == 2) {
    weights[0] = s;
    weights[1] = t;
  } else if constexpr (kTaps == 4) {
    // Keys' cubic convolution with a = -0.75, factored so that a whole coordinate gives exactly 0, 1, 0, 0.
    weights[0] = Real(-0.75) * t * s * s;
    weights[1] = fma(fma(Real(1.25), t, Real(-2.25)), t * t, Real(1));
    weights[2] = fma(fma(Real(1.25), s, Real(-2.25)), s * s, Real(1));
    weights[3] = Real(-0.75) * s * t * t;
  }
}

// The first of a coordinate's kTaps pixels, before padding, and how far the coordinate lies past a whole
// pixel.
template <int kTaps, class Real, class Index>
__device__ __forceinline__ Real split(Real x, Index& first) {
  const Real whole = kTaps == 1 ? rint(x) : floor(x);
  first = Index(whole) - (kTaps - 1) / 2;
  return x - whole;
}

// The pixel of the image that stands for one that may lie outside it.
template <int kTaps, class Index>
__device__ __forceinline__ Index fold(Index pixel, const AxisExtent<Index>& extent, bool reflects) {
  if (reflects) {
    pixel = max(pixel, extent.low_mirror - pixel);
    pixel = min(pixel, extent.high_mirror - pixel);
    // Only a cubic reaches far enough past a short axis to come back a second time.
    if (kTaps == 4) pixel = max(pixel, extent.low_mirror - pixel);
  }
  return clamp<Index>(pixel, 0, extent.last);
}

// The weighted sum of pixel(tap), one axis at a time. Taps are numbered with x fastest.
template <int kAxis, class Real, int kRank, int kTaps, class Pixel>
__device__ __forceinline__ Real blend(const Real (&weights)[kRank][kTaps], Pixel pixel, int outer_tap = 0) {
  if constexpr (kAxis < 0) {
    return pixel(outer_tap);
  } else {
    Real sum = 0;
#pragma unroll
    for (int tap = 0; tap < kTaps; ++tap) {
      sum = fma(weights[kAxis][tap], blend<kAxis - 1>(weights, pixel, outer_tap * kTaps + tap), sum);
    }
    return sum;
  }
}

// A result from pixel(tap). Nearest moves bits, so its T is an unsigned integer.
template <class T, class Real, int kRank, int kTaps, class Pixel>
__device__ __forceinline__ T interpolate(const Real (&weights)[kRank][kTaps], bool blank, Pixel pixel) {
  if constexpr (kTaps == 1) {
    return blank ? 0 : pixel(0);
  } else {
    const Real sum = blend<kRank - 1>(weights, [&](int tap) { return widen(pixel(tap)); });
    return Narrow<T>::from(blank ? 0 : sum);
  }
}

// kTaps pixels on each axis: 1 for nearest, 2 for linear, 4 for cubic. They are worked out once for a
// point and serve all of its channels.
template <class Real, class Index, int kRank, int kTaps>
struct Taps {
  static constexpr int kCount = kTaps * (kRank > 1 ? kTaps : 1) * (kRank > 2 ? kTaps : 1);

  // Every offset is inside the image, so loads need no test. A tap of the zero padding has no weight.
  Index offsets[kRank][kTaps];
  Real weights[kRank][kTaps];
  // All taps are padding. No weight would not do here: the pixel read instead may be infinite.
  bool blank = false;

  template <class G>
  __device__ __forceinline__ void find(const Point<G, kRank>& point, const Image<Real, Index>& image) {
    if (image.padding == kZeros) {
      place<kZeros>(point, image);
    } else if (image.padding == kBorder) {
      place<kBorder>(point, image);
    } else {
      place<kReflection>(point, image);
    }
  }

  template <Padding kPadding, class G>
  __device__ __forceinline__ void place(const Point<G, kRank>& point, const Image<Real, Index>& image) {
#pragma unroll
    for (int axis = 0; axis < kRank; ++axis) {
      const AxisExtent<Index>& extent = image.extents[axis];
      const Real x = image.scales[axis].limited_coordinate(widen(point.along[axis]), kPadding == kReflection);
      Index first;
      weigh(split<kTaps>(x, first), weights[axis]);
      if (kPadding == kZeros) blank |= first + kTaps <= 0 || first > extent.last;
#pragma unroll
      for (int tap = 0; tap < kTaps; ++tap) {
        const Index inside = fold<kTaps>(first + tap, extent, kPadding == kReflection);
        if (kPadding == kZeros && inside != first + tap) weights[axis][tap] = 0;
        offsets[axis][tap] = inside * extent.stride;
      }
    }
  }

  // Where in a channel tap number `tap` lies, x fastest.
  __device__ __forceinline__ Index offset(int tap) const {
    Index sum = 0;
#pragma unroll
    for (int axis = 0; axis < kRank; ++axis, tap /= kTaps) sum += offsets[axis][tap % kTaps];
    return sum;
  }

  template <class T>
  __device__ __forceinline__ T pixel(const T* channel, int tap) const {
    return channel[offset(tap)];
  }
};

// The same for a point whose taps all lie inside an image whose rows are contiguous. They need no padding
// rule, and those of a row share one address.
template <class Real, int kRank, int kTaps>
struct InnerTaps {
  static constexpr int kCount = Taps<Real, i32, kRank, kTaps>::kCount;
  static constexpr bool blank = false;
  i32 rows[kCount / kTaps];
  Real weights[kRank][kTaps];

  template <class G>
  static __device__ __forceinline__ bool suit(const Point<G, kRank>& point, const Image<Real, i32>& image) {
    bool inside = true;
#pragma unroll
    for (int axis = 0; axis < kRank; ++axis) {
      const Real x = image.scales[axis].coordinate(widen(point.along[axis]));
      inside &= x >= Real(kTaps / 2.0 - 1) && x < image.scales[axis].inner_end;
    }
    return inside;
  }

  template <class G>
  __device__ __forceinline__ void find(const Point<G, kRank>& point, const Image<Real, i32>& image) {
#pragma unroll
    for (int axis = 0, known = 1; axis < kRank; ++axis) {
      i32 first;
      weigh(split<kTaps>(image.scales[axis].coordinate(widen(point.along[axis])), first), weights[axis]);
      if (axis == 0) {
        rows[0] = first;
        continue;
      }
      const i32 stride = image.extents[axis].stride;
#pragma unroll
      for (int row = 0; row < known * kTaps; ++row) {
        rows[row] = row < known ? rows[row] + first * stride : rows[row - known] + stride;
      }
      known *= kTaps;
    }
  }

  template <class T>
  __device__ __forceinline__ T pixel(const T* channel, int tap) const {
    return (channel + rows[tap / kTaps])[tap % kTaps];
  }
};
